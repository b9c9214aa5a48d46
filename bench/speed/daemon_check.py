"""Time a check inside the daemon, in a real repository, late in a long session.

It is timed over the daemon's socket, so the figure includes HTTP. The floor is an event that the
guard has nothing to do for. Each edit repeats a statement, so that it rests on real names.
"""

import ast
import random
import time
from collections.abc import Iterator
from pathlib import Path

from bench.speed import seed_facts
from bench.speed.figures import Figure, interleaved, p95, spread
from bench.speed.sandbox import scratch
from bench.speed.session import Session, warm_session
from bench.tools import BenchError

_MEASURE = "A check inside the daemon, after 500 reads"
_READS, _CHECKS = 500, 200
_THINKING_SECONDS = 0.1  # between a model's calls; a real one takes many times that


def run(repo: Path) -> Iterator[Figure]:
    with scratch() as sandbox:
        tracked, rng = sandbox.clone(repo), random.Random(0)
        sandbox.install()
        sandbox.index()
        sources = [name for name in tracked if name.endswith(".py")]
        rng.shuffle(sources)
        edits = _edits(sandbox.repo, sources, rng)
        seed_facts.fill(sandbox, [name for name, _ in edits])
        session = warm_session(sandbox, direct=True)
        for name, _ in edits:
            session.read(name)
            time.sleep(_THINKING_SECONDS)
        chosen = iter(rng.sample(edits, _CHECKS))
        floor, times = interleaved(
            _CHECKS, lambda: session.fire("SubagentStop"), lambda: _check(session, *next(chosen))
        )
        memory = sandbox.memory()
    measure = f"{_MEASURE} of {len(tracked):,} real files"
    yield Figure(measure, spread(times), spread(floor), "p95 20 ms", p95(times) < 0.02)
    yield Figure("The daemon's memory then", memory)


def _check(session: Session, name: str, line: str) -> float:
    seconds = session.check(name, line, line + line, holds=False)
    time.sleep(_THINKING_SECONDS)
    return seconds


def _edits(repo: Path, sources: list[str], rng: random.Random) -> list[tuple[str, str]]:
    edits = []
    for name in sources:
        if lines := _statements(repo / name):
            edits.append((name, rng.choice(lines)))
        if len(edits) == _READS:
            return edits
    raise BenchError(f"The repository has fewer than {_READS} Python files with functions.")


def _statements(path: Path) -> list[str]:
    """List the unique lines that are a whole statement of a function and have a call."""
    try:
        text = path.read_text("utf-8")
        nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError, OSError):
        return []
    lines = text.split("\n")
    found = (
        f"{lines[statement.lineno - 1]}\n"
        for function in nodes
        if isinstance(function, ast.FunctionDef)
        for statement in function.body
        if function.lineno < statement.lineno == statement.end_lineno
    )
    return [line for line in found if "(" in line and text.count(line) == 1]
