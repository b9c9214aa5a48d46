import math
import time
from typing import Annotated

import typer

from memex_v1.cli._support.options import HERE, DryRun, Repo
from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import say
from memex_v1.cli._support.transfer import AllProjects, OneProject, selected_stores
from memex_v1.code.quoting import counted
from memex_v1.util.errors import MemexError

Days = Annotated[
    float,
    typer.Option(
        "--older-days", metavar="DAYS", min=0, help="Not changed or looked up for this long."
    ),
]
Importance = Annotated[
    int, typer.Option("--max-importance", metavar="N", min=1, max=5, help="Of at most this.")
]

_WIDTH = 70


def prune(
    days: Days,
    importance: Importance,
    dry_run: DryRun = False,
    project: OneProject = None,
    every: AllProjects = False,
    repo: Repo = HERE,
) -> None:
    """Delete old, unimportant notes for good.

    They may be live, archived or deleted. Decisions and problems are never pruned. Try --dry-run
    first.
    """
    from memex_v1.knowledge.storage.archive import IdleFilter
    from memex_v1.knowledge.transfer import pruning

    if math.isnan(days):
        raise MemexError("Give --older-days a number of days.")
    idle = IdleFilter(time.time() - days * 86_400, importance)
    with open_projects() as manager:
        stores = selected_stores(manager, project, every, repo)
        for id, store in stores.items():
            notes = pruning.summaries(store, id, idle, _WIDTH)
            ids = [*notes] if dry_run else pruning.prune(store, id, [*notes], idle)
            if not dry_run and store is not manager.local:  # the copy that hooks read
                pruning.prune(manager.local, id, ids, IdleFilter(math.inf, importance))
            head = f"{id}: {'would delete' if dry_run else 'deleted'} {counted(len(ids), 'note')}."
            say("\n".join([head, *(f"  [{each}] {notes[each]}" for each in ids)]))
        # Even with nothing to delete, so that running it again finishes one that was cut short.
        if not dry_run and not manager.local.scrub():
            say("A long read keeps the deleted text in the database's log. Prune again after it.")
        if not dry_run and any(map(manager.is_mirrored, stores)):
            say("Neo4j's transaction logs keep the deleted text until it drops them.")
