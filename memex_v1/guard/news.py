"""What to tell at a natural pause: the changes in all that the agent has seen."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple

from memex_v1 import limits
from memex_v1.code import quoting
from memex_v1.code.lines import diff, pick
from memex_v1.code.outline import Kind
from memex_v1.code.source import SECRET, UNREAD
from memex_v1.guard import differences, notice
from memex_v1.guard.findings import Finding, about_lines
from memex_v1.guard.policy import Role
from memex_v1.guard.scene import Scene
from memex_v1.guard.sight import Sight
from memex_v1.guard.snapshot import Snapshot

_DETAILED_FILES, _DETAILED_BYTES = 15, 150_000
_LAYOUT = str.maketrans("", "", " \t\n,;()'\"")
_GENERATED_PATH = re.compile(
    r"(?:^|/)(?:node_modules|dist|target|__generated__|logs?)/|[.-]lock(?:\.\w+)?$|go\.sum$"
    r"|\.(?:log|out|map|snap|min\.\w+|pb\.\w+|generated\.\w+)$|_pb2\w*\.py$"
)
_GENERATED_TEXT = re.compile(r"@generated|generated.{0,80}do not edit|auto-?generated", re.I | re.S)


def is_generated(path: str) -> bool:
    return bool(_GENERATED_PATH.search(path))


class Backlog(NamedTuple):
    paths: list[str]  # the stale files to tell of, the latest read first
    beyond: list[str]  # those that changed too, after a checkout or the like, and are only counted


def backlog(scene: Scene, again: bool = False) -> Backlog:
    """`again` also gives the files that an earlier pause has told of."""
    sights, version = scene.sights, scene.worktree.version
    waiting = (p for p in reversed(list(sights)) if again or sights[p].told != Sight.OUTDATED)
    paths: list[str] = []
    while len(paths) < limits.NEWS_FILES and (some := list(islice(waiting, limits.NEWS_FILES))):
        paths += (path for path in scene.stale(some) if again or sights[path].told != version(path))
    return Backlog(paths, [path for path in waiting if path in scene.moved])


def changes(scene: Scene, paths: Sequence[str]) -> Iterator[Finding]:
    """The first files are compared symbol by symbol. A notice has no room for the others."""
    ignored, room = scene.worktree.ignored(paths), _DETAILED_BYTES
    for path in filterfalse(is_generated, paths):
        now = scene.now(path)
        is_wanted = path not in ignored or now.format == SECRET or path.endswith(".md")
        if is_wanted and now.format != UNREAD and not _GENERATED_TEXT.search(now.text[:300]):
            yield from _in_detail(scene, path) if room > 0 else _as_a_whole(scene, path)
            room -= max(len(now.text), _DETAILED_BYTES // _DETAILED_FILES)


def _in_detail(scene: Scene, path: str) -> list[Finding]:
    found = list(differences.in_symbols(scene, Role.SEEN, path))
    if scene.now(path):
        return [*found, *differences.in_loose_lines(scene, Role.SEEN, path)]
    moved = [finding for finding in found if finding.new.path != path]
    return moved or _as_a_whole(scene, path)


def _as_a_whole(scene: Scene, path: str) -> list[Finding]:
    sight, now = scene.sights[path], scene.now(path)
    if not (sight.latest.seen or sight.behind):
        return []
    old = scene.content.source(sight.picture.version)
    if now and old.text.translate(_LAYOUT) == now.text.translate(_LAYOUT):
        return []  # most likely a formatter; if not, the edit that rests on it is still held
    return [about_lines(Role.SEEN, path, old, now, diff(old.lines, now.lines))]


def branch_change(snapshot: Snapshot, branch: str) -> str:
    if not branch or not snapshot.branch or branch == snapshot.branch:
        return ""
    was, now = (b if b == "(detached)" else quoting.name(b) for b in (snapshot.branch, branch))
    return f"The branch is now {now}; it was {was}."


def reminder(scene: Scene, snapshot: Snapshot, is_denied: Callable[[str], bool]) -> str:
    """After compaction: the signatures that earlier notices gave, as they are now."""
    paragraphs, room = [], notice.NEWS_ROOM
    for path, name in reversed(snapshot.told):
        source = scene.now(path)
        symbol = source.outline.symbols.get(name)
        if is_denied(path) or (symbol and symbol.kind is Kind.IMPORT):
            continue
        if symbol is None:
            lines = [f"{quoting.name(path)} {quoting.name(name)}: no longer there"]
        else:
            rows = (
                symbol.signature
                if symbol.kind is Kind.FUNCTION
                else source.outline.own_rows(symbol)
            )
            quoted = [quoting.quote(line) for line in pick(source.lines, rows) if line.strip()]
            lines = [f"{quoting.name(path)}:{symbol.row + 1} {quoting.name(name)}", *quoted[:12]]
        if (room := room - sum(map(len, lines))) > 0:
            paragraphs.append("\n".join(lines))
    if not paragraphs:
        return ""
    account = notice.Account(paragraphs, quotes=True)
    return account.text("these changed earlier in this session. They are now:")
