"""Predict which files a change to one file is likely to touch.

The weights here are fitted to what real commits touched: `python -m bench graph impact`.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from memex_v1.code import quoting
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.budget import fit, section
from memex_v1.knowledge.answers.packet import ContextPacket, Item
from memex_v1.knowledge.answers.unread import unread_files, unread_submodules
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.fact import Fact
from memex_v1.knowledge.model.paths import is_test, module_name
from memex_v1.knowledge.model.rows import CommitRow, Relation
from memex_v1.knowledge.query import lookup
from memex_v1.knowledge.query.commit_log import focused_commits
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.terms import distinct_terms
from memex_v1.util.errors import MemexError

_COMMITS, _RECENT = 200, 300  # of the file, and of the project
_NAMESAKES = 3  # past which a name, such as `models`, pairs nothing


@dataclass
class Coupling:
    path: str
    calls: Counter[str] = field(default_factory=Counter)  # of the changed file's symbols
    imports: bool = False
    reliance: float = 0  # each symbol of the changed file has 1 to divide among its users
    uses: int = 0  # by the changed file
    is_namesake: bool = False  # one is named as the other's test
    facts: list[str] = field(default_factory=list)
    commits: int = 0
    share: float = 0  # of the changed file's commits, the recent and the small weighing most
    activity: float = 0  # in recent commits; 1 for the busiest file

    @property
    def structure(self) -> float:
        edges = 0.6 * math.log1p(self.reliance) + 0.35 * math.log1p(self.uses)
        return edges + 0.8 * is_test(self.path) if edges else 0

    @property
    def score(self) -> float:
        history = 5.5 * math.sqrt(self.share) + 1.0 * math.sqrt(self.activity)
        return history + self.structure + 1.5 * self.is_namesake + 0.8 * min(len(self.facts), 3)


def impact(view: ProjectView, file: str) -> ContextPacket:
    deleted = lookup.relative(view, file)
    for folder, why in unread_submodules(view).items():
        if deleted.startswith(folder):
            raise MemexError(f"{quoting.name(file)} is in {why}. Search for its users instead.")
    path = deleted if deleted in view.graph.overlay else lookup.path_named(view, file)
    if path is None or path.endswith("/"):
        found = "is a folder" if path else "is no file of this repository"
        raise MemexError(f"{quoting.name(file)} {found}. Give a file's path from the root.")
    facts = view.ranked(lookup.Scope(path, path).facts(view, FactFilter()))
    couplings = coupled(view, path, facts)
    sections = [
        section("Likeliest first", couplings, _item, 25),
        render.fact_section(view, "Facts about it", facts, lines=2, most=6),
    ]
    if not any(coupling.reliance for coupling in couplings):
        sections.append(unread_files(view, _defined_names(view.graph, path)))
    opening = f"what a change to {quoting.name(path)} may touch, {render.revision_label(view)}."
    return fit(opening, sections, empty="Nothing is known to use it, or to change along with it.")


def _defined_names(graph: Graph, path: str) -> list[str]:
    nodes = (node for node in graph.nodes_of(path) if node.kind in ("function", "class"))
    return [node.name for node in nodes if node.name == node.leaf]


def coupled(view: ProjectView, path: str, facts: list[Fact]) -> list[Coupling]:
    found: dict[str, Coupling] = {}

    def of(other: str) -> Coupling:
        return found.get(other) or found.setdefault(other, Coupling(other))

    _by_edges(view.graph, path, of)
    _by_commits(focused_commits(view, path, _COMMITS), of)
    for other in _namesakes(view.graph, path):
        of(other).is_namesake = True
    for fact in facts:
        for other in {anchor.places[0].path for anchor in fact.anchors}:
            of(other).facts.append(fact.id)
    busy = Counter(p for commit in focused_commits(view, None, _RECENT) for p in commit.paths)
    most = max(busy.values(), default=1)
    for other, coupling in found.items():
        coupling.activity = busy[other] / most
    others = (c for other, c in found.items() if other not in ("", path))
    there = (c for c in others if c.reliance or c.uses or view.holds(c.path))
    return sorted(there, key=lambda coupling: (-coupling.score, coupling.path))


def _by_edges(graph: Graph, path: str, of: Callable[[str], Coupling]) -> None:
    users: dict[str, set[str]] = {}
    for edge in (*graph.edges_to(path), *graph.dangling(path)):
        users.setdefault(edge.to_name, set()).add(edge.path)
        if edge.relation == Relation.IMPORTS:
            of(edge.path).imports = True
        else:
            of(edge.path).calls[edge.to_name] += 1
    for paths in users.values():
        for other in paths:
            of(other).reliance += 1 / len(paths)
    for edge in graph.edges_from(path):
        of(edge.to_path).uses += 1


def _by_commits(commits: list[CommitRow], of: Callable[[str], Coupling]) -> None:
    weights = [0.99**age / len(commit.paths) for age, commit in enumerate(commits)]
    total = sum(weights) + 0.5  # one commit proves little
    for commit, weight in zip(commits, weights, strict=True):
        for coupling in map(of, commit.paths):
            coupling.commits += 1
            coupling.share += weight / total


def _namesakes(graph: Graph, path: str) -> list[str]:
    """Find a file's tests, or a test's file. Of many, those in folders named most like its own."""
    name, is_test_file, words = module_name(path), is_test(path), set(distinct_terms(path))
    likeness = {
        other: len(words.intersection(distinct_terms(other)))
        for other in graph.modules
        if name in other and module_name(other) == name and is_test(other) != is_test_file
    }
    most = max(likeness.values(), default=0)
    nearest = [other for other, shared in likeness.items() if shared == most]
    return nearest if len(nearest) <= _NAMESAKES else []


def _item(coupling: Coupling) -> Item:
    return Item(quoting.name(coupling.path), "; ".join(_reasons(coupling)), paths=[coupling.path])


def _reasons(coupling: Coupling) -> Iterator[str]:
    if names := [quoting.name(name) for name, _ in coupling.calls.most_common()]:
        yield f"calls or extends {quoting.listed(names, 3)}"
    if coupling.imports:
        yield "imports it"
    if coupling.uses:
        yield "is used by it"
    if coupling.is_namesake:
        yield "is named as its test" if is_test(coupling.path) else "is what it is named for"
    if coupling.facts:
        yield f"shares {quoting.listed(coupling.facts, 2)}"
    if coupling.commits:
        yield f"changed with it in {quoting.counted(coupling.commits, 'commit')}"
