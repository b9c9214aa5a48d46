"""A merge that has not been made, as a scene.

To ask what another branch will break in ours is to ask the guard's usual question of an agent that
has read our side, and finds the merge on its disk. So the same grounding answers both.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from memex_v1.code.changes import Change, compare_shapes
from memex_v1.code.language import select, text_of
from memex_v1.code.languages import language_of
from memex_v1.code.lines import Rows, carry, diff, join, merge, pick
from memex_v1.code.outline import Kind, Reference, Symbol
from memex_v1.code.shapes import Interface, Shape
from memex_v1.code.source import UNREAD, Source
from memex_v1.code.syntax import parse
from memex_v1.guard import grounding
from memex_v1.guard.draft import Place, Write
from memex_v1.guard.findings import Finding, Origin, interface_of
from memex_v1.guard.grounding import Grounding
from memex_v1.guard.policy import Extent, Role, judge
from memex_v1.guard.scene import Scene
from memex_v1.guard.sight import Copy, Sight
from memex_v1.guard.snapshot import Snapshot
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_KEYWORD = re.compile(r"(\w+)\s*[=:](?![=>:])")
_SPREAD = re.compile(r"^(\*|\.\.\.)|\.\.\.$")


class Merge(Scene):
    def __init__(
        self, worktree: Worktree, base: str, ours: View, theirs: View, among: Iterable[str]
    ) -> None:
        """Of the files that they changed, only those `among` these are compared."""
        self._base, self._theirs = View(base, "", {}), theirs
        self._their_paths = worktree.changed(self._base, theirs)
        sights = {}
        for path in filter(language_of, self._their_paths & set(among)):
            source = worktree.source(ours, path)
            whole = Copy(worktree.content.keep(source), source.rows)
            sights[path] = Sight(whole, whole)
        start = worktree.content.keep(ours)
        super().__init__(worktree, Snapshot("", start, start, "", sights))
        self._merged: dict[str, Source] = {}

    def now(self, path: str) -> Source:
        if path not in self._merged:
            self._merged[path] = self._with_theirs(path, self.worktree.source(self.start, path))
        return self._merged[path]

    def _with_theirs(self, path: str, ours: Source) -> Source:
        """Where the two sides conflict, git will say so, and ours stands."""
        if path not in self._their_paths:
            return ours
        base, theirs = (self.worktree.source(view, path) for view in (self._base, self._theirs))
        if ours.version == base.version:
            return theirs
        if not (ours and theirs) or UNREAD in (base.format, ours.format, theirs.format):
            return ours
        text = join(merge(base.lines, ours.lines, theirs.lines))
        return self.content.share(Source(ours.format, text))

    def after(self, path: str, before: Source, after: Source) -> Write:
        """A change of ours, made on top of theirs."""
        place, base = Place(self.worktree, path), self._with_theirs(path, before)
        return Write(place, base, place, base).ending_in(self._with_theirs(path, after))

    def exists(self, path: str) -> bool:
        if path in self._their_paths:
            return bool(self.now(path))
        return self.worktree.holds(self.start, path)

    def entries(self, folder: str) -> Sequence[str]:
        sides = (self.worktree.entries(view, folder) for view in (self.start, self._theirs))
        paths = {name: posixpath.join(folder, name) for side in sides for name in side}
        return sorted(n for n, p in paths.items() if p not in self._their_paths or self.now(p))

    def mentioning(self, paths: Iterable[str], word: str) -> list[str]:
        return [path for path in paths if path in self.sights and word in self.now(path).text]

    @property
    def view(self) -> View:
        return self._theirs

    @property
    def moved(self) -> Set[str]:
        return self.sights.keys()

    def may_have_seen(self, word: str) -> bool:
        return bool(self.stale_with(word))

    def stale_with(self, word: str) -> list[str]:
        return [p for p in self.sights if word in self.worktree.source(self.start, p).text]


def clashes(found: Iterable[Finding], origin: Origin) -> Iterator[Finding]:
    """Those of a merge's findings that break a use which the edit itself makes, or must serve."""
    for finding in found:
        if finding.change.breaks and finding.role in (Role.USED, Role.CALLER):
            yield replace(
                finding,
                role=Role.UNMERGED,
                extent=Extent.USE,
                old=interface_of(finding.old),
                new=interface_of(finding.new),
                verdict=judge(Role.UNMERGED, Extent.USE, finding.change),
                origin=origin,
            )


class Break(NamedTuple):
    """A use that one side added, of an interface that the other side changed."""

    path: str
    line: int
    scope: str
    finding: Finding


def breaks(worktree: Worktree, base: str, users: View, changers: View) -> Iterator[Break]:
    """One half of a merge's trouble. The other half has the two views swapped."""
    start = View(base, "", {})
    scene = Merge(worktree, base, users, changers, worktree.changed(start, changers))
    origin = Origin("", base, changers.commit, changers.branch)
    for path in filter(language_of, sorted(worktree.changed(start, users)) if scene.moved else ()):
        before, after = (worktree.source(view, path) for view in (start, users))
        if not after or UNREAD in (before.format, after.format):
            continue
        whole = Grounding.of(scene.after(path, before, after))
        for reference, found in grounding.check_each_use(scene, [whole]):
            for finding in clashes([found], origin):
                for use in _misfits(whole, reference, finding):
                    yield Break(path, _line_in(after, whole, use), use.scope, finding)


def _line_in(ours: Source, merged: Grounding, reference: Reference) -> int:
    hunks = diff(merged.write.after.lines, ours.lines)
    return carry(1 << reference.start, hunks).bit_length() or reference.start + 1


def _misfits(merged: Grounding, reference: Reference, finding: Finding) -> Iterator[Reference]:
    """A finding stands for each use of a name in one scope. Those that still fit are left out.

    An agent is told of any change that can break a use, as it is still writing. Here the uses are
    written, and a finding fails a build. So each is tried against the part that it touches.
    """
    question, source = reference._replace(start=0, end=0), merged.write.after
    for role, use in merged.references:
        if role is Role.USED and use._replace(start=0, end=0) == question:
            around = merged.outline.symbols.get(use.scope)
            rows = use.rows | (around.rows if around else 0)
            if finding.change is not Change.INTERFACE or not _fits(source, use, rows, finding):
                yield use


def _fits(source: Source, use: Reference, around: Rows, finding: Finding) -> bool:
    was, now = finding.old.symbol, finding.new.symbol
    if was is None or now is None or was.kind is not now.kind:
        return False
    old = finding.old.source.shapes([was.name]).get(was.name)
    new = finding.new.source.shapes([now.name]).get(now.name)
    if old is None or new is None:
        return False
    if was.kind is Kind.FUNCTION:
        if not use.called and use.chain[-1] == was.parent.rpartition(".")[2]:
            return True  # it only names the class whose constructor this is
        calls = _calls(source, use)
        needed = [_as_called(i, call, new) for i in old.interfaces for call in calls]
    elif was.kind is Kind.CLASS and not _builds(use, was, old):
        words = set(re.findall(r"\w+", " ".join(pick(source.lines, around))))
        idle = {slot.name for interface in old.interfaces for slot in interface.slots} - words
        needed = [_without(interface, idle) for interface in old.interfaces]
        new = new._replace(interfaces=tuple(_without(i, idle) for i in new.interfaces))
    else:
        return False
    change = compare_shapes(was, old._replace(interfaces=tuple(needed)), now, new)
    return bool(needed) and not (change and change.breaks)


def _builds(use: Reference, built: Symbol, shape: Shape) -> bool:
    """Whether it may fill the fields in order, without naming them."""
    ordered = any(slot.passing != "keyword" for i in shape.interfaces for slot in i.slots)
    return use.called and (ordered or use.chain[-1] == built.leaf)


def _without(interface: Interface, fields: Set[str]) -> Interface:
    return interface._replace(slots=tuple(s for s in interface.slots if s.name not in fields))


def _calls(source: Source, use: Reference) -> list[Node]:
    """The calls of that name in the use's rows."""
    language = source.language
    if language is None or not use.called:
        return []
    calls, stack = [], [_syntax(language, source.text)]
    while stack:
        node = stack.pop()
        if node.start_point.row < use.end and node.end_point.row >= use.start:
            stack += node.named_children
            callee = (
                select(node, language.calls[node.type]) if node.type in language.calls else None
            )
            if callee and text_of(callee).endswith(use.chain[-1]):
                calls.append(node)
    return calls


_syntax = lru_cache(maxsize=1)(parse)


def _as_called(interface: Interface, call: Node, new: Shape) -> Interface:
    """As much of an interface as one call needs. All of it, if in doubt."""
    if call.parent and call.parent.type == "expression_statement":
        interface = interface._replace(type=frozenset())  # the result is dropped
    texts = _arguments(call)
    if texts is None:
        return interface
    keywords = {found[1] for text in texts if (found := _KEYWORD.match(text))}
    count, slots = len(texts) - len(keywords), interface.slots
    by_position = [s for s in slots if s.passing in ("position", "either")][:count]
    by_name = [s for s in slots if s.passing in ("keyword", "either") and s.name in keywords]
    options = [s for s in slots if s.passing == "options" and len(by_name) < len(keywords)]
    if len(by_position) < count or (len(by_name) < len(keywords) and not options):
        return interface
    skipped = {slot.name for slot in slots if slot not in by_position} - {""}
    if any(slot.name in skipped for heir in new.interfaces for slot in heir.slots[:count]):
        return interface  # an argument would land in another parameter
    filled = [
        *(slot._replace(passing="position", optional=False) for slot in by_position),
        *(slot._replace(passing="keyword", optional=False) for slot in by_name),
    ]
    return interface._replace(slots=(*filled, *options))


def _arguments(call: Node) -> list[str] | None:
    """None if they cannot be counted, as in `f(*rows)` and `Base.save(self)`."""
    arguments = call.child_by_field_name("arguments")
    if arguments is None or "argument" not in arguments.type:
        return None
    texts = [text_of(child) for child in arguments.named_children if not child.is_extra]
    return None if any(map(_SPREAD.search, texts)) or texts[:1] == ["self"] else texts
