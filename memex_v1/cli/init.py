from __future__ import annotations

import time
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli import stores
from memex_v1.cli.knowledge import opened, progress_bar
from memex_v1.cli.options import HERE, EnvFile, Neo4jUri, Repo, worktree
from memex_v1.cli.terminal import complain, say
from memex_v1.repo.location import Location

if TYPE_CHECKING:
    from memex_v1.knowledge.library import Library
    from memex_v1.knowledge.outlook import Outlook

ProjectId = Annotated[
    str | None,
    typer.Option(
        "--project-id",
        metavar="ID",
        help="Checkouts with one id share their facts. By default it comes from the remote's URL.",
    ),
]


def init(
    project_id: ProjectId = None,
    neo4j_uri: Neo4jUri = None,
    env_file: EnvFile = None,
    repo: Repo = HERE,
) -> None:
    """Build this repository's graph, with its recent history.

    From then on the daemon keeps it current. Nothing is written in the worktree. Safe to run again,
    which derives the graph afresh and keeps every fact.
    """
    from memex_v1.knowledge.choice import login_given
    from memex_v1.knowledge.clusters import keeping
    from memex_v1.knowledge.clusters.overrides import read_overrides
    from memex_v1.knowledge.registry import Checkout
    from memex_v1.knowledge.upkeep import tend
    from memex_v1.repo.config import read_config

    location, started = worktree(repo), time.monotonic()
    login = login_given(neo4j_uri, env_file)
    if stores.is_asked(login):
        stores.require(location, login, project_id)
    if project_id is not None:
        with opened() as library:
            _rename(library, location, project_id)
    if stores.is_asked(login):
        stores.settle(location, login)
    with opened(login=login) as library:
        project = library.project(location)
        library.registry.put(Checkout(location.main.root, project.id, followed=True))
        disk = project.worktree.disk
        for problem in filter(None, [read_config(disk).problem, read_overrides(disk).problem]):
            complain(problem)
        library.sketches.trim()
        with progress_bar() as progress:
            project.catch_up(progress, afresh=bool(project.store.tip(project.id)))
            progress("Clustering", 0, 1)
            keeping.refresh(project.store, project.id, always=True)
            outlook = tend(library, location, progress=progress)
        say(f"Indexed {project.id} in {time.monotonic() - started:.1f} s: {_summary(outlook)}.")


def _rename(library: Library, location: Location, id: str) -> None:
    """Its facts come along, unless they are also another checkout's."""
    from memex_v1.knowledge.team import joining
    from memex_v1.knowledge.team.channels import Team
    from memex_v1.repo import identity

    old, logins = identity.pinned(location), library.logins
    sharers = [c for c in library.registry.checkouts() if c.project == old and c.root.exists()]
    acts = library.store_at(logins.stored(old)).acts(old) if old != identity.check_id(id) else []
    logins.follow(old, id)
    is_in_use = old == id or any(checkout.root != location.main.root for checkout in sharers)
    if acts and is_in_use:
        say(f"The facts of {old} stay with its other checkouts.")
    elif acts:
        library.store_at(logins.stored(id)).append(id, acts)
        say(f"The facts of {old} are now in {id} too.")
    if (team := Team.of(library, old)) and not Team.of(library, id):
        complain(
            f"{old} has joined a team, and {id} has not. Run `memex team join {team.link.url}`."
        )
    identity.pin(location, id)
    if team and not is_in_use:
        joining.leave(team)
        say(f"No checkout is {old} now, so its link to {team.link.url} and its key are deleted.")


def _summary(outlook: Outlook) -> str:
    from memex_v1.code.quoting import counted
    from memex_v1.knowledge.clusters.layout import layout_of
    from memex_v1.knowledge.facts.model import Kind
    from memex_v1.knowledge.store import Wanted

    counts = {"file": len(outlook.graph.modules), "commit": len(outlook.commits(limit=100_000))}
    counts |= {kind: outlook.store.count(outlook.project, Wanted(kind=kind)) for kind in Kind}
    counts["cluster"] = len(layout_of(outlook).root.parts)
    return ", ".join(counted(count, noun) for noun, count in counts.items())
