"""What to tell at a natural pause: the changes in all that the agent has seen."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.code.lines import diff, pick
from memex_v1.code.outline import Kind
from memex_v1.code.source import SECRET, UNREAD
from memex_v1.guard.checks import file_diff
from memex_v1.guard.grounding.compare import line_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.notices import render
from memex_v1.guard.snapshot.seen_file import SeenFile
from memex_v1.guard.snapshot.snapshot import Snapshot
from memex_v1.guard.verdict.finding import Finding, Role
from memex_v1.util import limits

_DETAILED_FILES, _DETAILED_BYTES = 15, 150_000
_LAYOUT = str.maketrans("", "", " \t\n,;()'\"")
_GENERATED_PATH = re.compile(
    r"(?:^|/)(?:node_modules|dist|target|__generated__|logs?)/|[.-]lock(?:\.\w+)?$|go\.sum$"
    r"|\.(?:log|out|map|snap|min\.\w+|pb\.\w+|generated\.\w+)$|_pb2\w*\.py$"
)
_GENERATED_TEXT = re.compile(r"@generated|generated.{0,80}do not edit|auto-?generated", re.I | re.S)


def is_generated(path: str) -> bool:
    return bool(_GENERATED_PATH.search(path))


class StaleFiles(NamedTuple):
    paths: list[str]  # the stale files to tell of, the latest read first
    beyond: list[str]  # those that changed too, after a checkout or the like, and are only counted


def stale_files(context: CheckContext, again: bool = False) -> StaleFiles:
    """`again` also gives the files that an earlier pause has told of."""
    seen_files, version = context.seen_files, context.worktree.version
    waiting = (
        p for p in reversed(list(seen_files)) if again or seen_files[p].told != SeenFile.OUTDATED
    )
    paths: list[str] = []
    while len(paths) < limits.NEWS_FILES and (some := list(islice(waiting, limits.NEWS_FILES))):
        paths += (
            path for path in context.stale(some) if again or seen_files[path].told != version(path)
        )
    return StaleFiles(paths, [path for path in waiting if path in context.changed_paths])


def changes(context: CheckContext, paths: Sequence[str]) -> Iterator[Finding]:
    """The first files are compared symbol by symbol. A notice has no room for the others."""
    ignored, room = context.worktree.ignored(paths), _DETAILED_BYTES
    for path in filterfalse(is_generated, paths):
        now = context.now(path)
        is_wanted = path not in ignored or now.format == SECRET or path.endswith(".md")
        if is_wanted and now.format != UNREAD and not _GENERATED_TEXT.search(now.text[:300]):
            yield from _in_detail(context, path) if room > 0 else _as_a_whole(context, path)
            room -= max(len(now.text), _DETAILED_BYTES // _DETAILED_FILES)


def _in_detail(context: CheckContext, path: str) -> list[Finding]:
    found = list(file_diff.in_symbols(context, Role.SEEN, path))
    if context.now(path):
        return [*found, *file_diff.in_loose_lines(context, Role.SEEN, path)]
    moved = [finding for finding in found if finding.new.path != path]
    return moved or _as_a_whole(context, path)


def _as_a_whole(context: CheckContext, path: str) -> list[Finding]:
    seen_file, now = context.seen_files[path], context.now(path)
    if not (seen_file.latest.seen or seen_file.stale_symbols):
        return []
    old = context.content.source(seen_file.believed.version)
    if now and old.text.translate(_LAYOUT) == now.text.translate(_LAYOUT):
        return []  # most likely a formatter; if not, the edit that rests on it is still held
    return [line_finding(Role.SEEN, path, old, now, diff(old.lines, now.lines))]


def branch_change(snapshot: Snapshot, branch: str) -> str:
    if not branch or not snapshot.branch or branch == snapshot.branch:
        return ""
    was, now = (b if b == "(detached)" else quoting.name(b) for b in (snapshot.branch, branch))
    return f"The branch is now {now}; it was {was}."


def reminder(context: CheckContext, snapshot: Snapshot, is_denied: Callable[[str], bool]) -> str:
    """After compaction: the signatures that earlier notices gave, as they are now."""
    paragraphs, room = [], render.NEWS_ROOM
    for path, name in reversed(snapshot.told):
        source = context.now(path)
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
    account = render.NoticeBody(paragraphs, quotes=True)
    return account.text("these changed earlier in this session. They are now:")
