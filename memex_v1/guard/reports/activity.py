"""Report what the agents in a repository have read and edited, and what has gone stale for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from memex_v1.guard.checks import changed_files
from memex_v1.guard.checks.open_breaks import BreakSearch
from memex_v1.guard.events import AgentId
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.history.write_log import SURELY_OWN
from memex_v1.guard.notices import break_list
from memex_v1.guard.notices.wording import for_person
from memex_v1.guard.session.store import AgentStore
from memex_v1.guard.verdict.decision import Told, decide
from memex_v1.guard.verdict.open_breaks import Moment, untold_breaks
from memex_v1.guard.verdict.policy import Occasion
from memex_v1.repo.config import ProjectConfig, read_config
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
    breaks: list[str]  # each a place, and what does not fit there


def activities(
    store: AgentStore, worktrees: Mapping[str, Worktree], since: float
) -> Iterator[AgentActivity]:
    """Yield the agents at work, and those that have ended and left a break.

    This changes them without a lock, so `store` must not be shared.
    """
    listed: set[tuple[str, str]] = set()  # a break is listed for the latest agent that it is from
    for summary in store.recent(since):
        if worktrees.keys().isdisjoint(summary.roots):
            continue
        agent = store.agent(summary.id)
        store.load(agent, worktrees.get)
        edits = [r for r in store.write_log.of_agent(agent.id) if r.kind in SURELY_OWN]
        records = [] if agent.id.subagent else store.write_log.of_session(agent.id)
        for root in filter(worktrees.__contains__, agent.snapshots):
            worktree, snapshot = worktrees[root], agent.snapshots[root]
            for read in agent.pending:
                if read.root == root:
                    snapshot.apply(worktree, read)
            worktree.view()
            context, config = CheckContext(worktree, snapshot), read_config(worktree.disk)
            search = BreakSearch(context)
            found = [*search.in_lines_of(records), *search.caused_by(records)]
            found += search.left_by(snapshot.breaks.merged)
            broken = untold_breaks(found, Moment.FINISH, config, told=())
            places = [p for p in break_list.brief_places(broken) if (root, p) not in listed]
            listed.update((root, place) for place in places)
            if places or not summary.ended:
                yield AgentActivity(
                    agent.id,
                    root,
                    summary.active,
                    read=sorted(path for path, seen in snapshot.files.items() if seen.latest.rows),
                    edited=sorted({record.path for record in edits if record.root == root}),
                    stale=[] if summary.ended else _stale(context, config),
                    breaks=places,
                )


def _stale(context: CheckContext, config: ProjectConfig) -> list[str]:
    paths, _ = changed_files.stale_files(context, again=True)
    found = (each for _, changes in changed_files.changes_in(context, paths) for each in changes)
    decision = decide(found, Occasion.PAUSE, config, Told())
    return list(dict.fromkeys(map(for_person, decision.findings)))
