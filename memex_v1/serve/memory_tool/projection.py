"""The graph and its facts as read-only files. Each is one of memex's answers, under a path."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge import items
from memex_v1.knowledge.answers import briefing, listings, memory, overview, search, symbol
from memex_v1.knowledge.areas import Area
from memex_v1.knowledge.facts.model import Fact, Kind
from memex_v1.knowledge.graph.rows import Place
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket
from memex_v1.knowledge.selector import BUDGET, offer, select
from memex_v1.knowledge.store import Wanted
from memex_v1.serve.memory_tool import display, paths
from memex_v1.serve.memory_tool.display import Entry
from memex_v1.serve.memory_tool.paths import ROOT

Found = ContextPacket | list[Entry]  # a file or a folder

_LISTED = 100  # facts
_SYMBOLS = 5_000
_WHOLE = 200_000  # tokens: enough for a file's symbols, which are then viewed by range
_EVER = 100_000  # days
_HITS = 10
_MORE = f"A fact's whole text is in {ROOT}/facts/ID.md. Find others with {ROOT}/search/WORDS."


class File(NamedTuple):
    remark: str
    read: Callable[[Outlook], ContextPacket]
    closing: str = _MORE  # in place of the answer's own, which speaks of MCP's tools


class Folder(NamedTuple):
    remark: str
    read: Callable[[Outlook, str], Found]  # given the rest of the path
    is_listed: bool = True  # else any name can be asked for


def entries() -> list[Entry]:
    """These need no index, so the listing that starts every conversation never waits for one."""
    return [
        Entry(name + "/" * isinstance(each, Folder), None, f"read-only: {each.remark}")
        for name, each in _TOP.items()
    ]


def finder(parts: Sequence[str]) -> Callable[[Outlook], Found]:
    """A path that cannot exist is refused here, without waiting for an index."""
    top, rest = _TOP.get(parts[0]), "/".join(parts[1:])
    if isinstance(top, File) and not rest:
        return lambda outlook: _closed_with(top.closing, top.read(outlook))
    if not isinstance(top, Folder):
        raise paths.missing(
            paths.spelled(*parts), f"View {ROOT} for what does. Your files are in {paths.SCRATCH}/."
        )
    if not (rest or top.is_listed):
        raise MemexError(f"{paths.spelled(*parts)} has no listing: {top.remark}.")
    return lambda outlook: top.read(outlook, rest)


def _closed_with(closing: str, packet: ContextPacket) -> ContextPacket:
    return replace(packet, closing=closing if packet.items else "There is nothing here yet.")


def _decisions(outlook: Outlook) -> ContextPacket:
    packet = listings.decisions(outlook, Area(), _EVER)
    return replace(packet, opening=f"decisions in {briefing.title(outlook, Area())}, latest first.")


def _notes(outlook: Outlook) -> ContextPacket:
    wanted = Wanted(kind=Kind.NOTE, limit=_LISTED)
    notes, total = outlook.facts(wanted), outlook.store.count(outlook.project, wanted)
    listing = offer("Notes", outlook.ranked(notes), partial(items.of_fact, outlook), total=total)
    return select(f"notes in {briefing.title(outlook, Area())}.", [listing])


def _facts(outlook: Outlook, name: str) -> Found:
    if not name:
        wishes = (Wanted(vouched=vouched, limit=_LISTED) for vouched in (True, False))
        facts = {fact.id: fact for wish in wishes for fact in outlook.facts(wish)}
        return list(map(_entry, facts.values()))[:_LISTED]
    if not (fact := outlook.fact(name.removesuffix(".md"))):
        advice = "Name a fact by the id that stands in brackets before it."
        raise paths.missing(paths.spelled("facts", name), advice)
    return _looked_up(outlook, memory.one(outlook, fact.id))


def _entry(fact: Fact) -> Entry:
    start = " ".join(fact.text[:400].split())
    return Entry(
        f"{fact.id}.md", None, f"{fact.kind} {quoting.quote(start[:80])}" + "…" * bool(start[80:])
    )


def _code(outlook: Outlook, path: str) -> Found:
    graph, prefix = outlook.graph, path and f"{path}/"
    if graph.module(path) and not outlook.is_closed(path):
        return _source(outlook, path)
    inside = (module for module in graph.modules.values() if module.path.startswith(prefix))
    sizes = {module.path: module.size for module in inside if not outlook.is_closed(module.path)}
    if path and not sizes:
        advice = "The graph has source files, but none that is secret, excluded or closed to hosts."
        raise paths.missing(paths.spelled("code", path), advice)
    return [e._replace(name=quoting.defused(e.name)) for e in display.below(prefix, sizes)]


def _source(outlook: Outlook, path: str) -> ContextPacket:
    graph = outlook.graph
    nodes = [node for node in graph.nodes_of(path) if node.name]
    nodes.sort(key=lambda node: graph.lines(node.place) or (0, 0))
    own = outlook.facts(Wanted(paths=[path], limit=_LISTED))
    facts = outlook.ranked(
        [*own, *outlook.about([Place(path)], Wanted(vouched=True, limit=_LISTED))]
    )
    facts.sort(key=lambda fact: not fact.is_vouched)
    offers = [
        offer("Facts", facts, partial(items.of_fact, outlook), 12),
        offer("Symbols", nodes, partial(items.of_node, outlook), _SYMBOLS),
    ]
    closing = f"A symbol's callers and callees are in {paths.spelled('symbols', path)}/NAME."
    opening = f"{quoting.name(path)}, {items.vantage(outlook)}."
    return select(opening, offers, _WHOLE, closing, "It has no symbols, and no facts.")


def _symbol(outlook: Outlook, rest: str) -> ContextPacket:
    file, _, name = rest.rpartition("/")
    return _looked_up(outlook, symbol.symbol(outlook, name, file))


def _search(outlook: Outlook, words: str) -> ContextPacket:
    return _looked_up(outlook, search.search(outlook, words, _HITS))


def _looked_up(outlook: Outlook, packet: ContextPacket) -> ContextPacket:
    """As through MCP, a look-up restarts the clock of the facts that it returns."""
    if packet.facts:
        outlook.store.touch(outlook.project, packet.facts, outlook.now)
    return packet


_TOP: dict[str, File | Folder] = {
    "briefing.md": File(
        "start here; the branch, uncommitted files, main facts and recent commits",
        lambda outlook: briefing.briefing(outlook, Area(), BUDGET),
    ),
    "overview.md": File(
        "the parts of the repository",
        lambda outlook: overview.overview(outlook, Area()),
        f"The files are in {ROOT}/code/.",
    ),
    "decisions.md": File("what was decided, and why", _decisions),
    "problems.md": File("open problems", lambda outlook: listings.problems(outlook, Area())),
    "notes.md": File("what agents and people have noted", _notes),
    "facts": Folder(f"ID.md is any decision, problem or note; {_LISTED} are listed", _facts),
    "code": Folder("PATH is a source file's symbols and facts", _code),
    "symbols": Folder(
        "view symbols/NAME or symbols/PATH/NAME for callers and facts", _symbol, False
    ),
    "search": Folder("view search/WORDS to find facts and code", _search, False),
}
