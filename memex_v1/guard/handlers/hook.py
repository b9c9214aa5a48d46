"""All that the handlers of one hook work with."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memex_v1.guard.checks.facts import ended_facts
from memex_v1.guard.events import HookRequest
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.handlers.fact_reader import FactReader
from memex_v1.guard.handlers.reply import ReplyBuilder
from memex_v1.guard.history.verdict_log import VerdictEntry
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.paths import PathResolver
from memex_v1.guard.session.recorder import Recorder
from memex_v1.guard.session.store import AgentStore
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.anchoring import CheckedOutCode
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.repo.worktree import Worktree


class Hook:
    def __init__(
        self,
        request: HookRequest,
        agent: Agent,
        paths: PathResolver,
        store: AgentStore,
        fact_reader: FactReader,
    ) -> None:
        self.request, self.agent, self.paths = request, agent, paths
        self.store, self.write_log, self.fact_reader = store, store.write_log, fact_reader
        self.recorder = Recorder(agent, paths, store.write_log)
        self.reply = ReplyBuilder(paths, agent.warned)
        self.log_entries: list[VerdictEntry] = []

    def context(self, worktree: Worktree) -> CheckContext:
        return CheckContext(worktree, self.agent.snapshot(worktree))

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
        reversed_facts, expired = ended_facts(view, list(self.agent.facts))
        for fact in expired:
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
