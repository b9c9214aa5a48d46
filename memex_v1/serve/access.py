"""Which project a call is about, and whether its caller may ask."""

from __future__ import annotations

import os
import re
from pathlib import Path

from memex_v1.code import quoting
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.projects.project import Project
from memex_v1.knowledge.projects.published import PublishedProject
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.repo import identity
from memex_v1.repo.location import locate
from memex_v1.util.errors import MemexError

_PATH = re.compile(r"[/\\~.]|[A-Za-z]:[/\\]")


class Forbidden(MemexError):
    """The key is good, and does not reach this far."""


class NoProject(MemexError):
    pass


def for_owner(
    manager: ProjectManager, folder: Path, id: str, repo: str
) -> Project | PublishedProject:
    """Any path, or any id. One that has no checkout on this machine is read from its store."""
    if os.path.isabs(id) and os.path.isdir(id):  # for the tools that have no `repo`
        id, repo = "", id
    folder = folder / os.path.expanduser(repo)
    location = locate(folder) if os.path.exists(folder) else None
    if id and not (location := manager.location_of(id, near=location)):
        return manager.published(_one_of(id, sorted(manager.projects())))
    if location is None:
        raise MemexError(
            f"{quoting.name(str(folder))} is in no git repository. Give `project` the whole "
            "path of one."
        )
    return manager.project(location)


def for_key(
    manager: ProjectManager, folder: Path, key: ApiKey, id: str, reads: bool
) -> Project | PublishedProject:
    """No path, and no checkout but the one that is served. A write may begin a new project."""
    if not (reads or key.has_role(KeyRole.CONTRIBUTOR)):
        raise Forbidden(
            f"Nothing was done: the key of {key.name} is a viewer's, and can only read. Ask an "
            "admin for a contributor's."
        )
    served = manager.project(location) if (location := locate(folder)) else None
    if served and key.sees(served.id) and id in ("", served.id):
        return served
    if key.sees(id) and manager.is_published(id):
        return manager.published(id)
    ids = [*stores(manager, key)]
    id = _meant(key, id, ids, may_be_new=not reads)
    if served and served.id == id:
        return served
    # The write may yet be refused, and what the library remembers is taken to be there.
    is_new = id not in ids
    return (
        PublishedProject(id, manager.store_of(id), manager.semantic)
        if is_new
        else manager.published(id)
    )


def resolve(manager: ProjectManager, key: ApiKey, name: str) -> str:
    return _meant(key, name, [*stores(manager, key)])


def _meant(key: ApiKey, name: str, ids: list[str], may_be_new: bool = False) -> str:
    """What a key does not see is refused alike, whether or not it is there."""
    whole = identity.id_from_url(name) or name
    if _PATH.match(name):
        raise NoProject(f"This server takes a project's id, and no path. {_there_are(ids)}")
    if not name and len(ids) != 1:
        raise NoProject(f"Say which project, with `project`. {_there_are(ids)}")
    if not name or identity.matching_ids(name, ids):
        return _one_of(name or ids[0], ids)
    if (tidied := identity.id_from_url(f"https://{name}")) in ids:  # as a browser shows it
        return tidied
    if not key.sees(whole):
        raise Forbidden(f"The key of {key.name} is not for {quoting.name(name)}. {_there_are(ids)}")
    return identity.check_id(whole) if may_be_new else _one_of(name, ids)


def stores(manager: ProjectManager, key: ApiKey | None) -> dict[str, Store]:
    """The owner also sees the projects of which nothing is stored yet."""
    if key is None:
        return {id: manager.store_of(id) for id in manager.projects()}
    return {id: store for id, store in manager.stores().items() if key.sees(id)}


def _one_of(name: str, ids: list[str]) -> str:
    if len(named := identity.matching_ids(name, ids)) == 1:
        return named[0]
    what = "several projects" if named else "no project"
    raise NoProject(f"{quoting.name(name)} names {what}. {_there_are(named or ids)}")


def _there_are(ids: list[str]) -> str:
    return f"There are: {quoting.listed(ids, 10, quoting.name) or 'none yet'}."
