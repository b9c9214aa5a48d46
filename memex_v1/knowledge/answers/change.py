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
from memex_v1.errors import MemexError
from memex_v1.knowledge import items, mining
from memex_v1.knowledge.answers.symbol import callers
from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.model import Fact
from memex_v1.knowledge.graph.commits import Alteration, Version, alterations, is_cut_off, parent_of
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.rows import At, Place
from memex_v1.knowledge.graph.sketch import is_indexed, is_storable
from memex_v1.knowledge.models.ledger import Ledger, fingerprint
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Item
from memex_v1.knowledge.selector import offer, select
from memex_v1.knowledge.store import Wanted
from memex_v1.repo import history
from memex_v1.repo.history import Logged

_FILES = 30  # that are compared symbol by symbol
_DISPLACING = (Change.REMOVED, Change.RENAMED, Change.MOVED)
_WORDS = {
    None: "added",
    Change.REMOVED: "removed",
    Change.INTERFACE: "interface changed",
    Change.EXTENDED: "interface extended",
    Change.BODY: "body changed",
}


def explain(outlook: Outlook, revision: str) -> ContextPacket:
    commit = commit_named(outlook, revision)
    paths = sorted(filter(is_storable, commit.paths), key=lambda p: (is_test(p), _is_data(p)))
    readable = [path for path in paths if is_indexed(path) and not outlook.is_closed(path)]
    changes = sorted(alterations(outlook.code.worktree, commit, readable[:_FILES]), key=_weight)
    before = _graph_before(outlook, commit)
    places = {version.place for a in changes for version in (a.old, a.new) if version}
    told = {place.path for place in places}
    others = [path for path in paths if path not in told]
    about = outlook.about([*places, *map(Place, others[:_FILES])], Wanted())
    own = _own_facts(outlook, commit)
    facts = outlook.ranked([*about, *own])
    facts.sort(key=lambda fact: (fact not in own, not fact.is_vouched))
    who = f"{quoting.person(commit.author)}, {items.ago(commit.time, outlook.now)}"
    message = Item("Its message", who, quoted=items.wrapped(f"{commit.subject}\n{commit.body}", 10))
    offers = [
        offer("", [message], lambda item: item),
        offer("Symbols", changes, _item, 30),
        offer(
            "Affected callers",
            _affected(outlook, before, changes),
            lambda pair: items.of_place(outlook, *pair),
            20,
        ),
        offer("Facts", facts, partial(items.of_fact, outlook), 8),
        offer("Other files", others, lambda path: Item(quoting.name(path), paths=[path]), 12),
    ]
    files = quoting.counted(len(paths), "file")
    what = "is a merge that brought changes to" if commit.parents[1:] else "changed"
    gaps = []
    if readable[_FILES:]:
        gaps.append(f"Only {_FILES} of {len(readable):,} files were compared symbol by symbol.")
    if before is None and any(alteration.change in _DISPLACING for alteration in changes):
        gaps.append("The graph from before it is not kept, so callers of old names are not listed.")
    return select(f"commit {commit.id[:9]} {what} {files}.", offers, closing=" ".join(gaps))


def commit_named(outlook: Outlook, revision: str) -> Logged:
    git = outlook.code.worktree.git
    if not (id := git.resolve(revision.strip()[:200] or "?")):
        raise MemexError(
            f"{quoting.name(revision)} names no commit here. Check the spelling, or fetch it first."
        )
    commit = history.logged(git, id, count=1, first_parent=True)[0]
    if is_cut_off(outlook.code.worktree, commit):
        raise MemexError(
            f"This shallow clone lacks the parent of {id[:9]}, so what that changed is unknown. "
            "`git fetch --deepen=1` brings it."
        )
    return commit


def _is_data(path: str) -> bool:
    return language_of(path) in DATA


def _weight(alteration: Alteration) -> tuple[bool, bool, int]:
    change, path = alteration.change, alteration.subject.path
    return is_test(path), _is_data(path), change.value if change else Change.EXTENDED.value


def _item(alteration: Alteration) -> Item:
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


def _header(version: Version | None) -> list[str]:
    if version is None:
        return []
    _, source, symbol = version
    return pick(source.lines, symbol.signature)[: 8 if symbol.kind is Kind.FUNCTION else 2]


def _own_facts(outlook: Outlook, commit: Logged) -> list[Fact]:
    """Not by their source, which is the id that the commit had before any rebase."""
    by_rules = mining.in_commit(commit.subject, commit.body)
    ids = [model.new_id(model.Kind.DECISION, mined.text, commit.written) for mined in by_rules]
    if entry := Ledger.read(outlook.store, outlook.project).entries.get(fingerprint(commit)):
        ids += entry.facts
    return outlook.facts(Wanted(ids=ids)) if ids else []


def _graph_before(outlook: Outlook, commit: Logged) -> Graph | None:
    """What called a symbol that has gone is only in this graph, if the line has it."""
    for step in reversed(outlook.store.line(outlook.project, outlook.moment.known)):
        if step.commit == parent_of(commit):
            return Graph(outlook.store, At(outlook.project, step.time, step.recorded), {})
    return None


def _affected(
    outlook: Outlook, before: Graph | None, changes: list[Alteration]
) -> list[tuple[Place, str]]:
    """Those that may now be broken come first."""
    altered = {alteration.subject.place for alteration in changes}
    found: dict[Place, tuple[bool, str]] = {}
    for alteration in changes:
        for caller, call, is_at_risk in _calls(outlook, before, alteration):
            fate = "; changed too" if caller in altered else "; not changed" * is_at_risk
            is_safe = caller in altered or not is_at_risk
            found.setdefault(caller, (is_safe, call + fate))
    ordered = sorted(found, key=lambda caller: (is_test(caller.path), found[caller][0]))
    return [(caller, found[caller][1]) for caller in ordered]


def _calls(
    outlook: Outlook, before: Graph | None, alteration: Alteration
) -> Iterator[tuple[Place, str, bool]]:
    """Each caller, what it calls, and whether the change can have broken that call."""
    change, old, new = alteration
    if old is None:
        return
    for edge in callers(outlook.graph, new.place) if new else ():
        yield edge.source, f"calls {quoting.name(edge.to_name)}", change is Change.INTERFACE
    if before is None or change not in _DISPLACING:
        return
    for gone in [old] if new else [old, *old.members.values()]:
        for edge in callers(before, gone.place):
            if lines := outlook.graph.lines(edge.source):
                text = outlook.code.worktree.source(outlook.view, edge.path).lines
                words = re.findall(r"[\w$]+", " ".join(text[lines[0] - 1 : lines[1]]))
                is_left = edge.to_name.rpartition(".")[2] in words
                verb = "calls" if is_left else "called"
                yield edge.source, f"{verb} {quoting.name(edge.to_name)}", is_left
