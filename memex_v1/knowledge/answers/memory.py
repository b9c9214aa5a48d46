"""What is told of the project's memory: matches, one fact in full, and what there is."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge import items
from memex_v1.knowledge.facts.model import End, Fact, Kind
from memex_v1.knowledge.facts.note import ARTICLE, Bond, Link
from memex_v1.knowledge.facts.recording import fact_named
from memex_v1.knowledge.notes import finding
from memex_v1.knowledge.notes.composing import last_handoffs
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Group, Item, size_of
from memex_v1.knowledge.ranking import Keywords
from memex_v1.knowledge.selector import offer, select
from memex_v1.knowledge.store import Facet, Store, Wanted
from memex_v1.knowledge.terms import distinct_terms

_IN_FULL = 0.4
_PASSAGE = 1_500  # characters; of a longer text, what matches comes first
_PAGE = 20_000  # bytes, which every host passes on whole
_PART = re.compile(r".{1,300}(?: |$)|.{300}")  # of a long line
_LINKS, _EVIDENCE, _LABELS = 20, 3, 12
_NOTES = Wanted(kind=Kind.NOTE)
_INWARD: dict[str, str] = {
    Bond.DEPENDS_ON: "needed by",
    Bond.SUPERSEDES: "superseded by",
    Bond.DERIVED_FROM: "a source of",
    Bond.PART_OF: "has as a part",
    Bond.CAUSED_BY: "a cause of",
}


def search(
    outlook: Outlook,
    query: str,
    wanted: Wanted,
    count: int,
    budget: int,
    module: str = "",
    seen: Collection[str] = (),
) -> ContextPacket:
    facts = finding.find(outlook, query, wanted, count, module, seen)
    describe = partial(_match, outlook, frozenset(distinct_terms(query[:2_000])))
    trouble = outlook.meaning.trouble
    opening = f"{quoting.counted(len(facts), 'result')} for {quoting.name(query[:80])}."
    opening += f" By keyword alone: {trouble}" * bool(trouble)
    empty = "" if facts else archived(outlook, query, wanted)
    offers = [offer("Best first", facts, describe)]
    packet = select(opening, offers, budget, empty=empty, in_full=_IN_FULL)
    if facts and not packet.items:
        return select(f"{opening} None fits: raise max_tokens.", [], budget)
    return packet


def archived(outlook: Outlook, query: str, wanted: Wanted) -> str:
    """For a search that found nothing."""
    ended = Keywords.of(outlook, query).matching(replace(wanted, ended=True, limit=_LINKS))
    ids = [fact.id for fact in ended if fact.ending and fact.ending.how is End.ARCHIVED]
    return f"Archived notes match, and can be restored: {quoting.listed(ids, 3)}." if ids else ""


def _match(outlook: Outlook, terms: frozenset[str], fact: Fact) -> Item:
    item = items.of_fact(outlook, fact, lines=1)
    if len(fact.text) <= _PASSAGE:
        return item
    lines = [part for line in item.full for part in _PART.findall(line) or [line]]
    hits = [len(terms.intersection(distinct_terms(line))) for line in lines]
    first = max(hits.index(max(hits)) - 1, 0)
    return item._replace(full=[*item.quoted, "…", *lines[first:]]) if first > 2 else item


def one(outlook: Outlook, id: str, page: int | None = None) -> ContextPacket:
    """Ended or not. Without a `page`, it has no limit."""
    fact = fact_named(outlook, id)
    pages = [items.full_text(fact)] if page is None else list(_pages(items.full_text(fact)))
    if not 0 < (number := page or 1) <= len(pages):
        raise MemexError(f"{fact.id} has {quoting.counted(len(pages), 'page')}, from 1.")
    item = items.of_fact(outlook, fact)._replace(quoted=pages[number - 1])
    groups = [Group("", 1, [item]), *(_particulars(outlook, fact) if number == 1 else ())]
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


def _particulars(outlook: Outlook, fact: Fact) -> Iterator[Group]:
    if fact.kind is Kind.NOTE:
        fields = {"module": fact.topic, **fact.note._asdict(), "metadata": {**fact.note.metadata}}
        given = (f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in fields.items() if v)
        yield Group("", 1, [Item("Fields", quoted=list(given), fact=fact.id)])
    if fact.ending and fact.ending.reason:
        yield Group("", 1, [Item("Ended because", quoted=items.wrapped(fact.ending.reason, 20))])
    said = [evidence for evidence in fact.evidence if evidence.text]
    latest = [
        Item(quoting.person(e.author), items.ago(e.time, outlook.now), "", items.wrapped(e.text, 2))
        for e in said[-_EVIDENCE:]
    ]
    yield Group("Corroborated by", len(said), latest)
    ids = [link.other for link in fact.links]
    others = {other.id: other for other in outlook.facts(Wanted(ids=ids, ended=True))}
    links = [
        link
        for link in fact.links
        if link.other in others and fact.is_linked(link, others[link.other])
    ]
    yield Group("Relations", len(links), [_relation(k, others[k.other]) for k in links[:_LINKS]])


def _relation(link: Link, other: Fact) -> Item:
    bond = _INWARD.get(link.bond, link.bond) if link.inward else link.bond
    state = other.ending.how if other.ending else ""
    return Item(f"{quoting.defused(bond)} {other.id}", state, quoted=items.wrapped(other.gist, 1))


def manifest(outlook: Outlook, area: str | None, budget: int) -> ContextPacket:
    """A table of contents, so that the reader knows what is worth a search."""
    wanted, describe = replace(_NOTES, area=area), partial(items.of_fact, outlook, lines=1)
    total = outlook.store.count(outlook.project, wanted)
    handoffs = [] if area else last_handoffs(outlook)[:1]
    articles = outlook.ranked(outlook.facts(replace(wanted, tag=ARTICLE, limit=30)))
    listed = {fact.id for fact in (*handoffs, *articles)}
    wishes = (replace(wanted, importance=least, limit=40) for least in (5, 4, 2))
    notes = outlook.ranked(f for wish in wishes for f in outlook.facts(wish) if f.id not in listed)
    notes.sort(key=lambda fact: -fact.note.importance)
    offers = [
        offer("", list(_tallies(outlook, wanted, "area", "tag")), lambda item: item),
        offer("Last handoff", handoffs, describe),
        offer("Articles", articles, describe),
        offer("Notes, the most important first", notes, describe, total=total - len(listed)),
    ]
    where = f" in the area {quoting.name(area)}" if area else ""
    opening = f"{quoting.counted(total, 'note')}{where}."
    return select(opening, offers, budget, empty="memory_store adds one.")


def stats(outlook: Outlook) -> ContextPacket:
    store, project, meaning = outlook.store, outlook.project, outlook.meaning
    ended = store.count(project, replace(_NOTES, ended=True)) - store.count(project, _NOTES)
    lines = [
        *_tallies(outlook, _NOTES, "type", "importance", "area", "tag"),
        Item(f"Deleted, archived or superseded notes: {ended:,}"),
        *_tallies(outlook, Wanted(), "mark"),
        Item(f"Vectors: {quoting.name(meaning.model) or 'off'}", quoting.defused(meaning.trouble)),
    ]
    opening = f"{quoting.name(project)} has {_counts(store, project)}."
    return ContextPacket(opening, [Group("", 0, lines)])


def projects(stores: Mapping[str, Store]) -> ContextPacket:
    def describe(id: str) -> Item:
        return Item(f"{quoting.name(id)}: {_counts(stores[id], id)}")

    opening = "projects; give one as `project` to use its memory."
    return select(
        opening, [offer("By id", sorted(stores), describe)], 4_000, empty="There are none."
    )


def _counts(store: Store, project: str) -> str:
    counts = store.tally(project, Wanted(), "kind")
    return ", ".join(quoting.counted(counts.get(kind, 0), kind) for kind in reversed(Kind))


def _tallies(outlook: Outlook, wanted: Wanted, *facets: Facet) -> Iterator[Item]:
    titles: Mapping[Facet, str] = {"mark": "Facts whose code was, at the last upkeep"}
    for facet in facets:
        counts = outlook.store.tally(outlook.project, wanted, facet)
        if each := [f"{quoting.name(value)} ({count:,})" for value, count in counts.items()]:
            yield Item(f"{titles.get(facet, f'By {facet}')}: {quoting.listed(each, _LABELS)}")
