"""The record that Gemini CLI keeps of one context window, read as it grows.

A reply of the model's is there with all of its calls before the first of them fires a hook.
"""

from dataclasses import dataclass
from pathlib import Path

from memex_v1.hosts.common.files import read_file, size_of
from memex_v1.hosts.common.parsing import parse_table, table_in, tables_in, text_in
from memex_v1.util.json_types import Json

_TAIL = 8_000_000  # bytes; the latest reply is recorded anew with each batch of results
_FROM_MODEL = b'"type":"gemini"'
# The client puts these words in the model's mouth after the summary of a compressed history.
_COMPRESSED = _FROM_MODEL + b',"content":[{"text":"Got it. Thanks for the additional context!"}]'


@dataclass(frozen=True)
class ModelTurn:
    id: str = ""
    time: str = ""
    calls: tuple[tuple[str, Json], ...] = ()  # each tool's name, and what it was given


class GeminiTranscript:
    def __init__(self, path: Path) -> None:
        self.path, self.turn = path, ModelTurn()
        self._offset = 0

    def catch_up(self) -> bool:
        """Read on, and return whether the history has been compressed since the last time."""
        size, is_first = size_of(self.path), not self._offset
        start = max(self._offset if self._offset <= size else 0, size - _TAIL)
        added = read_file(self.path, start).rpartition(b"\n")[0]
        self._offset = start + len(added)
        lines = added.split(b"\n")
        for index in reversed(range(len(lines))):
            if turn := _turn(lines[index]):
                self.turn = turn
                # What came before it, an earlier daemon has dealt with.
                lines = lines[index:] if is_first else lines
                break
        return any(_COMPRESSED in line for line in lines)


def _turn(line: bytes) -> ModelTurn | None:
    record = parse_table(line) if _FROM_MODEL in line else {}
    if not text_in(record, "model"):  # or the client made it up
        return None
    calls = ((text_in(c, "name"), table_in(c, "args")) for c in tables_in(record, "toolCalls"))
    return ModelTurn(text_in(record, "id"), text_in(record, "timestamp"), tuple(calls))
