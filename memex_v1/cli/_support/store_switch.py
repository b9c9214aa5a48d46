"""How `init` and `install` put a project in another store."""

from __future__ import annotations

import os
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import complain, say
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager
    from memex_v1.knowledge.storage.config import StoreConfig
    from memex_v1.knowledge.storage.protocol import ApiKeyStore


def is_requested(login: StoreConfig | None) -> bool:
    return login is not None or bool(os.environ.get("NEO4J_URI", "").strip())


def require_reachable(location: Location, login: StoreConfig | None, new_id: str | None) -> None:
    """Raises if the project cannot be put there now, before anything has been changed."""
    from memex_v1.knowledge.storage.config import OPT_OUT_HINT
    from memex_v1.knowledge.storage.protocol import Unavailable

    old_id = _project(location)
    with open_projects(login=login) as manager:
        id = new_id if new_id and not manager.store_configs.using_default([new_id]) else old_id
        store = manager.store_at(_chosen(manager, id))
        try:
            store.check()
        except Unavailable as error:
            raise error if login else Unavailable(f"{error} {OPT_OUT_HINT}") from None


def switch(location: Location | None, login: StoreConfig | None, dry_run: bool = False) -> None:
    """Store what the flags or the environment choose, since the daemon has neither.

    With no location it is for every project. Trouble is only a warning.
    """
    from memex_v1.knowledge.storage.config import ALL_PROJECTS

    if dry_run:
        where = login.title if login else "the Neo4j of NEO4J_URI, unless `none` is stored"
        say(f"Would copy the facts to {where}, and keep the knowledge there.")
        return
    try:
        with open_projects(login=login) as manager:
            _move(
                manager, _project(location) if location else ALL_PROJECTS, by_variable=login is None
            )
    except MemexError as error:
        complain(f"{error} Edits are guarded all the same.")


def _project(location: Location) -> str:
    from memex_v1.repo import identity
    from memex_v1.repo.git import Git

    return identity.ensure_id(location, Git(location))


def _chosen(manager: ProjectManager, project: str) -> StoreConfig:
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

    store_configs = manager.store_configs
    old, new = store_configs.stored(project), _chosen(manager, project)
    target = manager.store_at(new)  # which refuses what is no address, so that is never stored
    known = {*manager.local.projects(), *(each.project for each in manager.registry.checkouts())}
    moving = store_configs.using_default(known) if project == ALL_PROJECTS else [project]
    store_configs.save(project, new)
    whose = "By default, knowledge" if project == ALL_PROJECTS else f"The knowledge of {project}"
    say(f"{whose} is kept in {new.title}.")
    if by_variable and old.address != new.address:
        say(f"NEO4J_URI chose that, so the graph and all facts go there. {OPT_OUT_HINT}")
    try:
        target.check()
        if new != SQLITE:
            warn_of_team_keys(target, new)
        if old.address != new.address:
            _carry(manager, moving, old, new)
    except Unavailable:
        if old.address not in (new.address, SQLITE.address):
            complain(f"What is in {old.title} stays there. `memex export` can fetch it later.")
        raise


def warn_of_team_keys(store: ApiKeyStore, login: StoreConfig) -> None:
    if not all(key.revoked for key in store.keys()):  # noqa: SIM118
        complain(
            f"{login.title} has a team server's keys. Their holders can read all that is kept "
            "there directly, also handoffs, the text of comments and signatures. To keep those "
            "here, run `memex init --neo4j-uri none` and `memex team join URL` instead."
        )


def _carry(
    manager: ProjectManager, projects: list[str], old: StoreConfig, new: StoreConfig
) -> None:
    """All but the graph, which is derived again. The old store keeps its copy."""
    from memex_v1.code.quoting import counted
    from memex_v1.knowledge.transfer import export_reader, exporting, importing

    source, target = manager.store_at(old), manager.store_at(new)
    stores = dict.fromkeys(set(projects) & set(source.projects()), source)
    with TemporaryFile(dir=manager.home) as file:
        exporting.export(stores, False, file)
        file.seek(0)
        outcomes = importing.merge(lambda _: target, manager.home, export_reader.read(file))
    if facts := sum(outcome.facts for outcome in outcomes):
        say(f"Copied {counted(facts, 'fact')} there from {old.title}.")
