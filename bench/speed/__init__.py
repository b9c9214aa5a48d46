"""Measure speed and memory through the installed commands, beside floors from the same run."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bench.repositories import Clones, django
from bench.speed import (
    commands,
    daemon_check,
    graph,
    hooks,
    large_edits,
    many_agents,
    notes,
    scale,
    team,
)
from bench.speed.figures import HEADER, Figure


class Row(StrEnum):
    CHECK = "check"
    INSIDE = "inside"
    CALLS = "calls"
    COMMANDS = "commands"
    PAUSES = "pauses"
    COLD = "cold"
    CROWD = "crowd"
    HELP = "help"
    SCALE = "scale"
    LARGE = "large"
    GRAPH = "graph"
    INDEXING = "indexing"
    NOTES = "notes"
    VECTORS = "vectors"
    TEAM = "team"


_GENERATED: dict[Row, Callable[[], Iterator[Figure]]] = {
    Row.CHECK: hooks.checks,
    Row.CALLS: hooks.calls,
    Row.COMMANDS: commands.run,
    Row.PAUSES: hooks.pauses,
    Row.COLD: hooks.cold_start,
    Row.CROWD: many_agents.run,
    Row.HELP: hooks.help_page,
    Row.SCALE: scale.run,
    Row.INDEXING: hooks.while_indexing,
}
_REAL: dict[Row, Callable[[Path], Iterator[Figure]]] = {
    Row.INSIDE: daemon_check.run,
    Row.GRAPH: graph.run,
    Row.NOTES: notes.run,
    Row.VECTORS: partial(notes.run, vectors=True),
    Row.TEAM: team.run,
}


def main(
    rows: Annotated[list[Row] | None, typer.Argument(help="What to measure; else all.")] = None,
    repo: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A large Python repository in place of Django. It is not changed.",
        ),
    ] = None,
    clones: Clones = None,
) -> None:
    """Measure speed and memory against their targets. Exits 1 if one is missed."""
    print(HEADER)
    missed = False
    for row in rows or Row:
        if row is Row.LARGE:
            figures = large_edits.run_all(clones)
        elif row in _REAL:
            figures = _REAL[row](repo or django())
        else:
            figures = _GENERATED[row]()
        for figure in figures:
            print(figure, flush=True)
            missed |= figure.met is False
    raise typer.Exit(missed)
