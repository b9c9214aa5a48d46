"""What a contributor does on the page. As in `memex review`, they judge only what they were shown.

So each request has the stamps of the cards that it is about, and is refused if one is out of date.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from starlette.responses import JSONResponse, Response

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge import items
from memex_v1.knowledge.facts.model import Origin
from memex_v1.knowledge.facts.note import Bond
from memex_v1.knowledge.facts.recording import Recorder, fact_named
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.review import Reviewer
from memex_v1.knowledge.team.keys import Role
from memex_v1.serve.desk import Request
from memex_v1.serve.team.page import cards, views
from memex_v1.serve.team.routing import Call, Json, Routes

ROUTES = Routes()

_WORDS = "text", "rationale", "reason"


class Order(NamedTuple):
    author: str
    stamps: dict[str, str]  # by id. The first is of the one to edit, retire or keep.
    text: str
    rationale: str
    reason: str

    @property
    def id(self) -> str:
        return next(iter(self.stamps))


def _action(perform: Callable[[Outlook, Order], str]) -> Callable[[Call], Json | Response]:
    def handle(call: Call) -> Json | Response:
        request = Request("", "", project=call.project, reads=False, key=call.key)
        order = _order(call)

        def write(outlook: Outlook) -> Json | Response:
            for id, stamp in order.stamps.items():
                if news := _news(outlook, id, stamp):
                    return JSONResponse({"error": f"Nothing was changed: {news}."}, 409)
            return {"done": perform(outlook, order)}

        return call.desk.consult(request, write)

    return handle


@ROUTES.post("/page/validate", Role.CONTRIBUTOR)
@_action
def validate(outlook: Outlook, order: Order) -> str:
    reviewer = Reviewer(outlook, order.author)
    return f"Validated {', '.join(reviewer.validate(id).id for id in order.stamps)}."


@ROUTES.post("/page/edit", Role.CONTRIBUTOR)
@_action
def edit(outlook: Outlook, order: Order) -> str:
    id = Reviewer(outlook, order.author).edit(order.id, order.text, order.rationale).id
    return f"Validated {id}." if id == order.id else f"Replaced {order.id} with {id}."


@ROUTES.post("/page/retire", Role.CONTRIBUTOR)
@_action
def retire(outlook: Outlook, order: Order) -> str:
    return f"Retired {Reviewer(outlook, order.author).retire(order.id, order.reason).id}."


@ROUTES.post("/page/keep", Role.CONTRIBUTOR)
@_action
def keep(outlook: Outlook, order: Order) -> str:
    """It supersedes its rivals, so that whoever had one of them is told what holds instead."""
    id, *rivals = order.stamps
    if not rivals:
        raise MemexError(f"Nothing was changed: name what {id} is to replace.")
    Recorder(outlook, order.author, Origin.PERSON).relate(id, Bond.SUPERSEDES, *rivals)
    Reviewer(outlook, order.author).validate(id)
    return f"Kept {id} in place of {', '.join(rivals)}."


def _order(call: Call) -> Order:
    body = call.json()
    stamps, words = body.get("stamps"), [body.get(name, "") for name in _WORDS]
    if not isinstance(stamps, dict) or not 0 < len(stamps) <= views.GROUP:
        raise MemexError(f"`stamps` must be an object with 1 to {views.GROUP} facts' ids as keys.")
    if not all(isinstance(each, str) for each in words):
        raise MemexError(f"{', '.join(_WORDS)} must be strings.")
    return Order(call.key.name, stamps, *words)


def _news(outlook: Outlook, id: str, stamp: str) -> str:
    """What has become of a fact since it was shown, if anything has."""
    fact = fact_named(outlook, id)
    if end := fact.ending:
        who, when = quoting.person(end.author), items.ago(end.at.time, outlook.now)
        return f"{fact.id} was {end.how} by {who} {when}"
    if cards.stamp(outlook, fact) != stamp:
        return f"{fact.id} was validated, or its code or its rivals changed, after it was shown"
    return ""
