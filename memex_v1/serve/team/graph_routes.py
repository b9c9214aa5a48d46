"""Where laptops publish the code graph, since the server has no checkout to derive it from."""

from __future__ import annotations

import math
import threading
from contextlib import suppress

from starlette.background import BackgroundTask
from starlette.responses import JSONResponse, Response

from memex_v1.knowledge.clusters import clusterings
from memex_v1.knowledge.mining import mined_facts
from memex_v1.knowledge.model.rows import GraphVersion
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.storage.protocol import Store, Unavailable
from memex_v1.knowledge.team import graph_upload
from memex_v1.knowledge.transfer.meta_rules import FORCED
from memex_v1.serve.team.endpoints import Endpoints, Json, TeamRequest
from memex_v1.util.errors import MemexError

ROUTES = Endpoints()

_STEPS = 1_000  # the latest, among which a laptop looks for where its branch left the line
_clustering = threading.Lock()  # one at a time leaves the interpreter to those who are waiting


@ROUTES.get(graph_upload.ROUTE, KeyRole.CONTRIBUTOR)
def steps(call: TeamRequest) -> Json:
    store, project = _store(call), call.project
    return {
        "line": store.steps(project)[-_STEPS:],
        "forced": store.get_meta(project, FORCED) or 0,
    }


@ROUTES.get(graph_upload.MODULES_ROUTE, KeyRole.CONTRIBUTOR)
def modules(call: TeamRequest) -> Json:
    store = _store(call)
    try:
        valid = float(call.query.get("valid", "inf"))
    except ValueError:
        raise MemexError("`valid` must be a time in seconds.") from None
    return {"modules": store.modules(GraphVersion(call.project, valid, math.inf))}


@ROUTES.get(graph_upload.COMMITS_ROUTE, KeyRole.CONTRIBUTOR)
def commits(call: TeamRequest) -> Json:
    return {"commits": mined_facts.stored_ids(_store(call), call.project)}


@ROUTES.post(graph_upload.ROUTE, KeyRole.CONTRIBUTOR, largest=graph_upload.MAX_BYTES)
def receive(call: TeamRequest) -> Response:
    store, project = _store(call), call.project
    try:
        tip = graph_upload.apply(store, project, call.body, f"key {call.key.name}")
    except graph_upload.StaleBase as error:
        return JSONResponse({"error": str(error)}, 409)
    sequel = None if "more" in call.query else BackgroundTask(_cluster, store, project)
    return JSONResponse({"tip": tip}, background=sequel)


def _store(call: TeamRequest) -> Store:
    project = call.project  # which a key may be refused, even while the store is down
    return call.service.manager.store_of(project)


def _cluster(store: Store, project: str) -> None:
    with _clustering, suppress(Unavailable):  # the next step tries again
        clusterings.refresh(store, project)
