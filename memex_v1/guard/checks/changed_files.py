"""Find the changes in all that the agent has seen, for the news."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import filterfalse, islice

from memex_v1.code.changes import is_cosmetic
from memex_v1.code.languages import language_of
from memex_v1.code.lines import added, diff, pick, removed
from memex_v1.code.outline import Kind
from memex_v1.code.resolve import language_at
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.checks import file_diff
from memex_v1.guard.checks.new_members import added_members
from memex_v1.guard.checks.ownership import Ownership, foreign_lines
from memex_v1.guard.grounding.compare import compare_symbol, line_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.seen_version import seen_definition
from memex_v1.guard.snapshot.seen_file import SeenFile
from memex_v1.guard.verdict.finding import CodeFinding, Role
from memex_v1.repo.config import ProjectConfig
from memex_v1.repo.content import View
from memex_v1.util import limits

_DETAILED_FILES, _DETAILED_BYTES = 15, 150_000
_LAYOUT = str.maketrans("", "", " \t\n,;()'\"")
_GENERATED_PATH = re.compile(
    r"(?:^|/)(?:node_modules|dist|target|__generated__|logs?)/|[.-]lock(?:\.\w+)?$|go\.sum$"
    r"|\.(?:log|out|map|snap|min\.\w+|pb\.\w+|generated\.\w+)$|_pb2\w*\.py$"
)
_GENERATED_TEXT = re.compile(r"@generated|generated.{0,80}do not edit|auto-?generated", re.I | re.S)
_IMPORT_OR_BLANK = re.compile(r"\s*$|(?:import|from \S+ import|use|using|#include) ")
_MAX_COMPARED = 60  # files, in search of a change since a test run


def is_generated(path: str) -> bool:
    """Whether a path is that of a log or of a tool's output, whose changes are no news."""
    return bool(_GENERATED_PATH.search(path))


def has_same_words(old: Source, new: Source) -> bool:
    """Whether two versions differ only in layout and punctuation. It takes no parse."""
    return bool(old and new) and old.text.translate(_LAYOUT) == new.text.translate(_LAYOUT)


def stale_files(context: CheckContext, again: bool = False) -> tuple[list[str], list[str]]:
    """Return the stale files to look into, the latest read first, and those only to be counted.

    `again` also gives the files that an earlier pause has told of.
    """
    seen, version = context.seen, context.worktree.version
    waiting = (p for p in reversed(list(seen)) if again or seen[p].told != SeenFile.OUTDATED)
    paths: list[str] = []
    while len(paths) < limits.NEWS_FILES and (some := list(islice(waiting, limits.NEWS_FILES))):
        paths += (path for path in context.stale(some) if again or seen[path].told != version(path))
    return paths, [path for path in waiting if path in context.changed]


def changes_in(
    context: CheckContext, paths: Sequence[str]
) -> Iterator[tuple[str, list[CodeFinding]]]:
    """Yield each stale file with its changes: by symbol for as many as a notice can show."""
    ignored, room = context.worktree.ignored(paths), _DETAILED_BYTES
    for path in paths:
        if is_generated(path) or not _is_news(context.now(path), path, ignored):
            yield path, []
        else:
            yield path, _by_symbol(context, path) if room > 0 else _as_a_whole(context, path)
            room -= max(len(context.now(path).text), _DETAILED_BYTES // _DETAILED_FILES)


def _is_news(now: Source, path: str, ignored: Collection[str]) -> bool:
    is_wanted = path not in ignored or now.format == SECRET or path.endswith(".md")
    return is_wanted and now.format != UNREAD and not _GENERATED_TEXT.search(now.text[:300])


def _by_symbol(context: CheckContext, path: str) -> list[CodeFinding]:
    changed = file_diff.changed_symbols(context, Role.SEEN, path)
    found = list(filterfalse(_went_with_definition, changed))
    if context.now(path):
        found = [_following_import(context, finding) for finding in found]
        successors = {f.new.symbol.name for f in found if f.new.symbol and f.new.path == path}
        found += (f for f in added_members(context, path) if f.name not in successors)
        return [*found, *file_diff.changed_lines(context, Role.SEEN, path)]
    moved = [finding for finding in found if finding.new.path != path]
    return moved or _as_a_whole(context, path)


def _went_with_definition(finding: CodeFinding) -> bool:
    """Whether a finding is of an export whose definition is gone too, and has its own finding."""
    name = finding.name.removeprefix(language_at(finding.path).export)
    defined = finding.old.source.outline.symbols.get(name)
    if name == finding.name or defined is None or defined.kind is Kind.IMPORT:
        return False
    return name not in finding.left_behind.outline.symbols


def _following_import(context: CheckContext, finding: CodeFinding) -> CodeFinding:
    """Compare a definition that has become an import with what that leads to, if they differ."""
    was, now, path = finding.old.symbol, finding.new.symbol, finding.path
    if not (was and now) or was.kind is Kind.IMPORT or now.kind is not Kind.IMPORT:
        return finding
    target = context.resolver.resolve(now.type, path, now.parent).target
    seen = seen_definition(context, path, was.name)
    return (target and seen and compare_symbol(context, Role.SEEN, path, seen, target)) or finding


def _as_a_whole(context: CheckContext, path: str) -> list[CodeFinding]:
    seen, now = context.seen[path], context.now(path)
    if not (seen.latest.rows or seen.stale):
        return []
    old = context.believed(path)
    if has_same_words(old, now):
        return []  # most likely a formatter; if not, the edit that rests on it is still held
    hunks = diff(old.lines, now.lines)
    lines = pick(old.lines, removed(hunks)) + pick(now.lines, added(hunks))
    if now.language and all(map(_IMPORT_OR_BLANK.match, lines)):
        return []  # the work does not lead to this file
    return [line_finding(Role.SEEN, path, old, now, hunks)]


def changed_by_others(
    ownership: Ownership, config: ProjectConfig, then: View, now: View
) -> Iterator[str]:
    """Yield the source files that someone else changed between two views, and not cosmetically."""
    worktree = ownership.worktree
    changed = filterfalse(config.exclude.match_file, sorted(worktree.changed(then, now)))
    sources = (path for path in changed if language_of(path) and not is_generated(path))
    for path in islice(sources, _MAX_COMPARED):
        old, new = worktree.source(then, path), worktree.source(now, path)
        if foreign_lines(old, new, ownership.writes(path)) and not is_cosmetic(old, new):
            yield path
