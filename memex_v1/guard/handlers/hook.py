"""All that the handlers of one hook work with, and the reply that they gather."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from memex_v1.code import quoting
from memex_v1.guard.checks.facts import ended_facts
from memex_v1.guard.checks.ownership import Ownership
from memex_v1.guard.events import HookRequest, Reply
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.handlers.fact_reader import FactReader
from memex_v1.guard.history.verdict_log import VerdictEntry
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.paths import PathResolver
from memex_v1.guard.session.recorder import SnapshotRecorder
from memex_v1.guard.session.store import AgentStore
from memex_v1.knowledge.model.fact import EndKind, Fact
from memex_v1.knowledge.query.anchoring import CheckedOutCode
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.repo.mode import Mode
from memex_v1.repo.worktree import Worktree

_MAX_BYTES = 9_000  # of the findings in one reply; the sentences around them need the rest


@dataclass
class Hook:
    request: HookRequest
    agent: Agent
    paths: PathResolver
    store: AgentStore
    fact_reader: FactReader
    log_entries: list[VerdictEntry] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.write_log = self.store.write_log
        self.recorder = SnapshotRecorder(self.agent, self.paths)
        self.reply = ReplyBuilder(self.paths, self.agent.warned)

    def context(self, worktree: Worktree) -> CheckContext:
        return CheckContext(worktree, self.agent.snapshot(worktree))

    def ownership(self, worktree: Worktree) -> Ownership:
        return Ownership(self.write_log, self.agent.owner, worktree)

    def visited(self) -> list[Worktree]:
        """Return the agent's own worktree, and the others of which it has a snapshot."""
        worktrees = [self.paths.home, *map(self.paths.at, list(self.agent.snapshots))]
        return list(dict.fromkeys(filter(None, worktrees)))

    def is_denied(self, worktree: Worktree) -> Callable[[str], bool]:
        """Return a test of whether the host forbids the agent to read a path."""
        return lambda path: self.request.is_denied(worktree.root / path)

    def check_deadline(self) -> None:
        """Give up if nobody is listening any more, so that nothing counts as told."""
        if time.time() > self.request.deadline:
            raise TimeoutError

    def project_view(self, context: CheckContext) -> ProjectView:
        worktree = context.worktree
        excluded, denied = self.paths.config(worktree).exclude.match_file, self.is_denied(worktree)
        code = CheckedOutCode(worktree, context.now)
        return self.fact_reader.view(code, lambda path: excluded(path) or denied(path))

    def reversed_facts(self, view: ProjectView) -> list[Fact]:
        """Return the agent's facts that someone has reversed, and forget those that ran out."""
        reversed_facts = []
        for fact in ended_facts(view, list(self.agent.facts)):
            if fact.ending and fact.ending.how in (EndKind.SUPERSEDED, EndKind.INVALIDATED):
                reversed_facts.append(fact)
            else:
                del self.agent.facts[fact.id]
        return reversed_facts

    @contextmanager
    def facts_optional(self) -> Iterator[None]:
        """Turn trouble with the project's facts into a warning, so that it costs no check."""
        try:
            yield
        except TimeoutError:
            raise
        except Exception as error:
            why = self.fact_reader.explain(error)
            self.reply.warn(f"edits are guarded, but without the project's facts. {why}")


class ReplyBuilder:
    """Gathers the reply to one hook. In shadow mode it stays empty."""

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
