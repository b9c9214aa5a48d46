"""Join and leave a team server, sync on demand, and diagnose the link."""

import re

from filelock import Timeout

from memex_v1.code import quoting
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole, secret_digest
from memex_v1.knowledge.storage.config import SQLITE
from memex_v1.knowledge.team.channels import TeamChannel, cause_of
from memex_v1.knowledge.team.client import RequestRefused, TeamClient
from memex_v1.knowledge.team.link import TeamLink, TeamLinks
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json
from memex_v1.util.threads import call_with_timeout

_JOIN_TIMEOUT, _PROBE_TIMEOUT, _LOCK_TIMEOUT = 10, 1.5, 60


def parse_key(text: str) -> str:
    """Extract a key from pasted or piped text, without what an editor or shell put around it."""
    key = re.sub(r"^Bearer\s+", "", text.replace("\ufeff", "").strip().strip("\"'`").strip())
    if secret_digest(key) is None:
        raise MemexError(
            "That is no team key. Give the one word that `memex keys add` printed, which begins "
            "with mxk_."
        )
    return key


def authenticate(link: TeamLink, key: str, project: str) -> TeamLink:
    """Check the key for this project, and return the link with the key's name and role."""
    return _identify(TeamClient(link, key, project, _JOIN_TIMEOUT))


def new_project_warning(link: TeamLink, key: str, project: str) -> str:
    """Warn if the server lacks the project. A fork's id differs from that of its origin."""
    client = TeamClient(link, key, project, _JOIN_TIMEOUT)
    known = _get_or_empty(client, "/team/v1/projects").get("projects")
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


def _get_or_empty(client: TeamClient, path: str) -> Json:
    try:
        return client.get(path)
    except RequestRefused as error:
        if error.status != 404:
            raise
        return {}


def _identify(client: TeamClient) -> TeamLink:
    match _get_or_empty(client, "/team/v1/me"):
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
    """Refuse a project in Neo4j: all that others wrote there would be sent in this key's name."""
    if manager.is_mirrored(project):
        raise MemexError(
            f"{quoting.name(project)} is kept in Neo4j, at {manager.store_configs.of(project).uri}."
            " To share it through a server instead, first run `memex init --neo4j-uri none`."
        )


def join(manager: ProjectManager, project: str, link: TeamLink, key: str) -> TeamChannel:
    team = TeamChannel(manager, project, link)
    team.forget()
    manager.store_configs.save(project, SQLITE)  # whatever NEO4J_URI or a default may say later
    TeamLinks(manager.home, manager.registry).put(project, link, key)
    return team


def leave(team: TeamChannel) -> None:
    TeamLinks(team.manager.home, team.manager.registry).delete(team.project)
    team.forget()


def sync(team: TeamChannel) -> None:
    """Sync now, ignoring the pause after failures. Refused events are offered again."""
    try:
        with team.lock(_LOCK_TIMEOUT):
            team.run(afresh=bool(team.status.checkpoint.refusals))
    except Timeout:
        raise MemexError("Another process is still syncing. See `memex team status`.") from None


def diagnose(manager: ProjectManager, project: str) -> tuple[bool, str] | None:
    """Return whether the link works and a sentence on it, within 2 s. None if there is no link."""
    if (team := TeamChannel.of(manager, project)) is None:
        return None
    link, status = team.link, team.status
    if trouble := _probe(team):
        return False, trouble
    if status.trouble:
        return False, f"The last sync failed. {status.trouble} `memex team sync` tries again."
    if refusals := status.checkpoint.refusals:
        events = quoting.counted(len(refusals), "act")
        return False, f"{events} could not be shared. `memex team status` says why."
    return True, f"Joined to {link.url} as {quoting.name(link.name)} ({link.role})."


def _probe(team: TeamChannel) -> str:
    try:
        call_with_timeout(lambda: _identify(team.client(_PROBE_TIMEOUT)), _PROBE_TIMEOUT)
    except TimeoutError:
        return f"{team.link.url} does not answer. Check the network, and that the server runs."
    except Exception as error:
        return cause_of(error)
    return ""
