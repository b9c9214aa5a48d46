from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import HERE, EnvFile, Neo4jUri, Repo, locate_repo
from memex_v1.cli._support.projects import open_projects, project_id_of
from memex_v1.cli._support.terminal import say
from memex_v1.code.quoting import counted, listed
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.transfer.importing import ImportOutcome

File = Annotated[Path | None, typer.Argument(metavar="FILE", help="By default, standard input.")]
Into = Annotated[
    str | None,
    typer.Option(
        "--project", metavar="ID", help="Import into this project, not the one that FILE names."
    ),
]


def import_(
    file: File = None,
    project: Into = None,
    neo4j_uri: Neo4jUri = None,
    env_file: EnvFile = None,
    repo: Repo = HERE,
) -> None:
    """Merge what `memex export` wrote with what is here.

    Nothing that is here is lost, and a second import changes nothing. If any line is wrong, none is
    imported.
    """
    from memex_v1.knowledge.storage.config import config_from_flags
    from memex_v1.knowledge.transfer import export_reader, importing
    from memex_v1.repo.identity import check_id

    config = config_from_flags(neo4j_uri, env_file)
    into = None if project is None else check_id(project)
    path = None if file is None or str(file) == "-" else os.path.expanduser(file)
    if path is None and sys.stdin.isatty():
        raise MemexError("Give the file that `memex export` wrote, or pipe it in.")
    with open(path or sys.stdin.fileno(), "rb") as stream, open_projects(config=config) as manager:
        outcomes = importing.merge(manager.store_of, manager.home, export_reader.read(stream), into)
    say("\n".join(line for each in outcomes for line in _report(each)) or "It holds no project.")
    with suppress(MemexError):  # outside a repository
        id = outcomes[0].project if len(outcomes) == 1 else None
        if id is not None and not into and project_id_of(locate_repo(repo)) != id:
            say(
                f"This repository is not a checkout of {id}. To use the facts here, run "
                "`memex init --project-id` with that id, or import with --project."
            )


def _report(outcome: ImportOutcome) -> Iterator[str]:
    project, facts, events, known, edited, graph, masked = outcome
    what = f"{counted(facts, 'new fact')} ({counted(events, 'new act')}, {known} already here)"
    yield f"{project}: imported {what}{' and the graph' if graph == 'taken' else ''}."
    if graph == "kept":
        yield "  It already has a graph, and keeps its own."
    if edited:
        yield f"  The file has other text for {listed(edited, 5)}. What was here is kept."
    if masked:
        yield f"  What looked like a secret was stored as [hidden], in {counted(masked, 'line')}."
