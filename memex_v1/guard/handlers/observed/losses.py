"""Find the versions of files that a call's observed writes took away."""

import re

from memex_v1.code.lines import join
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard.grounding.effect import Removal, Way
from memex_v1.guard.handlers.observed.writes import ObservedWrite, ObservedWrites
from memex_v1.guard.history.write_log import WriteKind
from memex_v1.guard.verdict.finding import Role

_DATABASE = re.compile(r"\.(?:db|sqlite3?|duckdb|rdb|mdb|ldb)(?:-\w+)?$")


def removals_of(writes: ObservedWrites) -> list[Removal]:
    """Return the removals, but for those that were predicted and for files that were renamed."""
    moves = (each.write for each in writes.all if each.write.origin != each.write.file)
    skipped = {write.origin.path for write in moves} | writes.checked
    found = (
        _removal(writes, each)
        for each in writes.all
        if each.write.before
        and each.write.path not in skipped
        and not _has_only_grown(writes, each)
    )
    return [removal for removal in found if removal.base.version != removal.work.version]


def _removal(writes: ObservedWrites, observed: ObservedWrite) -> Removal:
    worktree, commit, write = writes.worktree, writes.before.view.commit, observed.write
    path, work = write.path, write.before
    base, blob = worktree.committed(commit, path), ""
    seen = writes.hook.agent.snapshot(worktree).seen.get(path)
    if seen and base and seen.believed.version != work.version and not observed.is_from_git:
        # A commit that came after the agent's read is someone's unseen work too.
        entry = worktree.git.entry(commit, path)
        blob = entry.id if entry and base.version == work.version else ""
        believed = set(worktree.content.source(seen.believed.version).lines)
        base = Source(base.format, join(line for line in base.lines if line in believed))
    return Removal(
        Role.LOST,
        path,
        base,
        work,
        write.after,
        _way_of(observed),
        blob,
        is_ignored=writes.changes.is_ignored(path),
        is_sure=not (observed.is_cosmetic or _is_in_use(writes, observed)),
    )


def _way_of(observed: ObservedWrite) -> Way:
    if observed.is_from_git:
        return Way.COPY
    if observed.kind is WriteKind.COMMAND:
        return Way.UNKNOWN
    return Way.EDIT if observed.write.after else Way.OVERWRITE


def _has_only_grown(writes: ObservedWrites, observed: ObservedWrite) -> bool:
    """Whether a file that is too large to compare by lines was added to, as a log is."""
    write = observed.write
    is_unread = UNREAD in (write.before.format, write.after.format)
    return is_unread and bool(write.after) and writes.changes.has_grown(write.path)


def _is_in_use(writes: ObservedWrites, observed: ObservedWrite) -> bool:
    """Whether a change looks like a database's, or like a person's typing during a test run."""
    write, running = observed.write, writes.running
    if observed.kind is not WriteKind.COMMAND or not write.after or writes.claims(write.path):
        return False
    return bool(_DATABASE.search(write.path)) or (
        running.is_run and writes.is_late(write.path, running)
    )
