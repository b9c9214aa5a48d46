"""The rows of the code graph. `graph/__init__.py` explains how they are derived."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

PACKAGE = "package"  # the kind of a node that a lock file pins, with the version as its signature


class Relation(StrEnum):
    IMPORTS = "imports"  # from a module, to a module or one of its symbols
    CALLS = "calls"  # to a function, or to a class that is built
    INHERITS = "inherits"
    REQUIRES = "requires"  # from a module, to one outside the project, which has no path


class Place(NamedTuple):
    path: str
    name: str = ""  # none for the file as a whole


class ModuleRow(NamedTuple):
    path: str
    version: str  # its blob, or the version of its source if that is uncommitted
    language: str
    size: int
    # Each symbol's first and last line. They are here so that an added line revises one row.
    lines: Mapping[str, Sequence[int]]


class Node(NamedTuple):
    """One version of a symbol. The node without a name is the rest of its file."""

    path: str
    name: str
    kind: str
    signature: str
    version: str  # a hash of its own lines but for its name, so that it outlasts a rename
    terms: str

    @property
    def place(self) -> Place:
        return Place(self.path, self.name)

    @property
    def leaf(self) -> str:
        return self.name.rpartition(".")[2]


class Edge(NamedTuple):
    relation: str
    path: str
    name: str
    to_path: str
    to_name: str

    @property
    def source(self) -> Place:
        return Place(self.path, self.name)

    @property
    def target(self) -> Place:
        return Place(self.to_path, self.to_name)


class FileGraph(NamedTuple):
    """All that one file adds to the graph."""

    module: ModuleRow
    nodes: Sequence[Node]
    edges: Sequence[Edge]


FileGraphs = Mapping[str, FileGraph | None]  # by path; None for a file that has gone


class FileEdge(NamedTuple):
    """The edges from one module to another, counted."""

    path: str
    to_path: str
    imports: int
    calls: int


class CommitRow(NamedTuple):
    id: str
    time: float
    author: str
    subject: str
    paths: Sequence[str]


class HistoryStep(NamedTuple):
    """One commit of the indexed history."""

    commit: str
    time: float  # valid time: the commit's own, or just after that of the step before
    recorded: float
    keeper: str  # identifies the clone that indexed it
    recipe: str  # the version of the indexer, and the exclusions that applied


class GraphVersion(NamedTuple):
    """A project's graph at one valid and one recorded time. A past version never changes."""

    project: str
    valid: float
    known: float

    @classmethod
    def of(cls, project: str, step: HistoryStep | None) -> GraphVersion:
        return cls(project, step.time, step.recorded) if step else cls(project, -math.inf, 0)


def enclosing(place: Place) -> Iterator[Place]:
    """Yield a place, and then the classes, the file and the folders around it."""
    path, name = place
    while name:
        yield Place(path, name)
        name = name.rpartition(".")[0]
    yield Place(path)
    while "/" in path.rstrip("/"):
        path = f"{path.rstrip('/').rpartition('/')[0]}/"
        yield Place(path)
