"""Report how the tools are used and how sound the decisions are. The JSON keys are public."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

from memex_v1.knowledge.facts.review import ReviewEntry, ReviewReason, survey
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import FactKind
from memex_v1.knowledge.model.meta_keys import REVIEWED_KEY
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter, Usage
from memex_v1.util.json_types import Json

Row = TypeVar("Row")

_DAYS = {"today": 1, "last_7_days": 7, "last_30_days": 30}


def report(views: Sequence[ProjectView], today: date) -> Json:
    usage = [row for view in views for row in view.store.usage(view.project)]
    return {
        "projects": sorted(view.project for view in views),
        "date": today.isoformat(),
        "usage": by_period(usage, today, _spent, "tool", "client"),
        "decisions": health([(view, survey(view)) for view in views]),
    }


def by_period(
    rows: Sequence[Row], today: date, total: Callable[[Sequence[Row]], Json], *fields: str
) -> Json:
    """Total the rows by period, and within each by these fields. A row has an ISO `day`."""
    firsts = {name: (today - timedelta(days - 1)).isoformat() for name, days in _DAYS.items()}
    periods = {}
    for name, first in (firsts | {"lifetime": ""}).items():
        own = [row for row in rows if attrgetter("day")(row) >= first]
        periods[name] = total(own)
        for field in fields:
            groups = groupby(sorted(own, key=attrgetter(field)), attrgetter(field))
            periods[name][f"by_{field}"] = {key: total(list(group)) for key, group in groups}
    return periods


def _spent(rows: Sequence[Usage]) -> Json:
    return {
        "calls": sum(row.calls for row in rows),
        "tokens_returned": sum(row.tokens for row in rows),
        "tokens_saved_estimate": sum(row.saved for row in rows),
    }


def health(surveys: Sequence[tuple[ProjectView, Sequence[ReviewEntry]]]) -> Json:
    views = [view for view, _ in surveys]
    entries = [(each, view.now) for view, found in surveys for each in found]
    live = [each.decision for each, _ in entries]
    stale = [each.decision for each, now in entries if confidence.is_stale(each.decision, now)]
    reasons = [set(each.reasons) for each, _ in entries]
    validations = [fact.validated.time for fact in live if fact.validated]
    last = max([*validations, *(v.store.get_meta(v.project, REVIEWED_KEY) or 0 for v in views), 0])
    every = FactFilter(kind=FactKind.DECISION, ended=True)
    drift = {ReviewReason.CHANGED, ReviewReason.GONE}
    return {
        "live": len(live),
        "validated": len(validations),
        "unvalidated": len(live) - len(validations),
        "stale": len(stale),
        "code_changed": sum(bool(each & drift) for each in reasons),
        "possible_conflicts": sum(ReviewReason.CONFLICT in each for each in reasons),
        "mined": {
            "live": sum(not fact.is_trusted for fact in live),
            "stale": sum(not fact.is_trusted for fact in stale),
        },
        "ended": sum(view.store.count(view.project, every) for view in views) - len(live),
        "last_review": datetime.fromtimestamp(int(last), UTC).isoformat() if last else None,
    }
