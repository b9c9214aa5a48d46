"""What the agents in a repository have read and edited, and what has gone stale for each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from memex_v1.guard.checks import changed_files
from memex_v1.guard.events import AgentId
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.history.write_log import WriteKind
from memex_v1.guard.notices.wording import cause
from memex_v1.guard.session.store import AgentStore
from memex_v1.guard.verdict.finding import in_order
from memex_v1.repo.config import read_config
from memex_v1.repo.worktree import Worktree


@dataclass(frozen=True)
class AgentActivity:
    """One agent in one worktree."""

    agent: AgentId
    worktree: str
    active: float
    read: list[str]
    edited: list[str]
    stale: list[str]  # each a phrase


def activities(
    store: AgentStore, worktrees: Mapping[str, Worktree], since: float
) -> Iterator[AgentActivity]:
    """`store` must be one of its own, since this takes no agent's lock and saves nothing."""
    for summary in store.roster(since):
        if summary.ended or worktrees.keys().isdisjoint(summary.roots):
            continue
        agent = store.agent(summary.id)
        store.load(agent)
        edits = [
            writing
            for writing in store.write_log.of_agent(agent.id)
            if writing.kind is WriteKind.EDIT
        ]
        for root in filter(worktrees.__contains__, agent.snapshots):
            worktree, snapshot = worktrees[root], agent.snapshots[root]
            for read in agent.pending:
                if read.root == root:
                    snapshot.learn(worktree, read)
            worktree.view()
            excluded = read_config(worktree.disk).exclude.match_file
            context = CheckContext(worktree, snapshot)
            changes = in_order(
                changed_files.changes(context, changed_files.stale_files(context, again=True).paths)
            )
            yield AgentActivity(
                agent.id,
                root,
                summary.active,
                read=sorted(
                    path for path, seen_file in snapshot.files.items() if seen_file.latest.seen
                ),
                edited=sorted({writing.path for writing in edits if writing.root == root}),
                stale=list(dict.fromkeys(cause(f) for f in changes if not excluded(f.path))),
            )
