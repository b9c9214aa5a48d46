"""Codex's transcript: the only place that marks a model's turns, and what a script printed.

A turn is open from its first call's record until every call has its output. Only the records that
were added since the last hook are read, and none is kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memex_v1.hosts.common.files import last_lines, read_file, size_of
from memex_v1.hosts.common.parsing import parse_table, table_in, text_in, text_of
from memex_v1.util.json_types import Json

_TAIL = 4_000_000  # bytes; anything further back is of an earlier turn
_FIRST_TAIL = 300_000


@dataclass
class CodexTranscript:
    path: Path
    turn: str = ""  # the id of the open turn's first call
    _offset: int | None = None
    _open: set[str] = field(default_factory=set)  # the calls that have no output yet
    _outputs: list[str] = field(default_factory=list)  # of the open turn

    @property
    def in_turn(self) -> bool:
        """Whether a turn is open. Without a readable transcript none is, so reads count at once."""
        return bool(self._open)

    def catch_up(self, at_pause: bool) -> list[str]:
        """Read on, and return the outputs of the turns that have ended since the last time.

        A call that was interrupted never gets its output. Then the next turn's first call ends
        the turn, and so does a pause, such as a prompt.
        """
        ended: list[str] = []
        for item in self._new_items():
            kind, call = text_in(item, "type"), text_in(item, "call_id")
            if kind in ("custom_tool_call", "function_call"):
                if self._outputs:
                    ended += self._end_turn()
                self._open.add(call)
                self.turn = self.turn or call
            elif kind.endswith("_call_output"):
                self._open.discard(call)
                self._outputs.append(text_of(item.get("output")))
                if not self._open:
                    ended += self._end_turn()
        if at_pause and self._open:
            ended += self._end_turn() or [""]
        return ended

    def _end_turn(self) -> list[str]:
        outputs, self._outputs, self._open, self.turn = self._outputs, [], set(), ""
        return outputs

    def _new_items(self) -> Iterator[Json]:
        size = size_of(self.path)
        if not size:
            self._end_turn()
            return
        if self._offset is None or self._offset > size:
            self._offset = max(size - _FIRST_TAIL, 0)
        start = max(self._offset, size - _TAIL)
        data = read_file(self.path, start)
        *lines, unfinished = data.split(b"\n")
        self._offset = start + len(data) - len(unfinished)
        yield from _payloads("response_item", [line for line in lines if b'"call_id"' in line])


def forked_from(path: Path) -> str:
    """Find the thread whose history this one began with, if any."""
    first = read_file(path, size=_TAIL).partition(b"\n")[0]
    return text_in(next(_payloads("session_meta", [first]), {}), "forked_from_id")


def turn_settings(path: Path) -> Json:
    """Get the settings that were in force at the latest prompt."""
    lines = last_lines(path, _TAIL)
    marked = [line for line in reversed(lines) if b'"turn_context"' in line]
    return next(_payloads("turn_context", marked), {})


def _payloads(kind: str, lines: list[bytes]) -> Iterator[Json]:
    records = map(parse_table, lines)
    return (table_in(record, "payload") for record in records if record.get("type") == kind)
