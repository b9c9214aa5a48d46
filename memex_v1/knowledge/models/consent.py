"""Whether a project's commits may go to a model, and to which.

It takes a setting in the registry and a key file that was written for that very setting. So a
database that was copied from elsewhere gives no consent, and cannot send a key to another address.
"""

from __future__ import annotations

import re
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from memex_v1.errors import MemexError
from memex_v1.knowledge.keyring import Secret
from memex_v1.knowledge.models.providers import USUAL, Provider
from memex_v1.knowledge.registry import Registry

_SETTING = "model"
_MODEL = re.compile(r"\w[\w.:@/-]{0,99}", re.ASCII)
_PRINTABLE = re.compile(r"[!-~]{1,2000}")


class Consent(NamedTuple):
    provider: str
    model: str
    base_url: str

    @classmethod
    def to(cls, provider: Provider, model: str = "", base_url: str = "") -> Consent:
        model, base_url = model or USUAL[provider].model, base_url or USUAL[provider].base_url
        if not _MODEL.fullmatch(model) or ".." in model:
            raise MemexError(f"That is no model's name. One is {USUAL[provider].model}.")
        if not is_safe(base_url):  # which is not repeated, since it may hold a password
            raise MemexError(
                "The base URL must start with https://, or http:// for this machine, and have no "
                "password or query in it."
            )
        return cls(provider, model, base_url.rstrip("/"))


class Consents:
    def __init__(self, home: Path, registry: Registry) -> None:
        self._home, self._registry = home, registry

    def of(self, project: str) -> Consent | None:
        given = self._registry.setting(project, _SETTING)
        return Consent(*given) if given else None

    def key(self, project: str, consent: Consent) -> str:
        """Nothing, unless it was given for just this model and address."""
        return Secret(self._home, project).get(consent)

    def give(self, project: str, consent: Consent, key: str) -> None:
        if not _PRINTABLE.fullmatch(key):
            raise MemexError("That is no API key: one has only ASCII characters, and no spaces.")
        Secret(self._home, project).put(consent, key)
        self._registry.set(project, _SETTING, consent)

    def withdraw(self, project: str) -> None:
        Secret(self._home, project).drop()
        self._registry.set(project, _SETTING, None)


def is_safe(url: str) -> bool:
    """A key crosses no network in the clear."""
    try:
        parts = urlsplit(url)
        host = parts.hostname
        if not host or parts.port == 0 or not _PRINTABLE.fullmatch(url) or set(url) & set("@?#\\"):
            return False
        if parts.scheme == "http":
            return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
    return parts.scheme == "https"
