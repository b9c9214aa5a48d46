"""The report of `memex stats --json`, of the projects that a key sees."""

from __future__ import annotations

from datetime import date

from memex_v1.knowledge.answers import stats
from memex_v1.knowledge.projects.published import view_without_indexing
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.serve import access
from memex_v1.serve.team.endpoints import Endpoints, Json, TeamRequest

ROUTES = Endpoints()


@ROUTES.get("/stats", KeyRole.VIEWER)
def report(call: TeamRequest) -> Json:
    """Edits are held on each person's machine, and the server hears of none."""
    service, name, today = call.service, call.query.get("repo", "").strip(), date.today()
    ids = [access.resolve(service.manager, call.key, name)] if name else service.visible(call.key)
    views = [view_without_indexing(service.manager.store_of(id), id) for id in ids]
    holds = stats.by_period([], today, lambda _: {"live": 0, "shadow": 0}, "host")
    return stats.report(views, today) | {"holds": holds}
