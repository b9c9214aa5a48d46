"""The process in which a grammar meets a text first. It is run as a lone script, by `trials`.

A request is a line of fields, divided by NUL, and then the text. The child answers with one byte
when it has loaded the grammar, and with another when it has parsed the text. It ends with its
input, and so with its parent. It imports next to nothing, since a hook may wait for its start.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would double the time to start
import faulthandler
import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec

LOADED, PARSED = b"l", b"p"
OUT_OF_TIME = 1  # the exit code that `_ClockTimer` gives

_MEMORY_BYTES = 2_000_000_000
_BLOCKED_SECONDS = 120  # by the clock, for a grammar that is stuck without using the processor
_CLOCK_ALLOWANCE = 5  # for a busy machine


def main() -> None:
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)  # the parent hears it too
    _limit_resources()
    binding = _load("tree_sitter._binding", sys.argv[1])
    timer = _ClockTimer() if sys.platform == "win32" else _KernelTimer()
    languages: dict[tuple[str, str], object] = {}
    while header := sys.stdin.buffer.readline():
        module, file, function, seconds, size = map(os.fsdecode, header.split(b"\0"))
        data = sys.stdin.buffer.read(int(size))
        if (file, function) not in languages:
            languages[file, function] = binding["Language"](_load(module, file)[function]())
        _answer(LOADED)
        timer.start(float(seconds))
        binding["Parser"](languages[file, function]).parse(data)
        timer.stop()
        _answer(PARSED)


def _answer(byte: bytes) -> None:
    os.write(sys.stdout.fileno(), byte)


def _load(name: str, file: str) -> dict[str, type]:
    """Load a compiled module without its package, whose imports are slow."""
    loader = ExtensionFileLoader(name, file)
    module = loader.create_module(ModuleSpec(name, loader, origin=file))
    loader.exec_module(module)
    return vars(module)


def _limit_resources() -> None:
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the text
    try:
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    except (OSError, ValueError):  # the limit is lower already, or this is macOS
        return


class _KernelTimer:
    """Has the system end this process when it has used its processor time."""

    def __init__(self) -> None:
        signals = (_signal.SIGPROF, _signal.SIGALRM)
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, signals)
        for number in signals:
            _signal.signal(number, _signal.SIG_DFL)

    def start(self, seconds: float) -> None:
        _signal.setitimer(_signal.ITIMER_PROF, seconds)
        _signal.alarm(_BLOCKED_SECONDS)

    def stop(self) -> None:
        _signal.setitimer(_signal.ITIMER_PROF, 0)
        _signal.alarm(0)


class _ClockTimer:
    """Ends a parse by the clock, on systems with no timer for CPU time.

    Its thread is in C, and needs no GIL.
    """

    def start(self, seconds: float) -> None:
        faulthandler.dump_traceback_later(seconds * _CLOCK_ALLOWANCE, exit=True)

    def stop(self) -> None:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
