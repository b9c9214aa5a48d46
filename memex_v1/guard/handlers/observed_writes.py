"""The files that changed while a call ran: whose each change is, and what it took away.

A change is the agent's own, and counts as seen, if the call names the file and it changed at once,
or if the file is any target of the call and all its new words are in the call's text. What git
changed counts as seen only where it is the agent's own work, going or coming back. Any other change
is the agent's to commit, but unseen: a person may have saved the file just then.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from memex_v1.code.changes import is_cosmetic
from memex_v1.code.lines import added, join, pick, removed
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard.checks.changed_files import has_same_words
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.effect import Removal, Way
from memex_v1.guard.grounding.observation import FileChanges, WorktreeState
from memex_v1.guard.grounding.removals import moved_lines
from memex_v1.guard.grounding.targets import has_tokens, tokens
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.history.write_log import SURELY_OWN, WriteKind
from memex_v1.guard.session.running_call import RunningCall
from memex_v1.guard.verdict.finding import Role
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_AT_ONCE = 2.0  # seconds; later, a person may have had a hand in it, as at a permission prompt
_PARSING_SECONDS = 0.8  # for recording files that the agent has not read


class ObservedWrite(NamedTuple):
    write: Write
    kind: WriteKind
    is_cosmetic: bool = False

    @property
    def is_from_git(self) -> bool:
        return self.kind in (WriteKind.GIT, WriteKind.UNSTASH)

    @property
    def is_readable(self) -> bool:
        write = self.write
        return (
            UNREAD not in (write.before.format, write.after.format) and write.origin == write.file
        )


class ObservedWrites:
    """The writes of the first of `calls` in one worktree. The others ran beside it, in one turn."""

    def __init__(
        self,
        hook: Hook,
        worktree: Worktree,
        calls: Sequence[RunningCall],
        after: WorktreeState,
        by_git: bool,
    ) -> None:
        self._hook, self._worktree, self._calls, self._by_git = hook, worktree, calls, by_git
        self._running, self._observed = calls[0], calls[0].observed[worktree]
        self._before, self._after = self._observed.state, after
        self._snapshot, self._ownership = hook.agent.snapshot(worktree), hook.ownership(worktree)
        self._changes = FileChanges(worktree, self._before, after, hook.store.backups)
        self.all = [self._classify(write) for write in self._unexplained()]

    def _unexplained(self) -> Iterator[Write]:
        """Yield the changes that no edit in the write log, or on its way there, accounts for."""
        log, agent, root = self._hook.write_log, self._hook.agent.id, str(self._worktree.root)
        paths = sorted(
            filter(self._is_wanted, self._changes.paths()),
            key=lambda p: p not in self._snapshot.seen,
        )
        for path in islice(paths, limits.REMOVED_FILES):
            write = self._changes.write(path)
            if write is None or log.is_named_by_other(root, path, agent):
                continue
            for record in log.of_file(root, path, self._before.time):
                if record.kind in (*SURELY_OWN, WriteKind.MOVE) or record.agent == agent:
                    old = self._worktree.content.source(record.after)
                    write = replace(write, before=old, base=old)
            expected = (record.after for record in log.expected(root, path))
            if write.after.version not in (write.before.version, *expected):
                yield write.ending_in(write.after)

    def _is_wanted(self, path: str) -> bool:
        if self._hook.paths.config(self._worktree).exclude.match_file(path):
            return False
        if self._claims(path):
            return True
        if all(call.only_targets and self._is_late(path, call) for call in self._calls):
            return False
        return not self._by_git or path in self._snapshot.seen or self._changes.is_uncommitted(path)

    def _claims(self, path: str) -> list[RunningCall]:
        return [
            call for call in self._calls if call.observed[self._worktree].targets.includes(path)
        ]

    def _classify(self, write: Write) -> ObservedWrite:
        path, old, now = write.path, write.before, write.after
        if write.origin != write.file:
            return ObservedWrite(write, self._kind_of_move(write))
        unknown = WriteKind.COMMAND
        if self._by_git:
            unknown = WriteKind.UNSTASH if self._running.unstashes else WriteKind.GIT
            if not self._claims(path):
                return ObservedWrite(write, unknown)
        is_own = self._is_named(path) or (not now and path in self._observed.checked)
        if UNREAD in (old.format, now.format):
            return ObservedWrite(write, WriteKind.SCRIPT if is_own else unknown)
        is_seen = path in self._snapshot.seen
        cosmetic = is_cosmetic(old, now) if is_seen else has_same_words(old, now)
        is_own = is_own or self._is_borne_out(write, cosmetic)
        return ObservedWrite(write, WriteKind.SCRIPT if is_own else unknown, cosmetic)

    def _is_borne_out(self, write: Write, cosmetic: bool) -> bool:
        """Whether a change holds nothing that the agent has not written, now or before."""
        path, old, now = write.path, write.before, write.after
        claims = self._claims(path)
        if not (claims or cosmetic):
            return False
        seen = self._snapshot.seen.get(path)
        targets = [call.observed[self._worktree].targets for call in claims]
        is_stale = seen is not None and seen.believed.version != old.version
        if is_stale and not cosmetic and all(each.is_by_tool(path) for each in targets):
            return False  # a tool that rewrites a line does not show what someone else put there
        new = tokens(join(pick(now.lines, added(write.hunks))))
        new -= tokens(join(pick(old.lines, removed(write.hunks))))
        if not new or any(has_tokens(call.tokens, new) for call in claims):
            return True
        return bool(claims) and self._ownership.has_only_own_lines(path, old, now)

    def _is_named(self, path: str) -> bool:
        """Whether a call names the file, and nobody else is likely to have changed it too."""
        return not self._by_git and any(
            path in call.observed[self._worktree].targets.named
            and not self._is_late(path, call)
            and all(grounding.write.path != path for grounding in call.confirmed)
            for call in self._calls
        )

    def _is_late(self, path: str, call: RunningCall) -> bool:
        stamp = self._worktree.disk.stamp(path)
        changed = stamp[-1] / 1e9 if stamp else self._before.time
        return changed > call.time + _AT_ONCE

    def _kind_of_move(self, write: Write) -> WriteKind:
        origin, view = write.origin.path, self._before.view
        old = self._changes.before(origin)
        return (
            WriteKind.MOVE
            if self._ownership.has_foreign_work(view, origin, old)
            else WriteKind.COMMAND
        )

    def removals(self) -> list[Removal]:
        """Return the versions that the writes took away, but for those that were predicted."""
        renamed = {
            each.write.origin.path for each in self.all if each.write.origin != each.write.file
        }
        skipped = renamed | self._observed.checked
        found = (
            self._removal(e) for e in self.all if e.write.before and e.write.path not in skipped
        )
        return [removal for removal in found if removal.base.version != removal.work.version]

    def _removal(self, observed: ObservedWrite) -> Removal:
        worktree, write, view = self._worktree, observed.write, self._before.view
        path, work, left = write.path, write.before, write.after
        base, blob = worktree.committed(view.commit, path), ""
        seen = self._snapshot.seen.get(path)
        if seen and base and seen.believed.version != work.version and not observed.is_from_git:
            # A commit that came after the agent's read is someone's unseen work too.
            entry = worktree.git.entry(view.commit, path)
            blob = entry.id if entry and base.version == work.version else ""
            believed = set(worktree.content.source(seen.believed.version).lines)
            base = Source(base.format, join(line for line in base.lines if line in believed))
        way = Way.EDIT if left else Way.OVERWRITE
        if observed.is_from_git:
            way = Way.COPY
        is_ignored = not worktree.holds(view, path)
        is_sure = not observed.is_cosmetic and not self._is_in_use(observed)
        return Removal(Role.LOST, path, base, work, left, way, blob, "", is_ignored, is_sure)

    def _is_in_use(self, observed: ObservedWrite) -> bool:
        """Whether a change looks like a person's typing during a test run, or like a database's."""
        write = observed.write
        if observed.kind is not WriteKind.COMMAND or not write.after or self._claims(write.path):
            return False
        if write.before.format != UNREAD:
            return self._running.is_run and self._is_late(write.path, self._running)
        was, now = (state.files.get(write.path) for state in (self._before, self._after))
        return bool(was and now and now.size * 2 > was.size)

    def moved_lines(self) -> set[str]:
        return moved_lines(each.write for each in self.all if each.write.after.format != UNREAD)

    def record(self) -> None:
        """Put the writes in the log, and those that the agent knows of in its snapshot."""
        recorder, until = self._hook.recorder, time.monotonic() + _PARSING_SECONDS
        for index, each in enumerate(self.all):
            write, is_seen = each.write, each.write.path in self._snapshot.seen
            if not each.is_from_git or self._changes.is_uncommitted(write.path):
                self._hook.write_log.add(write.record(self._hook.agent.id, each.kind))
            if not is_seen and index >= limits.VIEW_FILES:
                continue
            if each.is_from_git:
                if is_seen and self._running.moves_tree:
                    self._follow_git(each)
            elif each.is_cosmetic and is_seen:
                recorder.reformatted(write.file, write.before, write.after)
            elif each.kind is WriteKind.SCRIPT and each.is_readable and not each.is_cosmetic:
                if is_seen or time.monotonic() < until:
                    recorder.wrote(write)
                else:
                    recorder.passed_over(write)
            elif write.after and write.after.format != UNREAD and not write.before.text:
                recorder.produced(write.file, write.after)
            elif each.is_cosmetic:
                recorder.passed_over(write)

    def _follow_git(self, observed: ObservedWrite) -> None:
        """Let the snapshot follow the agent's own work, as git takes it away and brings it back."""
        write = observed.write
        seen = self._snapshot.for_update(self._worktree, write.path, write.before)
        seen.leave(self._before.view.commit, write.before.version)
        if seen.come_back(self._after.view.commit, write.after.version):
            return
        if observed.is_readable and self._ownership.has_only_own_lines(
            write.path, write.before, write.after
        ):
            self._hook.recorder.wrote(write)
