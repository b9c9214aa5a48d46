"""The format in which a change to the indexed history goes to a team server, and how it is applied.

An upload is JSON Lines: a header, and then one line for each file. It has no field for a signature
or for search terms, which are source text. The server makes terms from the names.

Laptops and servers are upgraded apart. So no field here is renamed and no tuple gets another item:
what is new goes under a new key, which an earlier server ignores.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from itertools import accumulate, islice
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, FailFast, Field, ValidationError

from memex_v1.code import quoting
from memex_v1.knowledge.graph import indexed_history
from memex_v1.knowledge.graph.indexed_history import BARE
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
from memex_v1.knowledge.storage.scrubbing import scrubbed_row
from memex_v1.knowledge.storage.shared import compact_json
from memex_v1.knowledge.transfer.export_schema import Count, Text, Time
from memex_v1.knowledge.transfer.meta_rules import FORCED
from memex_v1.util.errors import MemexError

ROUTE = "/team/v1/graph"
MODULES_ROUTE, COMMITS_ROUTE = f"{ROUTE}/modules", f"{ROUTE}/commits"
MAX_BYTES = 128 * 2**20

_LONGEST_LINE, _FILES = 8 * 2**20, 500_000
_EXCLUDE = "Exclude the largest generated folders in .memex/config.toml, and push that."
_BATCH_FILES, _BATCH_BYTES = 150, 2**20

T = TypeVar("T")
Row = TypeVar("Row", CommitRow, ModuleRow, Node, Edge)
Schema = TypeVar("Schema", bound=BaseModel)


class StaleBase(MemexError):
    """The history no longer ends where the upload expects."""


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


class UploadHeader(BaseModel, defer_build=True):
    tip: Time | None  # the recorded time of the step that the history must still end with
    rewind: Time | None = None  # first go back to the step of this time
    forced: Time | None = None  # when the force push that causes this was fetched
    step: tuple[_Hash, Time, Annotated[str, Field(pattern=r"^\d{1,4}:\w{1,32}$")]] | None = None
    come: _List[tuple[_Hash, Time, Text, Text, _List[_Path]]] = []  # commits to add
    left: _List[_Hash] = []  # commits to drop


class _File(BaseModel, defer_build=True):
    path: _Path
    module: tuple[_Word, _Word, Count, _Named[tuple[Count, Count]]] | None = None
    nodes: _Named[tuple[_Word, _Word]] = {}  # by name: a kind and a version
    pins: _Named[Text] = {}  # by package
    edges: _List[tuple[_Word, Text, Text, Text]] = []


def pack(header: Mapping[str, Any], batches: Iterable[FileGraphs]) -> bytes:
    upload = BytesIO()
    upload.write(_line(header))
    for files in batches:
        for path, graph in files.items():
            upload.write(_line({"path": path, **_without_text(graph)}))
        if upload.tell() > MAX_BYTES:
            raise MemexError(f"The graph takes more than {MAX_BYTES >> 20} MB to send. {_EXCLUDE}")
    return upload.getvalue()


def commits_that_fit(commits: Sequence[CommitRow]) -> Sequence[CommitRow]:
    """Return as many of the first commits as a header has room for."""
    sizes = accumulate(len(_line(commit)) for commit in commits)
    return commits[: sum(size < _LONGEST_LINE / 2 for size in sizes)]


def _line(fields: object) -> bytes:
    return compact_json(fields).encode() + b"\n"


def _without_text(graph: FileGraph | None) -> dict[str, Any]:
    if graph is None:
        return {}
    return {
        "module": graph.module[1:],
        "nodes": {node.name: (node.kind, node.version) for node in graph.nodes},
        "pins": {node.name: node.signature for node in graph.nodes if node.kind == PACKAGE},
        "edges": [(edge.relation, *edge[2:]) for edge in graph.edges],
    }


def apply(store: Store, project: str, upload: bytes, keeper: str) -> HistoryStep | None:
    """Apply an upload and return the new tip. It is read twice, to check all and hold little."""
    header = _checked(upload)
    with store.lock(project, "project"):
        steps = {step.time: step for step in store.steps(project)}
        last = next(reversed(steps.values()), None)
        if header.tip != (last and last.recorded):
            raise StaleBase("Another has published meanwhile. Ask for the line again.")
        if header.rewind is not None and header.rewind not in steps:
            raise MemexError("The line has no step of that time to go back to.")
        # What can be repeated comes first, so that a sender who tries again completes it.
        now = indexed_history.now_after(last)
        if header.forced is not None:
            store.put_meta(project, {FORCED: min(header.forced, now)})
        store.drop_commits(project, header.left, now)
        commits = map(CommitRow._make, header.come)
        store.add_commits(project, _scrubbed("commit", commits), now)
        if last and header.rewind is not None:
            last = indexed_history.rewind(store, project, steps[header.rewind], last)
        if header.step:
            commit, made, recipe = header.step
            step = indexed_history.step_after(last, commit, made, keeper, BARE + recipe)
            store.extend(project, step, _batches(upload))
        tip = store.tip(project)
        store.put_meta(project, {MOVED_KEY: tip and tip.recorded})
    return tip


def _checked(upload: bytes) -> UploadHeader:
    lines, paths = _lines(upload), set[str]()
    header = _read(UploadHeader, next(lines, b""), 1)
    if not header.step and header.rewind is None:
        raise MemexError("The parcel has no step, and takes none back.")
    for number, text in enumerate(lines, 2):
        if (path := _read(_File, text, number).path) in paths:
            raise MemexError(f"The parcel has {quoting.name(path)} twice.")
        paths.add(path)
        if len(paths) > _FILES:
            raise MemexError(f"The parcel has over {_FILES:,} files. {_EXCLUDE}")
    return header


def _lines(upload: bytes) -> Iterator[bytes]:
    stream = BytesIO(upload)
    while text := stream.readline(_LONGEST_LINE + 1):
        if len(text) > _LONGEST_LINE:
            raise MemexError(
                f"The line that begins {quoting.name(text[:80].decode(errors='replace'))} is over "
                f"{_LONGEST_LINE >> 20} MB. Exclude that file in .memex/config.toml, and push that."
            )
        yield text


def _read(schema: type[Schema], text: bytes, number: int) -> Schema:
    try:
        return schema.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = quoting.name(".".join(map(str, first["loc"])) or "it")
        cause = f"{where}: {first['msg']}"
        raise MemexError(f"Line {number} of the parcel is wrong: {cause}.") from None


def _batches(upload: bytes) -> Iterator[FileGraphs]:
    batch: dict[str, FileGraph | None] = {}
    size = 0
    for text in islice(_lines(upload), 1, None):
        file = _File.model_validate_json(text)
        batch[file.path], size = _file_graph(file), size + len(text)
        if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    yield batch


def _file_graph(file: _File) -> FileGraph | None:
    if file.module is None:
        return None
    path = file.path
    nodes = [
        Node(path, name, kind, file.pins.get(name, ""), version, "")
        for name, (kind, version) in file.nodes.items()
    ]
    edges = _scrubbed("edge", (Edge(relation, path, *ends) for relation, *ends in file.edges))
    [module] = _scrubbed("module", [ModuleRow(path, *file.module)])
    return FileGraph(module, _scrubbed("node", nodes), list(dict.fromkeys(edges)))


def _scrubbed(row_type: str, rows: Iterable[Row]) -> list[Row]:
    """Take out the values that an earlier memex sends, and give nodes their terms."""
    found = ((row, scrubbed_row(row_type, row._asdict())) for row in rows)
    return [row._replace(**fields) for row, fields in found if fields]
