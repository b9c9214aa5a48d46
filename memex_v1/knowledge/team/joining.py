"""Join a team server, leave it, and tell what is wrong between."""

from __future__ import annotations

import re

from filelock import Timeout

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge.aside import aside
from memex_v1.knowledge.choice import SQLITE
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.team.channels import Team, cause_of
from memex_v1.knowledge.team.client import Client, Json, Refused
from memex_v1.knowledge.team.keys import Key, Role, digest_of
from memex_v1.knowledge.team.link import Link, Links

_JOIN_SECONDS, _DIAGNOSIS_SECONDS, _TURN_SECONDS = 10, 1.5, 60


def key_in(text: str) -> str:
    """As it was pasted or piped, with whatever an editor or a shell put around it."""
    key = re.sub(r"^Bearer\s+", "", text.replace("\ufeff", "").strip().strip("\"'`").strip())
    if digest_of(key) is None:
        raise MemexError(
            "That is no team key. Give the one word that `memex keys add` printed, which begins "
            "with mxk_."
        )
    return key


def introduced(link: Link, key: str, project: str) -> Link:
    """The link with the key's name and role, if the server takes that key for this project."""
    return _introduced(Client(link, key, project, _JOIN_SECONDS))


def novelty(link: Link, key: str, project: str) -> str:
    """Nothing, if the server has the project. A fork's id differs from that of its origin."""
    known = _found(Client(link, key, project, _JOIN_SECONDS), "/team/v1/projects").get("projects")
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


def _found(client: Client, path: str) -> Json:
    try:
        return client.get(path)
    except Refused as error:
        if error.status != 404:
            raise
        return {}


def _introduced(client: Client) -> Link:
    match _found(client, "/team/v1/me"):
        case {"name": str(name), "role": str(role), "projects": [*scope]} if role in tuple(Role):
            key = Key(name, Role(role), tuple(map(str, scope)), "", 0)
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


def require_local(library: Library, project: str) -> None:
    """Else all that others have written there would be sent on in this key's name."""
    if library.is_mirrored(project):
        raise MemexError(
            f"{quoting.name(project)} is kept in Neo4j, at {library.logins.of(project).uri}. To "
            "share it through a server instead, first run `memex init --neo4j-uri none`."
        )


def join(library: Library, project: str, link: Link, key: str) -> Team:
    team = Team(library, project, link)
    team.forget()
    library.logins.keep(project, SQLITE)  # whatever NEO4J_URI or `install --global` may say later
    Links(library.home, library.registry).make(project, link, key)
    return team


def leave(team: Team) -> None:
    Links(team.library.home, team.library.registry).cut(team.project)
    team.forget()


def sync(team: Team) -> None:
    """Now, whatever the pause after failures. What was refused is offered again."""
    try:
        with team.lock(_TURN_SECONDS):
            team.run(afresh=bool(team.standing.bookmark.refusals))
    except Timeout:
        raise MemexError("Another process is still syncing. See `memex team status`.") from None


def diagnose(library: Library, project: str) -> tuple[bool, str] | None:
    """Whether all is well, and a sentence on it, within 2 seconds. None if it has not joined."""
    if (team := Team.of(library, project)) is None:
        return None
    link, standing = team.link, team.standing
    if trouble := _probed(team):
        return False, trouble
    if standing.trouble:
        return False, f"The last sync failed. {standing.trouble} `memex team sync` tries again."
    if refusals := standing.bookmark.refusals:
        acts = quoting.counted(len(refusals), "act")
        return False, f"{acts} could not be shared. `memex team status` says why."
    return True, f"Joined to {link.url} as {quoting.name(link.name)} ({link.role})."


def _probed(team: Team) -> str:
    try:
        aside(lambda: _introduced(team.client(_DIAGNOSIS_SECONDS))).result(_DIAGNOSIS_SECONDS)
    except TimeoutError:
        return f"{team.link.url} does not answer. Check the network, and that the server runs."
    except Exception as error:
        return cause_of(error)
    return ""
