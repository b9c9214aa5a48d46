import os
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.options import HERE, EnvFile, Neo4jUri, Repo
from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import complain_once, say
from memex_v1.code.quoting import counted
from memex_v1.repo.location import locate
from memex_v1.util.errors import MemexError

IdOrPath = Annotated[
    str | None,
    typer.Argument(
        metavar="PROJECT", help="An id or a path from `memex list`; by default, this one."
    ),
]
Purge = Annotated[
    bool, typer.Option("--purge", help="Also delete the project's graph and facts, for good.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Confirm --purge.")]


def remove(
    which: IdOrPath = None,
    purge: Purge = False,
    yes: Yes = False,
    neo4j_uri: Neo4jUri = None,
    env_file: EnvFile = None,
    repo: Repo = HERE,
) -> None:
    """Stop keeping a repository's graph current.

    Its facts stay, the tools still answer, and `memex init` takes it up again.
    """
    from memex_v1.knowledge.storage.config import config_from_flags
    from memex_v1.knowledge.storage.protocol import FactFilter

    path = Path(os.path.realpath(os.path.expanduser(which or repo)))
    location = locate(path) if path.exists() else None
    root = location.main.root if location else path
    config = config_from_flags(neo4j_uri, env_file)
    with open_projects(config=config) as manager:
        known = manager.registry.checkouts()
        chosen = [c for c in known if c.project == which] or [c for c in known if c.root == root]
        if chosen:
            id = chosen[0].project
        elif which and which in manager.projects(complain_once):
            id = which
        else:
            raise MemexError(
                f"memex does not know {which or root}. `memex list` shows what it knows."
            )
        if not purge:
            for checkout in chosen:
                manager.registry.put(checkout._replace(followed=False))
                say(f"No longer following {checkout.root}.")
            say(f"The facts of {id} are kept; --purge deletes them.")
            return
        facts = counted(manager.store_of(id).count(id, FactFilter(ended=True)), "fact")
        if manager.is_mirrored(id):
            facts += f" in {manager.store_configs.of(id).title}, for all who use it"
        if not yes:
            raise MemexError(
                f"This would delete {id} and its {facts}, for good. Add --yes to do so."
            )
        # The flags may name a store other than the one that this machine uses for the project.
        if config and not manager.store_configs.is_stored(id):
            manager.shared.purge(id)
        else:
            manager.purge(id)
        say(f"Deleted {id} and its {facts}.")
