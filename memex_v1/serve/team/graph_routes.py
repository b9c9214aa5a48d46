"""The routes by which checkouts publish the code graph, which the server cannot derive."""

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
from memex_v1.serve.team.endpoints import Endpoint, TeamRequest
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_MAX_STEPS = 1_000  # the latest, among which a checkout looks for where its branch began
_clustering = threading.Lock()  # one at a time leaves the interpreter to those who are waiting


def list_steps(request: TeamRequest) -> Json:
    store, project = request.store, request.project
    steps = store.steps(project)[-_MAX_STEPS:]
    return {"line": steps, "forced": store.get_meta(project, FORCED) or 0}


def list_modules(request: TeamRequest) -> Json:
    store = request.store
    try:
        valid = float(request.query.get("valid", "inf"))
    except ValueError:
        raise MemexError("`valid` must be a time in seconds.") from None
    return {"modules": store.modules(GraphVersion(request.project, valid, math.inf))}


def list_commits(request: TeamRequest) -> Json:
    return {"commits": mined_facts.stored_ids(request.store, request.project)}


def upload(request: TeamRequest) -> Response:
    store, project = request.store, request.project
    try:
        tip = graph_upload.apply(store, project, request.body, f"key {request.key.name}")
    except graph_upload.StaleBase as error:
        return JSONResponse({"error": str(error)}, 409)
    clustering = None if "more" in request.query else BackgroundTask(_cluster, store, project)
    return JSONResponse({"tip": tip}, background=clustering)


def _cluster(store: Store, project: str) -> None:
    with _clustering, suppress(Unavailable):  # the next step tries again
        clusterings.refresh(store, project)


ENDPOINTS = [
    Endpoint("GET", graph_upload.ROUTE, KeyRole.CONTRIBUTOR, list_steps),
    Endpoint("GET", graph_upload.MODULES_ROUTE, KeyRole.CONTRIBUTOR, list_modules),
    Endpoint("GET", graph_upload.COMMITS_ROUTE, KeyRole.CONTRIBUTOR, list_commits),
    Endpoint("POST", graph_upload.ROUTE, KeyRole.CONTRIBUTOR, upload, graph_upload.MAX_BYTES),
]
