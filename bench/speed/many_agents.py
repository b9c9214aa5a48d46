"""Run many agents at once in one repository, check every verdict, and sample the daemon's size.

Each agent works through modules of its own: it reads one and a module that uses it, and edits the
user, before and after someone else changes the signature. The hold also proves that both reads
were kept. All of them read one module that never changes.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count

from bench.speed.figures import Figure, ms
from bench.speed.project import body, generated, module, name
from bench.speed.sandbox import Sandbox, replace
from bench.speed.session import Session, warm_session
from memex_v1.daemon import client, failures

_AGENTS, _EVENTS, _FILES = 16, 10_000, 20_000
_FIRST = 5_000  # from here on no module that is used is also edited
_MEGABYTES, _GROWTH = 120, 0.1


def run() -> Iterator[Figure]:
    with generated(_FILES) as sandbox, ThreadPoolExecutor(_AGENTS) as pool:
        sessions, start = [warm_session(sandbox) for _ in range(_AGENTS)], time.perf_counter()
        working = [pool.submit(_work, session, n) for n, session in enumerate(sessions)]
        sizes = [(0, sandbox.megabytes())]
        while wait(working, timeout=1).not_done:
            sizes.append((sum(session.events for session in sessions), sandbox.megabytes()))
        seconds, last = time.perf_counter() - start, sandbox.megabytes()
        worker = sandbox.workers_memory()
        verdicts = [right for future in working for right in future.result()]
        yield _verdict_figure(sandbox, sessions, verdicts, seconds)
    half = next(size for events, size in [*sizes, (_EVENTS, last)] if events >= _EVENTS / 2)
    peak = max(last, *(size for _, size in sizes))
    yield Figure(
        "The daemon's memory during that",
        f"{half:.0f} MB halfway, {last:.0f} MB at the end, {peak:.0f} MB at most; {worker}",
        f"{sizes[0][1]:.0f} MB at the start",
        f"{_MEGABYTES} MB, and within {_GROWTH:.0%} in the second half",
        peak <= _MEGABYTES and last <= half * (1 + _GROWTH),
    )


def _work(session: Session, number: int) -> list[bool]:
    """Play one agent, and return whether each verdict was right."""
    verdicts = []
    for used in count(_FIRST + number, _AGENTS):
        if session.events >= _EVENTS / _AGENTS:
            break
        user = 2 * used
        for n in (1, used, user):
            session.read(name(n))
        for k, is_stale in enumerate((False, True, False)):
            if is_stale:
                replace(session.sandbox.repo / name(used), module(used, "value, extra"))
            line = body(user, k)
            _, held = session.propose(name(user), line, f"{line} + 1", apply=True)
            verdicts.append(held == is_stale)
    return verdicts


def _verdict_figure(
    sandbox: Sandbox, sessions: list[Session], verdicts: list[bool], seconds: float
) -> Figure:
    events, wrong = sum(session.events for session in sessions), verdicts.count(False)
    slowest = max(session.slowest for session in sessions)
    began = time.time() - seconds
    missed = sum(failure.time >= began for failure in failures.recent(sandbox.state))
    return Figure(
        f"{_AGENTS} agents at once, {events:,} events in {seconds:.0f} s",
        f"{wrong} of {len(verdicts):,} verdicts wrong, {missed} missed, slowest {ms(slowest)}",
        "",
        "none wrong, none missed",
        not wrong and not missed and slowest < client.GUARD_TIMEOUT,
    )
