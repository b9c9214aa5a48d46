"""Decide which project a call is about, and whether its caller may ask."""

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

AnyProject = Project | PublishedProject

_PATH = re.compile(r"[/\\~.]|[A-Za-z]:[/\\]")


class Forbidden(MemexError):
    """The key is valid, but its role or its projects do not allow this."""


class NoProject(MemexError):
    """The name fits no project, or several."""


def for_owner(manager: ProjectManager, folder: Path, id: str, repo: str) -> AnyProject:
    """Open a project by any path or id. One with no checkout here is read from its store."""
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


def for_key(manager: ProjectManager, folder: Path, key: ApiKey, id: str, reads: bool) -> AnyProject:
    """Open a project by id. A key reaches only the served checkout; a write may add a project."""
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
    id = resolve(key, id, ids, may_be_new=not reads)
    if served and served.id == id:
        return served
    if id in ids:
        return manager.published(id)
    # Not through the manager, which would take it to exist although the write may yet be refused.
    return PublishedProject(id, manager.store_of(id), manager.semantic)


def resolve(key: ApiKey, name: str, ids: list[str], may_be_new: bool = False) -> str:
    """Expand a name to an id. One beyond the key is refused alike, whether or not it exists."""
    whole = identity.id_from_url(name) or name
    if _PATH.match(name):
        raise NoProject(f"This server takes a project's id, and no path. {_choices(ids)}")
    if not name and len(ids) != 1:
        raise NoProject(f"Say which project, with `project`. {_choices(ids)}")
    if not name or identity.matching_ids(name, ids):
        return _one_of(name or ids[0], ids)
    if (from_url := identity.id_from_url(f"https://{name}")) in ids:  # as a browser shows it
        return from_url
    if not key.sees(whole):
        raise Forbidden(f"The key of {key.name} is not for {quoting.name(name)}. {_choices(ids)}")
    return identity.check_id(whole) if may_be_new else _one_of(name, ids)


def stores(manager: ProjectManager, key: ApiKey | None) -> dict[str, Store]:
    """Map a caller's projects to their stores. The owner also sees those with nothing stored."""
    if key is None:
        return {id: manager.store_of(id) for id in manager.projects()}
    return {id: store for id, store in manager.stores().items() if key.sees(id)}


def _one_of(name: str, ids: list[str]) -> str:
    if len(named := identity.matching_ids(name, ids)) == 1:
        return named[0]
    what = "several projects" if named else "no project"
    raise NoProject(f"{quoting.name(name)} names {what}. {_choices(named or ids)}")


def _choices(ids: list[str]) -> str:
    return f"There are: {quoting.listed(ids, 10, quoting.name) or 'none yet'}."
