"""Render a decision for review. Everything is `Text`, so no one's words are read as markup."""

from collections.abc import Iterator

from rich.text import Text

from memex_v1.code import quoting
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.facts.review import ReviewEntry, ReviewReason
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.view import ProjectView

_BADGES = {
    ReviewReason.CONFLICT: ("may conflict", "red"),
    ReviewReason.GONE: ("code gone", "red"),
    ReviewReason.CHANGED: ("code changed", "yellow"),
    ReviewReason.UNVALIDATED: ("not validated", "cyan"),
    ReviewReason.STALE: ("validated long ago", "yellow"),
    ReviewReason.MINED: ("mined", "blue"),
}


def printable(text: str) -> str:
    return "\n".join(map(quoting.sanitized, text.split("\n"))).expandtabs(4)


def badges(entry: ReviewEntry) -> Text:
    """Render why the decision needs a review, or how it was settled."""
    ending = entry.decision.ending
    settled = (ending.how, "magenta") if ending else ("validated", "green")
    words = [_BADGES[reason] for reason in entry.reasons] or [settled]
    return Text(" ").join(Text(f" {word} ", f"bold reverse {colour}") for word, colour in words)


def card(view: ProjectView, entry: ReviewEntry) -> Text:
    return Text("\n").join(_lines(view, entry))


def _lines(view: ProjectView, entry: ReviewEntry) -> Iterator[Text]:
    decision = entry.decision
    if ending := decision.ending:
        who, when = quoting.person(ending.author), render.ago(ending.at.time, view.now)
        detail = f": {ending.reason}" if ending.reason else ""
        if ending.successor and (successor := view.fact(ending.successor)):
            detail += f" with: {successor.text}"
        yield Text(printable(f"{ending.how.capitalize()} by {who} {when}{detail}"), "magenta")
    yield Text(printable(decision.text), "strike" if ending else "bold")
    yield _provenance(view, decision)
    for other in entry.conflicts:  # before a long rationale pushes them out of sight
        yield Text.assemble(("May conflict with: ", "bold red"), printable(other.text))
        yield _provenance(view, other)
    yield from _rationale(view, entry)


def _rationale(view: ProjectView, entry: ReviewEntry) -> Iterator[Text]:
    decision, why = entry.decision, "Why the first: " if entry.conflicts else "Why: "
    if decision.rationale:
        yield Text.assemble((why, "cyan"), printable(decision.rationale))
    if decision.supersedes and (old := view.fact(decision.supersedes)):
        yield Text.assemble(("It replaced: ", "cyan"), printable(old.text))
    for evidence in decision.evidence[-3:]:
        if evidence.text:
            who = quoting.person(evidence.author)
            yield Text.assemble((f"{who} adds: ", "cyan"), printable(evidence.text))


def _provenance(view: ProjectView, decision: Fact) -> Text:
    item = render.of_fact(view, decision)
    confidence = [] if decision.ending else item.freshness.split(", ")[:1]
    return Text(printable("  " + ", ".join([item.provenance, *confidence])), "dim")
