"""Notes that are put together from parts: articles, handoffs and traces."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from memex_v1.code import quoting
from memex_v1.knowledge.facts.recording import Recorder, clean
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.confidence import DAY
from memex_v1.knowledge.model.fact import Anchor, Fact, FactKind, new_id
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.model.note import (
    ARTICLE_TAG,
    HANDOFF_TAG,
    TRACE_TAG,
    LinkType,
    Note,
    NoteType,
)
from memex_v1.knowledge.notes import prose, writing
from memex_v1.knowledge.notes.drafts import CONTENT_BYTES, NoteDraft
from memex_v1.knowledge.notes.subjects import ANCHORS, joined
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search import fact_search
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.terms import distinct_terms
from memex_v1.util.errors import MemexError

_SOURCES, _FOUND = 50, 8
_QUOTED = 1_500  # characters of a source; a longer one gives its summary
_HANDOFFS = 20
_OBSERVED = re.compile(r"(?m)^Observed:\n((?:- .*\n)*- .*)\Z")
_FILES, _SYMBOLS = 20, 8  # that a trace names


def compile_article(
    recorder: Recorder, title: str, ids: Sequence[str], text: str | None, area: str | None
) -> Fact:
    """The same title again makes the article anew, by default from what its sources have become."""
    view, title = recorder.view, " ".join(clean("title", title, 1, 200).split())
    articles = view.facts(FactFilter(tag=ARTICLE_TAG))
    old = next((a for a in articles if a.note.summary.casefold() == title.casefold()), None)
    sources = _sources(recorder, title, ids, old)
    if old and not text and not old.text.startswith(f"# {old.note.summary}\n\n"):
        raise MemexError(
            f"Nothing was recorded: someone wrote the text of {old.id}. Read it and its sources "
            "with memory_get, and give the new text as `content`."
        )
    text = text or "\n\n".join([f"# {title}", *map(_section, sources)])
    # As the sources have them, so that an article is no fresher than what it was made from.
    inherited = [anchor for source in sources for anchor in source.anchors]
    if old:
        article = writing.revise(
            recorder, old.id, NoteDraft(text, title, area).checked(), inherited
        )
        dropped = set(article.linked(LinkType.DERIVED_FROM)) - {source.id for source in sources}
        acts = [
            act
            for source in view.facts(FactFilter(ids=dropped, ended=True))
            for act in recorder.linking(article, LinkType.DERIVED_FROM, source, EventType.UNRELATE)
        ]
    else:
        draft = NoteDraft(
            text, title, area, importance=4, tags=[ARTICLE_TAG], type=NoteType.LONG_TERM
        )
        article = writing.drafted(recorder, draft)
        acts = [fact_events.statement(replace(article, anchors=joined(article.anchors, inherited)))]
    for source in sources:
        acts += recorder.linking(article, LinkType.DERIVED_FROM, source)
    return recorder.write(article.id, acts)


def _sources(recorder: Recorder, title: str, ids: Sequence[str], old: Fact | None) -> list[Fact]:
    view = recorder.view
    if len(ids) > _SOURCES:
        raise MemexError(f"Nothing was recorded: an article may have {_SOURCES} sources.")
    if ids:
        sources = [recorder.live(id) for id in ids]
    elif old:
        had = view.linked(old, LinkType.DERIVED_FROM, ended=True)
        sources = [now for fact in view.ranked(had) if (now := view.in_place_of(fact))]
    else:
        found = fact_search.find(view, title, FactFilter(trusted=True), 2 * _FOUND)
        terms = set(distinct_terms(title))
        fitting = (fact for fact in found if 2 * len(terms & fact.terms) >= len(terms))
        sources = [fact for fact in fitting if not fact.note.is_composed][:_FOUND]
    distinct = {source.id: source for source in sources if not old or source.id != old.id}
    if not distinct:
        raise MemexError(
            f"Nothing was recorded: there are no sources for {quoting.name(title)}. Find some "
            "with memory_search, and give their ids as `source_ids`."
        )
    return list(distinct.values())


def _section(source: Fact) -> str:
    text = source.text if len(source.text) <= _QUOTED else prose.summarize(source.text)
    why = f"\nWhy: {source.rationale[:_QUOTED]}" if source.rationale else ""
    return f"{text}{why}\n(from {source.id})"


def hand_off(
    recorder: Recorder, session: str, observations: Sequence[str], conclusion: str, area: str | None
) -> Fact:
    """A session has one. A later call gives it a new conclusion, and adds its observations."""
    session, conclusion = clean("session_id", session, longest=200), conclusion.strip()
    handoffs = [h for h in _handoffs(recorder.view) if session and not h.ending]
    old = next((h for h in handoffs if h.note.metadata.get("session_id") == session), None)
    listed = _OBSERVED.search(earlier := old.text if old else "")
    concluded, observed = (earlier[: listed.start()], listed[1]) if listed else (earlier, "")
    points = [f"- {' '.join(each.split())}" for each in observations if each.strip()]
    if not conclusion and not points:
        raise MemexError("Nothing was recorded. Give a `conclusion`, `observations`, or both.")
    listing = "\n".join(dict.fromkeys([*observed.splitlines(), *points]))
    text = (conclusion or concluded.strip()) + f"\n\nObserved:\n{listing}" * bool(listing)
    known = {"session_id": session, "branch": recorder.view.repo_view.branch}
    metadata = {key: value for key, value in known.items() if value}
    if old:
        return writing.revise(
            recorder, old.id, NoteDraft(text, area=area, metadata=metadata).checked()
        )
    draft = NoteDraft(
        text, area=area, metadata=metadata, tags=[HANDOFF_TAG], type=NoteType.EPISODIC
    )
    note = writing.drafted(recorder, draft)
    return recorder.write(note.id, [fact_events.statement(note)])


def last_handoffs(view: ProjectView) -> list[Fact]:
    """The last, and then those of the day before it. To end the last is to leave none."""
    handoffs = sorted(_handoffs(view), key=lambda handoff: -handoff.confirmed)
    if not handoffs or handoffs[0].ending:
        return []
    return [h for h in handoffs if not h.ending and h.confirmed > handoffs[0].confirmed - DAY]


def _handoffs(view: ProjectView) -> list[Fact]:
    return view.facts(FactFilter(tag=HANDOFF_TAG, ended=True, latest=True, limit=_HANDOFFS))


def leave_trace(recorder: Recorder, key: object, changed: Mapping[str, Sequence[str]]) -> None:
    """`changed` has the symbols of each file. The same `key` again brings that trace up to date."""
    paths, name, listed = list(changed), quoting.name, quoting.listed
    summary = f"A session of {recorder.author} changed {listed(paths, 3, name)}."
    lines = (f"- {name(p)}: {listed(changed[p], _SYMBOLS, name)}".rstrip(": ") for p in paths)
    text = clean("trace", "\n".join([summary, *islice(lines, _FILES)]), longest=CONTENT_BYTES)
    note = Note(summary, importance=1, type=NoteType.EPISODIC, tags=[TRACE_TAG])
    # It tells of the past, which no later change outdates: so its anchors have no versions.
    anchors = tuple(map(Anchor, paths[:ANCHORS]))
    id = new_id(FactKind.NOTE, key)
    if (old := recorder.view.fact(id)) is None:
        trace = replace(recorder.new(FactKind.NOTE, text), id=id, note=note, anchors=anchors)
        recorder.write(id, [fact_events.statement(trace)])
    elif old.text != text and not old.ending:
        to = {"text": text, "summary": summary}
        recorder.write(id, [recorder.act(old, EventType.REVISE, to=to, anchors=anchors)])
