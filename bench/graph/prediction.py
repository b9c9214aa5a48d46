"""Ask a rewound repository what its later commits will touch, by memex and by baselines."""

import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from bench import report
from bench.graph.rewind import RewoundRepo, is_code
from memex_v1.knowledge.answers import impact, render
from memex_v1.knowledge.answers.packet import Item
from memex_v1.knowledge.answers.search import search
from memex_v1.knowledge.graph.symbol_changes import changed_symbols
from memex_v1.knowledge.model.paths import is_test
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.search import context_search
from memex_v1.repo.history import LoggedCommit

MEMEX = "memex"
_QUESTIONS = 100  # of one repository
_HITS = 8  # `search_context`'s default


class Question(NamedTuple):
    commit: LoggedCommit
    text: str
    expected: Mapping[str, Collection[str]]  # by kind


class AnswerLine(NamedTuple):
    path: str
    symbol: str = ""  # as an item's head has it


class Outcome(NamedTuple):
    repository: str
    question: Question
    answers: Mapping[str, Sequence[AnswerLine]]  # by method


class Metric(NamedTuple):
    kind: str  # of what is expected
    depth: int
    is_recall: bool  # or else the reciprocal rank of the first hit

    @property
    def title(self) -> str:
        return f"{self.kind} {'recall' if self.is_recall else 'MRR'}@{self.depth}"

    def of(self, question: Question, answer: Sequence[AnswerLine]) -> float:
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
class Task:
    name: str
    ask: Callable[[RewoundRepo, LoggedCommit], Question | None]
    answer: Callable[[RewoundRepo, str], dict[str, list[AnswerLine]]]
    metrics: tuple[Metric, ...]  # the first is also given for each repository

    def questions(self, past: RewoundRepo) -> Iterator[Question]:
        return islice(filter(None, (self.ask(past, commit) for commit in past.later)), _QUESTIONS)

    def measure(self, past: RewoundRepo) -> list[Outcome]:
        return [Outcome(past.name, q, self.answer(past, q.text)) for q in self.questions(past)]

    def summary(self, outcomes: Sequence[Outcome]) -> str:
        methods, first = list(outcomes[0].answers), self.metrics[0]
        overall = [[m, *(each.text(outcomes, m) for each in self.metrics)] for m in methods]
        each_repository = []
        for name in dict.fromkeys(outcome.repository for outcome in outcomes):
            own = [outcome for outcome in outcomes if outcome.repository == name]
            each_repository.append([f"{name} ({len(own)})", *(first.text(own, m) for m in methods)])
        heading = f"{len(outcomes)} commits", *(metric.title for metric in self.metrics)
        tables = (heading, *overall), ((first.title, *methods), *each_repository)
        return "\n\n".join(report.table(*rows) for rows in tables)


def misses(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for repository, (commit, text, expected), answers in outcomes:
        if {line.path for line in answers[MEMEX]}.isdisjoint(expected["code"] or commit.paths):
            yield f"missed: {repository} {commit.id[:9]} {text} -> {' '.join(commit.paths)}"


def _ask_impact(past: RewoundRepo, commit: LoggedCommit) -> Question | None:
    sources = [path for path in commit.paths if is_code(path) and not is_test(path)]
    if not sources or len(commit.paths) < 2:
        return None
    given = random.Random(commit.id).choice(sources)
    others = [path for path in commit.paths if path != given]
    return Question(commit, given, {"files": others, "code": list(filter(is_code, others))})


def _answer_impact(past: RewoundRepo, path: str) -> dict[str, list[AnswerLine]]:
    view, baselines = past.view, past.baselines
    couplings = impact.coupled(view, path, [])

    def only(evidence: Callable[[impact.Coupling], float]) -> list[str]:
        return [c.path for c in sorted(filter(evidence, couplings), key=evidence, reverse=True)]

    answers = {
        MEMEX: [item.paths[0] for item in impact.impact(view, path).groups[0].items],
        "co-change only": only(lambda coupling: coupling.share),
        "graph only": only(lambda coupling: coupling.structure),
        "same folder": baselines.same_folder(path),
        "grep": baselines.grep_names(path),
        "busiest files": [other for other in baselines.busiest if other != path],
    }
    return {method: list(map(AnswerLine, paths)) for method, paths in answers.items()}


def _ask_search(past: RewoundRepo, commit: LoggedCommit) -> Question | None:
    code, view = list(filter(is_code, commit.paths)), past.view
    if not (code and commit.subject):
        return None
    sources = [path for path in code if not is_test(path)]
    parsed = sources if len(sources) == 1 else []  # to parse more would double the time
    changed = (a.old.place for a in changed_symbols(view.code.worktree, commit, parsed) if a.old)
    symbols = [_head(past, place) for place in changed if view.graph.lines(place)]
    return Question(commit, commit.subject, {"code": code, "source": sources, "symbols": symbols})


def _answer_search(past: RewoundRepo, query: str) -> dict[str, list[AnswerLine]]:
    view, baselines = past.view, past.baselines
    nodes, grepped = context_search.ranked_nodes(view, query)[:_HITS], baselines.grep_words(query)
    folder = [*grepped[:1], *baselines.same_folder(grepped[0])] if grepped else []
    return {
        MEMEX: list(map(_line_of, search(view, query, _HITS).items)),
        "keyword only": [AnswerLine(node.path, _head(past, node.place)) for node, _ in nodes],
        "same folder": list(map(AnswerLine, folder)),
        "grep": list(map(AnswerLine, grepped)),
        "busiest files": list(map(AnswerLine, filter(is_code, baselines.busiest))),
    }


def _head(past: RewoundRepo, place: Place) -> str:
    return render.of_place(past.view, place).head


def _line_of(item: Item) -> AnswerLine:
    """A fact takes a line like any other hit, and counts for the first file that it names."""
    return AnswerLine(next(iter(item.paths), ""), item.head)


IMPACT = Task(
    "impact",
    _ask_impact,
    _answer_impact,
    (
        Metric("code", 10, is_recall=True),
        Metric("code", 10, is_recall=False),
        Metric("files", 5, is_recall=True),
        Metric("files", 10, is_recall=True),
        Metric("files", 10, is_recall=False),
    ),
)
SEARCH = Task(
    "search",
    _ask_search,
    _answer_search,
    (
        Metric("code", _HITS, is_recall=True),
        Metric("code", _HITS, is_recall=False),
        Metric("source", _HITS, is_recall=False),
        Metric("symbols", _HITS, is_recall=True),
        Metric("symbols", _HITS, is_recall=False),
    ),
)
