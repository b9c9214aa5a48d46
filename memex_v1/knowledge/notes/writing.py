"""Store a note, and revise it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from memex_v1.knowledge.facts.recording import DuplicateFact, Recorder
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import MEMEX, Anchor, Fact, FactKind
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.note import DEFAULT_IMPORTANCE, LinkType, Note, NoteType
from memex_v1.knowledge.notes import prose
from memex_v1.knowledge.notes.drafts import Checked, NoteDraft
from memex_v1.knowledge.notes.duplicates import Resemblance, have_one_subject, similar_facts
from memex_v1.knowledge.notes.subjects import anchors_of, joined
from memex_v1.knowledge.storage.protocol import FactFilter


class StoredNote(NamedTuple):
    note: Fact
    given: Checked
    is_new: bool = True
    rivals: Sequence[Fact] = ()


def store(recorder: Recorder, draft: NoteDraft, force: bool = False) -> StoredNote:
    """The very same text confirms the note that has it. One much like another raises `Repeated`."""
    given, view = _whole(draft), recorder.view
    note = _new(recorder, given)
    twins = view.facts(FactFilter(digest=note.digest))
    if twin := next((twin for twin in twins if have_one_subject(note, twin)), None):
        return StoredNote(revise(recorder, twin.id, _merged(twin, given)), given, is_new=False)
    kin = [] if note.note.is_composed else similar_facts(view, note)
    if not force and (repeats := [other for how, other in kin if how is Resemblance.SAME]):
        raise DuplicateFact(repeats[:3])
    rivals = [other for how, other in kin if how is Resemblance.AT_ODDS][:3]
    flags = (
        act
        for rival in rivals
        for act in fact_events.linking(note, LinkType.CONTRADICTS, rival, recorder.now, MEMEX)
    )
    note = recorder.write(note.id, [fact_events.statement(note), *flags])
    return StoredNote(note, given, rivals=view.rivals(note))


def _merged(twin: Fact, given: Checked) -> Checked:
    """Saying a thing again adds to it, and never makes it count for less."""
    old, new = twin.note, Note(importance=0, type="").with_(given)
    return NoteDraft(
        twin.text,
        None if _has_own_summary(twin) else given.get("summary"),
        old.area or given.get("area"),
        twin.topic or given.get("topic"),
        max(old.importance, new.importance),
        {**new.metadata, **old.metadata},
        [*old.tags, *new.tags],
        next((type for type in reversed(NoteType) if type in (old.type, new.type)), None),
    ).checked()


def drafted(recorder: Recorder, draft: NoteDraft) -> Fact:
    return _new(recorder, _whole(draft))


def _whole(draft: NoteDraft) -> Checked:
    """A new note that has no text is refused as an empty one."""
    return draft._replace(text=draft.text or "").checked()


def _new(recorder: Recorder, given: Checked) -> Fact:
    text, topic = given["text"], given.get("topic", "")
    fields = {**given, "summary": given.get("summary") or prose.summarize(text)}
    note = Note(type=prose.type_of(text, given.get("importance", DEFAULT_IMPORTANCE))).with_(fields)
    anchors = anchors_of(recorder.view, text, topic)
    return replace(recorder.new(FactKind.NOTE, text), topic=topic, note=note, anchors=anchors)


def revise(recorder: Recorder, id: str, fields: Checked, inherited: Sequence[Anchor] = ()) -> Fact:
    """A text, even the same one, or no change at all, says that it holds for the code as it is.

    Only what it has `inherited` stays at the version that it has.
    """
    note, given = recorder.live(id, FactKind.NOTE), dict(fields)
    text, is_confirmed = given.get("text", note.text), "text" in given or not given
    if not given.get("summary", _has_own_summary(note)):
        given["summary"] = prose.summarize(text)
    present = {"text": note.text, "topic": note.topic, **note.note._asdict()}
    changes = {name: new for name, new in given.items() if (new or None) != (present[name] or None)}
    topic = changes.get("topic", note.topic)
    if "text" in changes:
        anchors = anchors_of(recorder.view, text, topic)
    else:
        anchors = recorder.renewed(note, keep_gone=False) if is_confirmed else note.anchors
        if "topic" in changes:
            kept = [anchor for anchor in anchors if anchor.name]
            anchors = joined(anchors_of(recorder.view, text, topic), kept)
    if (anchors := joined(anchors, inherited)) != note.anchors:
        changes["topic"] = topic  # with which a revision sets the anchors
    acts = [recorder.act(note, EventType.REVISE, to=changes, anchors=anchors)] if changes else []
    if is_confirmed:
        acts += _rederived(recorder, note)
        acts += [] if "text" in changes else [recorder.act(note, EventType.CORROBORATE)]
    return recorder.write(note.id, acts)


def _has_own_summary(note: Fact) -> bool:
    return note.note.summary not in ("", prose.summarize(note.text))


def _rederived(recorder: Recorder, note: Fact) -> Iterator[FactEvent]:
    """It now rests on its sources as they are, and no longer on those that have ended."""
    for source in recorder.view.changed_sources(note):
        verb = EventType.UNRELATE if source.ending else EventType.RELATE
        yield from recorder.linking(note, LinkType.DERIVED_FROM, source, verb)
