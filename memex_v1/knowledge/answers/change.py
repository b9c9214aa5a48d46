"""What a commit did, whom that affects, and what is known about the code that it touched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from memex_v1.code import quoting
from memex_v1.code.changes import Change, compare
from memex_v1.code.languages import DATA, language_of
from memex_v1.code.lines import pick
from memex_v1.code.outline import Kind
from memex_v1.knowledge import extractors
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import fit, section
from memex_v1.knowledge.answers.packet import ContextPacket, Item
from memex_v1.knowledge.answers.symbol import callers
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.symbol_changes import (
    SymbolChange,
    SymbolVersion,
    changed_symbols,
    is_cut_off,
    parent_of,
)
from memex_v1.knowledge.mining.distill_log import DistillLog, fingerprint
from memex_v1.knowledge.model.fact import Fact, FactKind, new_id
from memex_v1.knowledge.model.paths import is_indexed, is_storable, is_test
from memex_v1.knowledge.model.rows import GraphVersion, Place
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.repo import history
from memex_v1.repo.history import LoggedCommit
from memex_v1.util.errors import MemexError

_FILES = 30  # that are compared symbol by symbol
_DISPLACING = (Change.REMOVED, Change.RENAMED, Change.MOVED)
_WORDS = {
    None: "added",
    Change.REMOVED: "removed",
    Change.INTERFACE: "interface changed",
    Change.EXTENDED: "interface extended",
    Change.BODY: "body changed",
}


def explain(view: ProjectView, revision: str) -> ContextPacket:
    commit = commit_named(view, revision)
    paths = sorted(filter(is_storable, commit.paths), key=lambda p: (is_test(p), _is_data(p)))
    readable = [path for path in paths if is_indexed(path) and not view.is_hidden(path)]
    changes = sorted(changed_symbols(view.code.worktree, commit, readable[:_FILES]), key=_weight)
    before = _graph_before(view, commit)
    places = {version.place for a in changes for version in (a.old, a.new) if version}
    told = {place.path for place in places}
    others = [path for path in paths if path not in told]
    about = view.about([*places, *map(Place, others[:_FILES])], FactFilter())
    own = _own_facts(view, commit)
    facts = view.ranked([*about, *own])
    facts.sort(key=lambda fact: (fact not in own, not fact.is_trusted))
    who = f"{quoting.person(commit.author)}, {render.ago(commit.time, view.now)}"
    message = Item(
        "Its message", who, quoted=render.wrapped(f"{commit.subject}\n{commit.body}", 10)
    )
    offers = [
        section("", [message], lambda item: item),
        section("Symbols", changes, _item, 30),
        section(
            "Affected callers",
            _affected(view, before, changes),
            lambda pair: render.of_place(view, *pair),
            20,
        ),
        section("Facts", facts, partial(render.of_fact, view), 8),
        section("Other files", others, lambda path: Item(quoting.name(path), paths=[path]), 12),
    ]
    files = quoting.counted(len(paths), "file")
    what = "is a merge that brought changes to" if commit.parents[1:] else "changed"
    gaps = []
    if readable[_FILES:]:
        gaps.append(f"Only {_FILES} of {len(readable):,} files were compared symbol by symbol.")
    if before is None and any(alteration.change in _DISPLACING for alteration in changes):
        gaps.append("The graph from before it is not kept, so callers of old names are not listed.")
    return fit(f"commit {commit.id[:9]} {what} {files}.", offers, closing=" ".join(gaps))


def commit_named(view: ProjectView, revision: str) -> LoggedCommit:
    git = view.code.worktree.git
    if not (id := git.resolve(revision.strip()[:200] or "?")):
        raise MemexError(
            f"{quoting.name(revision)} names no commit here. Check the spelling, or fetch it first."
        )
    commit = history.read_log(git, id, count=1, first_parent=True)[0]
    if is_cut_off(view.code.worktree, commit):
        raise MemexError(
            f"This shallow clone lacks the parent of {id[:9]}, so what that changed is unknown. "
            "`git fetch --deepen=1` brings it."
        )
    return commit


def _is_data(path: str) -> bool:
    return language_of(path) in DATA


def _weight(alteration: SymbolChange) -> tuple[bool, bool, int]:
    change, path = alteration.change, alteration.subject.path
    return is_test(path), _is_data(path), change.value if change else Change.EXTENDED.value


def _item(alteration: SymbolChange) -> Item:
    """With no line numbers, since the file may have moved on, and none of this is a read of it."""
    (change, old, new), subject = alteration, alteration.subject
    was = f"{quoting.name(old.path)} {quoting.name(old.symbol.name)}" if old else ""
    what = _WORDS.get(change) or f"{'moved' if change is Change.MOVED else 'renamed'} from {was}"
    if change is Change.MOVED and old and new and old.symbol.name == new.symbol.name:
        what += ", and changed" * bool(compare(old.source, new.source, [old.symbol.name]))
    shown = [] if change is Change.BODY else [("-", _header(old)), ("+", _header(new))]
    is_same = bool(shown) and shown[0][1] == shown[1][1]
    quoted = [] if is_same else [f"{sign} {line}" for sign, lines in shown for line in lines]
    head = f"{quoting.name(subject.path)} {quoting.name(subject.symbol.name)}"
    return Item(head, what, quoted=quoted, paths=[subject.path])


def _header(version: SymbolVersion | None) -> list[str]:
    if version is None:
        return []
    _, source, symbol = version
    return pick(source.lines, symbol.signature)[: 8 if symbol.kind is Kind.FUNCTION else 2]


def _own_facts(view: ProjectView, commit: LoggedCommit) -> list[Fact]:
    """Not by their source, which is the id that the commit had before any rebase."""
    by_rules = extractors.in_commit(commit.subject, commit.body)
    ids = [new_id(FactKind.DECISION, mined.text, commit.written) for mined in by_rules]
    if entry := DistillLog.read(view.store, view.project).entries.get(fingerprint(commit)):
        ids += entry.facts
    return view.facts(FactFilter(ids=ids)) if ids else []


def _graph_before(view: ProjectView, commit: LoggedCommit) -> Graph | None:
    """What called a symbol that has gone is only in this graph, if the line has it."""
    for step in reversed(view.store.steps(view.project, view.moment.known)):
        if step.commit == parent_of(commit):
            return Graph(view.store, GraphVersion(view.project, step.time, step.recorded), {})
    return None


def _affected(
    view: ProjectView, before: Graph | None, changes: list[SymbolChange]
) -> list[tuple[Place, str]]:
    """Those that may now be broken come first."""
    altered = {alteration.subject.place for alteration in changes}
    found: dict[Place, tuple[bool, str]] = {}
    for alteration in changes:
        for caller, call, is_at_risk in _calls(view, before, alteration):
            fate = "; changed too" if caller in altered else "; not changed" * is_at_risk
            is_safe = caller in altered or not is_at_risk
            found.setdefault(caller, (is_safe, call + fate))
    ordered = sorted(found, key=lambda caller: (is_test(caller.path), found[caller][0]))
    return [(caller, found[caller][1]) for caller in ordered]


def _calls(
    view: ProjectView, before: Graph | None, alteration: SymbolChange
) -> Iterator[tuple[Place, str, bool]]:
    """Each caller, what it calls, and whether the change can have broken that call."""
    change, old, new = alteration
    if old is None:
        return
    for edge in callers(view.graph, new.place) if new else ():
        yield edge.source, f"calls {quoting.name(edge.to_name)}", change is Change.INTERFACE
    if before is None or change not in _DISPLACING:
        return
    for gone in [old] if new else [old, *old.members.values()]:
        for edge in callers(before, gone.place):
            if lines := view.graph.lines(edge.source):
                text = view.code.worktree.source(view.repo_view, edge.path).lines
                words = re.findall(r"[\w$]+", " ".join(text[lines[0] - 1 : lines[1]]))
                is_left = edge.to_name.rpartition(".")[2] in words
                verb = "calls" if is_left else "called"
                yield edge.source, f"{verb} {quoting.name(edge.to_name)}", is_left
