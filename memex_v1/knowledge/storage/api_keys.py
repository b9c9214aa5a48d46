"""Who is asking a team server, and what they may do."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection
from datetime import UTC, datetime
from enum import StrEnum
from secrets import token_hex
from typing import Any, NamedTuple

_PREFIX = "mxk_"  # by which `code.secrets` knows one
SECRET = re.compile(f"{_PREFIX}[0-9a-f]{{48}}")


class KeyRole(StrEnum):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    CONTRIBUTOR = "contributor"
    ADMIN = "admin"


class ApiKey(NamedTuple):
    name: str
    role: KeyRole
    projects: tuple[str, ...]  # ids, or their beginnings with a star. With none, it sees all.
    digest: str  # of its secret, which is kept nowhere
    created: float
    revoked: float = 0

    def has_role(self, role: KeyRole) -> bool:
        return list(KeyRole).index(self.role) >= list(KeyRole).index(role)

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

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "role": self.role,
            "projects": self.projects,
            "created": _iso(self.created),
            "revoked": _iso(self.revoked) if self.revoked else None,
        }

    def author_name(self, author: str) -> str:
        """The author of a write. Only the key's own name in it is beyond its holder's say."""
        is_needless = author.casefold() in ("", "an agent", self.name.casefold())
        return self.name if is_needless else f"{self.name} as {author}"


OWNER = ApiKey("owner", KeyRole.CONTRIBUTOR, (), "", 0)  # whoever can read the server's own token
ANYONE = ApiKey("", KeyRole.VIEWER, ("",), "", 0)


def secret_digest(secret: str) -> str | None:
    """None if it is no key. A secret has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest() if SECRET.fullmatch(secret) else None


def new_secret() -> str:
    return _PREFIX + token_hex(24)


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(int(moment), UTC).isoformat()
