from __future__ import annotations

import time
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support import store_switch
from memex_v1.cli._support.options import HERE, EnvFile, Neo4jUri, Repo, locate_repo
from memex_v1.cli._support.projects import fact_counts, open_projects
from memex_v1.cli._support.terminal import complain, progress_bar, say
from memex_v1.code.quoting import counted
from memex_v1.repo.location import Location

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager
    from memex_v1.knowledge.query.view import ProjectView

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
    from memex_v1.knowledge.background.jobs import refresh
    from memex_v1.knowledge.clusters import clusterings
    from memex_v1.knowledge.clusters.overrides import read_overrides
    from memex_v1.knowledge.storage.config import config_from_flags
    from memex_v1.knowledge.storage.registry import Checkout
    from memex_v1.repo.config import read_config

    location, started = locate_repo(repo), time.monotonic()
    config = config_from_flags(neo4j_uri, env_file)
    if store_switch.is_requested(config):
        store_switch.require_reachable(location, config, project_id)
    if project_id is not None:
        with open_projects() as manager:
            _rename(manager, location, project_id)
    if store_switch.is_requested(config):
        store_switch.switch(location, config)
    with open_projects(config=config) as manager:
        project = manager.project(location)
        manager.registry.put(Checkout(location.main.root, project.id, followed=True))
        disk = project.worktree.disk
        for problem in (read_config(disk).problem, read_overrides(disk).problem):
            if problem:
                complain(problem)
        manager.summaries.trim()
        with progress_bar() as progress:
            project.catch_up(progress, afresh=bool(project.store.tip(project.id)))
            progress("Clustering", 0, 1)
            clusterings.refresh(project.store, project.id, always=True)
            view = refresh(manager, location, progress=progress)
        say(f"Indexed {project.id} in {time.monotonic() - started:.1f} s: {_summary(view)}.")


def _rename(manager: ProjectManager, location: Location, id: str) -> None:
    """Give the checkout another project id. Its facts follow, unless other checkouts use them."""
    from memex_v1.knowledge.team import membership
    from memex_v1.knowledge.team.channels import TeamChannel
    from memex_v1.repo import identity

    old, configs = identity.pinned_id(location), manager.store_configs
    sharers = [c for c in manager.registry.checkouts() if c.project == old and c.root.exists()]
    is_new = old != identity.check_id(id)
    events = manager.store_at(configs.stored(old)).events(old) if is_new else []
    configs.copy_config(old, id)
    is_in_use = old == id or any(checkout.root != location.main.root for checkout in sharers)
    if events and is_in_use:
        say(f"The facts of {old} stay with its other checkouts.")
    elif events:
        manager.store_at(configs.stored(id)).append(id, events)
        say(f"The facts of {old} are now in {id} too.")
    if (team := TeamChannel.of(manager, old)) and not TeamChannel.of(manager, id):
        complain(
            f"{old} has joined a team, and {id} has not. Run `memex team join {team.link.url}`."
        )
    identity.pin(location, id)
    if team and not is_in_use:
        membership.leave(team)
        say(f"No checkout is {old} now, so its link to {team.link.url} and its key are deleted.")


def _summary(view: ProjectView) -> str:
    from memex_v1.knowledge.clusters.layout import layout_of
    from memex_v1.knowledge.query.commit_log import latest_commits

    counts = {"file": len(view.graph.modules), "commit": len(latest_commits(view, limit=100_000))}
    counts |= fact_counts(view.store, view.project)
    counts["cluster"] = len(layout_of(view).root.parts)
    return ", ".join(counted(count, noun) for noun, count in counts.items())
