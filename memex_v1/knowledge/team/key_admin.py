"""Issue and revoke API keys, for `memex keys` and for the admin routes."""

import re
import time
from collections.abc import Iterable

from memex_v1.code import secrets
from memex_v1.knowledge.model.fact import MEMEX
from memex_v1.knowledge.storage import api_keys
from memex_v1.knowledge.storage.api_keys import OWNER, SECRET, ApiKey, KeyRole
from memex_v1.knowledge.storage.protocol import ApiKeyStore
from memex_v1.repo import identity
from memex_v1.util.errors import MemexError

# No spaces, and no letters that look like others: an author's first word tells whose key it was.
_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.@-]{0,62}[A-Za-z0-9])?")


def parse_scope(projects: Iterable[str]) -> tuple[str, ...]:
    ids = sorted({identity.check_id(identity.id_from_url(id) or id.strip()) for id in projects})
    if wrong := next((id for id in ids if "*" in id[:-1] or SECRET.search(id)), None):
        raise MemexError(
            f"{_shown(wrong)} cannot limit a key. Give a project's id, or its beginning and a "
            "star, such as github.com/acme/*."
        )
    return tuple(ids)


def keys_named(store: ApiKeyStore, name: str) -> list[ApiKey]:
    return [key for key in store.keys() if key.name.lower() == name.lower()]  # noqa: SIM118


def issue_key(
    store: ApiKeyStore, name: str, role: KeyRole, projects: tuple[str, ...]
) -> tuple[ApiKey, str]:
    """Add a key, and return it with its secret. A revoked key's name can be used again."""
    _check_name(name)
    if other := next((key.name for key in keys_named(store, name) if key.name != name), None):
        raise MemexError(f"{name} could pass for {other}. Spell it that way, or choose another.")
    secret = api_keys.new_secret()
    key = ApiKey(name, role, projects, api_keys.secret_digest(secret) or "", time.time())
    if not store.add_key(key):
        raise MemexError(f"{name} has a key already. Revoke it first, or choose another name.")
    return key, secret


def revoke_key(store: ApiKeyStore, name: str) -> None:
    found = keys_named(store, name)
    if not (found and store.revoke_key(found[-1].name, time.time())):
        raise MemexError(
            f"No key in force is named {_shown(name)}. The list of keys has the names."
        )


def _check_name(name: str) -> None:
    if name.lower() in (MEMEX, OWNER.name):
        raise MemexError(f"The name {name} is memex's own. Choose another.")
    if not _NAME.fullmatch(name) or SECRET.search(name):
        raise MemexError(
            f"{_shown(name)} cannot name a key. Use up to 64 ASCII letters and digits, with "
            ". _ - or @ between them, such as ana or ci-bot."
        )


def _shown(text: str) -> str:
    """Quote user input for an error. It may be a secret, pasted in the wrong place."""
    return ascii(SECRET.sub(secrets.HIDDEN, text)[:80])
