import sys
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support import transfer
from memex_v1.cli._support.options import HERE, EnvFile, Neo4jUri, Repo
from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import complain, say

File = Annotated[Path | None, typer.Argument(metavar="FILE", help="By default, standard output.")]
NoGraph = Annotated[
    bool,
    typer.Option("--no-graph", help="Leave out the code graph and its history: most of the bulk."),
]


def export(
    file: File = None,
    project: transfer.OneProject = None,
    every: transfer.AllProjects = False,
    no_graph: NoGraph = False,
    force: transfer.Force = False,
    neo4j_uri: Neo4jUri = None,
    env_file: EnvFile = None,
    repo: Repo = HERE,
) -> None:
    """Write a project as JSON Lines, for `memex import`."""
    from memex_v1.knowledge.storage.config import config_from_flags
    from memex_v1.knowledge.storage.output_file import output_file
    from memex_v1.knowledge.transfer import exporting

    with open_projects(config=config_from_flags(neo4j_uri, env_file)) as manager:
        stores = transfer.selected_stores(manager, project, every, repo)
        if not stores:
            where = manager.store_configs.shared.title
            complain(f"There is no project in {where}, so the export is empty.")
        if file is None or str(file) == "-":
            exporting.export(stores, not no_graph, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            return
        path = transfer.output_path(file)
        with output_file(path, force) as temporary, temporary.open("wb") as stream:
            exporting.export(stores, not no_graph, stream)
    if stores:
        say(f"Exported {'every project' if every else next(iter(stores))} to {path}.")
