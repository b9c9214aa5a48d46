"""Present the graph and its facts as read-only files. Each is one of memex's answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.knowledge.answers import briefing, listings, memory, overview, render, symbol
from memex_v1.knowledge.answers.budget import BUDGET, fit, section
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.answers.search import search
from memex_v1.knowledge.model.fact import Fact, FactKind
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.query.lookup import Scope
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.serve.memory_tool import display, paths
from memex_v1.serve.memory_tool.display import DirectoryEntry
from memex_v1.serve.memory_tool.paths import ROOT
from memex_v1.util.errors import MemexError

Found = ContextPacket | list[DirectoryEntry]  # a file or a folder

_MAX_FACTS = 100
_MAX_SYMBOLS = 5_000
_FILE_BUDGET = 200_000  # tokens: enough for a file's symbols, which are then viewed by range
_ALL_DAYS = 100_000
_HITS = 10
_MORE = f"A fact's whole text is in {ROOT}/facts/ID.md. Find others with {ROOT}/search/WORDS."


class VirtualFile(NamedTuple):
    remark: str
    read: Callable[[ProjectView], ContextPacket]
    closing: str = _MORE  # in place of the answer's own, which speaks of MCP's tools


class VirtualFolder(NamedTuple):
    remark: str
    read: Callable[[ProjectView, str], Found]  # given the rest of the path
    is_listed: bool = True  # else any name can be asked for


def entries() -> list[DirectoryEntry]:
    """List the top level. This needs no index, so a conversation's first view never waits."""
    listing = []
    for name, each in _TOP.items():
        slash = "/" if isinstance(each, VirtualFolder) else ""
        listing.append(DirectoryEntry(name + slash, None, f"read-only: {each.remark}"))
    return listing


def finder(parts: Sequence[str]) -> Callable[[ProjectView], Found]:
    """Return the function that reads a path. One that cannot exist is refused here, at once."""
    top, rest = _TOP.get(parts[0]), "/".join(parts[1:])
    if isinstance(top, VirtualFile) and not rest:
        return lambda view: _with_closing(top.closing, top.read(view))
    if not isinstance(top, VirtualFolder):
        advice = f"View {ROOT} for what does. Your files are in {paths.SCRATCH}/."
        raise paths.missing(paths.full_path(*parts), advice)
    if not (rest or top.is_listed):
        raise MemexError(f"{paths.full_path(*parts)} has no listing: {top.remark}.")
    return lambda view: top.read(view, rest)


def _with_closing(closing: str, packet: ContextPacket) -> ContextPacket:
    return replace(packet, closing=closing if packet.items else "There is nothing here yet.")


def _decisions(view: ProjectView) -> ContextPacket:
    packet = listings.decisions(view, Scope(), _ALL_DAYS)
    return replace(packet, opening=f"decisions in {briefing.title(view, Scope())}, latest first.")


def _notes(view: ProjectView) -> ContextPacket:
    where = FactFilter(kind=FactKind.NOTE, limit=_MAX_FACTS)
    notes, total = view.facts(where), view.store.count(view.project, where)
    listing = section("Notes", view.ranked(notes), partial(render.of_fact, view), total=total)
    return fit(f"notes in {briefing.title(view, Scope())}.", [listing])


def _facts(view: ProjectView, name: str) -> Found:
    if not name:
        filters = (FactFilter(trusted=trusted, limit=_MAX_FACTS) for trusted in (True, False))
        facts = {fact.id: fact for where in filters for fact in view.facts(where)}
        return list(map(_entry, facts.values()))[:_MAX_FACTS]
    if not (fact := view.fact(name.removesuffix(".md"))):
        advice = "Name a fact by the id that stands in brackets before it."
        raise paths.missing(paths.full_path("facts", name), advice)
    return _looked_up(view, memory.one(view, fact.id))


def _entry(fact: Fact) -> DirectoryEntry:
    start = " ".join(fact.text[:400].split())
    more = "…" if len(start) > 80 else ""
    return DirectoryEntry(f"{fact.id}.md", None, f"{fact.kind} {quoting.quote(start[:80])}{more}")


def _code(view: ProjectView, path: str) -> Found:
    graph, prefix = view.graph, path and f"{path}/"
    if graph.module(path) and not view.is_hidden(path):
        return _source(view, path)
    inside = (module for module in graph.modules.values() if module.path.startswith(prefix))
    sizes = {module.path: module.size for module in inside if not view.is_hidden(module.path)}
    if path and not sizes:
        advice = "The graph has source files, but none that is secret, excluded or closed to hosts."
        raise paths.missing(paths.full_path("code", path), advice)
    return [e._replace(name=quoting.sanitized(e.name)) for e in display.below(prefix, sizes)]


def _source(view: ProjectView, path: str) -> ContextPacket:
    graph = view.graph
    nodes = [node for node in graph.nodes_of(path) if node.name]
    nodes.sort(key=lambda node: graph.lines(node.place) or (0, 0))
    own = view.facts(FactFilter(paths=[path], limit=_MAX_FACTS))
    related = view.about([Place(path)], FactFilter(trusted=True, limit=_MAX_FACTS))
    facts = view.ranked([*own, *related])
    facts.sort(key=lambda fact: not fact.is_trusted)
    sections = [
        section("Facts", facts, partial(render.of_fact, view), 12),
        section("Symbols", nodes, partial(render.of_node, view), _MAX_SYMBOLS),
    ]
    closing = f"A symbol's callers and callees are in {paths.full_path('symbols', path)}/NAME."
    opening = f"{quoting.name(path)}, {render.revision_label(view)}."
    return fit(opening, sections, _FILE_BUDGET, closing, "It has no symbols, and no facts.")


def _symbol(view: ProjectView, rest: str) -> ContextPacket:
    file, _, name = rest.rpartition("/")
    return _looked_up(view, symbol.symbol(view, name, file))


def _search(view: ProjectView, words: str) -> ContextPacket:
    return _looked_up(view, search(view, words, _HITS))


def _looked_up(view: ProjectView, packet: ContextPacket) -> ContextPacket:
    """Restart the decay of the facts that a look-up returns, as the MCP tools do."""
    view.record_access(packet.facts)
    return packet


_TOP: dict[str, VirtualFile | VirtualFolder] = {
    "briefing.md": VirtualFile(
        "start here; the branch, uncommitted files, main facts and recent commits",
        lambda view: briefing.briefing(view, Scope(), BUDGET),
    ),
    "overview.md": VirtualFile(
        "the parts of the repository",
        lambda view: overview.overview(view, Scope()),
        f"The files are in {ROOT}/code/.",
    ),
    "decisions.md": VirtualFile("what was decided, and why", _decisions),
    "problems.md": VirtualFile("open problems", lambda view: listings.problems(view, Scope())),
    "notes.md": VirtualFile("what agents and people have noted", _notes),
    "facts": VirtualFolder(
        f"ID.md is any decision, problem or note; {_MAX_FACTS} are listed", _facts
    ),
    "code": VirtualFolder("PATH is a source file's symbols and facts", _code),
    "symbols": VirtualFolder(
        "view symbols/NAME or symbols/PATH/NAME for callers and facts", _symbol, False
    ),
    "search": VirtualFolder("view search/WORDS to find facts and code", _search, False),
}
