"""A host's settings file in any format, kept as the text that its owner wrote."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from memex_v1.hosts.common.settings import TextEncoding, dig, encoding_of
from memex_v1.hosts.install.entry import Json, has_marker
from memex_v1.hosts.install.files import read
from memex_v1.util.errors import MemexError


@dataclass(frozen=True)
class SettingsDocument(ABC):
    path: Path
    text: str
    encoding: TextEncoding

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.parse(path, read(path))

    @classmethod
    def parse(cls, path: Path, content: bytes | None) -> Self:
        """Missing and blank files hold no settings. Malformed ones are refused."""
        content = content or b""
        encoding = encoding_of(content)
        try:
            text = content.removeprefix(encoding.bom).decode(encoding.codec, encoding.errors)
        except UnicodeError:
            raise malformed(path, f"it starts as {encoding.title} and does not go on so") from None
        if "\0" in text[:4]:
            raise malformed(path, "it is not UTF-8, nor UTF-16 with a byte-order mark")
        try:
            return cls(path, text, encoding)._checked()
        except (RecursionError, ValueError):
            raise malformed(path, "a value is too deeply nested or too long") from None

    @property
    def content(self) -> bytes:
        return self.encoding.bom + self.text.encode(self.encoding.codec, self.encoding.errors)

    @cached_property
    def data(self) -> Json:
        return self._decoded()

    def at(self, *keys: str) -> Any:
        return dig(self.data, keys)

    def unreadable(self, reader: str, encodings: Sequence[TextEncoding]) -> str | None:
        if self.encoding in encodings:
            return None
        return f"{reader} cannot read {self.path}, which is {self.encoding.title}."

    @abstractmethod
    def with_member(self, table: str, name: str, value: Json) -> Self:
        """With a new last member in a top-level table, which is made if need be."""

    @abstractmethod
    def without_member(self, table: str, name: str, original: Self) -> Self:
        """Without that member, or the table if only it needed one and `original` has none."""

    @abstractmethod
    def _decoded(self) -> Json: ...

    @abstractmethod
    def _checked(self) -> Self:
        """Ready to edit, or refused as malformed."""

    def _edited(self, text: str) -> Self:
        return replace(self, text=text)


def malformed(path: Path, problem: str) -> MemexError:
    return MemexError(
        f"{path} is malformed: {problem}. memex left it as it is. "
        "Mend the file or move it away, then run the command again."
    )


def mentions_memex(path: Path) -> bool:
    """Whether a file, which may be malformed, seems to hold an entry of memex's."""
    try:
        content = read(path) or b""
    except MemexError:
        return False
    return has_marker(content.decode(encoding_of(content).codec, "replace"))
