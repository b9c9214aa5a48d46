"""Keep the commits, and the facts that a repository states itself, in step with the line.

Such a fact's id comes from its words. So it is found again after a rebase or in another clone, it
vanishes when its source does, and it comes back with it, unless someone has ended it for good.
"""

from __future__ import annotations

import posixpath
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from memex_v1.code.languages import DATA, language_of
from memex_v1.code.secrets import unmark
from memex_v1.knowledge import mining
from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.anchoring import anchor_in
from memex_v1.knowledge.facts.model import Act, Anchor, End, Fact, Instant, Kind, Origin, Verb
from memex_v1.knowledge.facts.recording import places_named
from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.graph.commits import alterations
from memex_v1.knowledge.graph.rows import Commit, Place
from memex_v1.knowledge.graph.sketch import REMARKED, is_storable
from memex_v1.knowledge.outlook import RENAMES, Outlook, Unsettled
from memex_v1.knowledge.store import Wanted
from memex_v1.repo import history
from memex_v1.repo.content import View
from memex_v1.repo.git import GitError
from memex_v1.repo.history import Logged

MARK = "harvested"  # the commit, and the recipe

_COMMITS, _MINED_COMMITS, _UNSETTLED_COMMITS = 2_000, 500, 100
_COMMIT_PATHS, _RENAMES = 200, 2_000
_ANCHORS = 6
_FEW = 10  # files, which are quicker to look into than to search for
_AUTHOR = "memex"
_ALL = 1_000_000


def harvest(outlook: Outlook, atlas: Atlas, afresh: bool = False) -> None:
    """Both are of the line's last commit."""
    store, project = outlook.store, outlook.project
    git, head = atlas.worktree.git, atlas.view.commit
    last, recipe = store.get(project, MARK) or ("", "")
    if (last, recipe) == (head, atlas.recipe) and not afresh:
        return
    last, now = git.resolve(last) if last else "", time.time()
    is_whole = afresh or not last or recipe != atlas.recipe
    span = [head] if is_whole else [head, f"^{last}"]
    come = history.logged(git, *span, count=_COMMITS)
    if not all(atlas.exists(path) for commit in come for path in commit.paths):
        _note_renames(outlook, history.renames(git, *span, count=_COMMITS))
    is_astray = last and not any(last in commit.parents for commit in come)
    left = history.logged(git, last, f"^{head}", count=_COMMITS) if is_astray else []
    store.drop_commits(project, [commit.id for commit in left], now)
    store.add_commits(project, [_kept(atlas, commit) for commit in come], now)

    changed = atlas.committed() if is_whole else git.changed(last, head)
    facts = [*_in_commits(atlas, come[:_MINED_COMMITS]), *_in_files(outlook, atlas, changed, come)]
    sources, ids = {*changed, *(commit.id for commit in left)}, set(_ids_in(left))
    mined = Wanted(origins=[origin for origin in Origin if origin.is_mined], limit=_ALL)
    if not (is_whole or left):
        mined = Wanted(origins=mined.origins, paths=list(filter(is_storable, changed)), limit=_ALL)
    doubted = [
        fact
        for fact in store.facts(project, mined)
        if fact.source in sources or fact.id in ids or (is_whole and fact.origin.is_file)
    ]
    at = _when(come[0]) if come else Instant(now, head)
    store.append(project, list(_reconciled(outlook, facts, doubted, at)))
    follow(outlook, changed, last)
    store.put(project, {MARK: (head, atlas.recipe)})


def follow(outlook: Outlook, paths: Collection[str], before: str = "") -> None:
    """Note where anchored code in these files has gone, while git still has it at hand."""
    wanted = Wanted(paths=list(filter(is_storable, paths)), limit=_ALL)
    for fact in outlook.facts(wanted) if paths else ():
        if not all(any(map(outlook.graph.node, anchor.places)) for anchor in fact.anchors):
            outlook.standings(fact, before)


def unsettled(outlook: Outlook, atlas: Atlas) -> Unsettled:
    worktree, view = atlas.worktree, atlas.view
    last, _ = outlook.store.get(outlook.project, MARK) or ("", "")
    last = worktree.git.resolve(last) if last else ""
    paths = worktree.changed(View(last, "HEAD", {}), view)
    commits: list[Logged] = []
    if last and view.commit not in ("", last):
        with suppress(GitError):
            commits = history.logged(
                worktree.git, view.commit, f"^{last}", count=_UNSETTLED_COMMITS
            )
    facts = [*_in_commits(atlas, commits), *_in_files(outlook, atlas, paths, commits)]
    return Unsettled(paths, [fact for fact in facts if not fact.ending])


def from_commit(atlas: Atlas, commit: Logged, mined: mining.Mined, origin: Origin) -> Fact:
    text, since = unmark(mined.text), _when(commit)
    id = model.new_id(Kind.DECISION, mined.text, commit.written)
    fact = Fact(id, Kind.DECISION, origin, text, commit.author, since, 0, unmark(mined.rationale))
    fact.source, fact.anchors = commit.id, _touched(atlas, commit, mined.names)
    return fact


def _note_renames(outlook: Outlook, renames: Iterable[tuple[str, str]]) -> None:
    moved: dict[str, str] = outlook.store.get(outlook.project, RENAMES) or {}
    for old, new in filter(lambda pair: all(map(is_storable, pair)), renames):
        moved |= {earlier: new for earlier, path in moved.items() if path == old} | {old: new}
    outlook.store.put(outlook.project, {RENAMES: dict(list(moved.items())[-_RENAMES:])})


def _kept(atlas: Atlas, commit: Logged) -> Commit:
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
    stored = {fact.id: fact.ending for fact in outlook.store.facts(outlook.project, wanted)}
    for id, fact in found.items():
        ending, fact.recorded = stored.get(id), now
        if id not in stored:
            yield model.statement(fact)
        if fact.ending and (ending is None or ending.how is End.VANISHED):
            yield model.ending(id, now, fact.ending)
        elif not fact.ending and ending and ending.author == _AUTHOR:
            yield model.act(id, Verb.RESTORE, now, _AUTHOR)
    for fact in doubted:
        if fact.id not in found and (fact.origin is Origin.COMMENT or not fact.validated):
            yield model.ending(fact.id, now, model.Ending(End.VANISHED, at, _AUTHOR))


def _when(commit: Logged) -> Instant:
    return Instant(commit.time, *commit.parents[:1])


def _ids_in(commits: Iterable[Logged]) -> Iterator[str]:
    for commit in commits:
        for mined in mining.in_commit(commit.subject, commit.body):
            yield model.new_id(Kind.DECISION, mined.text, commit.written)


def _in_commits(atlas: Atlas, commits: Iterable[Logged]) -> Iterator[Fact]:
    for commit in commits:
        for mined in mining.in_commit(commit.subject, commit.body):
            yield from_commit(atlas, commit, mined, Origin.COMMIT)


def _touched(atlas: Atlas, commit: Logged, names: Collection[str]) -> tuple[Anchor, ...]:
    """The symbols that it changed if they are few or named, else its files, else their folder."""
    paths = [
        path for path in commit.paths if is_storable(path) and not atlas.exclude.match_file(path)
    ]
    code = [p for p in paths if atlas.takes(p) and language_of(p) not in DATA and not is_test(p)]
    if len(paths := code or paths) > _ANCHORS:
        folder = posixpath.commonpath(paths)
        return (Anchor(f"{folder}/"),) if folder else ()
    versions = [a.new for a in alterations(atlas.worktree, commit, code) if a.new]
    leaves = {name.rpartition(".")[2] for name in names}
    versions = [version for version in versions if version.symbol.leaf in leaves] or versions
    if 0 < len(versions) <= _ANCHORS:
        return tuple(anchor_in(version.source, version.place) for version in versions)
    return tuple(anchor_in(atlas.worktree.committed(commit.id, p), Place(p)) for p in paths)


def _in_files(
    outlook: Outlook, atlas: Atlas, paths: Collection[str], commits: Sequence[Logged]
) -> Iterator[Fact]:
    """A file's facts are as old as the last of `commits` to touch it, at least."""
    times = {path: commit.time for commit in reversed(commits) for path in commit.paths}
    unknown = commits[-1].time if commits else outlook.now
    remarked = atlas.holding("defined", [REMARKED]) if len(paths) > _FEW else set(paths)
    for path in paths:
        since = Instant(outlook.now if path in atlas.view.files else times.get(path, unknown))
        if path in remarked:
            yield from _problems(atlas, path, since)
        if mining.is_record(path) and is_storable(path) and not atlas.exclude.match_file(path):
            yield from _record(outlook, atlas, path, since)


def _problems(atlas: Atlas, path: str, since: Instant) -> Iterator[Fact]:
    if sketch := atlas.sketch(path):
        nodes, _, remarks = sketch.details
        versions = {node.name: node.version for node in nodes}
        for name, mined in remarks:
            id, text = model.new_id(Kind.PROBLEM, path, mined.text), unmark(mined.text)
            fact = Fact(id, Kind.PROBLEM, Origin.COMMENT, text, _AUTHOR, since, 0, source=path)
            fact.severity, fact.anchors = mined.severity, (Anchor(path, name, versions[name]),)
            yield fact


def _record(outlook: Outlook, atlas: Atlas, path: str, touched: Instant) -> Iterator[Fact]:
    if (mined := mining.in_record(atlas.text(path))) is None:
        return
    since = touched
    with suppress(ValueError):
        dated = datetime.fromisoformat(mined.date).replace(tzinfo=UTC).timestamp()
        since = min(since, Instant(dated))
    id, text = model.new_id(Kind.DECISION, path, mined.text), unmark(mined.text)
    fact = Fact(id, Kind.DECISION, Origin.ADR, text, _AUTHOR, since, 0, unmark(mined.rationale))
    named = places_named(outlook, mined.names)[:_ANCHORS]
    fact.source, fact.anchors = path, (*map(outlook.code.anchor, named), Anchor(path))
    if mined.ended:
        how = End.SUPERSEDED if mined.ended.startswith("superseded") else End.INVALIDATED
        fact.ending = model.Ending(how, touched, _AUTHOR, mined.ended)
    yield fact
