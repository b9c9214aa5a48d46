"""Copy the work that a call may destroy, and keep the copies of what it does destroy."""

import time
from collections.abc import Mapping, Sequence

from memex_v1.code import quoting
from memex_v1.code.source import UNREAD
from memex_v1.guard.checks.uncommitted_work import needs_backup
from memex_v1.guard.grounding.effect import Removal
from memex_v1.guard.handlers import notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.history.backups import Cause, Copy
from memex_v1.guard.history.pending_copies import copy_name
from memex_v1.guard.notices import wording
from memex_v1.guard.notices.agent_names import agent_name
from memex_v1.guard.session.running_call import RunningCall
from memex_v1.repo.work_files import FileState
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits
from memex_v1.util.digests import digest

_SECONDS_IF_PREDICTED, _SECONDS_IF_NOT = 1.3, 0.5
_SECONDS_TO_ANSWER = 0.8  # that the rest of the hook gets
_DAY = 86_400


def remember(hook: Hook, worktree: Worktree, files: Mapping[str, FileState]) -> None:
    """Make pending copies of all that a call could destroy."""
    if excluded := set(hook.paths.config(worktree).exclude.match_files(files)):
        files = {path: state for path, state in files.items() if path not in excluded}
    until = _until(hook, _SECONDS_IF_NOT)
    hook.store.backups.pending.take(worktree.root, files, until, limits.REMEMBERED_BYTES)


def prepare(hook: Hook, worktree: Worktree, removals: Sequence[Removal]) -> list[Copy]:
    """Make pending copies of what a call is about to destroy."""
    until, wanted = _until(hook, _SECONDS_IF_PREDICTED), _wanted(hook, worktree, removals)
    found = ((r.path, FileState.of(worktree.root / r.path)) for r in wanted if not r.blob)
    files = {path: state for path, state in found if state}
    hook.store.backups.pending.take(worktree.root, files, until, limits.BACKUP_BYTES)
    return _copies(hook, worktree, [r for r in wanted if r.blob or r.path in files], files)


def remembered(
    hook: Hook, worktree: Worktree, removals: Sequence[Removal], files: Mapping[str, FileState]
) -> list[Copy]:
    """Return the pending copies of what a call has destroyed. `files` are as they were before."""
    return _copies(hook, worktree, _wanted(hook, worktree, removals), files)


def missing(hook: Hook, copies: Sequence[Copy]) -> list[str]:
    return [copy.path for copy in copies if not hook.store.backups.has(copy)]


def keep(hook: Hook, worktree: Worktree, copies: Sequence[Copy], call: RunningCall) -> list[str]:
    """Make backups of pending copies. Return the paths that have none."""
    if not copies:
        return []
    text = f"{call.command or 'an overwrite'} by {agent_name(hook.agent.id)}"
    cause = Cause(digest([hook.agent.id, call.time]), text)
    return hook.store.backups.keep(worktree.location, copies, cause)


def keep_late_saves(hook: Hook, call: RunningCall) -> None:
    """Keep the versions that were saved after a call's check, and that it has since replaced."""
    for worktree in filter(None, (hook.paths.at(str(root)) for root in call.at_risk.roots)):
        states = call.at_risk.passed_through(worktree.root)
        copies = [Copy(p, copy_name(worktree.root, p, s), s.mode) for p, s in states.items()]
        if lost := [copy for copy in copies if _has_lost_lines(hook, worktree, copy)]:
            lacking = keep(hook, worktree, lost, call)
            listed = quoting.listed([copy.path for copy in lost], 5, quoting.name)
            notify.say_to_both(hook, worktree, wording.saved_meanwhile(listed, lacking))


def _has_lost_lines(hook: Hook, worktree: Worktree, copy: Copy) -> bool:
    """Whether a copy has lines that its file no longer has."""
    saved = (hook.store.backups.read_copy(copy.name) or b"").splitlines()
    return bool(set(saved).difference((worktree.disk.read(copy.path) or b"").splitlines()))


def _wanted(hook: Hook, worktree: Worktree, removals: Sequence[Removal]) -> list[Removal]:
    ownership, is_excluded = (
        hook.ownership(worktree),
        hook.paths.config(worktree).exclude.match_file,
    )
    wanted = []
    for removal in removals:
        # A database changes all day, and one backup a day will do.
        is_in_use = removal.work.format == UNREAD and removal.left and not removal.is_sure
        if (
            is_in_use
            and hook.store.backups.latest(worktree.root, removal.path) > time.time() - _DAY
        ):
            continue
        if not is_excluded(removal.path) and needs_backup(ownership, removal):
            wanted.append(removal)
    return wanted


def _copies(
    hook: Hook, worktree: Worktree, removals: Sequence[Removal], files: Mapping[str, FileState]
) -> list[Copy]:
    """Name the copy of each removal, and make those of git's blobs. The disk's come last."""
    copies = []
    for removal in sorted(removals, key=lambda removal: not removal.blob):
        path, state = removal.path, files.get(removal.path)
        if removal.blob:
            copy = Copy(path, copy_name(worktree.root, path, removal.blob), 0)
            if (data := worktree.git.blob(removal.blob)) is not None:
                hook.store.backups.pending.put(copy.name, data)
        else:
            copy = Copy(
                path, copy_name(worktree.root, path, state or ""), state.mode if state else 0
            )
        copies.append(copy)
    return copies


def _until(hook: Hook, seconds: float) -> float:
    """Return when to stop copying. Even a late hook copies for a moment."""
    now = time.time()
    return max(min(now + seconds, hook.request.deadline - _SECONDS_TO_ANSWER), now + 0.1)
