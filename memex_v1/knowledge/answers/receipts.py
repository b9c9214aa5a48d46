"""What a writer is told of its write."""

from __future__ import annotations

from functools import partial

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge import items
from memex_v1.knowledge.facts.model import End, Fact, Kind, Origin
from memex_v1.knowledge.facts.recording import Claim, Recorder, Repeated
from memex_v1.knowledge.likeness import disagree
from memex_v1.knowledge.packet import ContextPacket
from memex_v1.knowledge.selector import offer, select


def record(
    recorder: Recorder, claim: Claim, corroborates: str, supersedes: str, force: bool
) -> ContextPacket:
    if corroborates and supersedes:
        raise MemexError("Nothing was recorded. Give `corroborates` or `supersedes`, not both.")
    if corroborates:
        words = "\n".join(filter(None, [claim.text, claim.rationale]))
        return _receipt(recorder, "corroborated.", [recorder.corroborate(corroborates, words)])
    try:
        fact = recorder.state(claim, supersedes, force)
    except Repeated as repeated:
        return _repeat(recorder, claim, repeated.facts)
    outlook = recorder.outlook
    replaced = [old] if fact.supersedes and (old := outlook.fact(fact.supersedes)) else []
    rivals = outlook.rivals(fact)[:3] if fact.kind is Kind.DECISION else []
    remarks = [_unanchored(fact)]
    if rivals:
        remarks.append(
            "If it replaces one that it may conflict with, end that with invalidate_edge."
        )
    return _receipt(recorder, "recorded.", [fact, *replaced, *rivals], " ".join(remarks).strip())


def ended(recorder: Recorder, id: str, how: End, reason: str) -> ContextPacket:
    fact = recorder.end(id, how, reason)
    remark = f"Remove its comment from {quoting.name(fact.source)} if it is still there."
    return _receipt(recorder, f"{how}.", [fact], remark if fact.origin is Origin.COMMENT else "")


def _repeat(recorder: Recorder, claim: Claim, facts: list[Fact]) -> ContextPacket:
    id, is_contrary = facts[0].id, disagree(claim.text, facts[0].text)
    options = [f'corroborates="{id}" if it is the same', f'supersedes="{id}" if it replaces that']
    first, second = options[::-1] if is_contrary else options
    advice = f"Call again with {first}, with {second}, or with force=true if it is another matter."
    return _receipt(recorder, f"not recorded: a similar {claim.kind} exists.", facts, advice)


def _unanchored(fact: Fact) -> str:
    if fact.topic and fact.anchors:
        return f"Nothing there is called {quoting.name(fact.topic)}, so it is anchored more widely."
    if fact.topic:
        return f"No code is called {quoting.name(fact.topic)}, so no edit will bring it up."
    return ""


def _receipt(
    recorder: Recorder, opening: str, facts: list[Fact], closing: str = ""
) -> ContextPacket:
    describe = partial(items.of_fact, recorder.outlook, lines=2)
    return select(opening, [offer("", facts, describe)], closing=closing)
