"""Keep the stored commits and mined facts in step with the indexed history.

A mined fact vanishes when its source does, and comes back with it, unless someone has ended it.
"""

import math
import time
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace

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
from memex_v1.knowledge.text import values
from memex_v1.repo import history
from memex_v1.repo.content import View
from memex_v1.repo.history import LoggedCommit

MAX_COMMITS = 2_000  # the latest, that are kept of those that are new

_MINED_COMMITS, _UNINDEXED_COMMITS = 500, 100
_COMMIT_PATHS, _RENAMES = 200, 2_000
_ALL = 1_000_000


def update(view: ProjectView, index: FileIndex, afresh: bool = False) -> None:
    """Mine what is new since the last run. `view` and `index` are of the last indexed commit."""
    store, project = view.store, view.project
    git, head = index.worktree.git, index.view.commit
    last, recipe = store.get_meta(project, MINED_KEY) or ("", "")
    if (last, recipe) == (head, index.recipe) and not afresh:
        return
    is_unknown = last and not git.resolve(last)  # another clone has it, or none any more
    last, now = "" if is_unknown else last, time.time()
    is_whole = afresh or not last or recipe != index.recipe
    span = [head] if is_whole else [head, f"^{last}"]
    added = history.read_log(git, *span, count=MAX_COMMITS)
    if not all(index.exists(path) for commit in added for path in commit.paths):
        _store_renames(view, history.renames(git, *span, count=MAX_COMMITS))
    has_forked = last and not any(last in commit.parents for commit in added)
    left = history.read_log(git, last, f"^{head}", count=MAX_COMMITS) if has_forked else []
    gone = {commit.id for commit in left}
    if is_unknown:
        gone = non_ancestors(index, stored_ids(store, project))
    store.drop_commits(project, gone, now)
    store.add_commits(project, [commit_row(index, commit) for commit in added], now)

    changed = index.committed() if is_whole else git.changed(last, head)
    undone = sources.reverted(git, added[:_MINED_COMMITS])
    kept = (commit for commit in added[:_MINED_COMMITS] if commit not in undone)
    facts = [*sources.in_commits(index, kept)]
    if is_whole:
        _keep_ids(view, facts)
    facts += sources.in_files(view, index, changed, added)
    gone |= {*(commit.id for commit in undone), *sources.ids_in([*left, *undone])}
    recheck = _recheck(view, None if is_whole else changed, gone)
    at = sources.when(added[0]) if added else Instant(now, head)
    store.append(project, list(_reconciled(view, facts, recheck, at)))
    follow_renames(view, changed, last)
    store.put_meta(project, {MINED_KEY: (head, index.recipe)})


def follow_renames(view: ProjectView, paths: Collection[str], before: str = "") -> None:
    """Record where anchored code in these files has moved, while git still has the old version."""
    if not paths:
        return
    places = (outer for path in filter(is_storable, paths) for outer in enclosing(Place(path)))
    where = FactFilter(paths={place.path for place in places}, limit=_ALL)
    for fact in view.facts(where):
        if not all(any(map(view.graph.node, anchor.places)) for anchor in fact.anchors):
            view.anchor_statuses(fact, before)


def unmined_changes(
    view: ProjectView, index: FileIndex, step: HistoryStep | None, last: UnminedChanges
) -> UnminedChanges:
    """Mine a view's own files and commits, in memory. Reuse `last` while the commits are equal."""
    worktree, head = index.worktree, index.view.commit
    mined_at, _ = view.store.get_meta(view.project, MINED_KEY) or ("", "")
    known = worktree.git.resolve(mined_at) if mined_at else ""
    if last.commits != (mined_at, head):
        last = _between(view, index, known, step)._replace(commits=(mined_at, head))
    paths = worktree.changed(View(known, "HEAD", {}), index.view)
    facts = [fact for fact in last.facts if fact.origin.is_commit]
    facts += (fact for fact in sources.in_files(view, index, paths, []) if not fact.ending)
    return last._replace(paths=paths, facts=facts)


def _between(
    view: ProjectView, index: FileIndex, mined_at: str, step: HistoryStep | None
) -> UnminedChanges:
    """Compare the commits. `mined_at` is "" if this clone lacks the commit that was last mined."""
    git, head = index.worktree.git, index.view.commit
    base = mined_at or (step.commit if step else "")
    if not head or not base or mined_at == head:
        return UnminedChanges()
    ours = history.read_log(git, head, f"^{base}", count=_UNINDEXED_COMMITS)
    theirs = history.read_log(git, base, f"^{head}", count=_MINED_COMMITS)
    absent = {*(commit.id for commit in theirs), *sources.ids_in(theirs)}
    distilled = DistillLog.read(view.store, view.project).entries if theirs else {}
    for key in distilled.keys() & map(fingerprint, theirs):
        absent.update(distilled[key].facts)
    if not mined_at:
        absent |= non_ancestors(index, stored_ids(view.store, view.project))
    return UnminedChanges(facts=list(sources.in_commits(index, ours)), absent=absent)


def stored_ids(store: GraphStore, project: str) -> list[str]:
    latest = GraphVersion(project, math.inf, math.inf)
    return [commit.id for commit in store.commits(latest, None, MAX_COMMITS)]


def non_ancestors(index: FileIndex, ids: Collection[str]) -> set[str]:
    """Return the ids that the index's commit does not come from, as far as this clone can tell."""
    git = index.worktree.git
    found = set(ids).difference("".join(git.run("rev-list", index.view.commit, "--")).split())
    return set(filter(git.resolve, found)) if is_shallow(index.worktree) else found


def _keep_ids(view: ProjectView, facts: Iterable[Fact]) -> None:
    """Give commits' facts their stored ids, which may come from words that are hidden by now."""
    where = FactFilter(origins=[FactOrigin.COMMIT], ended=True, limit=_ALL)
    stored = view.store.facts(view.project, where)
    known, ids = {fact.id for fact in stored}, {(f.source, f.text): f.id for f in stored}
    for fact in facts:
        if fact.id not in known:
            fact.id = ids.get((fact.source, fact.text), fact.id)


def _recheck(view: ProjectView, paths: Collection[str] | None, gone: Set[str]) -> list[Fact]:
    """Return the mined facts that may have vanished: from these files (or any), or `gone`."""
    where = FactFilter(origins=[o for o in FactOrigin if o.is_mined], ended=True, limit=_ALL)
    if paths is not None and not gone:
        where = replace(where, paths=list(filter(is_storable, paths)))
    return [
        fact
        for fact in view.store.facts(view.project, where)
        if not fact.has_vanished
        if (fact.origin.is_file and (paths is None or fact.source in paths))
        or (not fact.validated and not gone.isdisjoint([fact.id, fact.source]))
    ]


def _store_renames(view: ProjectView, renames: Iterable[tuple[str, str]]) -> None:
    moved: dict[str, str] = view.store.get_meta(view.project, RENAMES_KEY) or {}
    for old, new in filter(lambda pair: all(map(is_storable, pair)), renames):
        moved |= {earlier: new for earlier, path in moved.items() if path == old} | {old: new}
    view.store.put_meta(view.project, {RENAMES_KEY: dict(list(moved.items())[-_RENAMES:])})


def commit_row(index: FileIndex, commit: LoggedCommit) -> CommitRow:
    subject = values.subject(commit.subject)[:300]
    paths = list(filter(index.allows, commit.paths[:_COMMIT_PATHS]))
    return CommitRow(commit.id, commit.time, commit.author, subject, paths)


def _reconciled(
    view: ProjectView, facts: Sequence[Fact], recheck: Iterable[Fact], at: Instant
) -> Iterator[FactEvent]:
    """Yield the events that store `facts`, and that end those of `recheck` that are not in them."""
    now, found = time.time(), {fact.id: fact for fact in facts}
    where = FactFilter(ids=found.keys(), ended=True, limit=_ALL)
    stored = {fact.id: fact for fact in view.store.facts(view.project, where)}
    lost = [fact for fact in recheck if fact.id not in found]
    predecessors = {(fact.origin, fact.text): fact for fact in lost}
    for id, fact in found.items():
        known = stored.get(id)
        if known is None:
            yield fact_events.statement(replace(fact, recorded=now))
            yield from _inherited(id, predecessors.get((fact.origin, fact.text)), now)
        if fact.ending:
            if not known or not known.ending or known.ending.how is EndKind.VANISHED:
                yield fact_events.ending(id, now, fact.ending)
        elif known and (known.has_vanished or (known.ending and known.may_return)):
            yield fact_events.new_event(id, EventType.RESTORE, now, MEMEX)
    for fact in lost:
        yield fact_events.ending(fact.id, now, Ending(EndKind.VANISHED, at, MEMEX))


def _inherited(id: str, predecessor: Fact | None, now: float) -> Iterator[FactEvent]:
    """Carry a validation or an ending over to the fact's new id, when its file has moved."""
    events = []
    if predecessor and predecessor.validated:
        events.append(fact_events.new_event(id, EventType.VALIDATE, *predecessor.validated[:2]))
    if predecessor and predecessor.ending and not predecessor.may_return:
        events.append(fact_events.ending(id, now, predecessor.ending))
    return (event._replace(fields={**event.fields, "inherited": True}) for event in events)
