"""Answer searches of code and facts together."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from memex_v1.code import quoting
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import BUDGET, fit, section
from memex_v1.knowledge.answers.packet import ContextPacket, Item
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.context_search import Hit, find
from memex_v1.knowledge.storage.protocol import FactFilter

_NOTHING = "There are none. Try other words, or a name as the code spells it."


def search(view: ProjectView, query: str, count: int) -> ContextPacket:
    hits, facts = find(view, query, FactFilter())
    found = section("", hits[:count], partial(_item, view, query, facts))
    opening = f"best matches for {quoting.name(query[:120])}, {render.revision_label(view)}."
    return fit(opening, [found], 4_000, empty=_NOTHING)


def for_task(
    view: ProjectView, query: str, count: int, historical: bool, purpose: str, budget: int = BUDGET
) -> ContextPacket:
    """Gather context for a task. Code can be found in other ways, so up to half goes to facts.

    Those are the ones that match, and those that someone recorded about the code that does.
    """
    where = FactFilter(ended=historical)
    hits, facts = find(view, query, where)
    places = [hit for hit in hits if isinstance(hit, Place)]
    binding = view.about(places[: count // 2], replace(where, trusted=True, limit=50))
    facts |= {fact.id: fact for fact in binding}
    matching = (hit for hit in hits[: 3 * count] if isinstance(hit, str))
    ids = list(dict.fromkeys([*matching, *(fact.id for fact in binding)]))
    ids = ids[: max(-(-count // 2), count - len(places))]
    describe = partial(_item, view, query, facts)
    code = places[: count - len(ids)]
    sections = [section("Facts", ids, describe), section("Code", code, describe)]
    opening = f"context for {quoting.name(query[:120])}{purpose}, {render.revision_label(view)}."
    return fit(opening, sections, budget, empty=_NOTHING)


def _item(view: ProjectView, query: str, facts: Mapping[str, Fact], hit: Hit) -> Item:
    if isinstance(hit, str):
        return render.of_fact(view, facts[hit], lines=40 if hit in query else 4)
    return render.of_symbol(view, hit)
