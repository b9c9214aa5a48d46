"""What the agents in a repository have read and edited, and what has gone stale for each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from memex_v1.guard import news, notice
from memex_v1.guard.events import AgentId
from memex_v1.guard.findings import in_order
from memex_v1.guard.ledger import Way
from memex_v1.guard.scene import Scene
from memex_v1.guard.store import Store
from memex_v1.repo.config import read_config
from memex_v1.repo.worktree import Worktree


@dataclass(frozen=True)
class Activity:
    """One agent in one worktree."""

    agent: AgentId
    worktree: str
    active: float
    read: list[str]
    edited: list[str]
    stale: list[str]  # each a phrase


def activities(store: Store, worktrees: Mapping[str, Worktree], since: float) -> Iterator[Activity]:
    """`store` must be one of its own, since this takes no agent's lock and saves nothing."""
    for presence in store.roster(since):
        if presence.ended or worktrees.keys().isdisjoint(presence.roots):
            continue
        agent = store.agent(presence.id)
        store.load(agent)
        edits = [writing for writing in store.ledger.of_agent(agent.id) if writing.way is Way.EDIT]
        for root in filter(worktrees.__contains__, agent.snapshots):
            worktree, snapshot = worktrees[root], agent.snapshots[root]
            for lesson in agent.pending:
                if lesson.root == root:
                    snapshot.learn(worktree, lesson)
            worktree.view()
            excluded = read_config(worktree.disk).exclude.match_file
            scene = Scene(worktree, snapshot)
            changes = in_order(news.changes(scene, news.backlog(scene, again=True).paths))
            yield Activity(
                agent.id,
                root,
                presence.active,
                read=sorted(path for path, sight in snapshot.files.items() if sight.latest.seen),
                edited=sorted({writing.path for writing in edits if writing.root == root}),
                stale=list(dict.fromkeys(notice.cause(f) for f in changes if not excluded(f.path))),
            )
