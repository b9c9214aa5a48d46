"""Parse the `as_of` and `known_at` parameters, and spans of time."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime

from memex_v1.knowledge.model.fact import Instant, Moment
from memex_v1.knowledge.model.rows import HistoryStep
from memex_v1.repo import history
from memex_v1.repo.git import Git
from memex_v1.util.errors import MemexError

ANCESTORS = 5  # that a moment knows of its commit

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_EXAMPLE = "an ISO date such as 2026-03-01 or 2026-03-01T14:00:00Z"


def moment_of(
    find: Callable[[str], Moment | None], findable: str, as_of: str | None, known_at: str | None
) -> Moment:
    as_of = (as_of or "").strip()
    known = _time_of("known_at", known_at)
    if not as_of:
        return Moment(None, known)
    if (time := _time(as_of)) is not None:
        return Moment(Instant(time), known)
    if moment := find(as_of[:200]):
        return moment._replace(known=known)
    raise MemexError(
        f"as_of {as_of[:80]!r} is neither a {findable} nor a time. Give one, or {_EXAMPLE}."
    )


def at_revision(git: Git, revision: str) -> Moment | None:
    if not (commit := git.resolve(revision)):
        return None
    own, *ancestors = history.read_log(git, commit, count=ANCESTORS)
    return Moment(Instant(own.time, commit), math.inf, {*own.parents, *(a.id for a in ancestors)})


def step_at(steps: Sequence[HistoryStep], moment: Moment) -> HistoryStep | None:
    if valid := moment.valid:
        named = [step for step in steps if step.commit == valid.commit]
        steps = named or [step for step in steps if step.time <= valid.time]
    return steps[-1] if steps else None


def span_of(start: tuple[str, str | None], end: tuple[str, str | None]) -> tuple[float, float]:
    """Parse a span of time. Each end is a parameter's name and its value."""
    first, last = _time_of(*start, starts=True), _time_of(*end)
    if first > last:
        raise MemexError(f"{start[0]} is after {end[0]}. Give the earlier time first.")
    return first, last


def _time_of(field: str, text: str | None, starts: bool = False) -> float:
    """Parse one end of a span, which is open if none is given."""
    if not (text := (text or "").strip()):
        return -math.inf if starts else math.inf
    if (time := _time(text, starts)) is None:
        raise MemexError(f"{field} {text[:80]!r} is not a time. Give {_EXAMPLE}.")
    return time


def _time(text: str, starts: bool = False) -> float | None:
    """Parse ISO time, local by default. A bare day means its end, unless it `starts` a span."""
    try:
        whole = f"{text}T23:59:59.999999" if _DATE.fullmatch(text) and not starts else text
        return datetime.fromisoformat(whole).timestamp() if _DATE.match(text) else None
    except (ValueError, OverflowError, OSError):
        return None
