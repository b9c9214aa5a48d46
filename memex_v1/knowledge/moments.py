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
    as_of, known_at = (as_of or "").strip(), (known_at or "").strip()
    known = _time(known_at) if known_at else math.inf
    if known is None:
        raise MemexError(f"known_at {known_at[:80]!r} is not a time. Give {_EXAMPLE}.")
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


def _time(text: str) -> float | None:
    """A day means its end, and a time without a zone is local."""
    try:
        whole = f"{text}T23:59:59.999999" if _DATE.fullmatch(text) else text
        return datetime.fromisoformat(whole).timestamp() if _DATE.match(text) else None
    except (ValueError, OverflowError, OSError):
        return None
