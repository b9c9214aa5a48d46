"""Write the notes that are put together from parts: articles, handoffs and session traces."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from memex_v1.code import quoting
from memex_v1.knowledge.facts.recording import FactRecorder, clean, refusal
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
from memex_v1.knowledge.notes.subjects import ANCHORS, merged_anchors
from memex_v1.knowledge.query import relations
from memex_v1.knowledge.query.view import ProjectView, distinct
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
    recorder: FactRecorder, title: str, ids: Sequence[str], text: str | None, area: str | None
) -> Fact:
    """Write an article, or rewrite the one with this title from what its sources have become."""
    view, title = recorder.view, " ".join(clean("title", title, 1, 200).split())
    articles = view.facts(FactFilter(tag=ARTICLE_TAG))
    old = next((a for a in articles if a.note.summary.casefold() == title.casefold()), None)
    sources = _sources(recorder, title, ids, old)
    if old and not text and not old.text.startswith(f"# {old.note.summary}\n\n"):
        advice = "Read it and its sources with memory_get, and give the new text as `content`."
        raise refusal(f"someone wrote the text of {old.id}. {advice}")
    text = text or "\n\n".join([f"# {title}", *map(_section, sources)])
    # As the sources have them, so that an article is no fresher than what it was made from.
    inherited = [anchor for source in sources for anchor in source.anchors]
    draft, events = NoteDraft(text, title, area), []
    if old:
        article = writing.revise(recorder, old.id, draft.checked(), inherited)
        dropped = set(article.linked(LinkType.DERIVED_FROM)) - {source.id for source in sources}
        for source in view.facts_by_id(dropped, ended=True):
            events += recorder.linking(article, LinkType.DERIVED_FROM, source, EventType.UNRELATE)
    else:
        draft = draft._replace(importance=4, tags=[ARTICLE_TAG], type=NoteType.LONG_TERM)
        article = writing.drafted(recorder, draft)
        anchors = merged_anchors(article.anchors, inherited)
        events.append(fact_events.statement(replace(article, anchors=anchors)))
    for source in sources:
        events += recorder.linking(article, LinkType.DERIVED_FROM, source)
    return recorder.write(article.id, events)


def _sources(
    recorder: FactRecorder, title: str, ids: Sequence[str], old: Fact | None
) -> list[Fact]:
    view = recorder.view
    if len(ids) > _SOURCES:
        raise refusal(f"an article may have {_SOURCES} sources.")
    if ids:
        sources = [recorder.live(id) for id in ids]
    elif old:
        had = relations.linked(view, old, LinkType.DERIVED_FROM, ended=True)
        sources = [new for f in view.ranked(had) if (new := relations.live_successor(view, f))]
    else:
        found = fact_search.find(view, title, FactFilter(trusted=True), 2 * _FOUND)
        terms = set(distinct_terms(title))
        fitting = (fact for fact in found if 2 * len(terms & fact.terms) >= len(terms))
        sources = [fact for fact in fitting if not fact.note.is_composed][:_FOUND]
    sources = distinct(source for source in sources if not old or source.id != old.id)
    if not sources:
        advice = "Find some with memory_search, and give their ids as `source_ids`."
        raise refusal(f"there are no sources for {quoting.name(title)}. {advice}")
    return sources


def _section(source: Fact) -> str:
    text = source.text if len(source.text) <= _QUOTED else prose.summarize(source.text)
    why = f"\nWhy: {source.rationale[:_QUOTED]}" if source.rationale else ""
    return f"{text}{why}\n(from {source.id})"


def hand_off(
    recorder: FactRecorder,
    session: str,
    observations: Sequence[str],
    conclusion: str,
    area: str | None,
) -> Fact:
    """Write a session's one handoff. A later call replaces its conclusion and adds observations."""
    session, conclusion = clean("session_id", session, longest=200), conclusion.strip()
    handoffs = [h for h in _handoffs(recorder.view) if session and not h.ending]
    old = next((h for h in handoffs if h.note.metadata.get("session_id") == session), None)
    listed = _OBSERVED.search(earlier := old.text if old else "")
    concluded, observed = (earlier[: listed.start()], listed[1]) if listed else (earlier, "")
    points = [f"- {' '.join(each.split())}" for each in observations if each.strip()]
    if not conclusion and not points:
        raise MemexError("Nothing was recorded. Give a `conclusion`, `observations`, or both.")
    text = conclusion or concluded.strip()
    if listing := "\n".join(dict.fromkeys([*observed.splitlines(), *points])):
        text += f"\n\nObserved:\n{listing}"
    known = {"session_id": session, "branch": recorder.view.repo_view.branch}
    draft = NoteDraft(text, area=area, metadata={key: known[key] for key in known if known[key]})
    if old:
        return writing.revise(recorder, old.id, draft.checked())
    note = writing.drafted(recorder, draft._replace(tags=[HANDOFF_TAG], type=NoteType.EPISODIC))
    return recorder.write(note.id, [fact_events.statement(note)])


def last_handoffs(view: ProjectView) -> list[Fact]:
    """Return the last handoff, and then those of the day before it; none if the last has ended."""
    handoffs = sorted(_handoffs(view), key=lambda handoff: -handoff.confirmed)
    if not handoffs or handoffs[0].ending:
        return []
    return [h for h in handoffs if not h.ending and h.confirmed > handoffs[0].confirmed - DAY]


def _handoffs(view: ProjectView) -> list[Fact]:
    return view.facts(FactFilter(tag=HANDOFF_TAG, ended=True, latest=True, limit=_HANDOFFS))


def leave_trace(recorder: FactRecorder, key: object, changed: Mapping[str, Sequence[str]]) -> None:
    """Record the symbols that a session changed, by file. The same `key` updates that trace."""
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
        recorder.write(id, [recorder.event(old, EventType.REVISE, to=to, anchors=anchors)])
