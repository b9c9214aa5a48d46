"""Take timings, and turn them into the rows of a table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

HEADER = "| Measure | Result | Floor | Target | Met |\n|---|---|---|---|---|"

Times = Sequence[float]  # in seconds


class Figure(NamedTuple):
    measure: str
    result: str
    floor: str = ""
    target: str = ""
    met: bool | None = None  # None where there is no target

    def __str__(self) -> str:
        return f"| {' | '.join(self[:4])} | { {True: 'yes', False: 'NO', None: ''}[self.met] } |"


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def bare_start() -> float:
    """Time the start of a bare interpreter: the least that any hook in Python can cost."""
    command = [os.path.realpath(sys.executable), "-I", "-S", "-c", ""]
    return timed(lambda: subprocess.run(command, input=b"{}", stdout=subprocess.PIPE, check=True))


def interleaved(rounds: int, *timers: Callable[[], float]) -> list[Times]:
    """Run the timers in turn, so a busy moment weighs on all alike, and return each one's times."""
    return list(zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True))


def p95(times: Times) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def spread(times: Times) -> str:
    return f"{ms(statistics.median(times))} (p95 {ms(p95(times))})"


def range_of(times: Times) -> str:
    return f"{ms(statistics.median(times))} (p95 {ms(p95(times))}, at most {ms(max(times))})"


def in_bare_starts(measure: str, times: Times, bare: Times, most: float) -> Figure:
    ratio = statistics.median(times) / statistics.median(bare)
    result = f"{spread(times)}: {ratio:.2f} bare starts"
    return Figure(measure, result, spread(bare), f"{most} bare starts", ratio <= most)


def against_p95(measure: str, times: Times, most: float, floor: str = "", more: str = "") -> Figure:
    target = f"p95 {most * 1000:.0f} ms"
    return Figure(measure, range_of(times) + more, floor, target, p95(times) < most)
