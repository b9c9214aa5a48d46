"""Ask of the past what its later commits will touch: memex, parts of memex, and its rivals."""

import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from bench import report
from bench.graph.past import Past, is_code
from memex_v1.knowledge import items
from memex_v1.knowledge.answers import impact, search
from memex_v1.knowledge.areas import is_test
from memex_v1.knowledge.graph.commits import alterations
from memex_v1.knowledge.graph.rows import Place
from memex_v1.knowledge.packet import Item
from memex_v1.repo.history import Logged

MEMEX = "memex"
_QUESTIONS = 100  # of one repository
_HITS = 8  # `search_context`'s default


class Question(NamedTuple):
    commit: Logged
    text: str
    expected: Mapping[str, Collection[str]]  # by kind


class Shown(NamedTuple):
    """One line of an answer."""

    path: str
    symbol: str = ""  # as an item's head has it


class Outcome(NamedTuple):
    repository: str
    question: Question
    answers: Mapping[str, Sequence[Shown]]  # by method


class Measure(NamedTuple):
    kind: str  # of what is expected
    depth: int
    is_recall: bool  # or else the reciprocal rank of the first hit

    @property
    def title(self) -> str:
        return f"{self.kind} {'recall' if self.is_recall else 'MRR'}@{self.depth}"

    def of(self, question: Question, answer: Sequence[Shown]) -> float:
        expected, lines = set(question.expected[self.kind]), answer[: self.depth]
        if self.is_recall:
            return len(expected & {name for line in lines for name in line}) / len(expected)
        return next((1 / at for at, line in enumerate(lines, 1) if expected & set(line)), 0)

    def mean(self, outcomes: Sequence[Outcome], method: str) -> float:
        asked = [o for o in outcomes if o.question.expected[self.kind]]
        return fmean([self.of(o.question, o.answers[method]) for o in asked] or [0])

    def text(self, outcomes: Sequence[Outcome], method: str) -> str:
        names_symbols = any(line.symbol for o in outcomes for line in o.answers[method])
        applies = names_symbols or self.kind != "symbols"
        return f"{self.mean(outcomes, method):.2f}" if applies else "-"


@dataclass(frozen=True)
class Trial:
    name: str
    ask: Callable[[Past, Logged], Question | None]
    answer: Callable[[Past, str], dict[str, list[Shown]]]
    measures: tuple[Measure, ...]  # the first is also given for each repository

    def questions(self, past: Past) -> Iterator[Question]:
        return islice(filter(None, (self.ask(past, commit) for commit in past.later)), _QUESTIONS)

    def measure(self, past: Past) -> list[Outcome]:
        return [Outcome(past.name, q, self.answer(past, q.text)) for q in self.questions(past)]

    def summary(self, outcomes: Sequence[Outcome]) -> str:
        methods, first = list(outcomes[0].answers), self.measures[0]
        overall = [[m, *(each.text(outcomes, m) for each in self.measures)] for m in methods]
        each_repository = [
            [f"{name} ({len(own)})", *(first.text(own, m) for m in methods)]
            for name in dict.fromkeys(outcome.repository for outcome in outcomes)
            for own in [[outcome for outcome in outcomes if outcome.repository == name]]
        ]
        heading = f"{len(outcomes)} commits", *(measure.title for measure in self.measures)
        tables = (heading, *overall), ((first.title, *methods), *each_repository)
        return "\n\n".join(report.table(*rows) for rows in tables)


def misses(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for repository, (commit, text, expected), answers in outcomes:
        if {line.path for line in answers[MEMEX]}.isdisjoint(expected["code"] or commit.paths):
            yield f"missed: {repository} {commit.id[:9]} {text} -> {' '.join(commit.paths)}"


def _ask_impact(past: Past, commit: Logged) -> Question | None:
    sources = [path for path in commit.paths if is_code(path) and not is_test(path)]
    if not sources or len(commit.paths) < 2:
        return None
    given = random.Random(commit.id).choice(sources)
    others = [path for path in commit.paths if path != given]
    return Question(commit, given, {"files": others, "code": list(filter(is_code, others))})


def _answer_impact(past: Past, path: str) -> dict[str, list[Shown]]:
    outlook, rivals = past.outlook, past.rivals
    couplings = impact.coupled(outlook, path, [])

    def only(evidence: Callable[[impact.Coupling], float]) -> list[str]:
        return [c.path for c in sorted(filter(evidence, couplings), key=evidence, reverse=True)]

    answers = {
        MEMEX: [item.paths[0] for item in impact.impact(outlook, path).groups[0].items],
        "co-change only": only(lambda coupling: coupling.share),
        "graph only": only(lambda coupling: coupling.structure),
        "same folder": rivals.same_folder(path),
        "grep": rivals.grep_names(path),
        "busiest files": [other for other in rivals.busiest if other != path],
    }
    return {method: list(map(Shown, paths)) for method, paths in answers.items()}


def _ask_search(past: Past, commit: Logged) -> Question | None:
    code, outlook = list(filter(is_code, commit.paths)), past.outlook
    if not (code and commit.subject):
        return None
    sources = [path for path in code if not is_test(path)]
    parsed = sources if len(sources) == 1 else []  # to parse more would double the time
    changed = (a.old.place for a in alterations(outlook.code.worktree, commit, parsed) if a.old)
    symbols = [_head(past, place) for place in changed if outlook.graph.lines(place)]
    return Question(commit, commit.subject, {"code": code, "source": sources, "symbols": symbols})


def _answer_search(past: Past, query: str) -> dict[str, list[Shown]]:
    outlook, rivals = past.outlook, past.rivals
    nodes, grepped = search.ranked_nodes(outlook, query)[:_HITS], rivals.grep_words(query)
    folder = [*grepped[:1], *rivals.same_folder(grepped[0])] if grepped else []
    return {
        MEMEX: list(map(_shown, search.search(outlook, query, _HITS).items)),
        "keyword only": [Shown(node.path, _head(past, node.place)) for node, _ in nodes],
        "same folder": list(map(Shown, folder)),
        "grep": list(map(Shown, grepped)),
        "busiest files": list(map(Shown, filter(is_code, rivals.busiest))),
    }


def _head(past: Past, place: Place) -> str:
    return items.of_place(past.outlook, place).head


def _shown(item: Item) -> Shown:
    """A fact takes a line like any other hit, and counts for the first file that it names."""
    return Shown(next(iter(item.paths), ""), item.head)


IMPACT = Trial(
    "impact",
    _ask_impact,
    _answer_impact,
    (
        Measure("code", 10, is_recall=True),
        Measure("code", 10, is_recall=False),
        Measure("files", 5, is_recall=True),
        Measure("files", 10, is_recall=True),
        Measure("files", 10, is_recall=False),
    ),
)
SEARCH = Trial(
    "search",
    _ask_search,
    _answer_search,
    (
        Measure("code", _HITS, is_recall=True),
        Measure("code", _HITS, is_recall=False),
        Measure("source", _HITS, is_recall=False),
        Measure("symbols", _HITS, is_recall=True),
        Measure("symbols", _HITS, is_recall=False),
    ),
)
