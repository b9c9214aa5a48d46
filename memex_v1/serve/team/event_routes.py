"""The feed of acts that joined checkouts read and add to."""

from __future__ import annotations

import time

from starlette.responses import JSONResponse, Response

from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.team import validation
from memex_v1.knowledge.team.exchange import PAGE_EVENTS, StorePeer, UnknownCursor
from memex_v1.knowledge.team.server_peer import EVENTS_ROUTE, GONE
from memex_v1.knowledge.team.sync_rules import shareable
from memex_v1.repo.identity import check_id
from memex_v1.serve.team.endpoints import Endpoints, Json, TeamRequest
from memex_v1.util.errors import MemexError

ROUTES = Endpoints()

_MOST = 2 * PAGE_EVENTS  # each act of a page may bring a statement along


@ROUTES.get(EVENTS_ROUTE, KeyRole.VIEWER)
def give(call: TeamRequest) -> Json | Response:
    try:
        page = _shelf(call).events_after(call.query.get("after", ""))
    except UnknownCursor:
        return JSONResponse({"error": "The store does not know that cursor. Start over."}, GONE)
    acts = [act._asdict() for act in page.events]
    return {"acts": acts, "cursor": page.cursor, "more": page.has_more}


@ROUTES.post(EVENTS_ROUTE, KeyRole.CONTRIBUTOR)
def receive(call: TeamRequest) -> Json:
    shelf, given, now = _shelf(call), call.json().get("acts"), time.time()
    if not isinstance(given, list) or len(given) > _MOST:
        raise MemexError(f'Give "acts" a list of up to {_MOST:,} acts.')
    acts, refusals = validation.validate_each(
        given, lambda one: validation.accept_from_client(one, call.key, now)
    )
    shelf.append(acts)
    return {"refused": [refusal._asdict() for refusal in refusals]}


def _shelf(call: TeamRequest) -> StorePeer:
    project = check_id(call.project)
    return StorePeer(call.service.manager.store_of(project), project, shareable)
