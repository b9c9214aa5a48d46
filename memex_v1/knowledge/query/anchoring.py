"""Anchor a fact to code, and later find whether that code has changed, moved or gone."""

import math
import posixpath
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice, product
from typing import NamedTuple

from memex_v1.code.helpers import helpers_of
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import MISSING, Source
from memex_v1.code.successors import find_successor
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.versions import ALIKE, fingerprint, likeness, text_of
from memex_v1.knowledge.model.confidence import DAY
from memex_v1.knowledge.model.fact import Anchor
from memex_v1.knowledge.model.rows import PACKAGE, Place
from memex_v1.repo.content import View
from memex_v1.repo.submodules import split_at_submodule
from memex_v1.repo.worktree import Worktree
from memex_v1.util.errors import MemexError

_CANDIDATES = 8  # past this, a version or a name is too common to go by
_MERGE_WINDOW = 30 * DAY  # by when code is merged, if it ever is
_LATEST = 5  # commits of a file, before which a version is looked for
_IN_BLOB = "blob "  # and its id, in place of a shape


class AnchorState(StrEnum):
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    GONE = "gone"
    UNKNOWN = "unknown"  # no version was recorded, as for a folder


class AnchorStatus(NamedTuple):
    state: AnchorState
    place: Place  # where it is now, or last was
    line: int = 0
    helper: str = ""  # its helper that changed, if it has not changed itself


def anchor_in(source: Source, place: Place) -> Anchor:
    symbol = _defined(source, place.name)
    if not source or (place.name and symbol is None):
        return Anchor(*place)
    shape = _shape(source, symbol) if symbol else ""
    return Anchor(*place, _version(source, symbol), shape, source.version)


class ProjectCode(ABC):
    """A project's files at one moment, from a checkout or from the stored graph alone."""

    checkout: Worktree | None
    graph: Graph | None
    read: Callable[[str], Source]

    @property
    def worktree(self) -> Worktree:
        if self.checkout is None:
            raise MemexError(
                "This needs the project's git history, and there is no checkout of it here. Ask "
                "the memex that runs beside one."
            )
        return self.checkout

    @property
    @abstractmethod
    def name(self) -> str:
        """The project's short name."""

    @abstractmethod
    def holds(self, view: View, path: str) -> bool: ...

    @abstractmethod
    def has_folder(self, view: View, path: str) -> bool: ...

    @abstractmethod
    def size(self, path: str) -> int:
        """Return a file's size in bytes."""

    @abstractmethod
    def anchor(self, place: Place) -> Anchor: ...

    @abstractmethod
    def status(self, anchor: Anchor, before: Sequence[str] = ()) -> AnchorStatus:
        """Find the anchored code. `before` lists commits that may have it in its old place."""


class IndexedCode(ProjectCode):
    """Code that is known only from the graph. With hashes alone, even a cosmetic change counts."""

    graph: Graph

    def __init__(self, graph: Graph) -> None:
        self.checkout, self.graph, self.read = None, graph, lambda _: MISSING
        self._unjudged: dict[Place, Anchor] = {}  # newer than the graph, so never renewed from it

    @property
    def name(self) -> str:
        return self.graph.at.project.rpartition("/")[2]

    def holds(self, view: View, path: str) -> bool:
        return path in self.graph.modules

    def has_folder(self, view: View, path: str) -> bool:
        return any(module.startswith(f"{path}/") for module in self.graph.modules)

    def size(self, path: str) -> int:
        return module.size if (module := self.graph.modules.get(path)) else 0

    def anchor(self, place: Place) -> Anchor:
        if kept := self._unjudged.get(place):
            return kept._replace(path=place.path, name=place.name)
        node, module = self.graph.node(place), self.graph.module(place.path)
        if not (node and module) or node.kind == PACKAGE:
            return Anchor(*place)
        return Anchor(*place, node.version, _IN_BLOB + module.version if place.name else "")

    def status(self, anchor: Anchor, before: Sequence[str] = ()) -> AnchorStatus:
        graph = self.graph
        if node := next(filter(None, map(graph.node, anchor.places)), None):
            return AnchorStatus(_state(anchor, node.version == anchor.version), node.place)
        # Not every file is in the graph, but each symbol's is.
        is_gone = anchor.version and anchor.name and graph.modules
        return AnchorStatus(AnchorState.GONE if is_gone else AnchorState.UNKNOWN, anchor.places[0])

    def status_since(self, anchor: Anchor, since: float) -> AnchorStatus:
        """Like `status`, but UNKNOWN where the fact came before its code, as most facts do."""
        state, place, line, _ = self.status(anchor)
        differs = state in (AnchorState.CHANGED, AnchorState.GONE)
        if differs and self._awaits(place, anchor.version, since):
            state = AnchorState.UNKNOWN
        if state is AnchorState.UNKNOWN and anchor.version:
            self._unjudged[place] = anchor
        return AnchorStatus(state, place, line)

    def _awaits(self, place: Place, version: str, since: float) -> bool:
        """Whether `version` may yet be merged: the graph never had it, nor has changed since."""
        store, now = self.graph.store, self.graph.at

        def version_at(time: float) -> str | None:
            node = store.node(now._replace(valid=min(time, now.valid)), *place)
            return node.version if node else None

        if now.valid - since > _MERGE_WINDOW or version_at(since) != version_at(now.valid):
            return False
        commits = store.commits(now._replace(known=math.inf), place.path, _LATEST)
        times = {commit.time - back for commit in commits for back in (0, 1)}  # whole seconds
        return all(version_at(time) != version for time in times)


@dataclass
class CheckedOutCode(ProjectCode):
    """Code in a worktree. Without a graph, as in a hook, only recorded renames are followed."""

    checkout: Worktree
    read: Callable[[str], Source]
    graph: Graph | None = None
    view: View | None = None  # of the graph
    _statuses: dict[Anchor, AnchorStatus] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.checkout.root.name

    def holds(self, view: View, path: str) -> bool:
        return self.checkout.holds(view, path)

    def has_folder(self, view: View, path: str) -> bool:
        return bool(self.checkout.entries(view, path))

    def size(self, path: str) -> int:
        return stamp[0] if (stamp := self.checkout.disk.stamp(path)) else 0

    def anchor(self, place: Place) -> Anchor:
        """Anchor to a place. For committed code, the blob's id stands in for the costly shape."""
        # Not every clone has a submodule's code, and no team's server: it would seem to be gone.
        submodule, _ = split_at_submodule(self.view.submodules if self.view else (), place.path)
        if submodule or place.path.endswith("/"):
            return Anchor(*place)
        source, graph, view = self.read(place.path), self.graph, self.view
        if graph and view and place.name and place.path not in view.files:
            node, entry = graph.node(place), self.worktree.git.entry(view.commit, place.path)
            if node and entry and node.kind != PACKAGE:
                return Anchor(*place, node.version, _IN_BLOB + entry.id, source.version)
        anchor = anchor_in(source, place)
        helpers = [f"{each.leaf}={_shape(source, each)}" for each in helpers_of(source, place.name)]
        return anchor._replace(shape=" ".join([anchor.shape, *helpers]))

    def status(self, anchor: Anchor, before: Sequence[str] = ()) -> AnchorStatus:
        if anchor not in self._statuses:
            status = self._find(anchor, list(filter(None, dict.fromkeys(before))))
            if status.state is AnchorState.UNCHANGED and (
                helper := self._changed_helper(anchor, status.place)
            ):
                status = status._replace(state=AnchorState.CHANGED, helper=helper)
            self._statuses[anchor] = status
        return self._statuses[anchor]

    def _find(self, anchor: Anchor, before: Sequence[str]) -> AnchorStatus:
        """Look in the known places, an unchanged match first: other code may have an old name."""
        if anchor.path.endswith("/"):
            return self._folder(anchor, before)
        found = [status for place in anchor.places if (status := self._at(anchor, place))]
        if found:
            return min(found, key=lambda status: status.state is not AnchorState.UNCHANGED)
        if not anchor.version:
            return AnchorStatus(AnchorState.UNKNOWN, anchor.place)
        if self.graph:
            for successor in _SuccessorSearch(self, anchor, before).candidates():
                if status := self._at(anchor, successor):
                    return status
        return AnchorStatus(AnchorState.GONE, anchor.places[0])

    def _folder(self, anchor: Anchor, before: Sequence[str]) -> AnchorStatus:
        """Find a folder. It has moved if one of its files is elsewhere, with its name and text."""
        graph, view, worktree = self.graph, self.view, self.worktree
        if graph is None or view is None:
            return AnchorStatus(AnchorState.UNKNOWN, anchor.places[0])
        for place in anchor.places:
            if worktree.entries(view, place.path[:-1]):
                return AnchorStatus(AnchorState.UNKNOWN, place)
        for commit, (folder, _) in product(before, anchor.places):
            for name in islice(worktree.git.folder(commit, folder[:-1]), _CANDIDATES):
                text = worktree.committed(commit, folder + name).text
                copies = graph.nodes("version", fingerprint(text)) if text.strip() else []
                paths = [n.path for n in copies if n.path.endswith(f"/{name}") and not n.name]
                if len(new := [p for p in paths if not worktree.git.entry(commit, p)]) == 1:
                    return AnchorStatus(AnchorState.UNKNOWN, Place(new[0].removesuffix(name)))
        return AnchorStatus(AnchorState.GONE, anchor.places[0])

    def _at(self, anchor: Anchor, place: Place) -> AnchorStatus | None:
        if self.graph and self.graph.module(place.path):
            node, lines = self.graph.node(place), self.graph.lines(place)
            if node and (node.version == anchor.version or not anchor.shape):
                line = lines[0] if lines and place.name else 0
                return AnchorStatus(_state(anchor, node.version == anchor.version), place, line)
        source = self.read(place.path)
        if source and source.version == anchor.file and place == anchor.place and not self.graph:
            return AnchorStatus(AnchorState.UNCHANGED, place)
        symbol = _defined(source, place.name)
        if not source or (place.name and symbol is None):
            return None
        is_same = _version(source, symbol) == anchor.version
        if symbol and anchor.shape and not is_same:
            is_same = _shape(source, symbol) == self._old_shape(anchor)
        return AnchorStatus(_state(anchor, is_same), place, symbol.row + 1 if symbol else 0)

    def _old_shape(self, anchor: Anchor) -> str | None:
        """Return the anchored shape; None if this clone lacks its blob, so any change counts."""
        if (old := self._old_source(anchor)) is None:
            return anchor.shape.partition(" ")[0]
        return _shape(old, symbol) if (symbol := _defined(old, anchor.name)) else None

    def _old_source(self, anchor: Anchor) -> Source | None:
        blob = re.fullmatch(f"{_IN_BLOB}([0-9a-f]+)", anchor.shape)
        return self.worktree.blob(anchor.path, blob[1]) if blob else None

    def _changed_helper(self, anchor: Anchor, place: Place) -> str:
        """Name a helper of the anchored symbol that is no longer as it was, if there is one."""
        if " " not in anchor.shape:  # it has neither a blob nor helpers
            return ""
        if self.graph and all(e.to_path != place.path for e in self.graph.edges_from(*place)):
            return ""
        source = self.read(place.path)
        helpers = helpers_of(source, place.name) if source.version != anchor.file else []
        if not helpers:
            return ""
        if (old := self._old_source(anchor)) is None:
            shapes = dict(each.rpartition("=")[::2] for each in anchor.shape.split()[1:])
        else:
            shapes = {each.leaf: _shape(old, each) for each in helpers_of(old, anchor.name)}
        changed = (h for h in helpers if h.leaf in shapes and shapes[h.leaf] != _shape(source, h))
        return next((helper.name for helper in changed), "")


class _SuccessorSearch:
    """Looks for code that is in none of its known places. Only new code can be its successor."""

    def __init__(self, code: ProjectCode, anchor: Anchor, before: Sequence[str]) -> None:
        assert code.graph
        self.code, self.graph, self.anchor = code, code.graph, anchor
        pasts = ((commit, place) for commit in before for place in anchor.places)
        had = (past for past in pasts if self._had(*past))
        self.commit, self.place = next(had, (before[0] if before else "", anchor.places[0]))
        self.old = code.worktree.committed(self.commit, self.place.path)

    def candidates(self) -> Iterator[Place]:
        path, name = self.place
        leaf, same = name.rpartition(".")[2], self.graph.nodes("version", self.anchor.version)
        copies = (node for node in same if bool(node.name) == bool(name))
        # `x = 1` is much like any other.
        yield from self._only(
            n.place for n in copies if n.kind not in ("field", "variable", "key") or n.leaf == leaf
        )
        if not name:
            yield from self._file()
            return
        symbol = _defined(self.old, name)
        if symbol and (successor := find_successor(self.old, symbol, self.code.read(path))):
            yield Place(path, successor[1].name)
        for known in dict.fromkeys(place.name for place in self.anchor.places):
            namesakes = self.graph.nodes("leaf", known.rpartition(".")[2])
            yield from self._alike(n.place for n in namesakes if n.name == known)

    def _file(self) -> Iterator[Place]:
        """Yield the new file that has most of the old one's symbols, and then one with its name."""
        names = [s.name for s in self.old.outline.children("") if s.kind is not Kind.IMPORT][:20]
        nodes = (n for name in names for n in self.graph.nodes("leaf", name) if n.name == name)
        counts = Counter(node.path for node in nodes)
        yield from self._alike(Place(path) for path in counts if counts[path] * 2 > len(names))
        file = posixpath.basename(self.place.path)
        namesakes = (path for path in self.graph.modules if posixpath.basename(path) == file)
        yield from self._alike(map(Place, namesakes))

    def _alike(self, namesakes: Iterable[Place]) -> list[Place]:
        """Keep a namesake only if its text is similar too: many files have a `main`."""
        was = _text(self.old, self.place.name)
        texts = ((p, _text(self.code.read(p.path), p.name)) for p in self._only(namesakes))
        return [place for place, text in texts if was and likeness(was, text) >= ALIKE]

    def _only(self, places: Iterable[Place]) -> list[Place]:
        candidates = list(places)
        if len(candidates) > _CANDIDATES:
            candidates = [place for place in candidates if place.path == self.place.path]
        new = [place for place in candidates if not self._had(self.commit, place)]
        near = [place for place in new if place.path == self.place.path] or new
        return near if len(near) == 1 else []

    def _had(self, commit: str, place: Place) -> bool:
        source = self.code.worktree.committed(commit, place.path)
        return bool(_defined(source, place.name) if place.name else source)


def _defined(source: Source, name: str) -> Symbol | None:
    symbol = source.outline.symbols.get(name) if name else None
    return symbol if symbol and symbol.kind is not Kind.IMPORT else None


def _text(source: Source, name: str) -> str:
    if not name:
        return source.text
    return text_of(source.lines, symbol) if (symbol := _defined(source, name)) else ""


def _version(source: Source, symbol: Symbol | None) -> str:
    if symbol is None:
        return fingerprint(source.text)
    return fingerprint(text_of(source.lines, symbol), symbol.leaf)


def _shape(source: Source, symbol: Symbol) -> str:
    """Hash a symbol's shape with its members', since a fact about a class covers its methods."""
    outline = source.outline
    members = (s for s in outline.symbols.values() if s.name.startswith(f"{symbol.name}."))
    apart = (
        s.name for s in members if not ((holder := outline.holder_of(s)) and holder.rows & s.rows)
    )
    names = [symbol.name, *apart]  # a holder's own shape has the members that stand inside it
    digests = sorted(shape.digest.hex() for shape in source.shapes(names).values())
    return fingerprint(" ".join(digests)) if digests else ""


def _state(anchor: Anchor, is_same: bool) -> AnchorState:
    if not anchor.version:
        return AnchorState.UNKNOWN
    return AnchorState.UNCHANGED if is_same else AnchorState.CHANGED


def overall_state(statuses: Iterable[AnchorStatus]) -> AnchorState:
    """Sum up a fact's anchors: GONE only if all are gone. Those without a version do not count."""
    states = {status.state for status in statuses} - {AnchorState.UNKNOWN}
    return AnchorState.CHANGED if len(states) > 1 else next(iter(states), AnchorState.UNKNOWN)


def has_drifted(statuses: Iterable[AnchorStatus]) -> bool:
    return overall_state(statuses) in (AnchorState.CHANGED, AnchorState.GONE)
