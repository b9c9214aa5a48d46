"""Move a project to the store that flags or NEO4J_URI choose, for `init` and `install`."""

from __future__ import annotations

import os
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from memex_v1.cli._support.projects import open_projects, project_id_of
from memex_v1.cli._support.terminal import complain, say
from memex_v1.code.quoting import counted
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager
    from memex_v1.knowledge.storage.config import StoreConfig
    from memex_v1.knowledge.storage.protocol import ApiKeyStore


def is_requested(config: StoreConfig | None) -> bool:
    return config is not None or bool(os.environ.get("NEO4J_URI", "").strip())


def require_reachable(location: Location, config: StoreConfig | None, new_id: str | None) -> None:
    """Raise if the project cannot move to the chosen store now. Call it before any change."""
    from memex_v1.knowledge.storage.config import OPT_OUT_HINT
    from memex_v1.knowledge.storage.protocol import Unavailable

    old_id = project_id_of(location, pin=True)
    with open_projects(config=config) as manager:
        id = new_id if new_id and not manager.store_configs.using_default([new_id]) else old_id
        store = manager.store_at(_chosen_config(manager, id))
        try:
            store.check()
        except Unavailable as error:
            raise error if config else Unavailable(f"{error} {OPT_OUT_HINT}") from None


def switch(location: Location | None, config: StoreConfig | None, dry_run: bool = False) -> None:
    """Save the choice of store, as the daemon sees no flags or variables, and copy the facts there.

    With no location, the choice is the default for all projects. A failure is only a warning.
    """
    from memex_v1.knowledge.storage.config import ALL_PROJECTS

    if dry_run:
        where = config.title if config else "the Neo4j of NEO4J_URI, unless `none` is stored"
        say(f"Would copy the facts to {where}, and keep the knowledge there.")
        return
    try:
        with open_projects(config=config) as manager:
            project = project_id_of(location, pin=True) if location else ALL_PROJECTS
            _move(manager, project, by_variable=config is None)
    except MemexError as error:
        complain(f"{error} Edits are guarded all the same.")


def _chosen_config(manager: ProjectManager, project: str) -> StoreConfig:
    from memex_v1.knowledge.storage.config import SQLITE
    from memex_v1.knowledge.team.channels import TeamChannel

    new = manager.store_configs.of(project)
    if new != SQLITE and (team := TeamChannel.of(manager, project)):
        raise MemexError(
            f"{project} is shared through {team.link.url}. To keep it in Neo4j instead, first run "
            "`memex team leave`."
        )
    return new


def _move(manager: ProjectManager, project: str, by_variable: bool) -> None:
    from memex_v1.knowledge.storage.config import ALL_PROJECTS, OPT_OUT_HINT, SQLITE
    from memex_v1.knowledge.storage.protocol import Unavailable

    configs = manager.store_configs
    old, new = configs.stored(project), _chosen_config(manager, project)
    target = manager.store_at(new)  # refuses a malformed address before it is saved
    known = {*manager.local.projects(), *(each.project for each in manager.registry.checkouts())}
    moving = configs.using_default(known) if project == ALL_PROJECTS else [project]
    configs.save(project, new)
    whose = "By default, knowledge" if project == ALL_PROJECTS else f"The knowledge of {project}"
    say(f"{whose} is kept in {new.title}.")
    if by_variable and old.address != new.address:
        say(f"NEO4J_URI chose that, so the graph and all facts go there. {OPT_OUT_HINT}")
    try:
        target.check()
        if new != SQLITE:
            warn_of_team_keys(target, new)
        if old.address != new.address:
            _copy(manager, moving, old, new)
    except Unavailable:
        if old.address not in (new.address, SQLITE.address):
            complain(f"What is in {old.title} stays there. `memex export` can fetch it later.")
        raise


def warn_of_team_keys(store: ApiKeyStore, config: StoreConfig) -> None:
    if not all(key.revoked for key in store.keys()):  # noqa: SIM118
        complain(
            f"{config.title} has a team server's keys. Their holders can read all that is kept "
            "there directly, also handoffs, the text of comments and signatures. To keep those "
            "here, run `memex init --neo4j-uri none` and `memex team join URL` instead."
        )


def _copy(manager: ProjectManager, projects: list[str], old: StoreConfig, new: StoreConfig) -> None:
    """Copy everything but the graph, which is derived again. The old store keeps its data."""
    from memex_v1.knowledge.transfer import export_reader, exporting, importing

    source, target = manager.store_at(old), manager.store_at(new)
    stores = dict.fromkeys(set(projects) & set(source.projects()), source)
    with TemporaryFile(dir=manager.home) as file:
        exporting.export(stores, False, file)
        file.seek(0)
        outcomes = importing.merge(lambda _: target, manager.home, export_reader.read(file))
    if facts := sum(outcome.facts for outcome in outcomes):
        say(f"Copied {counted(facts, 'fact')} there from {old.title}.")
