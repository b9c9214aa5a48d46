"""Explain a commit: the symbols that it changed, their callers, and the facts about them."""

import re
from collections.abc import Iterator

from memex_v1.code import quoting
from memex_v1.code.changes import Change, compare
from memex_v1.code.languages import DATA, language_of
from memex_v1.code.lines import pick
from memex_v1.code.outline import Kind
from memex_v1.knowledge import extractors
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import Section, fit, section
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
    changes = sorted(changed_symbols(view.code.worktree, commit, readable[:_FILES]), key=_sort_key)
    before = _graph_before(view, commit)
    places = {version.place for each in changes for version in (each.old, each.new) if version}
    covered = {place.path for place in places}
    others = [path for path in paths if path not in covered]
    about = view.about([*places, *map(Place, others[:_FILES])], FactFilter())
    own = _own_facts(view, commit)
    facts = view.ranked([*about, *own])
    facts.sort(key=lambda fact: (fact not in own, not fact.is_trusted))
    who = f"{quoting.person(commit.author)}, {render.ago(commit.time, view.now)}"
    message = render.wrapped(f"{commit.subject}\n{commit.body}", 10)
    affected = _affected(view, before, changes)
    sections = [
        Section("", [Item("Its message", who, quoted=message)], 1),
        section("Symbols", changes, _item, 30),
        section("Affected callers", affected, lambda pair: render.of_place(view, *pair), 20),
        render.fact_section(view, "Facts", facts, most=8),
        section("Other files", others, lambda path: Item(quoting.name(path), paths=[path]), 12),
    ]
    files = quoting.counted(len(paths), "file")
    what = "is a merge that brought changes to" if commit.parents[1:] else "changed"
    gaps = []
    if readable[_FILES:]:
        gaps.append(f"Only {_FILES} of {len(readable):,} files were compared symbol by symbol.")
    if before is None and any(each.change in _DISPLACING for each in changes):
        gaps.append("The graph from before it is not kept, so callers of old names are not listed.")
    return fit(f"commit {commit.id[:9]} {what} {files}.", sections, closing=" ".join(gaps))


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


def _sort_key(each: SymbolChange) -> tuple[bool, bool, int]:
    change, path = each.change, each.subject.path
    return is_test(path), _is_data(path), change.value if change else Change.EXTENDED.value


def _item(each: SymbolChange) -> Item:
    """Render a change without line numbers, so that the guard does not take it for a read."""
    (change, old, new), subject = each, each.subject
    was = f"{quoting.name(old.path)} {quoting.name(old.symbol.name)}" if old else ""
    what = _WORDS.get(change) or f"{'moved' if change is Change.MOVED else 'renamed'} from {was}"
    name = subject.symbol.name
    keeps_name = change is Change.MOVED and old and old.symbol.name == name
    if old and keeps_name and compare(old.source, subject.source, [name]):
        what += ", and changed"
    quoted = []
    if change is not Change.BODY and _header(old) != _header(new):
        quoted = [f"- {line}" for line in _header(old)] + [f"+ {line}" for line in _header(new)]
    head = f"{quoting.name(subject.path)} {quoting.name(name)}"
    return Item(head, what, quoted=quoted, paths=[subject.path])


def _header(version: SymbolVersion | None) -> list[str]:
    if version is None:
        return []
    _, source, symbol = version
    return pick(source.lines, symbol.signature)[: 8 if symbol.kind is Kind.FUNCTION else 2]


def _own_facts(view: ProjectView, commit: LoggedCommit) -> list[Fact]:
    """Find a commit's facts by their ids, since a rebase outdates their `source`."""
    by_rules = extractors.in_commit(commit.subject, commit.body)
    ids = [new_id(FactKind.DECISION, mined.text, commit.written) for mined in by_rules]
    if entry := DistillLog.read(view.store, view.project).entries.get(fingerprint(commit)):
        ids += entry.facts
    return view.facts_by_id(ids)


def _graph_before(view: ProjectView, commit: LoggedCommit) -> Graph | None:
    """Return the parent's graph, if it is stored: only that has the callers of removed symbols."""
    for step in reversed(view.store.steps(view.project, view.moment.known)):
        if step.commit == parent_of(commit):
            return Graph(view.store, GraphVersion.of(view.project, step), {})
    return None


def _affected(
    view: ProjectView, before: Graph | None, changes: list[SymbolChange]
) -> list[tuple[Place, str]]:
    """Return the callers of changed symbols with a remark, those that may be broken first."""
    altered = {each.subject.place for each in changes}
    found: dict[Place, tuple[bool, str]] = {}
    for each in changes:
        for caller, call, is_at_risk in _calls(view, before, each):
            if caller in altered:
                found.setdefault(caller, (True, f"{call}; changed too"))
            else:
                remark = f"{call}; not changed" if is_at_risk else call
                found.setdefault(caller, (not is_at_risk, remark))
    ordered = sorted(found, key=lambda caller: (is_test(caller.path), found[caller][0]))
    return [(caller, found[caller][1]) for caller in ordered]


def _calls(
    view: ProjectView, before: Graph | None, each: SymbolChange
) -> Iterator[tuple[Place, str, bool]]:
    """Yield each caller, what it calls, and whether the change can have broken that call."""
    change, old, new = each
    if old is None:
        return
    if new:
        for edge in callers(view.graph, new.place):
            yield edge.source, f"calls {quoting.name(edge.to_name)}", change is Change.INTERFACE
    if before is None or change not in _DISPLACING:
        return
    removed_members = [] if new else list(old.members.values())
    for gone in [old, *removed_members]:
        for edge in callers(before, gone.place):
            if lines := view.graph.lines(edge.source):
                text = view.code.worktree.source(view.repo_view, edge.path).lines
                words = re.findall(r"[\w$]+", " ".join(text[lines[0] - 1 : lines[1]]))
                is_left = edge.to_name.rpartition(".")[2] in words
                verb = "calls" if is_left else "called"
                yield edge.source, f"{verb} {quoting.name(edge.to_name)}", is_left
