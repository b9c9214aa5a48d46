"""A decision in words. Everything is `Text`, so nothing that anyone wrote is read as markup."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from memex_v1.code import quoting
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.facts.review import ReviewEntry, ReviewReason
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.query.view import ProjectView

_DOUBTS = {
    ReviewReason.CONFLICT: ("may conflict", "red"),
    ReviewReason.GONE: ("code gone", "red"),
    ReviewReason.CHANGED: ("code changed", "yellow"),
    ReviewReason.UNVALIDATED: ("not validated", "cyan"),
    ReviewReason.STALE: ("validated long ago", "yellow"),
    ReviewReason.MINED: ("mined", "blue"),
}


def inert(text: str) -> str:
    return "\n".join(map(quoting.sanitized, text.split("\n"))).expandtabs(4)


def badges(entry: ReviewEntry) -> Text:
    """Why it is here, or what has become of it."""
    ending = entry.decision.ending
    settled = (ending.how, "magenta") if ending else ("validated", "green")
    words = [_DOUBTS[doubt] for doubt in entry.doubts] or [settled]
    return Text(" ").join(Text(f" {word} ", f"bold reverse {colour}") for word, colour in words)


def card(view: ProjectView, entry: ReviewEntry) -> Text:
    return Text("\n").join(_lines(view, entry))


def _lines(view: ProjectView, entry: ReviewEntry) -> Iterator[Text]:
    decision = entry.decision
    if ending := decision.ending:
        who, when = quoting.person(ending.author), render.ago(ending.at.time, view.now)
        detail = f": {ending.reason}" if ending.reason else ""
        successor = view.fact(ending.successor) if ending.successor else None
        detail += f" with: {successor.text}" if successor else ""
        yield Text(inert(f"{ending.how.capitalize()} by {who} {when}{detail}"), "magenta")
    yield Text(inert(decision.text), "strike" if ending else "bold")
    yield _source(view, decision)
    for rival in entry.rivals:  # before a long rationale pushes them out of sight
        yield Text.assemble(("May conflict with: ", "bold red"), inert(rival.text))
        yield _source(view, rival)
    yield from _reasons(view, entry)


def _reasons(view: ProjectView, entry: ReviewEntry) -> Iterator[Text]:
    decision, why = entry.decision, "Why the first: " if entry.rivals else "Why: "
    if decision.rationale:
        yield Text.assemble((why, "cyan"), inert(decision.rationale))
    if old := view.fact(decision.supersedes) if decision.supersedes else None:
        yield Text.assemble(("It replaced: ", "cyan"), inert(old.text))
    for evidence in decision.evidence[-3:]:
        if evidence.text:
            who = quoting.person(evidence.author)
            yield Text.assemble((f"{who} adds: ", "cyan"), inert(evidence.text))


def _source(view: ProjectView, decision: Fact) -> Text:
    item = render.of_fact(view, decision)
    confidence = [] if decision.ending else item.freshness.split(", ")[:1]
    return Text(inert("  " + ", ".join([item.provenance, *confidence])), "dim")
