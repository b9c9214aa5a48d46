"""What a hook brings of the memory. It uses no graph and no vectors, and errs towards silence."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from memex_v1.code import quoting
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import fit, section
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.notes.composing import last_handoffs
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.prompt_match import matches_well
from memex_v1.knowledge.search.ranking import Keywords
from memex_v1.knowledge.storage.protocol import FactFilter

_BUDGET = 500  # tokens
_BROUGHT, _CANDIDATES, _POSTINGS = 3, 8, 2_000


def handoff(view: ProjectView) -> ContextPacket:
    """Sessions that ran side by side leave one each, so the others are named."""
    handoffs = last_handoffs(view)
    branch = handoffs[0].note.metadata.get("branch") if handoffs else None
    elsewhere = ", on another branch" * (branch not in (None, view.repo_view.branch))
    offers = [section("", handoffs[:1], partial(render.of_fact, view, lines=2))]
    others = quoting.listed([other.id for other in handoffs[1:]], 3)
    closing = f"memory_get has others from the day before it: {others}." if others else ""
    opening = f"the last session left this handoff{elsewhere}."
    return fit(opening, offers, _BUDGET, closing, in_full=1)


def for_topic(view: ProjectView, topic: list[str], known: Collection[str]) -> ContextPacket:
    keywords = Keywords(view, topic)
    found = keywords.matching(FactFilter(trusted=True, limit=_CANDIDATES), _POSTINGS)
    fitting = [f for f in found if not f.note.is_about_session and matches_well(f, keywords)]
    offers = [
        section(
            "",
            [f for f in fitting[:_BROUGHT] if f.id not in known],
            partial(render.of_fact, view),
        )
    ]
    return fit("recorded earlier, and perhaps of use here.", offers, _BUDGET)
