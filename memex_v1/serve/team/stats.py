"""The report of `memex stats --json`, of the projects that a key sees."""

from __future__ import annotations

from datetime import date

from memex_v1.knowledge import stats
from memex_v1.knowledge.team.keys import Role
from memex_v1.serve import access
from memex_v1.serve.team.routing import Call, Json, Routes

ROUTES = Routes()


@ROUTES.get("/stats", Role.VIEWER)
def report(call: Call) -> Json:
    """Edits are held on each person's machine, and the server hears of none."""
    desk, name, today = call.desk, call.query.get("repo", "").strip(), date.today()
    ids = [access.resolve(desk.library, call.key, name)] if name else desk.visible(call.key)
    outlooks = [stats.glance(desk.library.store_of(id), id) for id in ids]
    holds = stats.by_period([], today, lambda _: {"live": 0, "shadow": 0}, "host")
    return stats.report(outlooks, today) | {"holds": holds}
