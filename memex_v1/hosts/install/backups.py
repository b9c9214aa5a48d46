"""Backups, in the state folder, of each path that an install touched.

backups/settings.local.json-3f2a1c9b04de/
    20261225T121103.438211Z   a copy from before a change; the latest ten are kept
    original                  the content without memex, for uninstall to give back
    made                      present if memex made the path
"""

import hashlib
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from memex_v1.hosts.install import files
from memex_v1.util.home import make_private

_COPIES = 10


@dataclass(frozen=True)
class InstallBackup:
    home: Path
    path: Path

    @property
    def made(self) -> bool:
        return files.read(self._folder / "made") is not None

    @property
    def original(self) -> bytes | None:
        return files.read(self._folder / "original")

    def copy(self, content: bytes) -> None:
        self._store(f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}", content)
        for old in sorted(self._folder.glob("*Z"))[:-_COPIES]:
            old.unlink()

    def remember(self, original: bytes | None) -> None:
        """Note what was at the path before memex: some content, or nothing."""
        self.forget()
        self._store("made" if original is None else "original", original or b"")

    def forget(self) -> None:
        for name in ("made", "original"):
            (self._folder / name).unlink(missing_ok=True)

    @property
    def _folder(self) -> Path:
        digest = hashlib.sha256(os.fsencode(files.real(self.path))).hexdigest()
        return self.home / "backups" / f"{self.path.name}-{digest[:12]}"

    def _store(self, name: str, content: bytes) -> None:
        make_private(self.home)
        files.write(make_private(self._folder) / name, content)
