"""The route that gives the report of `memex stats --json`, for the projects that a key sees."""

from datetime import date

from memex_v1.knowledge.answers import stats
from memex_v1.knowledge.projects.published import view_without_indexing
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.serve import access
from memex_v1.serve.team.endpoints import Endpoint, TeamRequest
from memex_v1.util.json_types import Json


def report(request: TeamRequest) -> Json:
    service, key, today = request.service, request.key, date.today()
    ids = service.visible_projects(key)
    if name := request.query.get("repo", "").strip():
        ids = [access.resolve(key, name, ids)]
    views = [view_without_indexing(service.manager.store_of(id), id) for id in ids]
    # Edits are held on each person's machine, and the server hears of none.
    holds = stats.by_period([], today, lambda _: {"live": 0, "shadow": 0}, "host")
    return stats.report(views, today) | {"holds": holds}


ENDPOINTS = [Endpoint("GET", "/stats", KeyRole.VIEWER, report)]
