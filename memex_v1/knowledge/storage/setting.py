"""A setting that comes with a secret: the store, the language model, the team, the embedding model.

The setting is in the registry and the secret in the keyring, bound to the address that it was given
for. So a database that was copied from elsewhere gives no consent, and cannot redirect a secret.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

from memex_v1.knowledge.storage.keyring import SecretFile
from memex_v1.knowledge.storage.registry import Registry
from memex_v1.util.errors import MemexError

T = TypeVar("T")

_PRINTABLE = re.compile(r"[!-~]{1,2000}")


class StoredSetting(ABC, Generic[T]):
    name: str  # in the registry
    suffix = ""  # of the secret's file

    def __init__(self, home: Path, registry: Registry) -> None:
        self._home, self._registry = home, registry

    @abstractmethod
    def _parse(self, stored: Any) -> T: ...

    @abstractmethod
    def _target(self, value: T) -> Sequence[str]:
        """Return the fields that must not change for the secret to be given out."""

    def _dump(self, value: T) -> object:
        return value

    def get(self, project: str) -> T | None:
        stored = self._registry.setting(project, self.name)
        return self._parse(stored) if stored else None

    def secret(self, project: str, value: T) -> str:
        """Return the secret if it was saved with this value's target, and else nothing."""
        return SecretFile(self._home, project, self.suffix).get(self._target(value))

    def put(self, project: str, value: T | None, secret: str | None = None) -> None:
        """Replace the setting and its secret. None deletes either."""
        file = SecretFile(self._home, project, self.suffix)
        if value is None or secret is None:
            file.file.unlink(missing_ok=True)
        else:
            file.put(self._target(value), secret)
        self._registry.set(project, self.name, value and self._dump(value))

    def delete(self, project: str) -> None:
        self.put(project, None)


def check_api_key(key: str) -> None:
    if not _PRINTABLE.fullmatch(key):
        raise MemexError("That is no API key: one has only ASCII characters, and no spaces.")


def is_safe_url(url: str) -> bool:
    """Tell whether a key may be sent to this URL: it must cross no network in the clear."""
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
