"""Carry out a write, and tell the writer what was recorded."""

from collections.abc import Iterator, Sequence

from memex_v1.code import quoting, secrets
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import fit
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.facts.recording import Claim, DuplicateFact, FactRecorder
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import EndKind, Fact, FactOrigin
from memex_v1.knowledge.model.note import LinkType
from memex_v1.knowledge.notes import composing, writing
from memex_v1.knowledge.notes.drafts import NoteDraft
from memex_v1.knowledge.query.lookup import fact_named, path_of
from memex_v1.knowledge.query.relations import conflicts_of
from memex_v1.knowledge.text.similarity import disagree
from memex_v1.util.errors import MemexError

NOT_STORED = "not stored: this says much the same."


def record(
    recorder: FactRecorder, claim: Claim, corroborates: str, supersedes: str, force: bool
) -> ContextPacket:
    if corroborates and supersedes:
        raise MemexError("Nothing was recorded. Give `corroborates` or `supersedes`, not both.")
    if corroborates:
        words = "\n".join(filter(None, [claim.text, claim.rationale]))
        return receipt(recorder, "corroborated.", [recorder.corroborate(corroborates, words)])
    try:
        fact = recorder.state(claim, supersedes, force)
    except DuplicateFact as duplicate:
        return _refuse_duplicate(recorder, claim, duplicate.facts)
    view = recorder.view
    replaced = [old] if fact.supersedes and (old := view.fact(fact.supersedes)) else []
    remark = _unanchored(fact)
    if conflicts := conflicts_of(view, fact)[:3]:
        remark += " If it replaces one that it may conflict with, end that with invalidate_edge."
    return receipt(recorder, "recorded.", [fact, *replaced, *conflicts], remark.strip())


def ended(recorder: FactRecorder, id: str, how: EndKind, reason: str) -> ContextPacket:
    fact = recorder.end(id, how, reason)
    remark = f"Remove its comment from {quoting.name(fact.source)} if it is still there."
    return receipt(recorder, f"{how}.", [fact], remark if fact.origin is FactOrigin.COMMENT else "")


def store(recorder: FactRecorder, draft: NoteDraft, force: bool) -> ContextPacket:
    try:
        note, given, is_new, conflicts = writing.store(recorder, draft, force)
    except DuplicateFact as duplicate:
        advice = "If yours says more, update or supersede that one. Else use `force`."
        return receipt(recorder, NOT_STORED, duplicate.facts, advice)
    opening = f"stored as {note.note.type}." if is_new else "already known, and now confirmed."
    remarks = [*_remarks(recorder, note, bool(conflicts)), _redaction_remark(draft, given)]
    return receipt(recorder, opening, [note, *conflicts], " ".join(remarks).strip())


def _remarks(recorder: FactRecorder, note: Fact, has_conflicts: bool) -> Iterator[str]:
    if (days := confidence.lifetime(note) / confidence.DAY) < 7:
        yield f"Unless it is looked up or made long_term, it is archived in {days:g} days."
    if "/" in note.topic and not path_of(recorder.view, note.topic):
        yield f"No file or folder is called {quoting.name(note.topic)}, so that is only a label."
    if has_conflicts:
        yield "If it replaces one that it may conflict with, relate them by `supersedes`."


def update(recorder: FactRecorder, id: str, draft: NoteDraft, restore: bool) -> ContextPacket:
    given = draft.checked()  # which also refuses a bad one before anything is restored
    opening = "updated." if given else "confirmed."
    if restore:
        note, opening = recorder.restore(id), "restored."
    if given or not restore:
        note = writing.revise(recorder, id, given)
    return receipt(recorder, opening, [note], _redaction_remark(draft, given))


def hand_off(
    recorder: FactRecorder,
    session: str,
    observations: Sequence[str],
    conclusion: str,
    area: str | None,
) -> ContextPacket:
    note = composing.hand_off(recorder, session, observations, conclusion, area)
    said = [conclusion, *observations]
    opening = "stored; the next new session starts with it."
    return receipt(recorder, opening, [note], _redaction_remark(said, secrets.redact_json(said)))


def delete(recorder: FactRecorder, id: str) -> ContextPacket:
    return receipt(recorder, "deleted; it can be restored.", [recorder.delete(id)])


def relate(
    recorder: FactRecorder, id: str, type: LinkType, other: str, remove: bool
) -> ContextPacket:
    fact = (recorder.unrelate if remove else recorder.relate)(id, type, other)
    target = fact_named(recorder.view, other)
    opening = f"{'removed' if remove else 'recorded'}: {fact.id} {type} {target.id}."
    return receipt(recorder, opening, [fact, target])


def _redaction_remark(given: object, kept: object) -> str:
    before, after = (repr(each).count(secrets.HIDDEN) for each in (given, kept))
    return "What looked like a secret was removed." if after > before else ""


def _refuse_duplicate(recorder: FactRecorder, claim: Claim, facts: list[Fact]) -> ContextPacket:
    id, is_contrary = facts[0].id, disagree(claim.text, facts[0].text)
    options = [f'corroborates="{id}" if it is the same', f'supersedes="{id}" if it replaces that']
    first, second = options[::-1] if is_contrary else options
    advice = f"Call again with {first}, with {second}, or with force=true if it is another matter."
    return receipt(recorder, f"not recorded: a similar {claim.kind} exists.", facts, advice)


def _unanchored(fact: Fact) -> str:
    if fact.topic and fact.anchors:
        return f"Nothing there is called {quoting.name(fact.topic)}, so it is anchored more widely."
    if fact.topic:
        return f"No code is called {quoting.name(fact.topic)}, so no edit will bring it up."
    return ""


def receipt(
    recorder: FactRecorder, opening: str, facts: list[Fact], closing: str = ""
) -> ContextPacket:
    return fit(opening, [render.fact_section(recorder.view, "", facts, lines=2)], closing=closing)
