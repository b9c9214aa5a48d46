"""The routes by which joined checkouts fetch and send fact events."""

import time

from starlette.responses import JSONResponse, Response

from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.team import validation
from memex_v1.knowledge.team.exchange import PAGE_EVENTS, StorePeer, UnknownCursor
from memex_v1.knowledge.team.server_peer import EVENTS_ROUTE, GONE
from memex_v1.knowledge.team.sync_rules import shareable
from memex_v1.serve.team.endpoints import Endpoint, TeamRequest
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_MAX_EVENTS = 2 * PAGE_EVENTS  # each event of a page may bring its fact's statement along


def list_events(request: TeamRequest) -> Json | Response:
    peer = StorePeer(request.store, request.project, shareable)
    try:
        page = peer.events_after(request.query.get("after", ""))
    except UnknownCursor:
        return JSONResponse({"error": "The store does not know that cursor. Start over."}, GONE)
    events = [event._asdict() for event in page.events]
    return {"acts": events, "cursor": page.cursor, "more": page.has_more}


def add_events(request: TeamRequest) -> Json:
    peer = StorePeer(request.store, request.project, shareable)
    given, now = request.json().get("acts"), time.time()
    if not isinstance(given, list) or len(given) > _MAX_EVENTS:
        raise MemexError(f'Give "acts" a list of up to {_MAX_EVENTS:,} acts.')
    events, refusals = validation.validate_each(
        given, lambda one: validation.accept_from_client(one, request.key, now)
    )
    peer.append(events)
    return {"refused": [refusal._asdict() for refusal in refusals]}


ENDPOINTS = [
    Endpoint("GET", EVENTS_ROUTE, KeyRole.VIEWER, list_events),
    Endpoint("POST", EVENTS_ROUTE, KeyRole.CONTRIBUTOR, add_events),
]
