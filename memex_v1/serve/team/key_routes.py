"""The routes by which a key learns what it is, and an admin manages the others."""

from __future__ import annotations

from pydantic import BaseModel, ValidationError

from memex_v1 import __version__
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.team import key_admin
from memex_v1.serve.access import Forbidden
from memex_v1.serve.team.endpoints import Endpoints, Json, TeamRequest
from memex_v1.util.errors import MemexError

ROUTES = Endpoints()

_LARGEST = 2**17


class _Wish(BaseModel, extra="forbid"):  # a misspelt `projects` would give a key for all
    name: str
    role: KeyRole = KeyRole.VIEWER
    projects: list[str] = []


@ROUTES.get("/team/v1/me", KeyRole.VIEWER)
def me(call: TeamRequest) -> Json:
    key = call.key
    return {"name": key.name, "role": key.role, "projects": key.projects, "version": __version__}


@ROUTES.get("/team/v1/projects", KeyRole.VIEWER)
def seen(call: TeamRequest) -> Json:
    return {"projects": call.service.visible(call.key)}


@ROUTES.get("/team/v1/keys", KeyRole.ADMIN)
def listing(call: TeamRequest) -> Json:
    found = call.service.manager.shared.keys()
    return {"keys": [key.to_json() for key in found if call.key.covers(key.projects)]}


@ROUTES.post("/team/v1/keys", KeyRole.ADMIN, _LARGEST)
def add(call: TeamRequest) -> Json:
    wish = _wish(call)
    if not call.key.covers(projects := key_admin.parse_scope(wish.projects)):
        raise Forbidden(
            f"The key {call.key.name} makes keys only within its own projects. Limit the new one "
            f"to some of {', '.join(call.key.projects)}."
        )
    _check_name(call, wish.name)
    key, secret = key_admin.issue_key(call.service.manager.shared, wish.name, wish.role, projects)
    return key.to_json() | {"key": secret}


@ROUTES.post("/team/v1/keys/revoke", KeyRole.ADMIN, _LARGEST)
def revoke(call: TeamRequest) -> Json:
    _check_name(call, name := _wish(call).name)
    key_admin.revoke_key(call.service.manager.shared, name)
    return {"revoked": name}


def _wish(call: TeamRequest) -> _Wish:
    try:
        return _Wish.model_validate(call.json())
    except ValidationError:
        raise MemexError(
            'Send {"name": NAME}, and for a new key perhaps "role": viewer, contributor or admin, '
            'and "projects": a list of ids.'
        ) from None


def _check_name(call: TeamRequest, name: str) -> None:
    """A revoked key's name counts too: its writes bear it."""
    holders = key_admin.keys_named(call.service.manager.shared, name)
    if holders and not call.key.covers(holders[-1].projects):
        raise Forbidden(f"That name is of a key for projects beyond those of {call.key.name}.")
