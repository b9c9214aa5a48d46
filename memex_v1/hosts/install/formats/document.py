"""The base of the settings formats, which edit a file as text to keep its layout and comments."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from memex_v1.hosts.common.settings import TextEncoding, dig, encoding_of
from memex_v1.hosts.install.entry import has_marker
from memex_v1.hosts.install.files import read
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json


@dataclass(frozen=True)
class SettingsDocument(ABC):
    """A settings file as its owner wrote it. Each edit returns a new document."""

    path: Path
    text: str
    encoding: TextEncoding

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.parse(path, read(path))

    @classmethod
    def parse(cls, path: Path, content: bytes | None) -> Self:
        """Parse a file's content. A missing or blank file is empty, and a malformed one refused."""
        content = content or b""
        try:
            return cls(path, cls._decode(path, content), encoding_of(content))._validated()
        except (RecursionError, ValueError):
            raise malformed(path, "a value is too deeply nested or too long") from None

    @property
    def content(self) -> bytes:
        return self.encoding.bom + self.text.encode(self.encoding.codec, self.encoding.errors)

    @cached_property
    def data(self) -> Json:
        return self._load()

    def at(self, *keys: str) -> Any:
        return dig(self.data, keys)

    def unreadable(self, reader: str, encodings: Sequence[TextEncoding]) -> str | None:
        """Say so if the host named `reader` cannot read the file's encoding."""
        if self.encoding in encodings:
            return None
        return f"{reader} cannot read {self.path}, which is {self.encoding.title}."

    @staticmethod
    def _decode(path: Path, content: bytes) -> str:
        encoding = encoding_of(content)
        try:
            text = encoding.decode(content)
        except UnicodeError:
            raise malformed(path, f"it starts as {encoding.title} and does not go on so") from None
        if "\0" in text[:4]:
            raise malformed(path, "it is not UTF-8, nor UTF-16 with a byte-order mark")
        return text

    @abstractmethod
    def _load(self) -> Json: ...

    @abstractmethod
    def _validated(self) -> Self:
        """Return the document ready to edit, or refuse it as malformed."""

    def _edited(self, text: str) -> Self:
        return replace(self, text=text)


class TableDocument(SettingsDocument):
    """A format in which hosts list their MCP servers, as the members of a top-level table."""

    @abstractmethod
    def with_member(self, table: str, name: str, value: Json) -> Self:
        """Add a last member to the table, which is made if need be."""

    @abstractmethod
    def without_member(self, table: str, name: str, original: Self) -> Self:
        """Remove a member, and the table too if that leaves it empty and `original` has none."""


def newline_of(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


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
