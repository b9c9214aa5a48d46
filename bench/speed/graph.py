"""Time the graph in a real repository: a full index, then changes and tool calls on top of it."""

import resource
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import tree_sitter

from bench.speed import graph_updates, processes, seed_facts, tool_calls
from bench.speed.figures import Figure, timed
from bench.speed.sandbox import Sandbox, scratch
from memex_v1.code.languages import language_named, language_of
from memex_v1.knowledge.model.paths import is_indexed

_ROUNDS = 3
_PARSES, _MEGABYTES = 4, 300
_SAMPLE_SECONDS = 0.2


class _Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def run(repo: Path) -> Iterator[Figure]:
    with scratch() as sandbox:
        tracked = sandbox.clone(repo)
        yield from _full_index(sandbox, list(filter(is_indexed, tracked)))
        sources = [path for path in tracked if path.endswith(".py") and is_indexed(path)]
        seed_facts.fill(sandbox, sources)
        yield from graph_updates.run(sandbox, sources)
        yield from tool_calls.run(sandbox, sources)


def _full_index(sandbox: Sandbox, paths: list[str]) -> Iterator[Figure]:
    texts = list(_with_parsers(sandbox.repo, paths))
    parses, costs = [], []
    for _ in range(_ROUNDS):
        parses.append(sum(timed(partial(parser.parse, text)) for parser, text in texts))
        costs.append(_init(sandbox))
    bare, (wall, cpu, _) = median(parses), map(median, zip(*costs, strict=True))
    peak, floor = max(cost.megabytes for cost in costs), f"{bare:.2f} s"
    yield Figure(
        f"`memex init`, {len(paths):,} files",
        f"{wall:.1f} s: {wall / bare:.2f} bare parses",
        floor,
        f"{_PARSES} bare parses",
        wall / bare <= _PARSES,
    )
    yield Figure("The CPU time of all its processes", f"{cpu:.1f} s: {cpu / bare:.2f} bare parses")
    target = f"{_MEGABYTES} MB"
    yield Figure("Their summed RSS, at most", f"{peak:.0f} MB", "", target, peak <= _MEGABYTES)
    size = sum(file.stat().st_size for file in sandbox.state.glob("*.db*"))
    yield Figure("The graph and its cache on disk", f"{size / 1e6:.0f} MB")


def _with_parsers(repo: Path, paths: list[str]) -> Iterator[tuple[tree_sitter.Parser, bytes]]:
    """Pair each file with a bare parser. One that is indexed without a grammar is left out."""
    parsers: dict[str, tree_sitter.Parser] = {}
    for path in paths:
        language = language_named(language_of(path) or "")
        if language and language.scan("") is None and not (repo / path).is_symlink():
            if language.name not in parsers:
                grammar = tree_sitter.Language(language.grammar())
                parsers[language.name] = tree_sitter.Parser(grammar)
            yield parsers[language.name], (repo / path).read_bytes()


def _init(sandbox: Sandbox) -> _Cost:
    """Measure `memex init` from an empty state folder."""
    shutil.rmtree(sandbox.state, ignore_errors=True)
    before, start, peak = _cpu_of_children(), time.perf_counter(), 0.0
    sampled: dict[int, float] = {}
    with sandbox.indexing() as process:
        while _outlasts(process, _SAMPLE_SECONDS):
            members = processes.process_tree(process.pid)
            peak = max(peak, sum(member.megabytes for member in members))
            sampled |= {member.pid: member.seconds for member in members}
        wall = time.perf_counter() - start
    # The system's count lacks a process that nobody waited for, and the samples each one's end.
    return _Cost(wall, max(_cpu_of_children() - before, sum(sampled.values())), peak)


def _outlasts(process: subprocess.Popen[bytes], seconds: float) -> bool:
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return True
    return False


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
