"""Gather the reply to one hook. In shadow mode it stays empty."""

from memex_v1.code import quoting
from memex_v1.guard.events import Reply
from memex_v1.guard.session.paths import PathResolver
from memex_v1.repo.mode import Mode
from memex_v1.repo.worktree import Worktree

_MAX_BYTES = 9_000  # of the findings in one reply; the sentences around them need the rest


class ReplyBuilder:
    def __init__(self, paths: PathResolver, warned: set[str]) -> None:
        self._paths, self._warned = paths, warned
        self._notices: list[str] = []
        self._warnings: list[str] = []
        self._hold = ""

    @property
    def room(self) -> int:
        """The bytes that are left for further notices."""
        return _MAX_BYTES - sum(len(text.encode()) for text in self._notices)

    def say(self, worktree: Worktree, text: str) -> None:
        """Tell the agent."""
        if text and self._paths.is_live(worktree):
            self._notices.append(text)

    def hold(self, worktree: Worktree, line: str) -> None:
        """Deny the call, with one line for the person."""
        if self._paths.is_live(worktree) and not self._hold:
            self._hold = f"memex: {line}"

    def warn(self, text: str) -> None:
        """Tell the person, once in a session."""
        origin = self._paths.origin
        if text not in self._warned and (not origin or self._paths.mode(origin) is Mode.LIVE):
            self._warned.add(text)
            self._warnings.append(quoting.sanitized(text))

    def build(self) -> Reply:
        warning = " ".join(self._warnings)
        return Reply("\n\n".join(self._notices), self._hold, warning and f"memex: {warning}")
