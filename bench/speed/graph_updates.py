"""Time a warm process from a change to one file until its graph answers for that change.

Each change is to another file, drawn at random, and the graph's answer is checked.
"""

import ast
import random
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import NamedTuple

from bench.speed.figures import Figure, against_p95, range_of
from bench.speed.sandbox import Sandbox, replace
from bench.speed.seed_facts import open_project
from bench.tools import BenchError
from memex_v1.knowledge.background.jobs import tune_gc
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.projects.project import Project

_FILES = 25  # for each kind of change
_TARGET = 0.05  # seconds


class _Method(NamedTuple):
    owner: str
    node: ast.FunctionDef


# Each changes the lines of a file, and names the symbol that must have a new version then.
Change = Callable[[list[str], _Method], str]


def _edit_body(lines: list[str], method: _Method) -> str:
    last = method.node.body[-1]
    lines.insert(last.end_lineno or 0, f"{' ' * last.col_offset}print(locals())")
    return f"{method.owner}.{method.node.name}"


def _add_function(lines: list[str], method: _Method) -> str:
    lines += ["", f"def make_{method.owner}(value):", f"    return {method.owner}(value)", ""]
    return f"make_{method.owner}"


def _add_import(lines: list[str], method: _Method) -> str:
    lines += ["", "import os", "from django.conf import settings"]
    lines += ["def use_them():", "    return os.getcwd(), settings.DEBUG", ""]
    return "use_them"


def _add_method(lines: list[str], method: _Method) -> str:
    margin, name = " " * method.node.col_offset, method.node.name
    added = f"\n{margin}def {name}_again(self):\n{margin}    return self.{name}()"
    lines.insert(method.node.end_lineno or 0, added)
    return f"{method.owner}.{name}_again"


def _rename_method(lines: list[str], method: _Method) -> str:
    row, name = method.node.lineno - 1, method.node.name
    lines[row] = lines[row].replace(f"def {name}(", f"def {name}_renamed(")
    return f"{method.owner}.{name}_renamed"


def _change_signature(lines: list[str], method: _Method) -> str:
    row = method.node.lineno - 1
    lines[row] = lines[row].replace("(self", "(self, extra_argument", 1)
    return f"{method.owner}.{method.node.name}"


_CHANGES: dict[str, Change] = {
    "an edit to a body": _edit_body,
    "a new function": _add_function,
    "new imports": _add_import,
    "a new method": _add_method,
    "a renamed method": _rename_method,
    "a changed signature": _change_signature,
}


def run(sandbox: Sandbox, sources: list[str]) -> Iterator[Figure]:
    rng = random.Random(1)
    chosen = _methods(sandbox, rng.sample(sources, len(sources)), rng)
    with open_project(sandbox, watch=True) as project:
        tune_gc()  # as the server and the worker do
        project.view()
        for how, commits in (("uncommitted", False), ("committed", True)):
            times = {
                kind: [
                    _time(sandbox, project, change, *next(chosen), commits) for _ in range(_FILES)
                ]
                for kind, change in _CHANGES.items()
            }
            every = [seconds for each in times.values() for seconds in each]
            yield against_p95(f"One changed file, {how}", every, _TARGET)
            yield from (Figure(f"… {kind}", range_of(each)) for kind, each in times.items())


def _time(
    sandbox: Sandbox, project: Project, change: Change, path: str, method: _Method, commits: bool
) -> float:
    text = (sandbox.repo / path).read_text("utf-8")
    place = Place(path, change(lines := text.split("\n"), method))
    before = project.view().graph.node(place)
    replace(sandbox.repo / path, "\n".join(lines))
    if commits:
        sandbox.git("commit", "--quiet", "--message", f"Change {place.name}", "--", path)
    start = time.perf_counter()
    graph = project.view().graph
    after, _, _ = graph.node(place), graph.edges_from(*place), graph.edges_to(*place)
    seconds = time.perf_counter() - start
    if after in (None, before):
        raise BenchError(f"The graph missed the change to {place.name} in {path}.")
    if not commits:
        replace(sandbox.repo / path, text)
    return seconds


def _methods(
    sandbox: Sandbox, paths: list[str], rng: random.Random
) -> Iterator[tuple[str, _Method]]:
    """Yield a method of each file that has one. A small repository's files come round again."""
    for path in cycle(paths):
        try:
            text = (sandbox.repo / path).read_text("utf-8")
            classes = [node for node in ast.parse(text).body if isinstance(node, ast.ClassDef)]
        except (SyntaxError, ValueError):
            continue
        lines = text.split("\n")
        methods = [
            _Method(owner.name, node)
            for owner in classes
            for node in owner.body
            if isinstance(node, ast.FunctionDef)
            and f"def {node.name}(self" in lines[node.lineno - 1]
            and node.body[0].lineno > node.lineno
        ]
        if methods:
            yield path, rng.choice(methods)
