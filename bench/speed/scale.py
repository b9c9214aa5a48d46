"""Time checks at ten times the usual size. The floor is the same check in a small repository."""

import time
from collections.abc import Iterator
from functools import partial
from statistics import median

from bench.speed.figures import Figure, interleaved, ms, spread
from bench.speed.project import Checks, generated, module, name
from bench.speed.session import Session, warm_session

_FILES, _READS, _CHANGED = 100_000, 5_000, 5_000
_FIRST = 1_000  # above the modules that the checks use
_EDIT_EVERY = 10  # reads; each edit makes one more view for the session to have read in
_GROWTH = 1.25
_REST_SECONDS = 3


def run() -> Iterator[Figure]:
    with generated(200) as small, generated(_FILES) as large:
        large.git("switch", "--quiet", "--create", "other")
        changed = range(_FIRST + _READS // 2, _FIRST + _READS // 2 + _CHANGED)
        large.commit({name(n): module(n, "value, more=0") for n in changed})
        large.git("switch", "--quiet", "main")
        large.install()
        session = warm_session(large)
        floor, checks = Checks(warm_session(small)), Checks(session)
        _read_much(session)
        yield from _compare(f"{_FILES:,} files, {_READS:,} reads", checks, floor)
        large.git("switch", "--quiet", "other")
        first = checks.passing()
        yield Figure(f"The first check after a checkout of {_CHANGED:,} files", ms(first))
        yield from _compare("after that checkout", checks, floor)
        news = session.fire("UserPromptSubmit", prompt="Go on.")
        is_told = bool(session.notice)
        yield Figure("The prompt that tells of it", ms(news), "", "told in time", is_told)
        memory = large.memory()
    yield Figure("The daemon's memory then", memory)


def _read_much(session: Session) -> None:
    session.direct = True
    for n in range(_FIRST, _FIRST + _READS):
        session.read(name(n))
        if n % _EDIT_EVERY == 0:
            session.sandbox.write({name(199): module(199, f"value, extra_{n}")})
    session.direct = False


def _compare(when: str, checks: Checks, floor: Checks) -> Iterator[Figure]:
    time.sleep(_REST_SECONDS)
    for kind, timer in (
        ("A passing check", Checks.passing),
        ("A holding check", Checks.holding),
        ("A check that finds a new caller", Checks.finding_a_caller),
    ):
        small, large = interleaved(40, partial(timer, floor), partial(timer, checks))
        growth = median(large) / median(small)
        result = f"{spread(large)}: {growth:.2f} times the floor"
        yield Figure(
            f"{kind}, {when}", result, spread(small), f"{_GROWTH} times", growth <= _GROWTH
        )
