"""Put a call's observed writes in the write log, and those that the agent knows in its snapshot."""

import time

from memex_v1.code.source import UNREAD
from memex_v1.guard.handlers.observed.writes import ObservedWrite, ObservedWrites
from memex_v1.guard.history.write_log import WriteKind
from memex_v1.util import limits

_PARSING_SECONDS = 0.4  # for files that the agent has not read


def record_writes(writes: ObservedWrites) -> None:
    hook, until = writes.hook, time.monotonic() + _PARSING_SECONDS
    recorder, seen = hook.recorder, hook.agent.snapshot(writes.worktree).seen
    for index, each in enumerate(writes.all):
        write, is_seen = each.write, each.write.path in seen
        if not each.is_from_git or writes.changes.is_uncommitted(write.path):
            hook.write_log.add(write.record(hook.agent.id, each.kind))
        if not is_seen and index >= limits.VIEW_FILES:
            continue
        is_read = is_seen and bool(seen[write.path].latest.rows or seen[write.path].stale)
        if each.is_from_git:
            if is_seen and writes.running.moves_tree:
                _follow_git(writes, each, is_read)
        elif each.is_cosmetic and is_read:
            recorder.reformatted(write.file, write.before, write.after)
        elif each.is_cosmetic:
            recorder.passed_over(write)
        elif each.kind is WriteKind.SCRIPT and each.is_readable:
            if is_read or time.monotonic() < until:
                recorder.wrote(write)
            else:
                recorder.passed_over(write)
        elif write.after and write.after.format != UNREAD and not write.before.text:
            recorder.produced(write.file, write.after)


def _follow_git(writes: ObservedWrites, observed: ObservedWrite, is_read: bool) -> None:
    """Let the snapshot follow the agent's own work, as git takes it away and brings it back."""
    hook, worktree, write = writes.hook, writes.worktree, observed.write
    seen = hook.agent.snapshot(worktree).for_update(worktree, write.path, write.before)
    seen.leave(writes.before.view.commit, write.before.version)
    if seen.come_back(writes.after.view.commit, write.after.version) or not observed.is_readable:
        return
    if not hook.ownership(worktree).has_only_own_lines(write.path, write.before, write.after):
        return
    if is_read or not write.before:
        hook.recorder.wrote(write)
    else:
        hook.recorder.passed_over(write)
