"""Answer the memory tools: search, one fact in full, the manifest and the counts."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from memex_v1.code import quoting
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import fit, section
from memex_v1.knowledge.answers.packet import ContextPacket, Item, ItemGroup, size_of
from memex_v1.knowledge.model.fact import EndKind, Fact, FactKind
from memex_v1.knowledge.model.note import ARTICLE_TAG, FactLink, LinkType
from memex_v1.knowledge.notes.composing import last_handoffs
from memex_v1.knowledge.query.lookup import fact_named
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search import fact_search
from memex_v1.knowledge.search.ranking import Keywords
from memex_v1.knowledge.storage.protocol import Facet, FactFilter, Store
from memex_v1.knowledge.text.terms import distinct_terms
from memex_v1.util.errors import MemexError

_IN_FULL = 0.4
_PASSAGE = 1_500  # characters; of a longer text, what matches comes first
_PAGE = 20_000  # bytes, which every host passes on whole
_PART = re.compile(r".{1,300}(?: |$)|.{300}")  # of a long line
_LINKS, _EVIDENCE, _LABELS = 20, 3, 12
_NOTES = FactFilter(kind=FactKind.NOTE)
_INWARD: dict[str, str] = {
    LinkType.DEPENDS_ON: "needed by",
    LinkType.SUPERSEDES: "superseded by",
    LinkType.DERIVED_FROM: "a source of",
    LinkType.PART_OF: "has as a part",
    LinkType.CAUSED_BY: "a cause of",
}


def search(
    view: ProjectView,
    query: str,
    where: FactFilter,
    count: int,
    budget: int,
    module: str = "",
    seen: Collection[str] = (),
) -> ContextPacket:
    facts = fact_search.find(view, query, where, count, module, seen)
    describe = partial(_match, view, frozenset(distinct_terms(query[:2_000])))
    opening = f"{quoting.counted(len(facts), 'result')} for {quoting.name(query[:80])}."
    if trouble := view.semantic.trouble:
        opening += f" By keyword alone: {trouble}"
    empty = "" if facts else archived(view, query, where)
    sections = [section("Best first", facts, describe)]
    packet = fit(opening, sections, budget, empty=empty, in_full=_IN_FULL)
    if facts and not packet.items:
        return fit(f"{opening} None fits: raise max_tokens.", [], budget)
    return packet


def archived(view: ProjectView, query: str, where: FactFilter) -> str:
    """Name the archived notes that match, for a search that found no live fact."""
    ended = Keywords.of(view, query).matching(replace(where, ended=True, limit=_LINKS))
    ids = [fact.id for fact in ended if fact.ending and fact.ending.how is EndKind.ARCHIVED]
    return f"Archived notes match, and can be restored: {quoting.listed(ids, 3)}." if ids else ""


def _match(view: ProjectView, terms: frozenset[str], fact: Fact) -> Item:
    item = render.of_fact(view, fact, lines=1)
    if len(fact.text) <= _PASSAGE:
        return item
    lines = [part for line in item.full for part in _PART.findall(line) or [line]]
    hits = [len(terms.intersection(distinct_terms(line))) for line in lines]
    first = max(hits.index(max(hits)) - 1, 0)
    return item._replace(full=[*item.quoted, "…", *lines[first:]]) if first > 2 else item


def one(view: ProjectView, id: str, page: int | None = None) -> ContextPacket:
    """Show one fact, ended or not: a page of it, or all of it if there is no `page`."""
    fact = fact_named(view, id)
    pages = [render.full_text(fact)] if page is None else list(_pages(render.full_text(fact)))
    if not 0 < (number := page or 1) <= len(pages):
        raise MemexError(f"{fact.id} has {quoting.counted(len(pages), 'page')}, from 1.")
    item = render.of_fact(view, fact)._replace(quoted=pages[number - 1])
    groups = [ItemGroup("", 1, [item]), *(_details(view, fact) if number == 1 else ())]
    opening = f"{fact.id}, {f'page {number} of {len(pages)}' if pages[1:] else 'in full'}."
    closing = f"Call again with page={number + 1} for more." if number < len(pages) else ""
    return ContextPacket(opening, groups, closing)


def _pages(lines: Sequence[str]) -> Iterator[list[str]]:
    page, room, width = list[str](), _PAGE, _PAGE // 8
    for part in (line[at : at + width] for line in lines for at in range(0, len(line) or 1, width)):
        if (cost := size_of(quoting.quote(part, whole=True)) + 1) > room:
            yield page
            page, room = [], _PAGE
        page.append(part)
        room -= cost
    yield page


def _details(view: ProjectView, fact: Fact) -> Iterator[ItemGroup]:
    if fact.kind is FactKind.NOTE:
        fields = {"module": fact.topic, **fact.note._asdict(), "metadata": {**fact.note.metadata}}
        given = (f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in fields.items() if v)
        yield ItemGroup("", 1, [Item("Fields", quoted=list(given), fact=fact.id)])
    if fact.ending and fact.ending.reason:
        reason = render.wrapped(fact.ending.reason, 20)
        yield ItemGroup("", 1, [Item("Ended because", quoted=reason)])
    said = [evidence for evidence in fact.evidence if evidence.text]
    latest = [
        Item(quoting.person(e.author), render.ago(e.time, view.now), "", render.wrapped(e.text, 2))
        for e in said[-_EVIDENCE:]
    ]
    yield ItemGroup("Corroborated by", len(said), latest)
    others = {f.id: f for f in view.facts_by_id([link.other for link in fact.links], ended=True)}
    pairs = [(link, others[link.other]) for link in fact.links if link.other in others]
    pairs = [pair for pair in pairs if fact.is_linked(*pair)]
    yield ItemGroup("Relations", len(pairs), [_relation(*pair) for pair in pairs[:_LINKS]])


def _relation(link: FactLink, other: Fact) -> Item:
    words = _INWARD.get(link.link_type, link.link_type) if link.inward else link.link_type
    state, gist = other.ending.how if other.ending else "", render.wrapped(other.gist, 1)
    return Item(f"{quoting.sanitized(words)} {other.id}", state, quoted=gist)


def manifest(view: ProjectView, area: str | None, budget: int) -> ContextPacket:
    """List the notes as a table of contents, so that the reader knows what is worth a search."""
    where, describe = replace(_NOTES, area=area), partial(render.of_fact, view, lines=1)
    total = view.store.count(view.project, where)
    handoffs = [] if area else last_handoffs(view)[:1]
    articles = view.ranked(view.facts(replace(where, tag=ARTICLE_TAG, limit=30)))
    listed = {fact.id for fact in (*handoffs, *articles)}
    filters = (replace(where, importance=least, limit=40) for least in (5, 4, 2))
    notes = view.ranked(f for each in filters for f in view.facts(each) if f.id not in listed)
    notes.sort(key=lambda fact: -fact.note.importance)
    sections = [
        section("", list(_tallies(view, where, "area", "tag")), lambda item: item),
        section("Last handoff", handoffs, describe),
        section("Articles", articles, describe),
        section("Notes, the most important first", notes, describe, total=total - len(listed)),
    ]
    within = f" in the area {quoting.name(area)}" if area else ""
    opening = f"{quoting.counted(total, 'note')}{within}."
    return fit(opening, sections, budget, empty="memory_store adds one.")


def stats(view: ProjectView) -> ContextPacket:
    store, project, model = view.store, view.project, quoting.name(view.semantic.model) or "off"
    ended = store.count(project, replace(_NOTES, ended=True)) - store.count(project, _NOTES)
    lines = [
        *_tallies(view, _NOTES, "type", "importance", "area", "tag"),
        Item(f"Deleted, archived or superseded notes: {ended:,}"),
        *_tallies(view, FactFilter(), "mark"),
        Item(f"Vectors: {model}", quoting.sanitized(view.semantic.trouble)),
    ]
    opening = f"{quoting.name(project)} has {_counts(store, project)}."
    return ContextPacket(opening, [ItemGroup("", 0, lines)])


def projects(stores: Mapping[str, Store]) -> ContextPacket:
    def describe(id: str) -> Item:
        return Item(f"{quoting.name(id)}: {_counts(stores[id], id)}")

    opening = "projects; give one as `project` to use its memory."
    listing = section("By id", sorted(stores), describe)
    return fit(opening, [listing], 4_000, empty="There are none.")


def _counts(store: Store, project: str) -> str:
    counts = store.tally(project, FactFilter(), "kind")
    return ", ".join(quoting.counted(counts.get(kind, 0), kind) for kind in reversed(FactKind))


def _tallies(view: ProjectView, where: FactFilter, *facets: Facet) -> Iterator[Item]:
    titles: Mapping[Facet, str] = {"mark": "Facts whose code was, at the last upkeep"}
    for facet in facets:
        counts = view.store.tally(view.project, where, facet)
        if each := [f"{quoting.name(value)} ({count:,})" for value, count in counts.items()]:
            yield Item(f"{titles.get(facet, f'By {facet}')}: {quoting.listed(each, _LABELS)}")
