"""Follow one Codex agent through its turns, which no hook marks."""

from collections.abc import Iterator
from pathlib import Path

from memex_v1.guard.events import Call, CallEnded, Event, TurnEnded
from memex_v1.hosts.codex.transcript import CodexTranscript
from memex_v1.hosts.codex.turn_output import TurnOutput
from memex_v1.hosts.shell import Script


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
