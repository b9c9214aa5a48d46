import sys
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli.data import Every, Force, Which, chosen, target
from memex_v1.cli.knowledge import opened
from memex_v1.cli.options import HERE, EnvFile, Neo4jUri, Repo
from memex_v1.cli.terminal import complain, say

File = Annotated[Path | None, typer.Argument(metavar="FILE", help="By default, standard output.")]
NoGraph = Annotated[
    bool,
    typer.Option("--no-graph", help="Leave out the code graph and its history: most of the bulk."),
]


def export(
    file: File = None,
    project: Which = None,
    every: Every = False,
    no_graph: NoGraph = False,
    force: Force = False,
    neo4j_uri: Neo4jUri = None,
    env_file: EnvFile = None,
    repo: Repo = HERE,
) -> None:
    """Write a project as JSON Lines, for `memex import`."""
    from memex_v1.knowledge.choice import login_given
    from memex_v1.knowledge.transfer import exporting
    from memex_v1.knowledge.transfer.files import written

    with opened(login=login_given(neo4j_uri, env_file)) as library:
        stores = chosen(library, project, every, repo)
        if not stores:
            complain(
                f"There is no project in {library.logins.shared.title}, so the export is empty."
            )
        if file is None or str(file) == "-":
            exporting.export(stores, not no_graph, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            return
        with written(path := target(file), force) as draft, draft.open("wb") as stream:
            exporting.export(stores, not no_graph, stream)
    if stores:
        say(f"Exported {'every project' if every else next(iter(stores))} to {path}.")
