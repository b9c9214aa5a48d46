"""The options that commands share, and the repository that `--repo` names."""

import os
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.terminal import say
from memex_v1.repo.location import Location, locate
from memex_v1.util.errors import MemexError

HERE = Path()

Repo = Annotated[
    Path, typer.Option("--repo", metavar="PATH", help="Any path inside the repository.")
]
UnusedRepo = Annotated[
    Path, typer.Option("--repo", metavar="PATH", help="Accepted as everywhere; has no effect here.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes and make none.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Neo4jUri = Annotated[
    str | None,
    typer.Option(
        "--neo4j-uri",
        metavar="URI",
        help="The Neo4j that has the knowledge, or `none` for SQLite. By default, NEO4J_URI.",
    ),
]
EnvFile = Annotated[
    Path | None,
    typer.Option(
        "--env-file",
        metavar="FILE",
        help="Has NEO4J_USER and NEO4J_PASSWORD, if the environment does not; also NEO4J_URI.",
    ),
]
NoteId = Annotated[str, typer.Argument(metavar="ID", help="Such as n-3f2a1c9b0e.")]
Area = Annotated[
    str | None,
    typer.Option("--area", metavar="LABEL", help="A part of the project, such as billing."),
]
Module = Annotated[
    str | None, typer.Option("--module", metavar="PATH", help="A file or folder, from the root.")
]


def locate_repo(repo: Path) -> Location:
    path = Path(os.path.abspath(os.path.expanduser(repo)))
    if not path.exists():
        raise MemexError(f"{path} does not exist. Give --repo a path inside a git repository.")
    if (location := locate(path)) is None:
        raise MemexError(
            f"{path} is not in a git repository. Run `git init` there, or name one with --repo."
        )
    return location


def key_from_environment(*variables: str) -> str:
    """Return the first of these variables that is set, and say which. No key is ever an option."""
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            say(f"The key is taken from {variable}.")
            return key
    return ""
