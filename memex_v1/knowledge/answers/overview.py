"""Outline a project or a part of it, in the same few tokens however large it is."""

import heapq
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache, partial

from memex_v1.code import lockfiles, quoting
from memex_v1.code.languages import language_named
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.briefing import fact_sections, title
from memex_v1.knowledge.answers.budget import Section, fit, section
from memex_v1.knowledge.answers.packet import ContextPacket, Item
from memex_v1.knowledge.clusters.file_edges import file_edges_from
from memex_v1.knowledge.clusters.folders import main_folders
from memex_v1.knowledge.clusters.layout import Cluster, ClusterLayout, layout_of
from memex_v1.knowledge.model.rows import PACKAGE, FileEdge, ModuleRow
from memex_v1.knowledge.query.lookup import Scope
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.util.cache import Cache

_BUDGET = 1_400
_PARTS = 14
_LOCKS = 20
_FEW = 12  # files, which are better listed than summed up

_packages: Cache[tuple[str, str], int] = Cache(256)


def overview(view: ProjectView, scope: Scope) -> ContextPacket:
    graph, layout = view.graph, layout_of(view)
    whole = _within(layout.root, scope) if scope.title else layout.root
    modules = [graph.modules[path] for path in whole.paths]
    own = set(whole.code or whole.tests)
    file_edges = file_edges_from(graph, layout.root.code + ([] if whole.code else whole.tests))
    users = Counter(edge.to_path for edge in file_edges if edge.to_path in own)
    parts = _parts(whole, scope)
    sections = [
        section("Parts", parts[:_PARTS], partial(_of_part, layout)),
        section("Smaller parts", [parts[_PARTS:]] if parts[_PARTS:] else [], _names),
        Section("Most depended on", _files(layout, users, users, 6), min(len(users), 6))
        if parts and not scope.title
        else Section("Files", _files(layout, own, users, 12 if parts else 25), len(own)),
        *(_neighbours(layout, file_edges, own) if scope.title else ()),
        section("Locked dependencies", _locks(view, modules), lambda p: _counted(*p, "package"), 3),
        *(s._replace(items=map(_first_line, s.items)) for s in fact_sections(view, scope, [], 3)),
    ]
    opening = f"{title(view, scope)}, {render.revision_label(view)}. {_size(modules, whole)}"
    closing = "For more of one part, give its name as `scope`." if parts else ""
    if scope.title and not scope.prefix and not modules:
        closing = "No file, folder or part has that name. Without `scope`, the parts are listed."
    return fit(opening, sections, _BUDGET, closing)


def _size(modules: Sequence[ModuleRow], whole: Cluster) -> str:
    languages = Counter(module.language for module in modules).most_common()
    counts = [f"{count:,} {language}" for language, count in languages if language_named(language)]
    tests = f", {len(whole.tests):,} of them for tests" if whole.tests else ""
    kinds = f": {', '.join(counts[:5])}" if counts else ""
    return f"{quoting.counted(len(modules), 'file')}{tests}{kinds}."


def _within(cluster: Cluster, scope: Scope) -> Cluster:
    """Cut a cluster down to the scope's files, and the parts that have some."""
    code, tests = (list(filter(scope.has, paths)) for paths in (cluster.code, cluster.tests))
    parts = [_within(part, scope) for part in cluster.parts] if code or tests else []
    return Cluster(cluster.id, cluster.name, code, tests, [part for part in parts if part.paths])


def _parts(whole: Cluster, scope: Scope) -> list[Cluster]:
    """Return the parts at the first level that divides the cluster."""
    parts = whole.parts
    while len(parts) == 1:
        parts = parts[0].parts
    if scope.title and len(whole.code or whole.tests) <= _FEW:
        return []
    return sorted(parts, key=lambda part: -len(part.code or part.tests)) if scope.prefix else parts


def _of_part(layout: ClusterLayout, part: Cluster) -> Item:
    paths = part.code or part.tests
    main = sorted(paths, key=lambda path: (-layout.weight(path), path))[:2]
    places = main_folders(paths, layout.clustering)
    where = "" if places == [part.name] else f" in {', '.join(places)}"
    notes = [
        f"{quoting.counted(len(paths), 'file')}{where}",
        ("mainly " if paths[2:] else "") + ", ".join(_shortened(main, places)),
    ]
    if part.code and part.tests:
        notes.append(f"tests in {', '.join(main_folders(part.tests, layout.clustering, 1))}")
    id = f" [{part.id}]" if layout.clustering.commit else ""  # which lasts only once it is stored
    return Item(f"{quoting.name(part.name)}{id}: {'; '.join(notes)}", paths=main)


def _shortened(paths: Sequence[str], folders: Sequence[str]) -> list[str]:
    """Quote the paths, without their folder if one folder has them all."""
    is_one = len(folders) == 1 and all(path.startswith(folders[0]) for path in paths)
    return [quoting.name(path.removeprefix(folders[0] if is_one else "")) for path in paths]


def _names(parts: Sequence[Cluster]) -> Item:
    return Item(quoting.listed([quoting.name(part.name) for part in parts], _PARTS))


def _files(
    layout: ClusterLayout, paths: Collection[str], users: Counter[str], most: int
) -> list[Item]:
    best = heapq.nsmallest(most, paths, key=lambda path: (-users[path], -layout.weight(path), path))
    return [_counted(path, users[path], "dependant") for path in best]


def _neighbours(layout: ClusterLayout, edges: Sequence[FileEdge], own: set[str]) -> list[Section]:
    """List the other parts that these files use or are used by, by their numbers of files."""
    names = {path: part.name for part in layout.root.parts for path in part.code if path not in own}
    ends = {
        "Uses": {edge.to_path for edge in edges if edge.path in own},
        "Used by": {edge.path for edge in edges if edge.to_path in own},
    }
    counts = {t: Counter(names[p] for p in sorted(ends[t]) if p in names) for t in ends}
    return [
        section(t, found.most_common(), lambda p: Item(_counted(*p, "file").head), 4)
        for t, found in counts.items()
    ]


def _locks(view: ProjectView, modules: Sequence[ModuleRow]) -> list[tuple[str, int]]:
    found = [m for m in modules if _is_lock(m.path)]
    largest = sorted(found, key=lambda module: (-module.size, module.path))[:_LOCKS]
    return (+Counter({lock.path: _pinned(view, lock) for lock in largest})).most_common()


@lru_cache(maxsize=10_000)
def _is_lock(path: str) -> bool:
    return bool(lockfiles.format_of(path))


def _pinned(view: ProjectView, lock: ModuleRow) -> int:
    if (count := _packages.get(lock[:2])) is None:
        nodes = view.graph.nodes_of(lock.path)
        count = _packages.add(lock[:2], sum(node.kind == PACKAGE for node in nodes))
    return count


def _first_line(item: Item) -> Item:
    """Cut a fact to one line: here it is a pointer, and must leave room for the parts."""
    return item._replace(quoted=[f"{item.quoted[0]} …"]) if len(item.quoted) > 1 else item


def _counted(path: str, count: int, noun: str) -> Item:
    counted = f": {quoting.counted(count, noun)}" if count else ""
    return Item(quoting.name(path) + counted, paths=[path])
