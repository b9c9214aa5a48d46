"""A decision in words. Everything is `Text`, so nothing that anyone wrote is read as markup."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from memex_v1.code import quoting
from memex_v1.knowledge import items
from memex_v1.knowledge.facts.model import Fact
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.review import Doubt, Entry

_DOUBTS = {
    Doubt.CONFLICT: ("may conflict", "red"),
    Doubt.GONE: ("code gone", "red"),
    Doubt.CHANGED: ("code changed", "yellow"),
    Doubt.UNVALIDATED: ("not validated", "cyan"),
    Doubt.STALE: ("validated long ago", "yellow"),
    Doubt.MINED: ("mined", "blue"),
}


def inert(text: str) -> str:
    return "\n".join(map(quoting.defused, text.split("\n"))).expandtabs(4)


def badges(entry: Entry) -> Text:
    """Why it is here, or what has become of it."""
    ending = entry.decision.ending
    settled = (ending.how, "magenta") if ending else ("validated", "green")
    words = [_DOUBTS[doubt] for doubt in entry.doubts] or [settled]
    return Text(" ").join(Text(f" {word} ", f"bold reverse {colour}") for word, colour in words)


def card(outlook: Outlook, entry: Entry) -> Text:
    return Text("\n").join(_lines(outlook, entry))


def _lines(outlook: Outlook, entry: Entry) -> Iterator[Text]:
    decision = entry.decision
    if ending := decision.ending:
        who, when = quoting.person(ending.author), items.ago(ending.at.time, outlook.now)
        detail = f": {ending.reason}" if ending.reason else ""
        successor = outlook.fact(ending.successor) if ending.successor else None
        detail += f" with: {successor.text}" if successor else ""
        yield Text(inert(f"{ending.how.capitalize()} by {who} {when}{detail}"), "magenta")
    yield Text(inert(decision.text), "strike" if ending else "bold")
    yield _source(outlook, decision)
    for rival in entry.rivals:  # before a long rationale pushes them out of sight
        yield Text.assemble(("May conflict with: ", "bold red"), inert(rival.text))
        yield _source(outlook, rival)
    yield from _reasons(outlook, entry)


def _reasons(outlook: Outlook, entry: Entry) -> Iterator[Text]:
    decision, why = entry.decision, "Why the first: " if entry.rivals else "Why: "
    if decision.rationale:
        yield Text.assemble((why, "cyan"), inert(decision.rationale))
    if old := outlook.fact(decision.supersedes) if decision.supersedes else None:
        yield Text.assemble(("It replaced: ", "cyan"), inert(old.text))
    for evidence in decision.evidence[-3:]:
        if evidence.text:
            who = quoting.person(evidence.author)
            yield Text.assemble((f"{who} adds: ", "cyan"), inert(evidence.text))


def _source(outlook: Outlook, decision: Fact) -> Text:
    item = items.of_fact(outlook, decision)
    confidence = [] if decision.ending else item.freshness.split(", ")[:1]
    return Text(inert("  " + ", ".join([item.provenance, *confidence])), "dim")
