"""Send an agent's calls in model turns, and record what memex says to each."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

from bench.agent import Agent, Answer, Call
from bench.tools import BenchError

PROMPT, STOP = "(prompt)", "(stop)"

_TWO_IN_A_TURN = 0.2
_MOST_HOLDS = 5  # of one call


@dataclass(frozen=True)
class Step:
    form: str
    call: Call

    def __str__(self) -> str:
        tool, given = self.call.fields["tool_name"], self.call.fields["tool_input"]
        return given.get("command") or f"{tool} {given['file_path']}"


@dataclass(frozen=True)
class Record:
    """One call, prompt or stop."""

    commit: str
    form: str
    command: str = ""  # after those that came before it in its turn
    holds: tuple[str, ...] = ()
    notice: str = ""


class Recorder:
    def __init__(self, agent: Agent, random: Random) -> None:
        self._agent, self._random = agent, random
        self._commit = ""
        self.records: list[Record] = []

    def prompt(self, commit: str) -> None:
        self._commit = commit
        self.records.append(Record(commit, PROMPT, notice=self._agent.prompt()))

    def stop(self) -> None:
        self.records.append(Record(self._commit, STOP, notice=self._agent.stop()))

    def send(self, steps: Iterable[Step]) -> None:
        """Make the calls in order, now and then two in one turn."""
        waiting = list(steps)
        while waiting:
            size = 2 if self._random.random() < _TWO_IN_A_TURN else 1
            self._send_turn(waiting[:size])
            del waiting[:size]

    def _send_turn(self, steps: list[Step]) -> None:
        """Send a held call again, with those after it, until all have run."""
        holds: list[str] = []
        while steps:
            answers = self._agent.turn([step.call for step in steps])
            for index, answer in enumerate(answers):
                if answer.held:
                    holds.append(answer.notice)
                else:
                    self._record(steps[: index + 1], holds, answer)
                    holds = []
            steps = steps[sum(not answer.held for answer in answers) :]
            if len(holds) > _MOST_HOLDS:
                raise BenchError(f"This call is held for ever:\n{steps[0]}\n\n{holds[-1]}")

    def _record(self, turn: list[Step], holds: list[str], answer: Answer) -> None:
        command = "\n# and in the same turn:\n".join(map(str, turn))
        self.records.append(
            Record(self._commit, turn[-1].form, command, tuple(holds), answer.notice)
        )
