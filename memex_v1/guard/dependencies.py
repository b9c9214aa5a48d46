"""Locked packages that an edit imports, and whose version changed during the session."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memex_v1.code.outline import Outline, Reference
from memex_v1.guard.findings import Finding
from memex_v1.guard.scene import Scene


def upgraded(
    scene: Scene, path: str, outline: Outline, references: Sequence[Reference]
) -> Iterator[Finding]:
    yield from ()
