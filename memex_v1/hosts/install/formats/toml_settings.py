"""Add a table to TOML text and take it out again, leaving every other line as it is.

`tomllib` does all the reading: it tells where each statement ends, and has the last word on whether
an edit changed only what it was meant to.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Self

from memex_v1.hosts.common.settings import dig
from memex_v1.hosts.install.formats.document import TableDocument, malformed
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_LINE = re.compile(r".*\n|.+")


class TomlSettings(TableDocument):
    def with_member(self, table: str, name: str, value: Json) -> Self:
        newline = self._newline
        # Strings and lists of them are spelled as in JSON.
        pairs = (f"{key} = {json.dumps(item, ensure_ascii=False)}" for key, item in value.items())
        block = newline.join([f"[{table}.{name}]", *pairs])
        if not self.text:
            added = block + newline
        elif self.text.endswith("\n"):
            added = newline + block + newline
        else:
            added = newline * 2 + block
        return self._verified(self.text + added, table, name, value)

    def without_member(self, table: str, name: str, original: Self) -> Self:
        """Remove a member and the tables below it, which mean nothing alone. Comments stay."""
        kept: list[str] = []
        within = False
        header = ""
        for statement in _statements(self.text):
            is_header = statement.lstrip().startswith("[")
            if is_header:
                header = statement
            meaning = tomllib.loads(statement)
            placed = meaning if is_header else tomllib.loads(header + statement)
            within = bool(meaning) and dig(placed, (table, name)) is not None
            if not within:
                kept.append(statement)
            elif is_header and kept and not kept[-1].strip():
                kept.pop()
        text = "".join(kept)
        if within and not self.text.endswith("\n"):
            text = text.removesuffix("\n").removesuffix("\r")
        return self._verified(text, table, name, None)

    def with_pair(self, pair: str) -> Self:
        """Add a top-level pair above all tables, as TOML demands, but below a `#:schema` line."""
        at = self.text.find("\n") + 1 if self.text.startswith("#:") else 0
        return self._edited(self.text[:at] + pair + self._newline + self.text[at:])

    def without_pair(self, comment: str) -> Self:
        """Remove the pair that ends in this comment."""
        kept = (s for s in _statements(self.text) if not s.rstrip().endswith(comment))
        return self._edited("".join(kept))

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def _verified(self, text: str, table: str, name: str, value: Json | None) -> Self:
        edited = self._edited(text)
        with suppress(tomllib.TOMLDecodeError):
            rest_is_same = _rest(edited, table, name) == _rest(self, table, name)
            if rest_is_same and edited.at(table, name) == value:
                return edited
        raise MemexError(
            f"memex cannot edit `{table}` in {self.path} as it is written, and left the file as it "
            f"is. Give each member a [{table}.NAME] table, then run the command again."
        )

    def _load(self) -> Json:
        return tomllib.loads(self.text)

    def _validated(self) -> Self:
        try:
            self._load()
        except tomllib.TOMLDecodeError as error:
            raise malformed(self.path, str(error)) from None
        return self


def _statements(text: str) -> Iterator[str]:
    """Split TOML text into headers, pairs, comments and blank lines. A pair may take many lines."""
    statement = ""
    for line in _LINE.findall(text):
        statement += line
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(statement)
            yield statement
            statement = ""


def _rest(document: TomlSettings, table: str, name: str) -> str:
    """Serialise all but one member. Text is compared, since a `nan` is not equal to itself."""
    members = {key: value for key, value in document.data.get(table, {}).items() if key != name}
    return json.dumps(document.data | {table: members}, sort_keys=True, default=str)
