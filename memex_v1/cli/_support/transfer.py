"""The options that `export`, `prune` and `backup` share: which projects, and which file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import locate_repo
from memex_v1.cli._support.projects import NO_PROJECTS, project_id_of
from memex_v1.cli._support.terminal import complain_once
from memex_v1.code import quoting
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager
    from memex_v1.knowledge.storage.protocol import Store

OneProject = Annotated[
    str | None,
    typer.Option(
        "--project", metavar="ID", help="An id from `memex list`; by default, this repository's."
    ),
]
AllProjects = Annotated[bool, typer.Option("--all", help="Every project.")]
Force = Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")]


def selected_stores(
    manager: ProjectManager, id: str | None, every: bool, repo: Path
) -> dict[str, Store]:
    """Return the projects that the options select, each with its store."""
    if every and id is not None:
        raise MemexError("Give --project or --all, not both.")
    if every:
        return manager.stores()
    project = project_id_of(locate_repo(repo)) if id is None else id
    if project not in (store := manager.store_of(project)).projects():
        if not (known := [*manager.stores(missed=complain_once)]):
            raise MemexError(NO_PROJECTS)
        raise MemexError(
            f"memex has nothing of {'this repository' if id is None else quoting.name(id)}. Give "
            f"--project one of these, or --all: {quoting.listed(known, 10, quoting.name)}."
        )
    return {project: store}


def output_path(file: Path) -> Path:
    path = Path(os.path.realpath(os.path.expanduser(file)))
    if path.parent == state_folder().resolve():
        raise MemexError(f"{path.parent} holds memex's own files. Give a path outside it.")
    return path
