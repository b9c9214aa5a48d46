"""Join a team server, leave it, and tell what is wrong between."""

from __future__ import annotations

import re

from filelock import Timeout

from memex_v1.code import quoting
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole, secret_digest
from memex_v1.knowledge.storage.config import SQLITE
from memex_v1.knowledge.team.channels import TeamChannel, cause_of
from memex_v1.knowledge.team.client import Json, RequestRefused, TeamClient
from memex_v1.knowledge.team.link import TeamLink, TeamLinks
from memex_v1.util.errors import MemexError
from memex_v1.util.threads import run_detached

_JOIN_SECONDS, _DIAGNOSIS_SECONDS, _TURN_SECONDS = 10, 1.5, 60


def parse_key(text: str) -> str:
    """As it was pasted or piped, with whatever an editor or a shell put around it."""
    key = re.sub(r"^Bearer\s+", "", text.replace("\ufeff", "").strip().strip("\"'`").strip())
    if secret_digest(key) is None:
        raise MemexError(
            "That is no team key. Give the one word that `memex keys add` printed, which begins "
            "with mxk_."
        )
    return key


def authenticate(link: TeamLink, key: str, project: str) -> TeamLink:
    """The link with the key's name and role, if the server takes that key for this project."""
    return _introduced(TeamClient(link, key, project, _JOIN_SECONDS))


def new_project_warning(link: TeamLink, key: str, project: str) -> str:
    """Nothing, if the server has the project. A fork's id differs from that of its origin."""
    known = _found(TeamClient(link, key, project, _JOIN_SECONDS), "/team/v1/projects").get(
        "projects"
    )
    if not isinstance(known, list) or project in known:
        return ""
    name = project.rpartition("/")[2]
    others = sorted(map(str, known), key=lambda id: id.rpartition("/")[2] != name)
    news = f"{quoting.name(project)} is new on this server, so no teammate's facts are in it."
    if not others:
        return f"{news} Those who work on a fork of it need `memex init --project-id` with this id."
    return (
        f"{news} The key sees {quoting.listed(others, 5, quoting.name)}. If you meant to work with "
        "those of another, as from a fork, run `memex init --project-id ID` and join again."
    )


def _found(client: TeamClient, path: str) -> Json:
    try:
        return client.get(path)
    except RequestRefused as error:
        if error.status != 404:
            raise
        return {}


def _introduced(client: TeamClient) -> TeamLink:
    match _found(client, "/team/v1/me"):
        case {"name": str(name), "role": str(role), "projects": [*scope]} if role in tuple(KeyRole):
            key = ApiKey(name, KeyRole(role), tuple(map(str, scope)), "", 0)
        case _:
            raise MemexError(
                f"{client.link.url} is no memex team server. Check the address: it has a path only "
                "if a proxy serves memex under one."
            )
    if not key.sees(client.project):
        raise MemexError(
            f"The key {quoting.name(name)} is for {quoting.listed(key.projects, 5, quoting.name)}, "
            f"and this project is {quoting.name(client.project)}. Ask an admin for a key to it, or "
            "give it your team's id with `memex init --project-id`."
        )
    return client.link._replace(name=name, role=role)


def require_local(manager: ProjectManager, project: str) -> None:
    """Else all that others have written there would be sent on in this key's name."""
    if manager.is_mirrored(project):
        raise MemexError(
            f"{quoting.name(project)} is kept in Neo4j, "
            f"at {manager.store_configs.of(project).uri}. To "
            "share it through a server instead, first run `memex init --neo4j-uri none`."
        )


def join(manager: ProjectManager, project: str, link: TeamLink, key: str) -> TeamChannel:
    team = TeamChannel(manager, project, link)
    team.forget()
    manager.store_configs.save(
        project, SQLITE
    )  # whatever NEO4J_URI or `install --global` may say later
    TeamLinks(manager.home, manager.registry).save(project, link, key)
    return team


def leave(team: TeamChannel) -> None:
    TeamLinks(team.manager.home, team.manager.registry).cut(team.project)
    team.forget()


def sync(team: TeamChannel) -> None:
    """Now, whatever the pause after failures. What was refused is offered again."""
    try:
        with team.lock(_TURN_SECONDS):
            team.run(afresh=bool(team.status.checkpoint.refusals))
    except Timeout:
        raise MemexError("Another process is still syncing. See `memex team status`.") from None


def diagnose(manager: ProjectManager, project: str) -> tuple[bool, str] | None:
    """Whether all is well, and a sentence on it, within 2 seconds. None if it has not joined."""
    if (team := TeamChannel.of(manager, project)) is None:
        return None
    link, standing = team.link, team.status
    if trouble := _probed(team):
        return False, trouble
    if standing.trouble:
        return False, f"The last sync failed. {standing.trouble} `memex team sync` tries again."
    if refusals := standing.checkpoint.refusals:
        acts = quoting.counted(len(refusals), "act")
        return False, f"{acts} could not be shared. `memex team status` says why."
    return True, f"Joined to {link.url} as {quoting.name(link.name)} ({link.role})."


def _probed(team: TeamChannel) -> str:
    try:
        run_detached(lambda: _introduced(team.client(_DIAGNOSIS_SECONDS))).result(
            _DIAGNOSIS_SECONDS
        )
    except TimeoutError:
        return f"{team.link.url} does not answer. Check the network, and that the server runs."
    except Exception as error:
        return cause_of(error)
    return ""
