"""The routes by which a key learns what it is, and an admin manages the others."""

from __future__ import annotations

from pydantic import BaseModel, ValidationError

from memex_v1 import __version__
from memex_v1.errors import MemexError
from memex_v1.knowledge.team import issuing
from memex_v1.knowledge.team.keys import Role
from memex_v1.serve.access import Forbidden
from memex_v1.serve.team.routing import Call, Json, Routes

ROUTES = Routes()

_LARGEST = 2**17


class _Wish(BaseModel, extra="forbid"):  # a misspelt `projects` would give a key for all
    name: str
    role: Role = Role.VIEWER
    projects: list[str] = []


@ROUTES.get("/team/v1/me", Role.VIEWER)
def me(call: Call) -> Json:
    key = call.key
    return {"name": key.name, "role": key.role, "projects": key.projects, "version": __version__}


@ROUTES.get("/team/v1/projects", Role.VIEWER)
def seen(call: Call) -> Json:
    return {"projects": call.desk.visible(call.key)}


@ROUTES.get("/team/v1/keys", Role.ADMIN)
def listing(call: Call) -> Json:
    found = call.desk.library.shared.keys()
    return {"keys": [key.described() for key in found if call.key.covers(key.projects)]}


@ROUTES.post("/team/v1/keys", Role.ADMIN, _LARGEST)
def add(call: Call) -> Json:
    wish = _wish(call)
    if not call.key.covers(projects := issuing.scope_of(wish.projects)):
        raise Forbidden(
            f"The key {call.key.name} makes keys only within its own projects. Limit the new one "
            f"to some of {', '.join(call.key.projects)}."
        )
    _check_name(call, wish.name)
    key, secret = issuing.issue(call.desk.library.shared, wish.name, wish.role, projects)
    return key.described() | {"key": secret}


@ROUTES.post("/team/v1/keys/revoke", Role.ADMIN, _LARGEST)
def revoke(call: Call) -> Json:
    _check_name(call, name := _wish(call).name)
    issuing.withdraw(call.desk.library.shared, name)
    return {"revoked": name}


def _wish(call: Call) -> _Wish:
    try:
        return _Wish.model_validate(call.json())
    except ValidationError:
        raise MemexError(
            'Send {"name": NAME}, and for a new key perhaps "role": viewer, contributor or admin, '
            'and "projects": a list of ids.'
        ) from None


def _check_name(call: Call, name: str) -> None:
    """A revoked key's name counts too: its writes bear it."""
    holders = issuing.namesakes(call.desk.library.shared, name)
    if holders and not call.key.covers(holders[-1].projects):
        raise Forbidden(f"That name is of a key for projects beyond those of {call.key.name}.")
