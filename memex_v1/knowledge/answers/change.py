"""What a commit did, whom that affects, and what is known about the code that it touched."""

from __future__ import annotations

from functools import partial

from memex_v1.code import quoting
from memex_v1.code.changes import Change
from memex_v1.code.lines import pick
from memex_v1.code.outline import Kind
from memex_v1.errors import MemexError
from memex_v1.knowledge import items
from memex_v1.knowledge.answers.symbol import callers
from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.graph.commits import Alteration, Version, alterations
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.rows import At, Place
from memex_v1.knowledge.graph.sketch import is_indexed, is_storable
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Item
from memex_v1.knowledge.selector import offer, select
from memex_v1.knowledge.store import Wanted
from memex_v1.repo import history
from memex_v1.repo.history import Logged

_FILES = 30  # that are compared symbol by symbol
_WORDS = {
    None: "added",
    Change.REMOVED: "removed",
    Change.INTERFACE: "interface changed",
    Change.EXTENDED: "interface extended",
    Change.BODY: "body changed",
}


def explain(outlook: Outlook, revision: str) -> ContextPacket:
    commit = commit_named(outlook, revision)
    paths = sorted(filter(is_storable, commit.paths), key=is_test)
    read = [path for path in paths if is_indexed(path) and not outlook.is_closed(path)][:_FILES]
    changes = sorted(alterations(outlook.code.worktree, commit, read), key=_weight)
    places = {version.place for a in changes for version in (a.old, a.new) if version}
    others = [path for path in paths if path not in {place.path for place in places}]
    about = outlook.about([*places, *map(Place, others[:_FILES])], Wanted())
    same_time = outlook.facts(Wanted(after=commit.time, limit=500))
    facts = outlook.ranked([*about, *(fact for fact in same_time if fact.source == commit.id)])
    facts.sort(key=lambda fact: (fact.source != commit.id, not fact.is_vouched))
    who = f"{quoting.person(commit.author)}, {items.ago(commit.time, outlook.now)}"
    message = Item("Its message", who, quoted=items.wrapped(f"{commit.subject}\n{commit.body}", 10))
    offers = [
        offer("", [message], lambda item: item),
        offer("Symbols", changes, _item, 30),
        offer(
            "Affected callers",
            _affected(outlook, commit, changes),
            lambda pair: items.of_place(outlook, *pair),
            20,
        ),
        offer("Facts", facts, partial(items.of_fact, outlook), 8),
        offer("Other files", others, lambda path: Item(quoting.name(path), paths=[path]), 12),
    ]
    files = quoting.counted(len(paths), "file")
    return select(f"commit {commit.id[:9]} changed {files}.", offers)


def commit_named(outlook: Outlook, revision: str) -> Logged:
    git = outlook.code.worktree.git
    if not (id := git.resolve(revision.strip()[:200] or "?")):
        raise MemexError(
            f"{quoting.name(revision)} names no commit here. Check the spelling, or fetch it first."
        )
    return history.logged(git, id, count=1, first_parent=True)[0]


def _weight(alteration: Alteration) -> tuple[bool, int]:
    change = alteration.change
    return is_test(alteration.subject.path), change.value if change else Change.EXTENDED.value


def _item(alteration: Alteration) -> Item:
    """With no line numbers, since the file may have moved on, and none of this is a read of it."""
    (change, old, new), subject = alteration, alteration.subject
    was = f"{quoting.name(old.path)} {quoting.name(old.symbol.name)}" if old else ""
    what = _WORDS.get(change) or f"{'moved' if change is Change.MOVED else 'renamed'} from {was}"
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


def _affected(
    outlook: Outlook, commit: Logged, changes: list[Alteration]
) -> list[tuple[Place, str]]:
    """What called a symbol that has gone is only in the graph from before, if the line has that."""
    steps = outlook.store.line(outlook.project, outlook.moment.known)
    before = [
        Graph(outlook.store, At(outlook.project, step.time, step.recorded), {})
        for step in steps
        if step.commit in commit.parents[:1]
    ]
    altered = {alteration.subject.place for alteration in changes}
    found: dict[Place, str] = {}
    for change, old, new in changes:
        if old is None or change is None:
            continue
        edges = callers(outlook.graph, new.place) if new else []
        for graph in before[-1:] if change.breaks else ():
            edges += (e for e in callers(graph, old.place) if outlook.graph.lines(e.source))
        for source in (edge.source for edge in edges):
            fate = "changed too" if source in altered else "not changed" if change.breaks else ""
            found.setdefault(
                source, "; ".join(filter(None, [f"calls {quoting.name(old.symbol.name)}", fate]))
            )
    return sorted(found.items(), key=lambda pair: is_test(pair[0].path))
