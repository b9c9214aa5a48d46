"""Store texts as notes, and ask for them in three ways."""

import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bench.report import table
from bench.tools import run
from memex_v1.errors import MemexError
from memex_v1.knowledge.facts.model import Origin
from memex_v1.knowledge.facts.recording import Recorder
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.meaning import Meaning
from memex_v1.knowledge.notes import finding, writing
from memex_v1.knowledge.notes.drafts import Draft
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.vectors.choice import Choice
from memex_v1.repo.location import locate

_FIRST = 5


class Trial(NamedTuple):
    notes: Sequence[str]
    questions: Mapping[str, Collection[str]]  # each with the notes of which any answers it


class Outcome(NamedTuple):
    notes: int
    hits: Mapping[str, Sequence[bool]]  # by the way of asking, one for each question


def _by_both(outlook: Outlook, query: str) -> list[str]:
    return [fact.id for fact in finding.find(outlook, query, Wanted(), _FIRST)]


def _by_keyword(outlook: Outlook, query: str) -> list[str]:
    return _by_both(replace(outlook, meaning=Meaning()), query)


def _by_vector(outlook: Outlook, query: str) -> list[str]:
    return [near.id for near in outlook.meaning.near(outlook.project, query, Wanted(limit=_FIRST))]


WAYS: dict[str, Callable[[Outlook, str], list[str]]] = {
    "Keyword": _by_keyword,
    "Vector": _by_vector,
    "Hybrid": _by_both,
}


def measure(trial: Trial, choice: Choice) -> Outcome:
    """A question whose notes memex refuses to store is left out."""
    hits: dict[str, list[bool]] = {way: [] for way in WAYS}
    with empty_project(choice) as outlook:
        ids = stored(outlook, trial.notes)
        for query, answers in trial.questions.items():
            if right := {ids[text] for text in answers if text in ids}:
                for way, ask in WAYS.items():
                    hits[way].append(not right.isdisjoint(ask(outlook, query)))
        if trouble := outlook.meaning.trouble:
            raise MemexError(trouble)
    return Outcome(len(set(ids.values())), hits)


def stored(outlook: Outlook, texts: Sequence[str]) -> dict[str, str]:
    """The id of each. They are written as `memory_store` writes them, near repeats included."""
    ids, recorder = {}, Recorder(outlook, "bench", Origin.AGENT)
    for text in texts:
        with suppress(MemexError):
            ids[text] = writing.store(recorder, Draft(text), force=True).note.id
    return ids


@contextmanager
def empty_project(choice: Choice | None = None) -> Iterator[Outlook]:
    """It has no code or history, from which the answers could be mined."""
    with (
        tempfile.TemporaryDirectory(prefix="bench-memory-") as folder,
        closing(Library(Path(folder, "home"))) as library,
    ):
        run("git", "init", "-q", root := Path(folder, "project"))
        location = locate(root)
        assert location
        if choice:
            library.meaning.choices.make(choice)
        yield library.project(location).outlook()


def summary(outcomes: Mapping[str, Outcome]) -> str:
    hits = {way: [hit for each in outcomes.values() for hit in each.hits[way]] for way in WAYS}
    whole = Outcome(sum(each.notes for each in outcomes.values()), hits)
    rows = (_row(name, outcome) for name, outcome in {**outcomes, "All": whole}.items())
    duels = (_duel(way, hits["Hybrid"], hits[way]) for way in ("Keyword", "Vector"))
    return "\n".join([table(["", "Notes", "Questions", *WAYS], *rows), "", *duels])


def _row(name: str, outcome: Outcome) -> list[object]:
    asked = len(outcome.hits["Hybrid"])
    shares = (f"{sum(outcome.hits[way]) / max(asked, 1):.1%}" for way in WAYS)
    return [name, outcome.notes, asked, *shares]


def _duel(way: str, hybrid: Sequence[bool], other: Sequence[bool]) -> str:
    pairs = list(zip(hybrid, other, strict=True))
    won, lost = pairs.count((True, False)), pairs.count((False, True))
    return f"Against {way.lower()} alone, hybrid wins {won} questions and loses {lost}."
