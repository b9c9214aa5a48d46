"""Secrets, in files that only their owner can read, and that no backup or export has.

Each is kept with what it was given for, such as an address, and is handed out for that alone. So a
database that was copied from elsewhere cannot send a secret to another address.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memex_v1.util.digests import digest
from memex_v1.util.home import make_private


class SecretFile:
    def __init__(self, home: Path, project: str, suffix: str = "") -> None:
        """A project has one for each suffix."""
        self.file = home / "keys" / f"{digest(project)}{suffix}"

    def get(self, given_for: Sequence[str]) -> str:
        with suppress(OSError, ValueError, TypeError):
            *purpose, secret = json.loads(self.file.read_bytes())
            if purpose == list(given_for):
                return str(secret)
        return ""

    def put(self, given_for: Sequence[str], secret: str) -> None:
        descriptor, draft = tempfile.mkstemp(dir=make_private(self.file.parent))
        try:
            with open(descriptor, "w", encoding="ascii") as stream:
                json.dump([*given_for, secret], stream)
            os.replace(draft, self.file)
        finally:
            Path(draft).unlink(missing_ok=True)

    def drop(self) -> None:
        self.file.unlink(missing_ok=True)


def delete_secrets(home: Path, project: str) -> None:
    first = SecretFile(home, project).file
    for file in first.parent.glob(f"{first.name}*"):
        file.unlink(missing_ok=True)
