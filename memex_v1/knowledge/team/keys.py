"""Who is asking a team server, and what they may do."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from enum import StrEnum
from secrets import token_hex
from typing import TYPE_CHECKING, Any, NamedTuple

from memex_v1.code import secrets
from memex_v1.errors import MemexError
from memex_v1.knowledge.facts.model import MEMEX
from memex_v1.repo import identity

if TYPE_CHECKING:
    from memex_v1.knowledge.store import KeyStore

_PREFIX = "mxk_"  # by which `code.secrets` knows one
_SECRET = re.compile(f"{_PREFIX}[0-9a-f]{{48}}")
# No spaces, and no letters that look like others: an author's first word tells whose key it was.
_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.@-]{0,62}[A-Za-z0-9])?")


class Role(StrEnum):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    CONTRIBUTOR = "contributor"
    ADMIN = "admin"


class Key(NamedTuple):
    name: str
    role: Role
    projects: tuple[str, ...]  # ids, or their beginnings with a star. With none, it sees all.
    digest: str  # of its secret, which is kept nowhere
    created: float
    revoked: float = 0

    def may(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)

    def sees(self, project: str) -> bool:
        return not self.projects or any(
            project.startswith(each[:-1]) if each.endswith("*") else project == each
            for each in self.projects
        )

    def covers(self, projects: Collection[str]) -> bool:
        """Whether it sees all that a key for these projects does, now and later."""
        stems = tuple(each[:-1] for each in self.projects or "*" if each.endswith("*"))
        return all(
            each[:-1].startswith(stems) if each.endswith("*") else self.sees(each)
            for each in projects or "*"
        )

    def described(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "role": self.role,
            "projects": self.projects,
            "created": _iso(self.created),
            "revoked": _iso(self.revoked) if self.revoked else None,
        }

    def signed(self, author: str) -> str:
        """The author of a write. Only the key's own name in it is beyond its holder's say."""
        is_needless = author.casefold() in ("", "an agent", self.name.casefold())
        return self.name if is_needless else f"{self.name} as {author}"


OWNER = Key("owner", Role.CONTRIBUTOR, (), "", 0)  # whoever can read the server's own token
ANYONE = Key("", Role.VIEWER, ("",), "", 0)


def digest_of(secret: str) -> str | None:
    """None if it is no key. A secret has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest() if _SECRET.fullmatch(secret) else None


def scope_of(projects: Iterable[str]) -> tuple[str, ...]:
    ids = sorted({identity.check_id(identity.normalise(id) or id.strip()) for id in projects})
    if wrong := next((id for id in ids if "*" in id[:-1] or _SECRET.search(id)), None):
        raise MemexError(
            f"{_shown(wrong)} cannot limit a key. Give a project's id, or its beginning and a "
            "star, such as github.com/acme/*."
        )
    return tuple(ids)


def namesakes(store: KeyStore, name: str) -> list[Key]:
    return [key for key in store.keys() if key.name.lower() == name.lower()]  # noqa: SIM118


def issue(store: KeyStore, name: str, role: Role, projects: tuple[str, ...]) -> tuple[Key, str]:
    """The new key and its secret. A name is free again once its key is revoked."""
    _check_name(name)
    if other := next((key.name for key in namesakes(store, name) if key.name != name), None):
        raise MemexError(f"{name} could pass for {other}. Spell it that way, or choose another.")
    secret = _PREFIX + token_hex(24)
    key = Key(name, role, projects, digest_of(secret) or "", time.time())
    if not store.add_key(key):
        raise MemexError(f"{name} has a key already. Revoke it first, or choose another name.")
    return key, secret


def withdraw(store: KeyStore, name: str) -> None:
    found = namesakes(store, name)
    if not (found and store.revoke_key(found[-1].name, time.time())):
        raise MemexError(
            f"No key in force is named {_shown(name)}. The list of keys has the names."
        )


def _check_name(name: str) -> None:
    if name.lower() in (MEMEX, OWNER.name):
        raise MemexError(f"The name {name} is memex's own. Choose another.")
    if not _NAME.fullmatch(name) or _SECRET.search(name):
        raise MemexError(
            f"{_shown(name)} cannot name a key. Use up to 64 ASCII letters and digits, with "
            ". _ - or @ between them, such as ana or ci-bot."
        )


def _shown(text: str) -> str:
    """It may be a secret, pasted in the wrong place."""
    return ascii(_SECRET.sub(secrets.HIDDEN, text)[:80])


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(int(moment), UTC).isoformat()
