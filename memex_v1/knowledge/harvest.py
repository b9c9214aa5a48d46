"""Keep the commits, and the facts that a repository states itself, in step with the line.

Such a fact vanishes when its source does, and comes back with it, unless someone has ruled it out.
"""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace

from memex_v1.code.secrets import unmark
from memex_v1.knowledge.facts import model, sources
from memex_v1.knowledge.facts.model import (
    MEMEX,
    Act,
    End,
    Fact,
    Instant,
    Origin,
    Verb,
)
from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.graph.commits import is_shallow
from memex_v1.knowledge.graph.rows import At, Commit, Place, Step
from memex_v1.knowledge.graph.sketch import is_storable
from memex_v1.knowledge.models.ledger import Ledger, fingerprint
from memex_v1.knowledge.outlook import RENAMES, Outlook, Unsettled, around
from memex_v1.knowledge.store import GraphStore, Wanted
from memex_v1.repo import history
from memex_v1.repo.content import View
from memex_v1.repo.history import Logged

MARK = "harvested"  # the commit, and the recipe
COMMITS = 2_000  # the latest, that are kept of those that are new

_MINED_COMMITS, _UNSETTLED_COMMITS = 500, 100
_COMMIT_PATHS, _RENAMES = 200, 2_000
_ALL = 1_000_000


def harvest(outlook: Outlook, atlas: Atlas, afresh: bool = False) -> None:
    """Both are of the line's last commit."""
    store, project = outlook.store, outlook.project
    git, head = atlas.worktree.git, atlas.view.commit
    last, recipe = store.get(project, MARK) or ("", "")
    if (last, recipe) == (head, atlas.recipe) and not afresh:
        return
    is_lacking = last and not git.resolve(last)  # another clone has it, or none any more
    last, now = "" if is_lacking else last, time.time()
    is_whole = afresh or not last or recipe != atlas.recipe
    span = [head] if is_whole else [head, f"^{last}"]
    come = history.logged(git, *span, count=COMMITS)
    if not all(atlas.exists(path) for commit in come for path in commit.paths):
        _note_renames(outlook, history.renames(git, *span, count=COMMITS))
    is_astray = last and not any(last in commit.parents for commit in come)
    left = history.logged(git, last, f"^{head}", count=COMMITS) if is_astray else []
    gone = {commit.id for commit in left}
    if is_lacking:
        gone = strays(atlas, stored_ids(store, project))
    store.drop_commits(project, gone, now)
    store.add_commits(project, [kept(atlas, commit) for commit in come], now)

    changed = atlas.committed() if is_whole else git.changed(last, head)
    undone = sources.reverted(git, come[:_MINED_COMMITS])
    standing = (commit for commit in come[:_MINED_COMMITS] if commit not in undone)
    facts = [*sources.in_commits(atlas, standing)]
    facts += sources.in_files(outlook, atlas, changed, come)
    gone |= {*(commit.id for commit in undone), *sources.ids_in([*left, *undone])}
    doubted = _doubted(outlook, None if is_whole else changed, gone)
    at = sources.when(come[0]) if come else Instant(now, head)
    store.append(project, list(_reconciled(outlook, facts, doubted, at)))
    follow(outlook, changed, last)
    store.put(project, {MARK: (head, atlas.recipe)})


def follow(outlook: Outlook, paths: Collection[str], before: str = "") -> None:
    """Note where anchored code in these files has gone, while git still has it at hand."""
    places = (outer for path in filter(is_storable, paths) for outer in around(Place(path)))
    wanted = Wanted(paths={place.path for place in places}, limit=_ALL)
    for fact in outlook.facts(wanted) if paths else ():
        if not all(any(map(outlook.graph.node, anchor.places)) for anchor in fact.anchors):
            outlook.standings(fact, before)


def unsettled(outlook: Outlook, atlas: Atlas, step: Step | None, last: Unsettled) -> Unsettled:
    """What `last` says of commits is kept for as long as neither side has another."""
    worktree, view = atlas.worktree, atlas.view
    mark, _ = outlook.store.get(outlook.project, MARK) or ("", "")
    known = worktree.git.resolve(mark) if mark else ""
    if last.commits != (mark, view.commit):
        last = _between(outlook, atlas, known, step)._replace(commits=(mark, view.commit))
    paths = worktree.changed(View(known, "HEAD", {}), view)
    facts = [fact for fact in last.facts if fact.origin.is_commit]
    facts += (fact for fact in sources.in_files(outlook, atlas, paths, []) if not fact.ending)
    return last._replace(paths=paths, facts=facts)


def _between(outlook: Outlook, atlas: Atlas, mark: str, step: Step | None) -> Unsettled:
    """There is no `mark` if another clone has moved the line to a commit that this one lacks."""
    git, head, base = atlas.worktree.git, atlas.view.commit, mark or (step.commit if step else "")
    if not head or not base or mark == head:
        return Unsettled()
    ours = history.logged(git, head, f"^{base}", count=_UNSETTLED_COMMITS)
    theirs = history.logged(git, base, f"^{head}", count=_MINED_COMMITS)
    absent = {*(commit.id for commit in theirs), *sources.ids_in(theirs)}
    distilled = Ledger.read(outlook.store, outlook.project).entries if theirs else {}
    absent.update(
        id for key in distilled.keys() & map(fingerprint, theirs) for id in distilled[key].facts
    )
    if not mark:
        absent |= strays(atlas, stored_ids(outlook.store, outlook.project))
    return Unsettled(facts=list(sources.in_commits(atlas, ours)), absent=absent)


def stored_ids(store: GraphStore, project: str) -> list[str]:
    return [commit.id for commit in store.commits(At(project, math.inf, math.inf), None, COMMITS)]


def strays(atlas: Atlas, ids: Collection[str]) -> set[str]:
    """Those that its commit does not come from. A shallow clone can tell only of those it has."""
    git = atlas.worktree.git
    found = set(ids).difference("".join(git.run("rev-list", atlas.view.commit, "--")).split())
    return set(filter(git.resolve, found)) if is_shallow(atlas.worktree) else found


def _doubted(outlook: Outlook, paths: Collection[str] | None, gone: Set[str]) -> list[Fact]:
    """Those from these files, or from any, and those that are `gone` or whose commit is."""
    wanted = Wanted(origins=[o for o in Origin if o.is_mined], ended=True, limit=_ALL)
    if paths is not None and not gone:
        wanted = replace(wanted, paths=list(filter(is_storable, paths)))
    return [
        fact
        for fact in outlook.store.facts(outlook.project, wanted)
        if not fact.has_vanished
        if (fact.origin.is_file and (paths is None or fact.source in paths))
        or (not fact.validated and not gone.isdisjoint([fact.id, fact.source]))
    ]


def _note_renames(outlook: Outlook, renames: Iterable[tuple[str, str]]) -> None:
    moved: dict[str, str] = outlook.store.get(outlook.project, RENAMES) or {}
    for old, new in filter(lambda pair: all(map(is_storable, pair)), renames):
        moved |= {earlier: new for earlier, path in moved.items() if path == old} | {old: new}
    outlook.store.put(outlook.project, {RENAMES: dict(list(moved.items())[-_RENAMES:])})


def kept(atlas: Atlas, commit: Logged) -> Commit:
    paths = [
        p
        for p in commit.paths[:_COMMIT_PATHS]
        if is_storable(p) and not atlas.exclude.match_file(p)
    ]
    return Commit(commit.id, commit.time, commit.author, unmark(commit.subject)[:300], paths)


def _reconciled(
    outlook: Outlook, facts: Sequence[Fact], doubted: Iterable[Fact], at: Instant
) -> Iterator[Act]:
    now, found = time.time(), {fact.id: fact for fact in facts}
    wanted = Wanted(ids=found.keys(), ended=True, limit=_ALL)
    stored = {fact.id: fact for fact in outlook.store.facts(outlook.project, wanted)}
    lost = [fact for fact in doubted if fact.id not in found]
    forerunners = {(fact.origin, fact.text): fact for fact in lost}
    for id, fact in found.items():
        twin = stored.get(id)
        if twin is None:
            yield model.statement(replace(fact, recorded=now))
            yield from _inherited(id, forerunners.get((fact.origin, fact.text)), now)
        if fact.ending and not (twin and twin.ending and twin.ending.how is not End.VANISHED):
            yield model.ending(id, now, fact.ending)
        elif not fact.ending and twin and (twin.has_vanished or (twin.ending and twin.may_return)):
            yield model.act(id, Verb.RESTORE, now, MEMEX)
    for fact in lost:
        yield model.ending(fact.id, now, model.Ending(End.VANISHED, at, MEMEX))


def _inherited(id: str, forerunner: Fact | None, now: float) -> Iterator[Act]:
    """What someone said of a comment or an ADR still goes when its file is moved."""
    acts = []
    if forerunner and forerunner.validated:
        acts.append(model.act(id, Verb.VALIDATE, *forerunner.validated[:2]))
    if forerunner and forerunner.ending and not forerunner.may_return:
        acts.append(model.ending(id, now, forerunner.ending))
    return (act._replace(fields={**act.fields, "inherited": True}) for act in acts)
