"""What a caller means by `as_of` and `known_at`."""

from __future__ import annotations

import math
import re
from datetime import datetime

from memex_v1.errors import MemexError
from memex_v1.knowledge.facts.model import Instant, Moment
from memex_v1.repo import history
from memex_v1.repo.git import Git

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ANCESTORS = 5
_EXAMPLE = "an ISO date such as 2026-03-01 or 2026-03-01T14:00:00Z"


def moment_of(git: Git, as_of: str | None, known_at: str | None) -> Moment:
    as_of = (as_of or "").strip()
    known = _time_of("known_at", known_at)
    if not as_of:
        return Moment(None, known)
    if (time := _time(as_of)) is not None:
        return Moment(Instant(time), known)
    if commit := git.resolve(as_of[:200]):
        own, *ancestors = history.logged(git, commit, count=_ANCESTORS)
        return Moment(Instant(own.time, commit), known, {*own.parents, *(a.id for a in ancestors)})
    raise MemexError(
        f"as_of {as_of[:80]!r} is neither a commit of this clone nor a time. "
        f"Give a commit, branch or tag, or {_EXAMPLE}."
    )


def span_of(start: tuple[str, str | None], end: tuple[str, str | None]) -> tuple[float, float]:
    """Each end is a parameter's name and what was given for it."""
    first, last = _time_of(*start, starts=True), _time_of(*end)
    if first > last:
        raise MemexError(f"{start[0]} is after {end[0]}. Give the earlier time first.")
    return first, last


def _time_of(field: str, text: str | None, starts: bool = False) -> float:
    """One end of a span, which is open if none is given."""
    if not (text := (text or "").strip()):
        return -math.inf if starts else math.inf
    if (time := _time(text, starts)) is None:
        raise MemexError(f"{field} {text[:80]!r} is not a time. Give {_EXAMPLE}.")
    return time


def _time(text: str, starts: bool = False) -> float | None:
    """A day means its end unless it `starts` a span, and a time without a zone is local."""
    try:
        whole = f"{text}T23:59:59.999999" if _DATE.fullmatch(text) and not starts else text
        return datetime.fromisoformat(whole).timestamp() if _DATE.match(text) else None
    except (ValueError, OverflowError, OSError):
        return None
