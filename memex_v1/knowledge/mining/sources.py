"""Build the facts that commits, comments and ADRs state, with their anchors. Nothing is stored.

A mined fact's id comes from its words, so it is found again after a rebase or in another clone.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from memex_v1.code.languages import DATA, language_of
from memex_v1.code.secrets import redact
from memex_v1.knowledge import extractors
from memex_v1.knowledge.extractors import Mined
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.summary import HAS_TODO
from memex_v1.knowledge.graph.symbol_changes import changed_symbols
from memex_v1.knowledge.model.fact import (
    MEMEX,
    Anchor,
    Ending,
    EndKind,
    Fact,
    FactKind,
    FactOrigin,
    Instant,
    new_id,
)
from memex_v1.knowledge.model.paths import is_test
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.query.anchoring import anchor_in
from memex_v1.knowledge.query.lookup import places_named
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.repo import history
from memex_v1.repo.git import Git
from memex_v1.repo.history import LoggedCommit

_REVERT = re.compile(r"^This reverts commit ([0-9a-f]{7,64})", re.MULTILINE)
_PROSE = re.compile(r"\.(?:md|mdx|rst|adoc)$|^docs?/")
_ANCHORS = 6
_FEW = 10  # files, which are quicker to look into than to search for


def from_commit(index: FileIndex, commit: LoggedCommit, mined: Mined, origin: FactOrigin) -> Fact:
    fact = _fact(FactKind.DECISION, origin, mined, when(commit), mined.text, commit.written)
    fact.author, fact.source = commit.author, commit.id
    fact.anchors = _touched(index, commit, mined.names)
    return fact


def _fact(kind: FactKind, origin: FactOrigin, mined: Mined, since: Instant, *key: object) -> Fact:
    text, rationale = redact(mined.text), redact(mined.rationale)
    return Fact(new_id(kind, *key), kind, origin, text, MEMEX, since, 0, rationale)


def when(commit: LoggedCommit) -> Instant:
    return Instant(commit.time, *commit.parents[:1])


def ids_in(commits: Iterable[LoggedCommit]) -> Iterator[str]:
    for commit in commits:
        for mined in _stated_in(commit):
            yield new_id(FactKind.DECISION, mined.text, commit.written)


def in_commits(index: FileIndex, commits: Iterable[LoggedCommit]) -> Iterator[Fact]:
    for commit in commits:
        for mined in _stated_in(commit):
            yield from_commit(index, commit, mined, FactOrigin.COMMIT)


def reverted(git: Git, commits: Iterable[LoggedCommit]) -> list[LoggedCommit]:
    """Return the commits that these, the latest first, revert. A reverted revert does not count."""
    ids: set[str] = set()
    for commit in commits:
        if commit.id not in ids:
            ids.update(filter(None, map(git.resolve, _REVERT.findall(commit.body)[:_ANCHORS])))
    return [commit for id in ids for commit in history.read_log(git, id, count=1)]


def _stated_in(commit: LoggedCommit) -> list[Mined]:
    """Extract a commit's decisions. Merges and docs count only if they declare one."""
    is_prose = bool(commit.paths) and all(map(_PROSE.search, commit.paths))
    if (commit.parents[1:] or is_prose) and "decision:" not in commit.body.lower():
        return []
    return extractors.in_commit(commit.subject, commit.body)


def _touched(index: FileIndex, commit: LoggedCommit, names: Collection[str]) -> tuple[Anchor, ...]:
    """Anchor to the changed symbols if they are few or named, else the files, else their folder."""
    paths = list(filter(index.allows, commit.paths))
    code = [p for p in paths if index.includes(p) and language_of(p) not in DATA and not is_test(p)]
    if len(paths := code or paths) > _ANCHORS:
        folder = posixpath.commonpath(paths)
        return (Anchor(f"{folder}/"),) if folder else ()
    versions = [each.new for each in changed_symbols(index.worktree, commit, code) if each.new]
    leaves = {name.rpartition(".")[2] for name in names}
    versions = [version for version in versions if version.symbol.leaf in leaves] or versions
    if 0 < len(versions) <= _ANCHORS:
        return tuple(anchor_in(version.source, version.place) for version in versions)
    return tuple(anchor_in(index.worktree.committed(commit.id, p), Place(p)) for p in paths)


def in_files(
    view: ProjectView, index: FileIndex, paths: Collection[str], commits: Sequence[LoggedCommit]
) -> Iterator[Fact]:
    """Yield the facts in TODOs and ADRs, dated by the last of `commits` to touch their file."""
    times = {path: commit.time for commit in reversed(commits) for path in commit.paths}
    unknown = commits[-1].time if commits else view.now
    with_todos = index.files_with("defined", [HAS_TODO]) if len(paths) > _FEW else set(paths)
    for path in paths:
        since = Instant(view.now if path in index.view.files else times.get(path, unknown))
        if path in with_todos:
            yield from _problems(index, path, since)
        if extractors.is_adr(path) and index.allows(path):
            yield from _adr(view, index, path, since)


def _problems(index: FileIndex, path: str, since: Instant) -> Iterator[Fact]:
    if summary := index.summary(path):
        nodes, _, todos = summary.details
        versions = {node.name: node.version for node in nodes}
        for todo in todos:
            fact = Fact(todo.id, FactKind.PROBLEM, FactOrigin.COMMENT, todo.text, MEMEX, since, 0)
            fact.source, fact.severity = path, todo.severity
            fact.anchors = (Anchor(path, todo.owner, versions[todo.owner]),)
            yield fact


def _adr(view: ProjectView, index: FileIndex, path: str, touched: Instant) -> Iterator[Fact]:
    if (mined := extractors.in_adr(index.text(path))) is None:
        return
    since = touched
    with suppress(ValueError):
        dated = datetime.fromisoformat(mined.date).replace(tzinfo=UTC).timestamp()
        since = min(since, Instant(dated))
    fact = _fact(FactKind.DECISION, FactOrigin.ADR, mined, since, path, mined.text, mined.rationale)
    named = places_named(view, mined.names)[:_ANCHORS]
    fact.source, fact.anchors = path, (*map(view.code.anchor, named), Anchor(path))
    if mined.ended:
        how = EndKind.SUPERSEDED if mined.ended.startswith("superseded") else EndKind.INVALIDATED
        fact.ending = Ending(how, touched, MEMEX, mined.ended)
    yield fact
