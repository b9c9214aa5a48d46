"""Print for the commands. Control characters are escaped, so no text can steer the terminal."""

import json
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TextIO

# Controls but tab and newline, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "") -> None:
    _write(text, sys.stdout)


def say_json(value: object) -> None:
    say(json.dumps(value, indent=2))


def redraw(text: str) -> None:
    """Replace what is on the screen; in a pipe, add to it."""
    sys.stdout.write("\x1b[H\x1b[2J" if sys.stdout.isatty() else "\n")
    say(text)


def complain(text: str) -> None:
    """Print a warning or an error on standard error."""
    _write(f"memex: {text}", sys.stderr)


complain_once = cache(complain)  # of a store that cannot be reached, which many projects may use


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Show a progress bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "{task.description:16}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console, is_hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(*columns, console=console, transient=True, disable=is_hidden) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def local_time(when: float, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.strftime(pattern, time.localtime(when))


def _write(text: str, stream: TextIO) -> None:
    escaped = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    print(escaped.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


@contextmanager
def complain_if_slow(text: str, seconds: float = 2) -> Iterator[None]:
    timer = threading.Timer(seconds, complain, [text])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
