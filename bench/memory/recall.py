"""Store texts as notes, and ask for them in three ways."""

import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bench.report import table
from bench.tools import run
from memex_v1.cli._support.options import locate_repo
from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.notes import writing
from memex_v1.knowledge.notes.drafts import NoteDraft
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.search import fact_search
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.vectors.config import VectorConfig
from memex_v1.knowledge.vectors.protocol import SemanticSearch
from memex_v1.util.errors import MemexError

_FIRST = 5


class Dataset(NamedTuple):
    notes: Sequence[str]
    questions: Mapping[str, Collection[str]]  # each with the notes of which any answers it


class Outcome(NamedTuple):
    notes: int
    hits: Mapping[str, Sequence[bool]]  # by the way of asking, one for each question


def _by_both(view: ProjectView, query: str) -> list[str]:
    return [fact.id for fact in fact_search.find(view, query, FactFilter(), _FIRST)]


def _by_keyword(view: ProjectView, query: str) -> list[str]:
    return _by_both(replace(view, semantic=SemanticSearch()), query)


def _by_vector(view: ProjectView, query: str) -> list[str]:
    return [near.id for near in view.semantic.near(view.project, query, FactFilter(limit=_FIRST))]


WAYS: dict[str, Callable[[ProjectView, str], list[str]]] = {
    "Keyword": _by_keyword,
    "Vector": _by_vector,
    "Hybrid": _by_both,
}


def measure(dataset: Dataset, config: VectorConfig) -> Outcome:
    """Ask each question in each way. One whose notes memex refuses to store is left out."""
    hits: dict[str, list[bool]] = {way: [] for way in WAYS}
    with empty_project(config) as view:
        ids = stored(view, dataset.notes)
        for query, answers in dataset.questions.items():
            if right := {ids[text] for text in answers if text in ids}:
                for way, ask in WAYS.items():
                    hits[way].append(not right.isdisjoint(ask(view, query)))
        if trouble := view.semantic.trouble:
            raise MemexError(trouble)
    return Outcome(len(set(ids.values())), hits)


def stored(view: ProjectView, texts: Sequence[str]) -> dict[str, str]:
    """Store the texts as `memory_store` does, near repeats included, and return their ids."""
    ids, recorder = {}, FactRecorder(view, "bench", FactOrigin.AGENT)
    for text in texts:
        with suppress(MemexError):
            ids[text] = writing.store(recorder, NoteDraft(text), force=True).note.id
    return ids


@contextmanager
def empty_project(config: VectorConfig | None = None) -> Iterator[ProjectView]:
    """Open a project with no code or history, from which answers could be mined."""
    with (
        tempfile.TemporaryDirectory(prefix="bench-memory-") as folder,
        closing(ProjectManager(Path(folder, "home"))) as manager,
    ):
        run("git", "init", "-q", root := Path(folder, "project"))
        if config:
            manager.semantic.configs.save(config)
        yield manager.project(locate_repo(root)).view()


def summary(outcomes: Mapping[str, Outcome]) -> str:
    hits = {way: [hit for each in outcomes.values() for hit in each.hits[way]] for way in WAYS}
    whole = Outcome(sum(each.notes for each in outcomes.values()), hits)
    rows = (_row(name, outcome) for name, outcome in {**outcomes, "All": whole}.items())
    comparisons = (_comparison(way, hits["Hybrid"], hits[way]) for way in ("Keyword", "Vector"))
    return "\n".join([table(["", "Notes", "Questions", *WAYS], *rows), "", *comparisons])


def _row(name: str, outcome: Outcome) -> list[object]:
    asked = len(outcome.hits["Hybrid"])
    shares = (f"{sum(outcome.hits[way]) / max(asked, 1):.1%}" for way in WAYS)
    return [name, outcome.notes, asked, *shares]


def _comparison(way: str, hybrid: Sequence[bool], other: Sequence[bool]) -> str:
    pairs = list(zip(hybrid, other, strict=True))
    won, lost = pairs.count((True, False)), pairs.count((False, True))
    return f"Against {way.lower()} alone, hybrid wins {won} questions and loses {lost}."
