"""The facts that commits and files state, anchored to their code. None of these is stored yet.

Such a fact's id comes from its words, so it is found again after a rebase or in another clone.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from memex_v1.code.languages import DATA, language_of
from memex_v1.code.secrets import unmark
from memex_v1.knowledge import mining
from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.anchoring import anchor_in
from memex_v1.knowledge.facts.model import (
    MEMEX,
    Anchor,
    End,
    Fact,
    Instant,
    Kind,
    Origin,
)
from memex_v1.knowledge.facts.recording import places_named
from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.graph.commits import alterations
from memex_v1.knowledge.graph.rows import Place
from memex_v1.knowledge.graph.sketch import REMARKED, is_storable
from memex_v1.knowledge.outlook import Outlook
from memex_v1.repo import history
from memex_v1.repo.git import Git
from memex_v1.repo.history import Logged

_REVERT = re.compile(r"^This reverts commit ([0-9a-f]{7,64})", re.MULTILINE)
_PROSE = re.compile(r"\.(?:md|mdx|rst|adoc)$|^docs?/")
_ANCHORS = 6
_FEW = 10  # files, which are quicker to look into than to search for


def from_commit(atlas: Atlas, commit: Logged, mined: mining.Mined, origin: Origin) -> Fact:
    text, since = unmark(mined.text), when(commit)
    id = model.new_id(Kind.DECISION, mined.text, commit.written)
    fact = Fact(id, Kind.DECISION, origin, text, commit.author, since, 0, unmark(mined.rationale))
    fact.source, fact.anchors = commit.id, _touched(atlas, commit, mined.names)
    return fact


def when(commit: Logged) -> Instant:
    return Instant(commit.time, *commit.parents[:1])


def ids_in(commits: Iterable[Logged]) -> Iterator[str]:
    for commit in commits:
        for mined in _stated_in(commit):
            yield model.new_id(Kind.DECISION, mined.text, commit.written)


def in_commits(atlas: Atlas, commits: Iterable[Logged]) -> Iterator[Fact]:
    for commit in commits:
        for mined in _stated_in(commit):
            yield from_commit(atlas, commit, mined, Origin.COMMIT)


def reverted(git: Git, commits: Iterable[Logged]) -> list[Logged]:
    """What these commits, the latest first, undo. One that is undone itself undoes nothing."""
    ids: set[str] = set()
    for commit in commits:
        if commit.id not in ids:
            ids.update(filter(None, map(git.resolve, _REVERT.findall(commit.body)[:_ANCHORS])))
    return [commit for id in ids for commit in history.logged(git, id, count=1)]


def _stated_in(commit: Logged) -> list[mining.Mined]:
    """A merge repeats its commits, and a choice of words in the docs is no decision about code."""
    is_prose = bool(commit.paths) and all(map(_PROSE.search, commit.paths))
    if (commit.parents[1:] or is_prose) and "decision:" not in commit.body.lower():
        return []
    return mining.in_commit(commit.subject, commit.body)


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


def in_files(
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
            id, text = model.new_id(Kind.PROBLEM, path, name, mined.text), unmark(mined.text)
            fact = Fact(id, Kind.PROBLEM, Origin.COMMENT, text, MEMEX, since, 0, source=path)
            fact.severity, fact.anchors = mined.severity, (Anchor(path, name, versions[name]),)
            yield fact


def _record(outlook: Outlook, atlas: Atlas, path: str, touched: Instant) -> Iterator[Fact]:
    if (mined := mining.in_record(atlas.text(path))) is None:
        return
    since = touched
    with suppress(ValueError):
        dated = datetime.fromisoformat(mined.date).replace(tzinfo=UTC).timestamp()
        since = min(since, Instant(dated))
    id, text = model.new_id(Kind.DECISION, path, mined.text, mined.rationale), unmark(mined.text)
    fact = Fact(id, Kind.DECISION, Origin.ADR, text, MEMEX, since, 0, unmark(mined.rationale))
    named = places_named(outlook, mined.names)[:_ANCHORS]
    fact.source, fact.anchors = path, (*map(outlook.code.anchor, named), Anchor(path))
    if mined.ended:
        how = End.SUPERSEDED if mined.ended.startswith("superseded") else End.INVALIDATED
        fact.ending = model.Ending(how, touched, MEMEX, mined.ended)
    yield fact
