"""Tell an agent what has changed among the files that it has seen, with a write or at a pause."""

import math
import os
import time
from collections.abc import Collection, Sequence

from memex_v1.code import quoting
from memex_v1.guard.checks import changed_files
from memex_v1.guard.checks.ownership import mark_own
from memex_v1.guard.checks.relevance import Work
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.handlers import notify
from memex_v1.guard.handlers.authors import author_finder
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.notices import news_layout, render
from memex_v1.guard.notices.attribution import UNKNOWN, Author
from memex_v1.guard.notices.entries import Entry, group
from memex_v1.guard.snapshot.seen_file import SeenFile
from memex_v1.guard.verdict.decision import was_shown
from memex_v1.guard.verdict.finding import CodeFinding, FileFinding
from memex_v1.guard.verdict.policy import Occasion
from memex_v1.repo.worktree import Worktree

WITH_WRITE = "other code that you have seen changed."

_WRITE_ROOM = 800  # bytes, of the whole notice
_SPARE_SECONDS = 1  # before the deadline, since a hold that comes late is lost
_QUIET_SECONDS = 180  # between two notices, with writes, of a file that someone is working on


def tell_with_write(
    hook: Hook, worktree: Worktree, groundings: Sequence[Grounding], skipped: Collection[str] = ()
) -> None:
    """Tell the news along with a write, but not that of the `skipped` paths."""
    if hook.is_late:
        return
    context = hook.context(worktree)
    paths, _ = changed_files.stale_files(context)
    if not paths:
        return
    running = hook.agent.turn.current_calls
    unconfirmed = {grounding.write.path for call in running for grounding in call.planned}
    moved = {g.write.origin.path for g in groundings if g.write.origin != g.write.file}
    skipped = {*skipped, *unconfirmed, *moved}
    paths = [
        path
        for path in _due(hook, worktree, paths)
        if path not in skipped and not _keeps_changing(context, path)
    ]
    until = hook.request.deadline - _SPARE_SECONDS
    found, done = _changes(hook, context, paths, groundings, until)
    if entries := _untold(hook, context, found):
        _tell(hook, context, entries, _WRITE_ROOM, WITH_WRITE)
        for path in {entry.finding.path for entry in entries}:
            hook.agent.snapshot(worktree).mark_news(path, time.time())
    _mark_told(hook, worktree, done)


def tell_at_pause(hook: Hook, context: CheckContext, branch_change: str) -> None:
    worktree = context.worktree
    paths, beyond = changed_files.stale_files(context)
    paths = _due(hook, worktree, paths)
    found, _ = _changes(hook, context, paths)
    entries = _untold(hook, context, found)
    if entries or beyond:
        where = "" if worktree is hook.paths.home else f" in {quoting.name(str(worktree.root))}"
        opening = f"files that you have seen{where} changed. {branch_change}".strip()
        rest = f"Up to {len(beyond):,} more files changed: read one again before you rely on it."
        _tell(hook, context, entries, render.NEWS_ROOM, opening, rest if beyond else "")
    elif branch_change:
        hook.reply.say(worktree, f"memex: {branch_change[0].lower()}{branch_change[1:]}")
    _mark_told(hook, worktree, paths)
    for path in beyond:
        hook.agent.snapshot(worktree).mark_told(path, SeenFile.OUTDATED)


def _due(hook: Hook, worktree: Worktree, paths: Sequence[str]) -> list[str]:
    """Leave out the files that were read in a worktree that is gone, or changed too late."""
    if any(not os.path.isdir(root) for root in hook.agent.snapshots):
        paths = [path for path in paths if path in hook.agent.snapshot(worktree).files]
    return [path for path in paths if not hook.changed_late(worktree, path)]


def _keeps_changing(context: CheckContext, path: str) -> bool:
    """Whether a file was news a moment ago, and has changed again without a commit."""
    if time.time() > context.seen[path].news_at + _QUIET_SECONDS:
        return False
    committed = context.worktree.committed(context.view.commit, path)
    return committed.version != context.now(path).version


def _changes(
    hook: Hook,
    context: CheckContext,
    paths: Sequence[str],
    groundings: Sequence[Grounding] = (),
    until: float = math.inf,
) -> tuple[list[CodeFinding], list[str]]:
    """Return the changes with their relevance, and the files that were looked into by `until`."""
    if not paths or time.time() > until:
        return [], []
    work = Work(context, groundings, hook.write_log.of_agent(hook.agent.id))
    found: list[CodeFinding] = []
    done = []
    for path, changes in changed_files.changes_in(context, work.nearest_first(paths)):
        found += mark_own(context, hook.ownership(context.worktree), changes)
        done.append(path)
        if time.time() > until:
            break
    return work.rate(found), done


def _untold(hook: Hook, context: CheckContext, found: Sequence[CodeFinding]) -> list[Entry]:
    shown = [finding for finding in found if was_shown(finding, hook.agent.pending)]
    due = notify.decide_on(hook, context, found, Occasion.PAUSE).findings
    untold = []
    for entry in group([*due, *shown], hook.is_denied(context.worktree)):
        if not all(finding in shown for finding in entry.subjects):
            untold.append(entry.without(shown))
        elif not entry.withheld:  # such as a class whose renamed field a hold has just shown
            hook.recorder.mark_known(context.worktree, (f for f in entry.findings if f in due))
    return untold


def _tell(
    hook: Hook,
    context: CheckContext,
    entries: Sequence[Entry],
    room: int,
    opening: str,
    closing: str = "",
) -> None:
    """Give the news in at most `room` bytes. What it only names still holds an edit."""
    worktree, find_author = context.worktree, author_finder(hook, context)

    def author(finding: FileFinding) -> Author:
        has_time = time.time() < hook.request.deadline - _SPARE_SECONDS
        return find_author(finding) if has_time else UNKNOWN

    room = min(room, hook.reply.room) - render.size([render.NoticeBody().text(opening, closing)])
    body = news_layout.describe(entries, room, author)
    hook.recorder.mark_known(worktree, body.shown)
    hook.recorder.mark_named(worktree, body.named)
    hook.reply.say(worktree, body.text(opening, closing))


def _mark_told(hook: Hook, worktree: Worktree, paths: Sequence[str]) -> None:
    for path in paths:
        if not hook.changed_late(worktree, path):  # or that version is yet to be told
            hook.agent.snapshot(worktree).mark_told(path, worktree.version(path))
