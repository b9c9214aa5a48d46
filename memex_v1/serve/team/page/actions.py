"""What a contributor does on the page. As in `memex review`, they judge only what they were shown.

So each request has the stamps of the cards that it is about, and is refused if one is out of date.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from starlette.responses import JSONResponse, Response

from memex_v1.code import quoting
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.facts.recording import Recorder
from memex_v1.knowledge.facts.review import Reviewer
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.model.note import LinkType
from memex_v1.knowledge.query.lookup import fact_named
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.serve.service import QueryRequest
from memex_v1.serve.team.endpoints import Endpoints, Json, TeamRequest
from memex_v1.serve.team.page import cards, views
from memex_v1.util.errors import MemexError

ROUTES = Endpoints()

_WORDS = "text", "rationale", "reason"


class PageAction(NamedTuple):
    author: str
    stamps: dict[str, str]  # by id. The first is of the one to edit, retire or keep.
    text: str
    rationale: str
    reason: str

    @property
    def id(self) -> str:
        return next(iter(self.stamps))


def _action(
    perform: Callable[[ProjectView, PageAction], str],
) -> Callable[[TeamRequest], Json | Response]:
    def handle(call: TeamRequest) -> Json | Response:
        request = QueryRequest("", "", project=call.project, reads=False, key=call.key)
        order = _order(call)

        def write(view: ProjectView) -> Json | Response:
            for id, stamp in order.stamps.items():
                if news := _news(view, id, stamp):
                    return JSONResponse({"error": f"Nothing was changed: {news}."}, 409)
            return {"done": perform(view, order)}

        return call.service.consult(request, write)

    return handle


@ROUTES.post("/page/validate", KeyRole.CONTRIBUTOR)
@_action
def validate(view: ProjectView, order: PageAction) -> str:
    reviewer = Reviewer(view, order.author)
    return f"Validated {', '.join(reviewer.validate(id).id for id in order.stamps)}."


@ROUTES.post("/page/edit", KeyRole.CONTRIBUTOR)
@_action
def edit(view: ProjectView, order: PageAction) -> str:
    id = Reviewer(view, order.author).edit(order.id, order.text, order.rationale).id
    return f"Validated {id}." if id == order.id else f"Replaced {order.id} with {id}."


@ROUTES.post("/page/retire", KeyRole.CONTRIBUTOR)
@_action
def retire(view: ProjectView, order: PageAction) -> str:
    return f"Retired {Reviewer(view, order.author).retire(order.id, order.reason).id}."


@ROUTES.post("/page/keep", KeyRole.CONTRIBUTOR)
@_action
def keep(view: ProjectView, order: PageAction) -> str:
    """It supersedes its rivals, so that whoever had one of them is told what holds instead."""
    id, *rivals = order.stamps
    if not rivals:
        raise MemexError(f"Nothing was changed: name what {id} is to replace.")
    Recorder(view, order.author, FactOrigin.PERSON).relate(id, LinkType.SUPERSEDES, *rivals)
    Reviewer(view, order.author).validate(id)
    return f"Kept {id} in place of {', '.join(rivals)}."


def _order(call: TeamRequest) -> PageAction:
    body = call.json()
    stamps, words = body.get("stamps"), [body.get(name, "") for name in _WORDS]
    if not isinstance(stamps, dict) or not 0 < len(stamps) <= views.MAX_GROUP:
        raise MemexError(
            f"`stamps` must be an object with 1 to {views.MAX_GROUP} facts' ids as keys."
        )
    if not all(isinstance(each, str) for each in words):
        raise MemexError(f"{', '.join(_WORDS)} must be strings.")
    return PageAction(call.key.name, stamps, *words)


def _news(view: ProjectView, id: str, stamp: str) -> str:
    """What has become of a fact since it was shown, if anything has."""
    fact = fact_named(view, id)
    if end := fact.ending:
        who, when = quoting.person(end.author), render.ago(end.at.time, view.now)
        return f"{fact.id} was {end.how} by {who} {when}"
    if cards.stamp(view, fact) != stamp:
        return f"{fact.id} was validated, or its code or its rivals changed, after it was shown"
    return ""
