"""Follow one Codex agent through its turns, which no hook marks."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard.events import Call, CallEnded, Event, TurnEnded
from memex_v1.hosts.codex.transcript import CodexTranscript
from memex_v1.hosts.shell import Script

_OUTPUT_FIELD = re.compile(r'"output": ?"((?>(?:[^"\\\n]|\\.)*))"?')
_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-f]{4})')
_SCRIPT_RUNS = re.compile(r"^Script running with cell ID", re.MULTILINE)
_COMMAND_RUNS = re.compile(r'^Process running with session ID|"session_id": ?[0-9]', re.MULTILINE)


class TurnOutput:
    """The text that one turn's calls gave the model.

    A hook reports all that a command wrote, but the model gets only what its own script prints of
    that, under one cap for the whole script, and often inside a JSON string.
    """

    def __init__(self, outputs: list[str]) -> None:
        self._text, self._at = "\n".join(outputs), 0

    @property
    def has_running_script(self) -> bool:
        return bool(_SCRIPT_RUNS.search(self._text))

    @property
    def has_running_command(self) -> bool:
        return bool(_COMMAND_RUNS.search(self._text))

    @property
    def plain(self) -> str:
        """The text with each command's output lifted from its JSON, which a cut may have broken."""
        return _OUTPUT_FIELD.sub(lambda field: f"\n{_unescaped(field[1])}\n", self._text)

    def has(self, line: str) -> bool:
        """Whether a line reached the model. The search goes on from the last line found."""
        if not line.isascii() and "\ufffd" in self._text:  # a file in another encoding
            line = max(re.split(r"[^\x00-\x7f]", line), key=len)
        for form in dict.fromkeys([line, once := _escaped(line), _escaped(once)]):
            for start in (self._at, 0):
                if (at := self._text.find(form, start)) >= 0:
                    self._at = at
                    return True
        return False


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)


class CodexThread:
    """Tells the guard when a turn has ended, and what output the model got in it.

    Mostly a command's hook brings its output, and the transcript says how much of it counts. But a
    command that outlasts its call has a hook only for its last chunk, or none. And a script that
    outlasts its call prints in a later turn. Such output is taken from the transcript.
    """

    def __init__(self, transcript: Path) -> None:
        self.transcript = CodexTranscript(transcript)
        self._awaited: dict[str, Script] = {}  # commands whose output no hook has brought
        self._reported: dict[str, Script] = {}  # the others of this turn

    def started(self, call: str, script: Script) -> None:
        if self.transcript.in_turn:
            self._awaited[call] = script

    def reported(self, call: str) -> None:
        if script := self._awaited.pop(call, None):
            self._reported[call] = script

    def catch_up(self, at_pause: bool) -> Iterator[Event]:
        """Report the turns that have ended. By the mark, the guard ignores one that it knows."""
        if outputs := self.transcript.catch_up(at_pause):
            yield from self._end_turn(TurnOutput(outputs))
        elif self.transcript.turn:
            yield TurnEnded(mark=self.transcript.turn)

    def _end_turn(self, output: TurnOutput) -> Iterator[Event]:
        if self._awaited:
            text = output.plain
            shown = [excerpt for script in self._awaited.values() for excerpt in script.shown(text)]
            yield CallEnded(Call(""), shown, in_batch=True)
        yield TurnEnded(output.has, mark=self.transcript.turn)
        if output.has_running_script:
            self._awaited |= self._reported
        elif not output.has_running_command:
            self._awaited = {}
        self._reported = {}
