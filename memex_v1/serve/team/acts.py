"""The feed of acts that joined checkouts read and add to."""

from __future__ import annotations

import time

from starlette.responses import JSONResponse, Response

from memex_v1.errors import MemexError
from memex_v1.knowledge.team import admission
from memex_v1.knowledge.team.exchange import ACTS, Lost, Shelf
from memex_v1.knowledge.team.keys import Role
from memex_v1.knowledge.team.remote import GONE, PATH
from memex_v1.knowledge.team.travel import travelling
from memex_v1.repo.identity import check_id
from memex_v1.serve.team.routing import Call, Json, Routes

ROUTES = Routes()

_MOST = 2 * ACTS  # each act of a page may bring a statement along


@ROUTES.get(PATH, Role.VIEWER)
def give(call: Call) -> Json | Response:
    try:
        page = _shelf(call).arrivals(call.query.get("after", ""))
    except Lost:
        return JSONResponse({"error": "The store does not know that cursor. Start over."}, GONE)
    acts = [act._asdict() for act in page.acts]
    return {"acts": acts, "cursor": page.cursor, "more": page.has_more}


@ROUTES.post(PATH, Role.CONTRIBUTOR)
def receive(call: Call) -> Json:
    shelf, given, now = _shelf(call), call.json().get("acts"), time.time()
    if not isinstance(given, list) or len(given) > _MOST:
        raise MemexError(f'Give "acts" a list of up to {_MOST:,} acts.')
    acts, refusals = admission.sorted_out(given, lambda one: admission.stamped(one, call.key, now))
    shelf.append(acts)
    return {"refused": [refusal._asdict() for refusal in refusals]}


def _shelf(call: Call) -> Shelf:
    project = check_id(call.project)
    return Shelf(call.desk.library.store_of(project), project, travelling)
