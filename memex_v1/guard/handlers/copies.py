"""Copy the work that a call may destroy, and keep the copies of what it does destroy."""

import time
from collections.abc import Mapping, Sequence

from memex_v1.code import quoting
from memex_v1.code.source import UNREAD
from memex_v1.guard.checks.uncommitted_work import Need, backup_need
from memex_v1.guard.grounding.effect import Removal
from memex_v1.guard.handlers import notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.history.backups import Cause, Copy
from memex_v1.guard.history.pending_copies import copy_name
from memex_v1.guard.notices import wording
from memex_v1.guard.notices.agent_names import agent_name
from memex_v1.guard.session.running_call import RunningCall
from memex_v1.guard.verdict.finding import Role
from memex_v1.repo.work_files import FileState
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits
from memex_v1.util.digests import digest

_SECONDS_IF_PREDICTED, _SECONDS_IF_NOT = 1.3, 0.5
_SECONDS_TO_ANSWER = 0.8  # that the rest of the hook gets
_SMALL_BYTES = 100_000
_DAY = 86_400


def remember(hook: Hook, worktree: Worktree, files: Mapping[str, FileState]) -> None:
    """Make pending copies of all that a call could destroy."""
    if excluded := set(hook.paths.config(worktree).exclude.match_files(files)):
        files = {path: state for path, state in files.items() if path not in excluded}
    until = _until(hook, _SECONDS_IF_NOT)
    hook.store.backups.pending.take(worktree.root, files, until, limits.REMEMBERED_BYTES)


def prepare(hook: Hook, worktree: Worktree, removals: Sequence[Removal]) -> list[Copy]:
    """Make pending copies of what a call is about to destroy."""
    until, needs = _until(hook, _SECONDS_IF_PREDICTED), _needs(hook, worktree, removals)
    states = ((r.path, FileState.of(worktree.root / r.path)) for r, _ in needs if not r.blob)
    late = {r.path for r, _ in needs if hook.changed_late(worktree, r.path)}  # and so past saving
    files = {path: state for path, state in states if state and path not in late}
    needs = [(r, need) for r, need in needs if r.blob or r.path in files or r.path in late]
    copies = _copies(hook, worktree, needs, files)
    wanted = {copy.path: files[copy.path] for copy in copies if copy.path in files}
    hook.store.backups.pending.take(worktree.root, wanted, until, limits.BACKUP_BYTES)
    return copies


def remembered(
    hook: Hook, worktree: Worktree, removals: Sequence[Removal], files: Mapping[str, FileState]
) -> list[Copy]:
    """Return the pending copies of what a call has destroyed. `files` are as they were before."""
    return _copies(hook, worktree, _needs(hook, worktree, removals), files)


def of_files(worktree: Worktree, files: Mapping[str, FileState]) -> list[Copy]:
    return [Copy(p, copy_name(worktree.root, p, state), state.mode) for p, state in files.items()]


def missing(hook: Hook, copies: Sequence[Copy]) -> list[str]:
    return [copy.path for copy in copies if copy.is_needed and not hook.store.backups.has(copy)]


def first_of_more(removals: Sequence[Removal]) -> int:
    """Return how many files go, if that is as many as are looked for, so that there may be more."""
    followed = sum(r.role is Role.LOST and r.is_ignored and not r.left for r in removals)
    if followed >= limits.IGNORED_FILES // 2:
        return followed
    return len(removals) if len(removals) >= limits.REMOVED_FILES else 0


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
        copies = of_files(worktree, call.at_risk.passed_through(worktree.root))
        if lost := [copy for copy in copies if _has_lost_lines(hook, worktree, copy)]:
            lacking = keep(hook, worktree, lost, call)
            listed = quoting.listed([copy.path for copy in lost], 5, quoting.name)
            notify.say_to_both(hook, worktree, wording.saved_meanwhile(listed, lacking))


def _has_lost_lines(hook: Hook, worktree: Worktree, copy: Copy) -> bool:
    """Whether a copy has lines that its file no longer has."""
    saved = (hook.store.backups.read_copy(copy.name) or b"").splitlines()
    return bool(set(saved).difference((worktree.disk.read(copy.path) or b"").splitlines()))


def _needs(
    hook: Hook, worktree: Worktree, removals: Sequence[Removal]
) -> list[tuple[Removal, Need]]:
    ownership, config = hook.ownership(worktree), hook.paths.config(worktree)
    included = (removal for removal in removals if not config.exclude.match_file(removal.path))
    needs = ((removal, backup_need(ownership, removal)) for removal in included)
    return [(removal, need) for removal, need in needs if need is not Need.NONE]


def _copies(
    hook: Hook,
    worktree: Worktree,
    needs: Sequence[tuple[Removal, Need]],
    files: Mapping[str, FileState],
) -> list[Copy]:
    """Name the copy of each removal, and make those of git's blobs. The disk's come last."""
    copies = []
    for removal, need in sorted(needs, key=lambda each: not each[0].blob):
        path, state, is_needed = removal.path, files.get(removal.path), need is Need.SURE
        name = copy_name(worktree.root, path, removal.blob or state or "")
        if removal.blob:
            if (data := worktree.git.blob(removal.blob)) is not None:
                hook.store.backups.pending.put(name, data)
            copies.append(Copy(path, name, 0, is_needed))
        elif is_needed or (state and _is_worth_it(hook, worktree, removal, state)):
            copies.append(Copy(path, name, state.mode if state else 0, is_needed))
    return copies


def _is_worth_it(hook: Hook, worktree: Worktree, removal: Removal, state: FileState) -> bool:
    """Whether to keep a version that is probably nobody's work. Some files change all day."""
    if not removal.left:
        return state.size <= limits.REMEMBERED_BYTES
    is_output = removal.is_ignored or hook.ownership(worktree).created(removal.path)
    if not is_output and state.size < _SMALL_BYTES and removal.work.format != UNREAD:
        return True
    return hook.store.backups.latest(worktree.root, removal.path) < time.time() - _DAY


def _until(hook: Hook, seconds: float) -> float:
    """Return when to stop copying. A late hook has no reply to hurry for."""
    now = time.time()
    if hook.is_late:
        return now + seconds
    return max(min(now + seconds, hook.request.deadline - _SECONDS_TO_ANSWER), now + 0.1)
