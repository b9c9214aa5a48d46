"""Keep the commits, and the facts that a repository states itself, in step with the line.

Such a fact vanishes when its source does, and comes back with it, unless someone has ruled it out.
"""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace

from memex_v1.code.secrets import strip_hashes
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.symbol_changes import is_shallow
from memex_v1.knowledge.mining import sources
from memex_v1.knowledge.mining.distill_log import DistillLog, fingerprint
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import MEMEX, Ending, EndKind, Fact, FactOrigin, Instant
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.meta_keys import MINED_KEY, RENAMES_KEY
from memex_v1.knowledge.model.paths import is_storable
from memex_v1.knowledge.model.rows import CommitRow, GraphVersion, HistoryStep, Place, enclosing
from memex_v1.knowledge.query.view import ProjectView, UnminedChanges
from memex_v1.knowledge.storage.protocol import FactFilter, GraphStore
from memex_v1.repo import history
from memex_v1.repo.content import View
from memex_v1.repo.history import LoggedCommit

MAX_COMMITS = 2_000  # the latest, that are kept of those that are new

_MINED_COMMITS, _UNSETTLED_COMMITS = 500, 100
_COMMIT_PATHS, _RENAMES = 200, 2_000
_ALL = 1_000_000


def update(project_view: ProjectView, file_index: FileIndex, afresh: bool = False) -> None:
    """Both are of the line's last commit."""
    store, project = project_view.store, project_view.project
    git, head = file_index.worktree.git, file_index.view.commit
    last, recipe = store.get_meta(project, MINED_KEY) or ("", "")
    if (last, recipe) == (head, file_index.recipe) and not afresh:
        return
    is_lacking = last and not git.resolve(last)  # another clone has it, or none any more
    last, now = "" if is_lacking else last, time.time()
    is_whole = afresh or not last or recipe != file_index.recipe
    span = [head] if is_whole else [head, f"^{last}"]
    come = history.read_log(git, *span, count=MAX_COMMITS)
    if not all(file_index.exists(path) for commit in come for path in commit.paths):
        _note_renames(project_view, history.renames(git, *span, count=MAX_COMMITS))
    is_astray = last and not any(last in commit.parents for commit in come)
    left = history.read_log(git, last, f"^{head}", count=MAX_COMMITS) if is_astray else []
    gone = {commit.id for commit in left}
    if is_lacking:
        gone = non_ancestors(file_index, stored_ids(store, project))
    store.drop_commits(project, gone, now)
    store.add_commits(project, [commit_row(file_index, commit) for commit in come], now)

    changed = file_index.committed() if is_whole else git.changed(last, head)
    undone = sources.reverted(git, come[:_MINED_COMMITS])
    standing = (commit for commit in come[:_MINED_COMMITS] if commit not in undone)
    facts = [*sources.in_commits(file_index, standing)]
    facts += sources.in_files(project_view, file_index, changed, come)
    gone |= {*(commit.id for commit in undone), *sources.ids_in([*left, *undone])}
    doubted = _doubted(project_view, None if is_whole else changed, gone)
    at = sources.when(come[0]) if come else Instant(now, head)
    store.append(project, list(_reconciled(project_view, facts, doubted, at)))
    follow_renames(project_view, changed, last)
    store.put_meta(project, {MINED_KEY: (head, file_index.recipe)})


def follow_renames(project_view: ProjectView, paths: Collection[str], before: str = "") -> None:
    """Note where anchored code in these files has gone, while git still has it at hand."""
    places = (outer for path in filter(is_storable, paths) for outer in enclosing(Place(path)))
    wanted = FactFilter(paths={place.path for place in places}, limit=_ALL)
    for fact in project_view.facts(wanted) if paths else ():
        if not all(any(map(project_view.graph.node, anchor.places)) for anchor in fact.anchors):
            project_view.anchor_statuses(fact, before)


def unmined_changes(
    project_view: ProjectView, file_index: FileIndex, step: HistoryStep | None, last: UnminedChanges
) -> UnminedChanges:
    """What `last` says of commits is kept for as long as neither side has another."""
    worktree, view = file_index.worktree, file_index.view
    mark, _ = project_view.store.get_meta(project_view.project, MINED_KEY) or ("", "")
    known = worktree.git.resolve(mark) if mark else ""
    if last.commits != (mark, view.commit):
        last = _between(project_view, file_index, known, step)._replace(commits=(mark, view.commit))
    paths = worktree.changed(View(known, "HEAD", {}), view)
    facts = [fact for fact in last.facts if fact.origin.is_commit]
    facts += (
        fact for fact in sources.in_files(project_view, file_index, paths, []) if not fact.ending
    )
    return last._replace(paths=paths, facts=facts)


def _between(
    project_view: ProjectView, file_index: FileIndex, mark: str, step: HistoryStep | None
) -> UnminedChanges:
    """There is no `mark` if another clone has moved the line to a commit that this one lacks."""
    git, head, base = (
        file_index.worktree.git,
        file_index.view.commit,
        mark or (step.commit if step else ""),
    )
    if not head or not base or mark == head:
        return UnminedChanges()
    ours = history.read_log(git, head, f"^{base}", count=_UNSETTLED_COMMITS)
    theirs = history.read_log(git, base, f"^{head}", count=_MINED_COMMITS)
    absent = {*(commit.id for commit in theirs), *sources.ids_in(theirs)}
    distilled = DistillLog.read(project_view.store, project_view.project).entries if theirs else {}
    absent.update(
        id for key in distilled.keys() & map(fingerprint, theirs) for id in distilled[key].facts
    )
    if not mark:
        absent |= non_ancestors(file_index, stored_ids(project_view.store, project_view.project))
    return UnminedChanges(facts=list(sources.in_commits(file_index, ours)), absent=absent)


def stored_ids(store: GraphStore, project: str) -> list[str]:
    return [
        commit.id
        for commit in store.commits(GraphVersion(project, math.inf, math.inf), None, MAX_COMMITS)
    ]


def non_ancestors(file_index: FileIndex, ids: Collection[str]) -> set[str]:
    """Those that its commit does not come from. A shallow clone can tell only of those it has."""
    git = file_index.worktree.git
    found = set(ids).difference("".join(git.run("rev-list", file_index.view.commit, "--")).split())
    return set(filter(git.resolve, found)) if is_shallow(file_index.worktree) else found


def _doubted(
    project_view: ProjectView, paths: Collection[str] | None, gone: Set[str]
) -> list[Fact]:
    """Those from these files, or from any, and those that are `gone` or whose commit is."""
    wanted = FactFilter(origins=[o for o in FactOrigin if o.is_mined], ended=True, limit=_ALL)
    if paths is not None and not gone:
        wanted = replace(wanted, paths=list(filter(is_storable, paths)))
    return [
        fact
        for fact in project_view.store.facts(project_view.project, wanted)
        if not fact.has_vanished
        if (fact.origin.is_file and (paths is None or fact.source in paths))
        or (not fact.validated and not gone.isdisjoint([fact.id, fact.source]))
    ]


def _note_renames(project_view: ProjectView, renames: Iterable[tuple[str, str]]) -> None:
    moved: dict[str, str] = project_view.store.get_meta(project_view.project, RENAMES_KEY) or {}
    for old, new in filter(lambda pair: all(map(is_storable, pair)), renames):
        moved |= {earlier: new for earlier, path in moved.items() if path == old} | {old: new}
    project_view.store.put_meta(
        project_view.project, {RENAMES_KEY: dict(list(moved.items())[-_RENAMES:])}
    )


def commit_row(file_index: FileIndex, commit: LoggedCommit) -> CommitRow:
    paths = [
        p
        for p in commit.paths[:_COMMIT_PATHS]
        if is_storable(p) and not file_index.exclude.match_file(p)
    ]
    return CommitRow(
        commit.id, commit.time, commit.author, strip_hashes(commit.subject)[:300], paths
    )


def _reconciled(
    project_view: ProjectView, facts: Sequence[Fact], doubted: Iterable[Fact], at: Instant
) -> Iterator[FactEvent]:
    now, found = time.time(), {fact.id: fact for fact in facts}
    wanted = FactFilter(ids=found.keys(), ended=True, limit=_ALL)
    stored = {fact.id: fact for fact in project_view.store.facts(project_view.project, wanted)}
    lost = [fact for fact in doubted if fact.id not in found]
    forerunners = {(fact.origin, fact.text): fact for fact in lost}
    for id, fact in found.items():
        twin = stored.get(id)
        if twin is None:
            yield fact_events.statement(replace(fact, recorded=now))
            yield from _inherited(id, forerunners.get((fact.origin, fact.text)), now)
        if fact.ending and not (twin and twin.ending and twin.ending.how is not EndKind.VANISHED):
            yield fact_events.ending(id, now, fact.ending)
        elif not fact.ending and twin and (twin.has_vanished or (twin.ending and twin.may_return)):
            yield fact_events.new_event(id, EventType.RESTORE, now, MEMEX)
    for fact in lost:
        yield fact_events.ending(fact.id, now, Ending(EndKind.VANISHED, at, MEMEX))


def _inherited(id: str, forerunner: Fact | None, now: float) -> Iterator[FactEvent]:
    """What someone said of a comment or an ADR still goes when its file is moved."""
    acts = []
    if forerunner and forerunner.validated:
        acts.append(fact_events.new_event(id, EventType.VALIDATE, *forerunner.validated[:2]))
    if forerunner and forerunner.ending and not forerunner.may_return:
        acts.append(fact_events.ending(id, now, forerunner.ending))
    return (act._replace(fields={**act.fields, "inherited": True}) for act in acts)
