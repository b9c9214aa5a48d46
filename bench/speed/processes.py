"""Read the CPU time and memory of a process and its descendants from Linux's /proc."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bench.tools import BenchError

_PROC = Path("/proc")


class Process(NamedTuple):
    pid: int
    parent: int
    seconds: float  # of CPU, without its children's
    megabytes: float  # resident, so that shared pages count once for each process


def process_tree(pid: int) -> list[Process]:
    running = _running()
    found = [process for process in running if process.pid == pid]
    for member in found:
        found += (process for process in running if process.parent == member.pid)
    return found


def megabytes(pid: int) -> float:
    return sum(process.megabytes for process in process_tree(pid))


def child(parent: int, word: str) -> int | None:
    """Find the child that has this word in its command."""
    for process in process_tree(parent)[1:]:
        with suppress(OSError):
            command = (_PROC / str(process.pid) / "cmdline").read_text()
            if process.parent == parent and re.search(rf"\b{word}\b", command):
                return process.pid
    return None


def _running() -> list[Process]:
    if not _PROC.exists():
        raise BenchError("The memory of several processes can only be measured on Linux.")
    found, tick, page = [], os.sysconf("SC_CLK_TCK"), os.sysconf("SC_PAGE_SIZE")
    for pid in filter(str.isdigit, os.listdir(_PROC)):
        with suppress(OSError):  # it has just ended
            fields = (_PROC / pid / "stat").read_bytes().rpartition(b")")[2].split()
            parent, user, system, pages = (int(fields[at]) for at in (1, 11, 12, 21))
            found.append(Process(int(pid), parent, (user + system) / tick, pages * page / 1e6))
    return found
