"""Gather the reply to one hook, and keep it for the agent's next hook if it comes too late."""

import time
from collections.abc import Callable

from memex_v1.code import quoting
from memex_v1.guard.events import Reply
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.paths import PathResolver
from memex_v1.repo.mode import Mode
from memex_v1.repo.worktree import Worktree

_MAX_BYTES = 9_000  # of the findings in one reply; the sentences around them need the rest
_MAX_POSTPONED = 20  # notices


class ReplyBuilder:
    """Gathers the reply to one hook. In shadow mode it stays empty."""

    def __init__(self, paths: PathResolver, agent: Agent) -> None:
        self._paths, self._agent = paths, agent
        self._notices: list[str] = []
        self._warnings: list[str] = []
        self._hold = ""
        self._as_advice: dict[str, str] = {}  # by the notice of a hold
        self._if_not_held: Callable[[], None] | None = None

    @property
    def room(self) -> int:
        """The bytes that are left for further notices."""
        return _MAX_BYTES - sum(len(text.encode()) for text in self._notices)

    @property
    def has_notices(self) -> bool:
        return bool(self._notices)

    @property
    def is_hold(self) -> bool:
        return bool(self._hold)

    def say(self, worktree: Worktree, text: str) -> None:
        """Tell the agent."""
        if text and self._paths.is_live(worktree):
            self._notices.append(text)

    def hold(self, worktree: Worktree, line: str, notice: str, advice: str) -> None:
        """Deny the call, with one line for the person. `advice` replaces a notice that is late."""
        self.say(worktree, notice)
        self._as_advice[notice] = advice
        if self._paths.is_live(worktree) and not self._hold:
            self._hold = f"memex: {line}"

    def as_advice(self, notice: str) -> str:
        """Return a notice as it is worded for a call that has gone ahead."""
        return self._as_advice.get(notice, notice)

    def if_not_held(self, let_run: Callable[[], None]) -> None:
        """Say how to record the call as running, should the hold come too late to stop it."""
        self._if_not_held = let_run

    def warn(self, text: str) -> None:
        """Tell the person, once in a session."""
        origin, warned = self._paths.origin, self._agent.warned
        if text not in warned and (not origin or self._paths.mode(origin) is Mode.LIVE):
            warned.add(text)
            self._warnings.append(quoting.sanitized(text))

    def add_postponed(self, takes_notices: bool) -> None:
        """Put what earlier hooks were too late to say in front, as far as there is room."""
        agent, place = self._agent, 0
        self._warnings[:0], agent.late_warnings = agent.late_warnings, []
        while takes_notices and agent.late_notices:
            if self._notices and len(agent.late_notices[0].encode()) > self.room:
                break
            self._notices.insert(place, agent.late_notices.pop(0))
            place += 1

    def postpone(self) -> None:
        """Keep all of the reply for a later hook. A call that it holds has gone ahead."""
        agent = self._agent
        if self._if_not_held:
            self._if_not_held()
        notices = map(self.as_advice, self._notices)
        agent.late_notices = list(dict.fromkeys([*agent.late_notices, *notices]))
        agent.late_warnings += self._warnings
        if len(agent.late_notices) > _MAX_POSTPONED:
            del agent.late_notices[_MAX_POSTPONED:]
            agent.missed_since = agent.missed_since or time.time()
        self._notices, self._warnings, self._hold, self._if_not_held = [], [], "", None

    def build(self) -> Reply:
        warning = " ".join(self._warnings)
        return Reply("\n\n".join(self._notices), self._hold, warning and f"memex: {warning}")
