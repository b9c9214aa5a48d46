"""The routes behind the page's buttons, by which a contributor reviews facts.

As in `memex review`, people judge only what they were shown. So each request has the stamps of the
cards that it is about, and is refused if one is out of date.
"""

from collections.abc import Callable
from typing import NamedTuple

from starlette.responses import JSONResponse, Response

from memex_v1.code import quoting
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.facts.review import Reviewer
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.model.note import LinkType
from memex_v1.knowledge.query.lookup import fact_named
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.serve.service import QueryRequest
from memex_v1.serve.team.endpoints import Endpoint, TeamRequest
from memex_v1.serve.team.page import cards, views
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_TEXT_FIELDS = "text", "rationale", "reason"


class PageAction(NamedTuple):
    author: str
    stamps: dict[str, str]  # by id. The first is the fact to edit, retire or keep.
    text: str
    rationale: str
    reason: str

    @property
    def id(self) -> str:
        return next(iter(self.stamps))


def _action(
    perform: Callable[[ProjectView, PageAction], str],
) -> Callable[[TeamRequest], Json | Response]:
    def handle(request: TeamRequest) -> Json | Response:
        query = QueryRequest("", "", project=request.project, reads=False, key=request.key)
        action = _parse_action(request)

        def write(view: ProjectView) -> Json | Response:
            for id, stamp in action.stamps.items():
                if change := _change_since(view, id, stamp):
                    return JSONResponse({"error": f"Nothing was changed: {change}."}, 409)
            return {"done": perform(view, action)}

        return request.service.query(query, write)

    return handle


@_action
def validate(view: ProjectView, action: PageAction) -> str:
    reviewer = Reviewer(view, action.author)
    return f"Validated {', '.join(reviewer.validate(id).id for id in action.stamps)}."


@_action
def edit(view: ProjectView, action: PageAction) -> str:
    id = Reviewer(view, action.author).edit(action.id, action.text, action.rationale).id
    return f"Validated {id}." if id == action.id else f"Replaced {action.id} with {id}."


@_action
def retire(view: ProjectView, action: PageAction) -> str:
    return f"Retired {Reviewer(view, action.author).retire(action.id, action.reason).id}."


@_action
def keep(view: ProjectView, action: PageAction) -> str:
    """Supersede the facts in conflict with one, so that whoever knew them is told what holds."""
    id, *conflicts = action.stamps
    if not conflicts:
        raise MemexError(f"Nothing was changed: name what {id} is to replace.")
    FactRecorder(view, action.author, FactOrigin.PERSON).relate(id, LinkType.SUPERSEDES, *conflicts)
    Reviewer(view, action.author).validate(id)
    return f"Kept {id} in place of {', '.join(conflicts)}."


def _parse_action(request: TeamRequest) -> PageAction:
    body = request.json()
    stamps, texts = body.get("stamps"), [body.get(name, "") for name in _TEXT_FIELDS]
    if not isinstance(stamps, dict) or not 0 < len(stamps) <= views.MAX_GROUP:
        raise MemexError(
            f"`stamps` must be an object with 1 to {views.MAX_GROUP} facts' ids as keys."
        )
    if not all(isinstance(each, str) for each in texts):
        raise MemexError(f"{', '.join(_TEXT_FIELDS)} must be strings.")
    return PageAction(request.key.name, stamps, *texts)


def _change_since(view: ProjectView, id: str, stamp: str) -> str:
    """Say what has become of a fact since it was shown, if anything has."""
    fact = fact_named(view, id)
    if end := fact.ending:
        who, when = quoting.person(end.author), render.ago(end.at.time, view.now)
        return f"{fact.id} was {end.how} by {who} {when}"
    if cards.stamp(view, fact) != stamp:
        return f"{fact.id} was validated, or its code or its rivals changed, after it was shown"
    return ""


ENDPOINTS = [
    Endpoint("POST", "/page/validate", KeyRole.CONTRIBUTOR, validate),
    Endpoint("POST", "/page/edit", KeyRole.CONTRIBUTOR, edit),
    Endpoint("POST", "/page/retire", KeyRole.CONTRIBUTOR, retire),
    Endpoint("POST", "/page/keep", KeyRole.CONTRIBUTOR, keep),
]
