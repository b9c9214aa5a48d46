"""All that the handlers of one hook work with."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

from memex_v1.code.source import Source
from memex_v1.guard.checks.facts import ended_facts
from memex_v1.guard.checks.ownership import Ownership
from memex_v1.guard.events import HookRequest
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.handlers.fact_reader import FactReader
from memex_v1.guard.handlers.reply import ReplyBuilder
from memex_v1.guard.history.verdict_log import VerdictEntry
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.paths import PathResolver
from memex_v1.guard.session.recorder import SnapshotRecorder
from memex_v1.guard.session.rewind import changed_after
from memex_v1.guard.session.store import AgentStore
from memex_v1.knowledge.model.fact import EndKind, Fact
from memex_v1.knowledge.query.anchoring import CheckedOutCode
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits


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
        self.recorder = SnapshotRecorder(self.agent, self.paths, self.request.deadline)
        self.reply = ReplyBuilder(self.paths, self.agent)

    @property
    def is_late(self) -> bool:
        """Whether the host has stopped waiting: no reply is heard, and a call has gone ahead."""
        return time.time() > self.request.deadline

    def changed_late(self, worktree: Worktree, path: str) -> bool:
        """Whether a file has changed since the deadline, perhaps by this call or a later one."""
        return self.is_late and changed_after(worktree.root / path, self.request.deadline)

    def context(
        self, worktree: Worktree, files: Mapping[str, Source] | None = None
    ) -> CheckContext:
        """Return the files as they are, or were at the deadline. `files` stand in for some."""
        earlier: dict[str, Source] = {}
        if self.is_late:
            _, view = self.recorder.views(worktree)
            paths = (
                p for p in worktree.changed(view, worktree.view()) if self.changed_late(worktree, p)
            )
            earlier = {p: worktree.source(view, p) for p in islice(paths, limits.NEWS_FILES)}
        return CheckContext(worktree, self.agent.snapshot(worktree), {**earlier, **(files or {})})

    def end_turn(self, reached: Callable[[str], bool] | None = None) -> None:
        """Let the turn's reads count, and its notices too unless one is yet to be delivered."""
        is_waiting = self.agent.late_notices or (self.is_late and self.reply.has_notices)
        self.recorder.end_turn(reached, notices_too=not is_waiting)

    def add_postponed(self) -> None:
        """Add to the reply what earlier hooks were too late to say, if it will be heard."""
        if not self.is_late:
            self.reply.add_postponed(self.request.takes_notices or self.reply.is_hold)

    def ownership(self, worktree: Worktree) -> Ownership:
        return Ownership(self.write_log, self.agent.owner, worktree)

    def visited(self) -> list[Worktree]:
        """Return the agent's own worktree, and the others of which it has a snapshot."""
        worktrees = [self.paths.home, *map(self.paths.at, list(self.agent.snapshots))]
        return list(dict.fromkeys(filter(None, worktrees)))

    def is_denied(self, worktree: Worktree) -> Callable[[str], bool]:
        """Return a test of whether the host forbids the agent to read a path."""
        return lambda path: self.request.is_denied(worktree.root / path)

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
        except Exception as error:
            why = self.fact_reader.explain(error)
            self.reply.warn(f"edits are guarded, but without the project's facts. {why}")
