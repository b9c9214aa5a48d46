"""Find other people's unseen changes in the files that a script or an in-place tool may write."""

from collections.abc import Iterator
from itertools import islice

from memex_v1.code.changes import is_cosmetic
from memex_v1.code.lines import diff
from memex_v1.code.source import UNREAD
from memex_v1.guard.checks.ownership import Ownership, foreign_lines
from memex_v1.guard.grounding.compare import line_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.targets import Targets
from memex_v1.guard.snapshot.believed_text import touches
from memex_v1.guard.verdict.finding import CodeFinding, Role
from memex_v1.repo.work_files import is_build, is_cache
from memex_v1.util import limits


def scripted_files(context: CheckContext, targets: Targets) -> list[str]:
    """Return the files that a call may write and that have changed, as far as its patterns say."""
    if all(pattern.by_tool for pattern in targets.patterns):
        return targets.named
    uncommitted = (path for path in context.view.files if path in context.changed)
    candidates = dict.fromkeys([*context.stale(context.seen), *uncommitted])
    fed = (path for path in candidates if _is_fed(context, targets, path))
    return list(dict.fromkeys([*targets.named, *islice(fed, limits.NEWS_FILES)]))


def unseen_changes(context: CheckContext, ownership: Ownership, path: str) -> Iterator[CodeFinding]:
    """Yield others' changes to what the agent saw of a file, and their new uncommitted lines."""
    now, seen, worktree = context.now(path), context.seen.get(path), context.worktree
    if seen is None and not worktree.differs(context.start, context.view, path):
        return
    old = context.believed(path) if seen else context.at_start(path)
    if not now or UNREAD in (old.format, now.format):
        return
    foreign = foreign_lines(old, now, ownership.writes(path, alone=True))
    if foreign is None:
        return
    committed = worktree.committed(context.view.commit, path)
    work = foreign_lines(committed, now, ownership.of_session.writes(path))
    seen_rows = seen.believed.rows if seen and (work or not is_cosmetic(old, now)) else 0
    hunks = [
        hunk
        for hunk in diff(old.lines, now.lines)
        if hunk.added & foreign.added or hunk.removed & foreign.removed
        if touches(hunk, seen_rows) or (work and hunk.added & work.added)
    ]
    if hunks:
        yield line_finding(Role.SCRIPTED, path, old, now, hunks)


def _is_fed(context: CheckContext, targets: Targets, path: str) -> bool:
    if path not in context.seen and (is_cache(path) or is_build(path)):
        return False
    patterns = (pattern for pattern in targets.matching(path) if not pattern.by_tool)
    return any(not p.needle or context.mentioning([path], p.needle) for p in patterns)
