"""A move of the line as it travels to a team server, and how the server takes it.

A parcel is lines of JSON: a label, and then one line for each file. It has no field for a
signature or for search terms, which are source text. The server makes terms from the names.

Laptops and servers are upgraded apart. So a list here never gets another item: what is new goes
under a new key, which an earlier server passes over.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from itertools import accumulate, islice
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, FailFast, Field, ValidationError

from memex_v1.code import quoting
from memex_v1.knowledge.graph import indexed_history
from memex_v1.knowledge.graph.summary import bare_terms
from memex_v1.knowledge.model.meta_keys import MOVED_KEY
from memex_v1.knowledge.model.rows import (
    PACKAGE,
    CommitRow,
    Edge,
    FileGraph,
    FileGraphs,
    HistoryStep,
    ModuleRow,
    Node,
)
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.knowledge.transfer.export_schema import Count, Text, Time
from memex_v1.knowledge.transfer.meta_rules import FORCED
from memex_v1.util.errors import MemexError

ROUTE = "/team/v1/graph"
MODULES_ROUTE, COMMITS_ROUTE = f"{ROUTE}/modules", f"{ROUTE}/commits"
MAX_BYTES = 128 * 2**20  # bytes

_LONGEST_LINE, _FILES = 8 * 2**20, 500_000
_EXCLUDE = "Exclude the largest generated folders in .memex/config.toml, and push that."
_BATCH_FILES, _BATCH_BYTES = 150, 2**20


T = TypeVar("T")


class StaleBase(MemexError):
    """The line no longer ends where the parcel expects."""


def _inside(path: str) -> str:
    if not {"", ".", ".."}.isdisjoint(path.split("/")):
        raise ValueError("it is no path in a repository")
    return path


_Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
_Word = Annotated[str, Field(pattern=r"^[\w+#-]{0,64}$")]
_Path = Annotated[Text, AfterValidator(_inside)]
# Each stops at its first error: millions of errors would take gigabytes.
_List = Annotated[list[T], FailFast()]
_Named = Annotated[dict[Text, T], FailFast()]


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)


class UploadHeader(_Shape):
    tip: Time | None  # when the step was recorded that the line must still end with
    rewind: Time | None = None  # first, to the step of this time
    forced: Time | None = None
    step: tuple[_Hash, Time, Annotated[str, Field(pattern=r"^\d{1,4}:\w{1,32}$")]] | None = None
    come: _List[tuple[_Hash, Time, Text, Text, _List[_Path]]] = []
    left: _List[_Hash] = []


class _File(_Shape):
    path: _Path
    module: tuple[_Word, _Word, Count, _Named[tuple[Count, Count]]] | None = None
    nodes: _Named[tuple[_Word, _Word]] = {}  # by name: a kind and a version
    pins: _Named[Text] = {}  # by package
    edges: _List[tuple[_Word, Text, Text, Text]] = []


Shape = TypeVar("Shape", bound=_Shape)


def pack(label: Mapping[str, Any], batches: Iterable[FileGraphs]) -> bytes:
    parcel = BytesIO()
    parcel.write(_line(label))
    for parts in batches:
        parcel.writelines(_line({"path": path, **_bare(part)}) for path, part in parts.items())
        if parcel.tell() > MAX_BYTES:
            raise MemexError(f"The graph takes more than {MAX_BYTES >> 20} MB to send. {_EXCLUDE}")
    return parcel.getvalue()


def fitting(commits: Sequence[CommitRow]) -> Sequence[CommitRow]:
    """As many of the first as a label has room for."""
    sizes = accumulate(len(_line(commit)) for commit in commits)
    return commits[: sum(size < _LONGEST_LINE / 2 for size in sizes)]


def _line(fields: object) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def _bare(part: FileGraph | None) -> dict[str, Any]:
    if part is None:
        return {}
    return {
        "module": part.module[1:],
        "nodes": {node.name: (node.kind, node.version) for node in part.nodes},
        "pins": {node.name: node.signature for node in part.nodes if node.kind == PACKAGE},
        "edges": [(edge.relation, *edge[2:]) for edge in part.edges],
    }


def apply(store: Store, project: str, parcel: bytes, keeper: str) -> HistoryStep | None:
    """The new tip. The parcel is read twice, so that all is checked first and little is held."""
    label = _checked(parcel)
    with store.lock(project, "project"):
        steps = {step.time: step for step in store.steps(project)}
        last = next(reversed(steps.values()), None)
        if label.tip != (last and last.recorded):
            raise StaleBase("Another has published meanwhile. Ask for the line again.")
        if label.rewind is not None and label.rewind not in steps:
            raise MemexError("The line has no step of that time to go back to.")
        # What can be repeated comes first, so that a sender who tries again completes it.
        now = indexed_history.now_after(last)
        if label.forced is not None:
            store.put_meta(project, {FORCED: min(label.forced, now)})
        store.drop_commits(project, label.left, now)
        store.add_commits(project, list(map(CommitRow._make, label.come)), now)
        if last and label.rewind is not None:
            last = indexed_history.rewind(store, project, steps[label.rewind], last)
        if label.step:
            commit, made, recipe = label.step
            step = indexed_history.step_after(
                last, commit, made, keeper, indexed_history.BARE + recipe
            )
            store.extend(project, step, _batches(parcel))
        tip = store.tip(project)
        store.put_meta(project, {MOVED_KEY: tip and tip.recorded})
    return tip


def _checked(parcel: bytes) -> UploadHeader:
    lines, paths = _lines(parcel), set[str]()
    label = _read(UploadHeader, next(lines, b""), 1)
    if not label.step and label.rewind is None:
        raise MemexError("The parcel has no step, and takes none back.")
    for number, text in enumerate(lines, 2):
        if (path := _read(_File, text, number).path) in paths:
            raise MemexError(f"The parcel has {quoting.name(path)} twice.")
        paths.add(path)
        if len(paths) > _FILES:
            raise MemexError(f"The parcel has over {_FILES:,} files. {_EXCLUDE}")
    return label


def _lines(parcel: bytes) -> Iterator[bytes]:
    stream = BytesIO(parcel)
    while text := stream.readline(_LONGEST_LINE + 1):
        if len(text) > _LONGEST_LINE:
            raise MemexError(
                f"The line that begins {quoting.name(text[:80].decode(errors='replace'))} is over "
                f"{_LONGEST_LINE >> 20} MB. Exclude that file in .memex/config.toml, and push that."
            )
        yield text


def _read(shape: type[Shape], text: bytes, number: int) -> Shape:
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = quoting.name(".".join(map(str, first["loc"])) or "it")
        raise MemexError(
            f"Line {number} of the parcel is wrong: {where}: {first['msg']}."
        ) from None


def _batches(parcel: bytes) -> Iterator[FileGraphs]:
    batch: dict[str, FileGraph | None] = {}
    size = 0
    for text in islice(_lines(parcel), 1, None):
        file = _File.model_validate_json(text)
        batch[file.path], size = _part(file), size + len(text)
        if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    yield batch


def _part(file: _File) -> FileGraph | None:
    if file.module is None:
        return None
    path = file.path
    nodes = [
        Node(path, name, kind, file.pins.get(name, ""), version, bare_terms(path, name, kind))
        for name, (kind, version) in file.nodes.items()
    ]
    edges = [Edge(relation, path, *ends) for relation, *ends in dict.fromkeys(file.edges)]
    return FileGraph(ModuleRow(path, *file.module), nodes, edges)
