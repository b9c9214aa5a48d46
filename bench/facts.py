"""Measure how well decisions are found in commits, and repeats and conflicts among them.

All labels are a model's. The rules are tuned on one half of each set and judged on the other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import typer

from bench import case_files, report
from bench.report import Misses
from bench.repositories import Clones, Repository
from bench.tools import run
from memex_v1.knowledge.extractors import in_commit
from memex_v1.knowledge.text.similarity import disagree, similarity

_HALVES = "tuning", "held-out"
_CONFLICTS = "negation", "value", "alternative"
_KINDS = *_CONFLICTS, "same topic", "other topic", "restatement", "rewording"


@dataclass(frozen=True)
class Commit:
    repo: str
    commit: str
    half: str
    sample: str  # drawn from "any" commit, or from the "explained" ones, which have a body
    decision: bool


@dataclass(frozen=True)
class Pair:
    half: str
    kind: str
    one: str
    other: str


_CONFLICT_RULES: dict[str, Callable[[Pair], bool]] = {
    "similarity < 0.4": lambda pair: similarity(pair.one, pair.other) < 0.4,
    "shared terms < 0.4": lambda pair: similarity(pair.one, pair.other) ** 2 < 0.4,
    "memex": lambda pair: disagree(pair.one, pair.other),
}


def main(clones: Clones = None, misses: Misses = False) -> None:
    """How well are decisions found in commits, and repeats and conflicts among decisions?"""
    found = _extract(case_files.load(case_files.FOLDER / "facts-commits.jsonl", Commit), clones)
    pairs = case_files.load(case_files.FOLDER / "facts-pairs.jsonl", Pair)
    for table in (_commit_rows(found), _conflict_rows(pairs), _kind_rows(pairs)):
        typer.echo(f"{report.table(*table)}\n")
    if misses:
        typer.echo("\n".join(_misses(found, pairs)))


def _extract(commits: list[Commit], clones: Path | None) -> dict[Commit, bool]:
    found = {}
    for commit in commits:
        clone = Repository(commit.repo, "", commit.commit).clone(clones)
        message = run("git", "log", "-1", "--format=%s%n%b", commit.commit, cwd=clone).stdout
        subject, _, body = message.partition("\n")
        found[commit] = bool(in_commit(subject, body))
    return found


def _scores(answers: list[tuple[bool, bool]]) -> tuple[str, str, str]:
    """Compute precision, recall and false alarms from (answer, label) pairs."""
    right, wrong = answers.count((True, True)), answers.count((True, False))
    return (
        report.share(right, right + wrong),
        report.share(right, right + answers.count((False, True))),
        report.share(wrong, wrong + answers.count((False, False))),
    )


def _commit_rows(found: dict[Commit, bool]) -> Iterator[tuple[str, ...]]:
    yield "Commits", "Sample", "Precision", "Recall", "False alarms"
    for half in _HALVES:
        samples = defaultdict(list)
        for commit, answer in found.items():
            if commit.half == half:
                for sample in ("both", commit.sample):
                    samples[sample].append((answer, commit.decision))
        yield from ((half, sample, *_scores(answers)) for sample, answers in samples.items())


def _conflict_rows(pairs: list[Pair]) -> Iterator[tuple[str, ...]]:
    yield "Pairs", "Rule", "Precision", "Recall", "False alarms"
    for half in _HALVES:
        for name, rule in _CONFLICT_RULES.items():
            answers = [(rule(p), p.kind in _CONFLICTS) for p in pairs if p.half == half]
            yield half, name, *_scores(answers)


def _kind_rows(pairs: list[Pair]) -> Iterator[tuple[str, ...]]:
    rules = {f"Flagged by {name}": rule for name, rule in _CONFLICT_RULES.items()}
    rules["Taken for a repeat"] = lambda pair: similarity(pair.one, pair.other) >= 0.85
    yield "Held-out pairs", *rules
    for kind in _KINDS:
        listed = [pair for pair in pairs if (pair.half, pair.kind) == ("held-out", kind)]
        yield kind, *(report.share(sum(map(rule, listed)), len(listed)) for rule in rules.values())


def _misses(found: dict[Commit, bool], pairs: list[Pair]) -> Iterator[str]:
    for commit, answer in found.items():
        if answer != commit.decision:
            yield f"{commit.half}, {'false' if answer else 'missed'}: {commit.repo} {commit.commit}"
    for pair in pairs:
        if disagree(pair.one, pair.other) != (pair.kind in _CONFLICTS):
            yield f"{pair.half}, {pair.kind}: {pair.one} / {pair.other}"
