"""Store a note, and revise it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.model import Act, Fact, Kind, Verb
from memex_v1.knowledge.facts.note import USUAL, Bond, Note
from memex_v1.knowledge.facts.recording import Recorder, Repeated
from memex_v1.knowledge.notes import prose
from memex_v1.knowledge.notes.drafts import Draft
from memex_v1.knowledge.notes.kinship import Kin, have_one_subject, is_composed, kin_of
from memex_v1.knowledge.notes.subjects import anchors_of
from memex_v1.knowledge.store import Wanted


class Written(NamedTuple):
    note: Fact
    is_new: bool = True
    rivals: Sequence[Fact] = ()


def store(recorder: Recorder, draft: Draft, force: bool = False) -> Written:
    """The very same text confirms the note that has it. One much like another raises `Repeated`."""
    note, outlook = drafted(recorder, draft), recorder.outlook
    twins = outlook.facts(Wanted(digest=note.digest))
    if twin := next((twin for twin in twins if have_one_subject(note, twin)), None):
        tags = [*twin.note.tags, *note.note.tags]
        metadata = {**twin.note.metadata, **note.note.metadata}
        again = draft._replace(text=twin.text, tags=tags, metadata=metadata)
        return Written(revise(recorder, twin.id, again), is_new=False)
    kin = [] if is_composed(note) else kin_of(outlook, note)
    if not force and (repeats := [other for how, other in kin if how is Kin.SAME]):
        raise Repeated(repeats[:3])
    rivals = [other for how, other in kin if how is Kin.AT_ODDS][:3]
    flags = (
        act
        for rival in rivals
        for act in model.linking(note, Bond.CONTRADICTS, rival, recorder.now, model.MEMEX)
    )
    note = recorder.write(note.id, [model.statement(note), *flags])
    return Written(note, rivals=outlook.rivals(note))


def drafted(recorder: Recorder, draft: Draft) -> Fact:
    given = draft._replace(text=draft.text or "").checked()
    text, topic = given["text"], given.get("topic", "")
    given["summary"] = given.get("summary") or prose.summarize(text)
    note = Note(type=prose.type_of(text, given.get("importance", USUAL))).with_(given)
    anchors = anchors_of(recorder.outlook, text, topic)
    return replace(recorder.new(Kind.NOTE, text), topic=topic, note=note, anchors=anchors)


def revise(recorder: Recorder, id: str, draft: Draft) -> Fact:
    """A text, even the same one, or no change at all, says that it holds for the code as it is."""
    note, changes = recorder.live(id, Kind.NOTE), draft.checked()
    text, topic = changes.get("text", note.text), changes.get("topic", note.topic)
    if changes.get("summary") == "" or (text != note.text and "summary" not in changes):
        changes["summary"] = prose.summarize(text)
    is_confirmed = "text" in changes or not changes
    present = {"text": note.text, "topic": note.topic, **note.note._asdict()}
    changes = {
        name: new for name, new in changes.items() if (new or None) != (present[name] or None)
    }
    anchors = None
    if changes.keys() & {"text", "topic"}:
        kept = {} if is_confirmed else {anchor.place: anchor for anchor in note.anchors}
        anchors = [kept.get(a.place, a) for a in anchors_of(recorder.outlook, text, topic)]
    acts = [recorder.act(note, Verb.REVISE, to=changes, anchors=anchors)] if changes else []
    if is_confirmed:
        acts += _rederived(recorder, note)
        acts += [recorder.confirmation(note)] if anchors is None else []
    return recorder.write(note.id, acts)


def _rederived(recorder: Recorder, note: Fact) -> Iterator[Act]:
    """It now rests on its sources as they are, and no longer on those that have ended."""
    for source in recorder.outlook.changed_sources(note):
        verb = Verb.UNRELATE if source.ending else Verb.RELATE
        yield from recorder.linking(note, Bond.DERIVED_FROM, source, verb)
