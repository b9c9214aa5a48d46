"""Measure how right the graph is, and how well its answers predict what later commits touched."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bench.graph import calls, prediction
from bench.graph.rewind import indexed, rewound
from bench.judges import judge_for
from bench.languages import PYTHON
from bench.report import Misses
from bench.repositories import Clones, django, named
from bench.tree import scratch_copy

_JUDGED = named("httpx", "werkzeug", "pytest")
# The weights of search and impact are chosen on the first group alone.
GROUPS = {
    "tuning": named("werkzeug", "pytest", "hono", "expr"),
    "held out": named("httpx", "click", "graphql-js", "bbolt", "goldmark"),
}


class Part(StrEnum):
    CALLS = "calls"
    IMPACT = "impact"
    SEARCH = "search"


def main(
    part: Annotated[Part | None, typer.Argument(help="Without it, all three.")] = None,
    clones: Clones = None,
    misses: Misses = False,
    with_django: Annotated[
        bool, typer.Option("--django", help="Judge Django's calls too, which takes minutes.")
    ] = False,
) -> None:
    """Are call edges right, and do impact and search name what later commits touched?"""
    if part in (None, Part.CALLS):
        _measure_calls(clones, with_django, misses)
    if tasks := [t for t in (prediction.IMPACT, prediction.SEARCH) if part in (None, t.name)]:
        _measure_prediction(tasks, clones, misses)


def _measure_calls(clones: Path | None, with_django: bool, misses: bool) -> None:
    sources = {r.name: (r.clone(clones), r.head) for r in _JUDGED}
    if with_django:
        sources["Django"] = django(), "HEAD"
    outcomes = {}
    for name, source in sources.items():
        with scratch_copy(*source) as tree, indexed(tree) as view, judge_for(PYTHON) as judge:
            outcomes[name] = calls.measure(tree, view.graph, judge)
    typer.echo(f"## Call edges\n\n{calls.summary(outcomes)}\n")
    if misses:
        typer.echo("\n".join([*calls.misses(outcomes), ""]))


def _measure_prediction(tasks: list[prediction.Task], clones: Path | None, misses: bool) -> None:
    for group, repositories in GROUPS.items():
        outcomes: dict[prediction.Task, list[prediction.Outcome]] = {t: [] for t in tasks}
        for repository in repositories:
            with rewound(repository.name, repository.clone(clones), repository.head) as past:
                for task in tasks:
                    outcomes[task] += task.measure(past)
        for task, found in outcomes.items():
            typer.echo(f"## {task.name.capitalize()}, {group}\n\n{task.summary(found)}\n")
            if misses:
                typer.echo("\n".join([*prediction.misses(found), ""]))
