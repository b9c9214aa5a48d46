"""Find the facts that supersede a fact, that it is linked to, and that conflict with it."""

from collections import defaultdict

from memex_v1.knowledge.model.fact import EndKind, Fact, FactKind
from memex_v1.knowledge.model.note import FactLink, LinkType
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.similarity import disagree

_COMPARED = 60  # of the latest decisions about a file or topic, with each decision
_SUCCESSIONS = 20
_GENERATIONS = 3  # that a fact looks back for a fork. The other side sees it from any distance.
_ONE_BY_ONE, _AT_ONCE = 5, 500  # files, and decisions


def live_successor(view: ProjectView, fact: Fact) -> Fact | None:
    """Return the fact if it holds, or else the nearest successor that does, on any fork."""
    facts = [fact]
    for _ in range(_SUCCESSIONS):
        if (live := next((each for each in facts if not each.ending), None)) or not facts:
            return live
        ids = dict.fromkeys(id for each in facts for id in each.successors)
        facts = [successor for id in ids if (successor := view.fact(id))]
    return None


def linked(view: ProjectView, fact: Fact, type: LinkType, ended: bool = False) -> list[Fact]:
    others = view.facts_by_id(fact.linked(type), ended)
    return [other for other in others if fact.is_linked(FactLink(type, other.id), other)]


def changed_sources(view: ProjectView, fact: Fact) -> list[Fact]:
    """Return the facts that this one was derived from, and that have since changed or ended."""
    return [
        source
        for source in linked(view, fact, LinkType.DERIVED_FROM, ended=True)
        if source.digest != fact.links[FactLink(LinkType.DERIVED_FROM, source.id)]
        or (source.ending and source.ending.how is not EndKind.ARCHIVED)
    ]


def conflicts_of(view: ProjectView, fact: Fact) -> list[Fact]:
    """Return the live facts that are linked to this one as contradictions, or that seem to be."""
    likely = _disagreeing(view, fact) if fact.kind is FactKind.DECISION else []
    likely += (other for other, _ in forks_of(view, fact))
    cleared = {link.other for link in fact.unlinked if link.link_type == LinkType.CONTRADICTS}
    likely = [other for other in likely if other.id not in cleared]
    return view.ranked([*linked(view, fact, LinkType.CONTRADICTS), *likely])


def forks_of(view: ProjectView, fact: Fact) -> list[tuple[Fact, Fact]]:
    """Return each other live fact that supersedes the same fact as this one, with that fact.

    No single write makes such a fork. Two do, on machines that have not yet synced.
    """
    found: dict[str, tuple[Fact, Fact]] = {}
    facts = [fact]
    for _ in range(_GENERATIONS):
        ids = {id for f in facts for id in (f.supersedes, *f.linked(LinkType.SUPERSEDES)) if id}
        facts = view.facts_by_id(ids, ended=True)
        for old in (each for each in facts if len(each.successors) > 1):
            for successor in view.facts_by_id(old.successors, ended=True):
                if other := live_successor(view, successor):
                    found.setdefault(other.id, (other, old))
    return [pair for id, pair in found.items() if id != fact.id]


def _disagreeing(view: ProjectView, decision: Fact) -> list[Fact]:
    places = set(decision.places)
    others = [fact for path in {p.path for p in places} for fact in _decisions_on(view, path)]
    if decision.topic:
        others += view.facts(FactFilter(kind=decision.kind, topic=decision.topic, limit=_COMPARED))
    return [
        other
        for other in others
        if other.id != decision.id and (decision.is_trusted or other.is_trusted)
        if not places.isdisjoint(other.places) or (other.topic and not other.places)
        if disagree(decision.text, other.text)
    ]


def _decisions_on(view: ProjectView, path: str) -> list[Fact]:
    """Return a file's decisions. Callers mostly go on to many files, so after a few, read all."""
    known, where = view.decisions_by_path, FactFilter(kind=FactKind.DECISION)
    has_asked_often = path not in known and len(known) == _ONE_BY_ONE
    if has_asked_often and view.store.count(view.project, where) <= _AT_ONCE:
        found = defaultdict(list)
        for fact in view.facts(where):
            for each in {place.path for place in fact.places}:
                found[each].append(fact)
        known |= {each: facts[:_COMPARED] for each, facts in found.items()}
    if path not in known:
        known[path] = view.facts(FactFilter(kind=FactKind.DECISION, paths=[path], limit=_COMPARED))
    return known[path]
