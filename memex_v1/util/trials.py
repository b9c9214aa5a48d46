"""Try a parse in a child process, to learn whether this process would survive it.

A grammar is C code that can crash, or loop where nothing can interrupt it. A tree cannot be sent
between processes, so a text that passes is parsed again by the caller. Each thread that asks gets
a child to itself, so a hang delays no other. Time is the child's processor time, so a busy machine
fails no text.
"""

import atexit
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cache
from importlib import import_module

from memex_v1.util import limits, trial_child
from memex_v1.util.cache import Cache

Grammar = Callable[[], object]  # the function of a tree-sitter wheel that gives its language

_MOST_IDLE = 8
_KEPT_OUTCOMES = 4_096


class Outcome(Enum):
    PARSED = "parsed"
    CRASHED = "crashed"
    TIMED_OUT = "did not finish"
    UNTRIED = "was not tried"  # no child could be started, which says nothing of the text


class _Child:
    def __init__(self) -> None:
        binding = _file_of("tree_sitter._binding")
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", trial_child.__file__, binding],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=os.path.abspath(os.sep),  # or it would keep a worktree in use
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def parse(self, request: bytes) -> Outcome:
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(request)
            process.stdin.flush()
        except OSError:
            return Outcome.UNTRIED
        answer = process.stdout.read(len(trial_child.LOADED + trial_child.PARSED))
        if answer.endswith(trial_child.PARSED):
            return Outcome.PARSED
        if answer != trial_child.LOADED:
            return Outcome.UNTRIED
        out_of_time = trial_child.OUT_OF_TIME if sys.platform == "win32" else -signal.SIGPROF
        return Outcome.TIMED_OUT if process.wait() == out_of_time else Outcome.CRASHED

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


_idle: list[_Child] = []
_outcomes: Cache[tuple[Grammar, int, int], Outcome] = Cache(_KEPT_OUTCOMES)


def try_parse(grammar: Grammar, data: bytes) -> Outcome:
    """Parse `data` in a child, unless that was done lately, and say how it went."""
    key = grammar, len(data), hash(data)
    if known := _outcomes.get(key):
        return known
    request = _request(grammar, data)
    outcome = _ask(_idle_child(), request)
    if outcome in (Outcome.CRASHED, Outcome.UNTRIED):
        # The child may have been killed from outside, or damaged by an earlier text.
        outcome = _ask(None, request)
    return outcome if outcome is Outcome.UNTRIED else _outcomes.add(key, outcome)


def _request(grammar: Grammar, data: bytes) -> bytes:
    seconds = limits.PARSE_SECONDS + len(data) / limits.PARSE_BYTES_PER_SECOND
    module = grammar.__module__
    fields = module, _file_of(module), grammar.__name__, str(seconds), str(len(data))
    return b"\0".join(map(os.fsencode, fields)) + b"\n" + data


@cache
def _file_of(module: str) -> str:
    return os.path.abspath(str(import_module(module).__file__))


def _idle_child() -> _Child | None:
    try:
        return _idle.pop()
    except IndexError:
        return None


def _ask(child: _Child | None, request: bytes) -> Outcome:
    """Send a request to `child`, or to a new one, and keep the child if it is sound."""
    try:
        child = child or _Child()
    except OSError:
        return Outcome.UNTRIED
    outcome = Outcome.UNTRIED
    try:
        outcome = child.parse(request)
    finally:
        if outcome is Outcome.PARSED and len(_idle) < _MOST_IDLE:
            _idle.append(child)
        else:
            child.close()
    return outcome


@atexit.register
def _close_idle() -> None:
    while child := _idle_child():
        child.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # two processes cannot share a child
