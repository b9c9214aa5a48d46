"""What to tell at a natural pause: the changes in all that the agent has seen."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import chain

from memex_v1.code.lines import Hunk, pick
from memex_v1.code.outline import Kind
from memex_v1.code.source import SECRET, UNREAD
from memex_v1.guard import differences, notice, quoting
from memex_v1.guard.findings import Finding, about_lines
from memex_v1.guard.policy import Role
from memex_v1.guard.scene import Scene
from memex_v1.guard.snapshot import Snapshot

_DETAILED = 25  # files that are compared symbol by symbol; a notice has room for fewer
_GENERATED_PATH = re.compile(
    r"(?:^|/)(?:node_modules|dist|target|__generated__|logs?)/|[.-]lock(?:\.\w+)?$|go\.sum$"
    r"|\.(?:log|out|map|snap|min\.\w+|pb\.\w+|generated\.\w+)$|_pb2\w*\.py$"
)
_GENERATED_TEXT = re.compile(r"@generated|generated.{0,80}do not edit|auto-?generated", re.I | re.S)


def is_generated(path: str) -> bool:
    return bool(_GENERATED_PATH.search(path))


def changes(scene: Scene, again: bool = False) -> Iterator[Finding]:
    """`again` also gives those that an earlier pause named and did not show."""
    ignored = scene.worktree.ignored(scene.stale)
    paths = [path for path in scene.stale if not is_generated(path)]
    detailed = 0
    for path in reversed(paths):  # the latest read first
        sight = scene.sights[path]
        if not again and sight.named.get("") == scene.worktree.version(path):
            continue  # all has been told of this version
        now = scene.now(path)
        is_wanted = path not in ignored or now.format == SECRET or path.endswith(".md")
        if not is_wanted or now.format == UNREAD or _GENERATED_TEXT.search(now.text[:300]):
            continue
        detailed += 1
        if now and detailed <= _DETAILED:
            yield from chain(
                differences.in_symbols(scene, Role.SEEN, path),
                differences.in_loose_lines(scene, Role.SEEN, path),
            )
        elif sight.latest.seen or sight.behind:
            old = scene.content.source(sight.latest.version)
            symbols = (
                list(differences.in_symbols(scene, Role.SEEN, path))
                if detailed <= _DETAILED
                else []
            )
            moved = [finding for finding in symbols if finding.new.path != path]
            yield from moved or [about_lines(Role.SEEN, path, old, now, [_all(old.rows, now.rows)])]


def _all(old: int, new: int) -> Hunk:
    return Hunk(0, old.bit_length(), 0, new.bit_length())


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
