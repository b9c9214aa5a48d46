"""Codex's transcript: the only place that marks a model's turns, and what a script printed.

Only the records that were added since the last hook are read, and none is kept.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memex_v1.hosts.payload import Json

_TAIL = 4_000_000  # bytes; anything further back is of an earlier turn
_FIRST_TAIL = 300_000


@dataclass
class Transcript:
    path: str
    _offset: int | None = None
    _open: set[str] = field(default_factory=set)  # the calls that have no output yet
    _printed: list[str] = field(default_factory=list)

    @property
    def in_turn(self) -> bool:
        """False too where the transcript cannot be read, so that reads then count at once."""
        return bool(self._open)

    def catch_up(self) -> Callable[[str], bool] | None:
        """If a turn has ended since the last time: whether a line was in what it gave the model."""
        is_first, ended = self._offset is None, []
        for item in self._new_items():
            kind, call = str(item.get("type")), str(item.get("call_id"))
            if kind.endswith("_call_output"):
                self._open.discard(call)
                self._printed += _texts(item.get("output"))
            if self._printed and (kind.endswith("_call") or not self._open):
                ended += self._printed  # a call that was interrupted never gets its output
                self._open, self._printed = set(), []
            if kind in ("custom_tool_call", "function_call"):
                self._open.add(call)
        if is_first:
            return lambda _: True  # the daemon has restarted, and cannot tell
        return _Printed("\n".join(ended)).has if ended else None

    def reset(self) -> None:
        self._open, self._printed = set(), []

    def _new_items(self) -> Iterator[Json]:
        try:
            if not os.path.isfile(self.path):
                raise FileNotFoundError
            with open(self.path, "rb") as file:
                size = file.seek(0, os.SEEK_END)
                known = self._offset is not None and self._offset <= size
                start = (
                    max(self._offset or 0, size - _TAIL) if known else max(size - _FIRST_TAIL, 0)
                )
                file.seek(start)
                data = file.read(size - start)
        except (OSError, ValueError):
            self.reset()
            return
        complete = data[: data.rfind(b"\n") + 1]
        self._offset = start + len(complete)
        for line in complete.split(b"\n"):
            if b'"call_id"' in line and (record := _record(line)).get("type") == "response_item":
                yield _payload(record)


def forked_from(path: str) -> str:
    """The thread whose history this one began with, if any."""
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return str(_payload(_record(file.readline(_TAIL))).get("forked_from_id") or "")
    except OSError:
        return ""


class _Printed:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def has(self, line: str) -> bool:
        """Lines are asked for in order, so the search goes on from the last one found."""
        for form in (line, json.dumps(line, ensure_ascii=False)[1:-1]):
            for start in (self._at, 0):
                if (at := self._text.find(form, start)) >= 0:
                    self._at = at
                    return True
        return (
            not line.isascii()
            and line.encode("ascii", "replace").split(b"?")[0].decode() in self._text
        )


def _record(line: bytes) -> Json:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _payload(record: Json) -> Json:
    payload = record.get("payload")
    return payload if isinstance(payload, dict) else {}


def _texts(output: Any) -> list[str]:
    parts = output if isinstance(output, list) else [{"text": output}]
    return ["", *(str(part.get("text")) for part in parts if isinstance(part, dict))]
