"""Where laptops publish the code graph, since the server has no checkout to derive it from."""

from __future__ import annotations

import math
import threading
from contextlib import suppress

from starlette.background import BackgroundTask
from starlette.responses import JSONResponse, Response

from memex_v1.errors import MemexError
from memex_v1.knowledge import harvest
from memex_v1.knowledge.clusters import keeping
from memex_v1.knowledge.graph.rows import At
from memex_v1.knowledge.store import Store, Unavailable
from memex_v1.knowledge.team import parcels
from memex_v1.knowledge.team.keys import Role
from memex_v1.knowledge.transfer.marks import FORCED
from memex_v1.serve.team.routing import Call, Json, Routes

ROUTES = Routes()

_STEPS = 1_000  # the latest, among which a laptop looks for where its branch left the line
_clustering = threading.Lock()  # one at a time leaves the interpreter to those who are waiting


@ROUTES.get(parcels.ROUTE, Role.CONTRIBUTOR)
def steps(call: Call) -> Json:
    store, project = _store(call), call.project
    return {
        "line": store.line(project)[-_STEPS:],
        "forced": store.get(project, FORCED) or 0,
    }


@ROUTES.get(parcels.MODULES_ROUTE, Role.CONTRIBUTOR)
def modules(call: Call) -> Json:
    store = _store(call)
    try:
        valid = float(call.query.get("valid", "inf"))
    except ValueError:
        raise MemexError("`valid` must be a time in seconds.") from None
    return {"modules": store.modules(At(call.project, valid, math.inf))}


@ROUTES.get(parcels.COMMITS_ROUTE, Role.CONTRIBUTOR)
def commits(call: Call) -> Json:
    return {"commits": harvest.stored_ids(_store(call), call.project)}


@ROUTES.post(parcels.ROUTE, Role.CONTRIBUTOR, largest=parcels.LARGEST)
def receive(call: Call) -> Response:
    store, project = _store(call), call.project
    try:
        tip = parcels.take(store, project, call.body, f"key {call.key.name}")
    except parcels.Overtaken as error:
        return JSONResponse({"error": str(error)}, 409)
    sequel = None if "more" in call.query else BackgroundTask(_cluster, store, project)
    return JSONResponse({"tip": tip}, background=sequel)


def _store(call: Call) -> Store:
    project = call.project  # which a key may be refused, even while the store is down
    return call.desk.library.store_of(project)


def _cluster(store: Store, project: str) -> None:
    with _clustering, suppress(Unavailable):  # the next step tries again
        keeping.refresh(store, project)
