"""List the files that changed while a call ran, and say whose each change is.

A change is the agent's own, and counts as seen, if the call names the file and it changed at once,
or if the file is any target of the call and the call's text bears the change out. Any other change
is the agent's to commit, but unseen: a person may have saved the file just then.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from memex_v1.code.changes import compare, is_cosmetic
from memex_v1.code.lines import join
from memex_v1.code.outline import Kind
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard.checks.changed_files import has_same_words
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.observation import FileChanges, WorktreeState
from memex_v1.guard.grounding.targets import Targets, tokens
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.history.write_log import SURELY_OWN, WriteKind
from memex_v1.guard.session.running_call import RunningCall
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits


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
        has_text = UNREAD not in (write.before.format, write.after.format)
        return has_text and write.origin == write.file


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
        self.hook, self.worktree, self.running = hook, worktree, calls[0]
        self.checked = self.running.observed[worktree].checked
        self.before, self.after = self.running.observed[worktree].state, after
        self.changes = FileChanges(worktree, self.before, after, hook.store.backups)
        self._calls, self._by_git = calls, by_git
        self._seen, self._ownership = hook.agent.snapshot(worktree).seen, hook.ownership(worktree)
        self.all = [self._classify(write) for write in self._unexplained()]

    def claims(self, path: str) -> list[RunningCall]:
        """Return the calls that have a file among their targets."""
        return [call for call in self._calls if self._targets(call).includes(path)]

    def is_late(self, path: str, call: RunningCall) -> bool:
        stamp = self.worktree.disk.stamp(path)
        return call.is_late(stamp[-1] / 1e9 if stamp else self.before.time)

    def _targets(self, call: RunningCall) -> Targets:
        return call.observed[self.worktree].targets

    def _unexplained(self) -> Iterator[Write]:
        """Yield the changes that no edit in the write log, or on its way there, accounts for."""
        log, agent, root = self.hook.write_log, self.hook.agent.id, str(self.worktree.root)
        wanted = filter(self._is_wanted, self.changes.paths())
        for path in islice(sorted(wanted, key=lambda p: p not in self._seen), limits.REMOVED_FILES):
            write = self.changes.write(path)
            if write is None or (write.after and log.is_named_by_other(root, path, agent)):
                continue
            records = log.of_file(root, path, self.before.time)
            sure = *SURELY_OWN, WriteKind.MOVE
            if known := [each for each in records if each.kind in sure or each.agent == agent]:
                old, now = self.worktree.content.source(known[-1].after), write.after
                if now.format == UNREAD and old.format != UNREAD:
                    now = self.worktree.read(path)
                write = replace(write, before=old, base=old, after=now)
            expected = (record.after for record in log.expected(root, path))
            if write.after.version not in (write.before.version, *expected):
                yield write.ending_in(write.after)

    def _is_wanted(self, path: str) -> bool:
        if self.hook.paths.config(self.worktree).exclude.match_file(path):
            return False
        if self._is_for_later_call(path):
            return False
        if self.claims(path):
            return True
        if all(call.only_targets and self.is_late(path, call) for call in self._calls):
            return False
        return not self._by_git or path in self._seen or self.changes.is_uncommitted(path)

    def _is_for_later_call(self, path: str) -> bool:
        """Whether a late hook leaves a change to those behind it. It keeps what may need a copy."""
        if not self.hook.changed_late(self.worktree, path):
            return False
        if any(each.write.path == path for call in self._calls for each in call.confirmed):
            return True
        return not self.claims(path) and path not in self.before.files

    def _classify(self, write: Write) -> ObservedWrite:
        path, old, now = write.path, write.before, write.after
        if write.origin != write.file:
            origin, view = write.origin.path, self.before.view
            is_foreign = self._ownership.has_foreign_work(view, origin, self.changes.before(origin))
            return ObservedWrite(write, WriteKind.MOVE if is_foreign else WriteKind.COMMAND)
        unknown = WriteKind.COMMAND
        if self._by_git and not self.changes.is_ignored(path):
            unknown = WriteKind.UNSTASH if self.running.unstashes else WriteKind.GIT
            if not self.claims(path):
                return ObservedWrite(write, unknown)
        is_own = self._is_named(path) or (not now and path in self.checked)
        if UNREAD in (old.format, now.format):
            return ObservedWrite(write, WriteKind.SCRIPT if is_own else unknown)
        cosmetic = is_cosmetic(old, now) if path in self._seen else has_same_words(old, now)
        if cosmetic and tokens(now.text) <= tokens(old.text):
            is_own = True  # whoever laid it out anew has written nothing
        is_own = is_own or any(self._bears_out(call, write) for call in self.claims(path))
        return ObservedWrite(write, WriteKind.SCRIPT if is_own else unknown, cosmetic)

    def _is_named(self, path: str) -> bool:
        """Whether a call names the file, and nobody else is likely to have changed it too."""
        return not self._by_git and any(
            path in self._targets(call).named
            and not self.is_late(path, call)
            and all(grounding.write.path != path for grounding in call.confirmed)
            for call in self._calls
        )

    def _bears_out(self, call: RunningCall, write: Write) -> bool:
        """Whether the change in one of a call's targets is one that the call would make."""
        path, old, now = write.path, write.before, write.after
        if self._targets(call).is_by_tool(path):
            seen = self._seen.get(path)
            if seen and seen.believed.version != old.version:
                return (
                    False  # a tool that rewrites a line does not show what someone else put there
                )
            if not now:
                return True
            is_tidying = tokens(now.text) <= tokens(old.text) and not self.is_late(path, call)
            if is_tidying and not (seen and _breaks_definitions(old, now)):
                return True
        return _is_spelled(write, call) or self._ownership.has_only_own_lines(path, old, now)


def _is_spelled(write: Write, call: RunningCall) -> bool:
    """Whether a call has each word that a write brings in, and some word that each hunk changes."""
    was, now = write.before.lines, write.after.lines
    hunks = [(tokens(join(was[a:b])), tokens(join(now[c:d]))) for a, b, c, d in write.hunks]
    removed, added = (set[str]().union(*(hunk[side] for hunk in hunks)) for side in (0, 1))
    if not all(map(call.mentions, added - removed)):
        return False
    return all(any(map(call.mentions, old ^ new or old)) for old, new in hunks if old or new)


def _breaks_definitions(old: Source, new: Source) -> bool:
    """Whether a change is more than a fixer makes, which only sorts and drops imports."""
    names = [name for name, symbol in old.outline.symbols.items() if symbol.kind is not Kind.IMPORT]
    return any(change.breaks for change in compare(old, new, names).values())
