"""Time all the hooks of a command that writes nothing, in a clean tree and in a used one."""

from collections.abc import Iterator
from functools import partial

from bench.agent import tool_call
from bench.speed.figures import Figure, bare_start, in_bare_starts, interleaved, ms
from bench.speed.hooks import LARGE, SMALL
from bench.speed.project import generated, module, name
from bench.speed.sandbox import Sandbox
from bench.speed.session import Session, warm_session
from bench.tools import BenchError

_ROUNDS = 40
_MOST_BARE_STARTS = 4
_READ_FILES = 30

# Only the hooks are timed, so a command is not run. Of the last two, memex cannot know the effect.
_OUTPUTS = {"ls": "pkg", "python3 -c pass": "", "pytest": "1 passed"}


def run() -> Iterator[Figure]:
    for files in (SMALL, LARGE):
        with generated(files) as sandbox:
            sandbox.commit({".gitignore": ".env\ndata/\nnode_modules/\n"})
            yield from _measure(sandbox, f"{files:,} files, clean")
            sandbox.write(_uncommitted_work() | _ignored_files())
            yield from _measure(sandbox, f"{files:,} files, used")


def _uncommitted_work() -> dict[str, str]:
    changed = {name(n): module(n, "value, scale=1") for n in range(20)}
    untracked = {f"pkg/drafts/m{n}.py": module(n) for n in range(10)}
    return changed | untracked


def _ignored_files() -> dict[str, str]:
    data = {f"data/part_{n}.csv": f"{n},north,12.50\n" * 1000 for n in range(200)}
    packages = {f"node_modules/p{n // 10}/f{n}.js": f"exports.n = {n};\n" for n in range(5000)}
    return {".env": "MODE=local\n"} | data | packages


def _measure(sandbox: Sandbox, where: str) -> Iterator[Figure]:
    session = warm_session(sandbox)
    for n in range(_READ_FILES):
        session.read(name(n))
    timers = [partial(_time_hooks, session, command) for command in _OUTPUTS]
    bare, *commands = interleaved(_ROUNDS, bare_start, *timers)
    for command, times in zip(_OUTPUTS, commands, strict=True):
        measure = f"All hooks of `{command}`, {where}"
        figure = in_bare_starts(measure, times, bare, _MOST_BARE_STARTS)
        yield figure._replace(result=f"{figure.result}; the first {ms(times[0])}")


def _time_hooks(session: Session, command: str) -> float:
    call = tool_call("Bash", command=command)
    seconds = session.fire("PreToolUse", "Bash", **call)
    held = session.held
    seconds += session.fire("PostToolUse", "Bash", **call, tool_response={})
    seconds += session.end_turn(call, _OUTPUTS[command])
    if held or session.warnings:
        raise BenchError(f"`{command}` was held, or went unchecked. {session.warnings}")
    return seconds
