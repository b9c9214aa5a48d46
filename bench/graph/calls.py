"""Check call edges against jedi: are the stored ones right, and are jedi's stored?"""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from bench import report
from bench.judges import Call, Callee, Judge
from bench.languages import PYTHON
from bench.tree import Tree
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.rows import Edge, Relation

T = TypeVar("T")

_EDGES, _CALLS = 100, 200
_SITES = 4  # of one edge, that are put to jedi


@dataclass
class Outcome:
    edges: dict[Edge, bool | None] = field(default_factory=dict)  # None: jedi cannot tell
    calls: dict[str, bool] = field(default_factory=dict)  # into the repository; whether stored
    unresolved: int = 0  # these two count the other sampled calls
    elsewhere: int = 0


def measure(tree: Tree, graph: Graph, judge: Judge) -> Outcome:
    paths, outcome = list(filter(PYTHON.owns, tree.files())), Outcome()
    sites = {path: judge.calls(path, tree.text(path)) for path in paths}
    stored = {p: [e for e in graph.edges_from(p) if e.relation == Relation.CALLS] for p in paths}
    edges = [edge for path in paths for edge in stored[path]]
    for edge in _sample(edges, _EDGES):
        answers = (
            judge.callees(tree, edge.path, call) for call in _call_sites(edge, sites[edge.path])
        )
        outcome.edges[edge] = _is_right(edge, islice(answers, _SITES))
    calls = [(path, call) for path in paths for call in sites[path]]
    for path, call in _sample(calls, _CALLS):
        callees = judge.callees(tree, path, call)
        if inside := [c for c in callees if c.path and c.is_code and not c.is_local]:
            own = [edge for edge in stored[path] if _is_inside(call, edge)]
            label = f"{path}:{call.line}:{call.column} -> {inside[0].path} {inside[0].name}"
            outcome.calls[label] = any(_leads_to(e, callee) for e in own for callee in callees)
        elif _is_known(callees):
            outcome.elsewhere += 1
        else:
            outcome.unresolved += 1
    return outcome


def _sample(items: list[T], count: int) -> list[T]:
    """Draw a sample and keep its order, since jedi is quicker when it stays in one file."""
    chosen = random.Random(0).sample(range(len(items)), min(count, len(items)))
    return [items[index] for index in sorted(chosen)]


def _call_sites(edge: Edge, calls: list[Call]) -> list[Call]:
    """The calls that an edge may stand for. One of another name may be to an alias."""
    inside = [call for call in calls if _is_inside(call, edge)]
    return [call for call in inside if call.name == edge.to_name.rpartition(".")[2]] or inside


def _is_right(edge: Edge, answers: Iterator[list[Callee]]) -> bool | None:
    is_sure = True
    for callees in answers:
        if any(_leads_to(edge, callee) for callee in callees):
            return True
        is_sure &= _is_known(callees)
    return False if is_sure else None


def _is_known(callees: list[Callee]) -> bool:
    return any(callee.is_code or not callee.path for callee in callees)


def _is_inside(call: Call, edge: Edge) -> bool:
    return not edge.name or f"{call.scope}.".startswith(f"{edge.name}.")


def _leads_to(edge: Edge, callee: Callee) -> bool:
    """jedi puts an attribute in the method that assigns it, and memex in the class."""
    parts = callee.name.split(".")
    names = [callee.name] if callee.is_code else [callee.name, ".".join([*parts[:-2], parts[-1]])]
    return edge.to_path == callee.path and edge.to_name in names


def summary(outcomes: Mapping[str, Outcome]) -> str:
    heading = "", "edges right", "edges not judged", "calls found", "calls not resolved by jedi"
    rows = [_row(name, [outcome]) for name, outcome in outcomes.items()]
    return report.table(heading, *rows, _row("all", list(outcomes.values())))


def _row(name: str, outcomes: list[Outcome]) -> tuple[object, ...]:
    edges = [verdict for outcome in outcomes for verdict in outcome.edges.values()]
    calls = [is_stored for outcome in outcomes for is_stored in outcome.calls.values()]
    sampled = len(calls) + sum(outcome.unresolved + outcome.elsewhere for outcome in outcomes)
    return (
        name,
        report.share(edges.count(True), len(edges) - edges.count(None)),
        report.share(edges.count(None), len(edges)),
        report.share(sum(calls), len(calls)),
        report.share(sum(outcome.unresolved for outcome in outcomes), sampled),
    )


def misses(outcomes: Mapping[str, Outcome]) -> Iterator[str]:
    for name, outcome in outcomes.items():
        for edge in (edge for edge, verdict in outcome.edges.items() if verdict is False):
            yield f"wrong: {name} {edge.path} {edge.name} -> {edge.to_path} {edge.to_name}"
        yield from (f"missed: {name} {call}" for call, found in outcome.calls.items() if not found)
