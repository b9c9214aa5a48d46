"""Store a note, and revise it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from memex_v1.knowledge.facts.recording import DuplicateFact, FactRecorder
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import MEMEX, Anchor, Fact, FactKind
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.note import DEFAULT_IMPORTANCE, LinkType, Note, NoteType
from memex_v1.knowledge.notes import prose
from memex_v1.knowledge.notes.drafts import Checked, NoteDraft
from memex_v1.knowledge.notes.duplicates import Resemblance, have_one_subject, similar_facts
from memex_v1.knowledge.notes.subjects import anchors_of, merged_anchors
from memex_v1.knowledge.query.relations import changed_sources, conflicts_of
from memex_v1.knowledge.storage.protocol import FactFilter


class StoredNote(NamedTuple):
    note: Fact
    given: Checked
    is_new: bool = True
    conflicts: Sequence[Fact] = ()


def store(recorder: FactRecorder, draft: NoteDraft, force: bool = False) -> StoredNote:
    """Store a note, or confirm one with the same text. A similar one raises `DuplicateFact`."""
    given, view = _whole(draft), recorder.view
    note = _new(recorder, given)
    copies = view.facts(FactFilter(digest=note.digest))
    if same := next((same for same in copies if have_one_subject(note, same)), None):
        return StoredNote(revise(recorder, same.id, _merged(same, given)), given, is_new=False)
    similar = [] if note.note.is_composed else similar_facts(view, note)
    if not force and (duplicates := [f for how, f in similar if how is Resemblance.SAME]):
        raise DuplicateFact(duplicates[:3])
    events = [fact_events.statement(note)]
    for other in [other for how, other in similar if how is Resemblance.CONTRADICTS][:3]:
        events += fact_events.linking(note, LinkType.CONTRADICTS, other, recorder.now, MEMEX)
    note = recorder.write(note.id, events)
    return StoredNote(note, given, conflicts=conflicts_of(view, note))


def _merged(same: Fact, given: Checked) -> Checked:
    """Merge a repeated note's fields into the stored one's, never making it count for less."""
    old, new = same.note, Note(importance=0, type="").with_(given)
    return NoteDraft(
        same.text,
        None if _has_own_summary(same) else given.get("summary"),
        old.area or given.get("area"),
        same.topic or given.get("topic"),
        max(old.importance, new.importance),
        {**new.metadata, **old.metadata},
        [*old.tags, *new.tags],
        next((type for type in reversed(NoteType) if type in (old.type, new.type)), None),
    ).checked()


def drafted(recorder: FactRecorder, draft: NoteDraft) -> Fact:
    return _new(recorder, _whole(draft))


def _whole(draft: NoteDraft) -> Checked:
    """Check a new note's draft, refusing a missing text as an empty one."""
    return draft._replace(text=draft.text or "").checked()


def _new(recorder: FactRecorder, given: Checked) -> Fact:
    text, topic = given["text"], given.get("topic", "")
    fields = {**given, "summary": given.get("summary") or prose.summarize(text)}
    note = Note(type=prose.type_of(text, given.get("importance", DEFAULT_IMPORTANCE))).with_(fields)
    anchors = anchors_of(recorder.view, text, topic)
    return replace(recorder.new(FactKind.NOTE, text), topic=topic, note=note, anchors=anchors)


def revise(
    recorder: FactRecorder, id: str, fields: Checked, inherited: Sequence[Anchor] = ()
) -> Fact:
    """Change a note. Giving a text, or nothing at all, confirms it for the code as it is now.

    Only the `inherited` anchors stay at the versions that they have.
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
        anchors = recorder.renewed_anchors(note, keep_gone=False) if is_confirmed else note.anchors
        if "topic" in changes:
            kept = [anchor for anchor in anchors if anchor.name]
            anchors = merged_anchors(anchors_of(recorder.view, text, topic), kept)
    if (anchors := merged_anchors(anchors, inherited)) != note.anchors:
        changes["topic"] = topic  # with which a revision sets the anchors
    revision = recorder.event(note, EventType.REVISE, to=changes, anchors=anchors)
    events = [revision] if changes else []
    if is_confirmed:
        events += _rederived(recorder, note)
        if "text" not in changes:
            events.append(recorder.event(note, EventType.CORROBORATE))
    return recorder.write(note.id, events)


def _has_own_summary(note: Fact) -> bool:
    return note.note.summary not in ("", prose.summarize(note.text))


def _rederived(recorder: FactRecorder, note: Fact) -> Iterator[FactEvent]:
    """Link a note to its changed sources as they are now, and unlink those that have ended."""
    for source in changed_sources(recorder.view, note):
        verb = EventType.UNRELATE if source.ending else EventType.RELATE
        yield from recorder.linking(note, LinkType.DERIVED_FROM, source, verb)
