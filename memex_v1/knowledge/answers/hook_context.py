"""Build what hooks add to a session unasked. This uses no graph or vectors, and errs to silence."""

from collections.abc import Collection

from memex_v1.code import quoting
from memex_v1.knowledge.answers.budget import fit
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.answers.render import fact_section
from memex_v1.knowledge.notes.composing import last_handoffs
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search.prompt_match import matching_facts

_BUDGET = 500  # tokens
_FACTS = 3


def handoff(view: ProjectView) -> ContextPacket:
    """Show the last handoff, and name those that sessions which ran beside it left."""
    handoffs = last_handoffs(view)
    branch = handoffs[0].note.metadata.get("branch") if handoffs else None
    elsewhere = "" if branch in (None, view.repo_view.branch) else ", on another branch"
    others = quoting.listed([other.id for other in handoffs[1:]], 3)
    closing = f"memory_get has others from the day before it: {others}." if others else ""
    opening = f"the last session left this handoff{elsewhere}."
    last = fact_section(view, "", handoffs[:1], lines=2)
    return fit(opening, [last], _BUDGET, closing, in_full=1)


def for_topic(view: ProjectView, topic: list[str], known: Collection[str]) -> ContextPacket:
    new = [fact for fact in matching_facts(view, topic)[:_FACTS] if fact.id not in known]
    return fit("recorded earlier, and perhaps of use here.", [fact_section(view, "", new)], _BUDGET)
