"""Secrets, in files that only their owner can read, and that no backup or export includes."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memex_v1.util.digests import digest
from memex_v1.util.files import atomic_write
from memex_v1.util.home import make_private


class SecretFile:
    """Holds one secret with its target, such as an address, and gives it out for that alone."""

    def __init__(self, home: Path, project: str, suffix: str = "") -> None:
        self.file = home / "keys" / f"{digest(project)}{suffix}"

    def get(self, target: Sequence[str]) -> str:
        with suppress(OSError, ValueError, TypeError):
            *stored_target, secret = json.loads(self.file.read_bytes())
            if stored_target == list(target):
                return str(secret)
        return ""

    def put(self, target: Sequence[str], secret: str) -> None:
        make_private(self.file.parent)
        atomic_write(self.file, json.dumps([*target, secret]).encode())


def delete_secrets(home: Path, project: str) -> None:
    first = SecretFile(home, project).file
    for file in first.parent.glob(f"{first.name}*"):
        file.unlink(missing_ok=True)
