"""Time what one agent waits for, from the start of a hook to its answer."""

import time
from collections.abc import Iterator
from itertools import count
from statistics import median

from bench.agent import tool_call
from bench.speed.figures import Figure, bare_start, in_bare_starts, interleaved, ms, spread, timed
from bench.speed.project import Checks, body, generated, module, name
from bench.speed.sandbox import MEMEX, Sandbox, scratch
from bench.speed.session import Session, warm_session
from bench.tools import run
from memex_v1.daemon import control

SMALL, LARGE = 200, 20_000
_ROUNDS = 60
_THINKING_SECONDS = 0.2


def checks() -> Iterator[Figure]:
    for files, worktrees in ((SMALL, 1), (LARGE, 1), (LARGE, 8)):
        where = f"{files:,} files" + (f", {worktrees} worktrees" if worktrees > 1 else "")
        with generated(files) as sandbox:
            for n in range(1, worktrees):
                _add_worktree(sandbox, n)
            edits = Checks(session := warm_session(sandbox))
            time.sleep(worktrees - 1)  # a model's first thoughts, in which the others are surveyed
            timers = bare_start, edits.passing, edits.holding, edits.finding_a_caller
            bare, passing, holding, finding = interleaved(_ROUNDS, *timers)
            memory = sandbox.memory()
        yield in_bare_starts(f"A passing check, {where}", passing, bare, 1.7)
        yield in_bare_starts(f"A holding check, {where}", holding, bare, 2.5)
        yield in_bare_starts(f"A check that finds a new caller, {where}", finding, bare, 2.5)
        yield Figure(f"The daemon's memory then, with {len(session.facts)} facts given", memory)


def _add_worktree(sandbox: Sandbox, n: int) -> None:
    """Add a worktree with work of its own. The first changes a body that the checks rest on."""
    sandbox.git("worktree", "add", "--quiet", f"../side-{n}")
    changed = [*range(1000 * n, 1000 * n + 10), *([50] if n == 1 else [])]
    sandbox.write(
        {f"../side-{n}/{name(m)}": module(m).replace("return", "return -") for m in changed}
    )


def while_indexing() -> Iterator[Figure]:
    """Time checks during `memex init`, which unlike the worker runs at full priority."""
    with generated(LARGE, indexed=False) as sandbox:
        edits = Checks(warm_session(sandbox))
        idle = [bare_start() for _ in range(_ROUNDS)]
        rounds = []
        with sandbox.indexing() as process:
            while process.poll() is None:
                rounds.append((bare_start(), edits.passing(), edits.holding()))
                time.sleep(_THINKING_SECONDS)
    bare, passing, holding = zip(*rounds, strict=True)
    yield in_bare_starts("A passing check, during a full index", passing, bare, 1.7)
    yield in_bare_starts("A holding check, during a full index", holding, bare, 2.5)
    yield Figure("A bare start during that index", spread(bare), spread(idle))


def calls() -> Iterator[Figure]:
    with generated(LARGE) as sandbox:
        session, numbers = warm_session(sandbox), count()
        bare, read, listing, tests = interleaved(
            _ROUNDS,
            bare_start,
            lambda: session.read(name(next(numbers))),
            lambda: session.use(tool_call("Bash", command=f"ls pkg/d{next(numbers)}"), "m0.py"),
            lambda: session.use(
                tool_call("Bash", command=f"pytest -k {next(numbers)}"), "1 passed"
            ),
        )
    yield in_bare_starts("All hooks of one read", read, bare, 2)
    yield in_bare_starts("All hooks of `ls`", listing, bare, 4)
    yield in_bare_starts("All hooks of `pytest`, which might write", tests, bare, 4)


def pauses() -> Iterator[Figure]:
    with generated(LARGE) as sandbox:
        session = warm_session(sandbox)
        Checks(session)
        bare, status, *kinds = interleaved(
            _ROUNDS // 2,
            bare_start,
            lambda: timed(lambda: sandbox.git("status")),
            lambda: Session(sandbox).start(),
            lambda: session.fire("UserPromptSubmit", prompt="Go on."),
            lambda: session.fire("SessionStart", source="resume"),
        )
    floor = f"bare start {ms(median(bare))}, `git status` {ms(median(status))}"
    most = 2 * median(bare) + median(status)
    for kind, times in zip(("Session start", "A prompt", "Resume"), kinds, strict=True):
        target = f"{ms(most)}: 2 bare starts and `git status`"
        yield Figure(
            f"{kind}, {LARGE:,} files", spread(times), floor, target, median(times) <= most
        )


def cold_start() -> Iterator[Figure]:
    with generated(LARGE) as sandbox:
        session, turns = warm_session(sandbox), count()
        Checks(session)
        answers: list[bool] = []

        def greeting() -> float:
            control.stop(sandbox.state)
            seconds = (fresh := Session(sandbox)).start()
            answers.append(bool(fresh.notice))
            return seconds

        def hold() -> float:
            control.stop(sandbox.state)
            sandbox.write({name(50): module(50, f"value, extra_{next(turns)}")})
            seconds, held = session.propose(name(100), body(100, 11), f"{body(100, 11)} + 1")
            answers.append(held)
            return seconds

        bare, *kinds = interleaved(5, bare_start, greeting, hold)
    for index, kind in enumerate(("session start", "stale edit")):
        times, right = kinds[index], answers[index::2]
        result = f"{ms(median(times))}, at most {ms(max(times))}"
        result += f"; {sum(right)} of {len(right)} right"
        measure = f"A {kind} with no daemon running, {LARGE:,} files"
        yield Figure(measure, result, spread(bare), "right, in 2 s", all(right) and max(times) <= 2)


def help_page() -> Iterator[Figure]:
    with scratch() as sandbox:
        bare, times = interleaved(
            20, bare_start, lambda: timed(lambda: run(MEMEX, "--help", env=sandbox.env))
        )
    yield Figure("`memex --help`", spread(times), spread(bare), "300 ms", median(times) <= 0.3)
