"""A project's setting that comes with a secret.

The setting is in the registry, and the secret in a file that was written for that very setting. So
a database that was copied from elsewhere cannot send a secret to another address.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from memex_v1.home import make_private
from memex_v1.knowledge.registry import Registry


class Vault:
    def __init__(self, home: Path, registry: Registry, name: str) -> None:
        self._home, self._registry, self._name = home, registry, name

    def setting(self, project: str) -> list[str] | None:
        return self._registry.setting(project, self._name) or None

    def secret(self, project: str, setting: Sequence[str]) -> str:
        """Nothing, unless it was given for just this setting."""
        with suppress(OSError, ValueError, TypeError):
            *given_for, secret = json.loads(self._file(project).read_bytes())
            if given_for == list(setting):
                return str(secret)
        return ""

    def keep(self, project: str, setting: Sequence[str], secret: str) -> None:
        file = self._file(project)
        descriptor, draft = tempfile.mkstemp(dir=make_private(file.parent))  # for its owner only
        try:
            with open(descriptor, "w", encoding="ascii") as stream:
                json.dump([*setting, secret], stream)
            os.replace(draft, file)
        finally:
            Path(draft).unlink(missing_ok=True)
        self._registry.set(project, self._name, setting)

    def drop(self, project: str) -> None:
        self._file(project).unlink(missing_ok=True)
        self._registry.set(project, self._name, None)

    def _file(self, project: str) -> Path:
        file = key_file(self._home, project)
        return file if self._name == "model" else file.with_suffix(f".{self._name}")


def key_file(home: Path, project: str) -> Path:
    return home / "keys" / blake2b(ascii(project).encode(), digest_size=8).hexdigest()


def drop_secrets(home: Path, project: str) -> None:
    file = key_file(home, project)
    for each in file.parent.glob(f"{file.name}*"):
        each.unlink(missing_ok=True)
