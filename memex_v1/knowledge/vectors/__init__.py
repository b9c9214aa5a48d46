"""Vectors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memex_v1.knowledge.meaning import Meaning

if TYPE_CHECKING:
    from memex_v1.knowledge.library import Library


class Vectors(Meaning):
    def __init__(self, library: Library) -> None:
        self._library = library
