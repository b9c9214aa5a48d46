"""The routes by which a key learns what it is, and an admin manages the others."""

from pydantic import BaseModel, ValidationError

from memex_v1 import __version__
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.team import key_admin
from memex_v1.serve.access import Forbidden
from memex_v1.serve.team.endpoints import Endpoint, TeamRequest
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_MAX_BODY = 2**17


class _KeyFields(BaseModel, extra="forbid"):  # a misspelt `projects` would give a key for all
    name: str
    role: KeyRole = KeyRole.VIEWER
    projects: list[str] = []


def me(request: TeamRequest) -> Json:
    key = request.key
    return {"name": key.name, "role": key.role, "projects": key.projects, "version": __version__}


def list_projects(request: TeamRequest) -> Json:
    return {"projects": request.service.visible_projects(request.key)}


def list_keys(request: TeamRequest) -> Json:
    found = request.service.manager.shared.keys()
    return {"keys": [key.to_json() for key in found if request.key.covers(key.projects)]}


def add_key(request: TeamRequest) -> Json:
    fields = _parse_fields(request)
    if not request.key.covers(projects := key_admin.parse_scope(fields.projects)):
        raise Forbidden(
            f"The key {request.key.name} makes keys only within its own projects. Limit the new "
            f"one to some of {', '.join(request.key.projects)}."
        )
    _check_name(request, fields.name)
    store = request.service.manager.shared
    key, secret = key_admin.issue_key(store, fields.name, fields.role, projects)
    return key.to_json() | {"key": secret}


def revoke_key(request: TeamRequest) -> Json:
    _check_name(request, name := _parse_fields(request).name)
    key_admin.revoke_key(request.service.manager.shared, name)
    return {"revoked": name}


def _parse_fields(request: TeamRequest) -> _KeyFields:
    try:
        return _KeyFields.model_validate(request.json())
    except ValidationError:
        raise MemexError(
            'Send {"name": NAME}, and for a new key perhaps "role": viewer, contributor or admin, '
            'and "projects": a list of ids.'
        ) from None


def _check_name(request: TeamRequest, name: str) -> None:
    """Refuse a name whose key, even a revoked one, is beyond the caller: its writes bear it."""
    holders = key_admin.keys_named(request.service.manager.shared, name)
    if holders and not request.key.covers(holders[-1].projects):
        raise Forbidden(f"That name is of a key for projects beyond those of {request.key.name}.")


ENDPOINTS = [
    Endpoint("GET", "/team/v1/me", KeyRole.VIEWER, me),
    Endpoint("GET", "/team/v1/projects", KeyRole.VIEWER, list_projects),
    Endpoint("GET", "/team/v1/keys", KeyRole.ADMIN, list_keys),
    Endpoint("POST", "/team/v1/keys", KeyRole.ADMIN, add_key, _MAX_BODY),
    Endpoint("POST", "/team/v1/keys/revoke", KeyRole.ADMIN, revoke_key, _MAX_BODY),
]
