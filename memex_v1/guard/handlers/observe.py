"""Observe the effect of a call that could not be predicted whole, and judge it by the same rules.

The state of each worktree is noted before the call. It is compared with a new one when the call
ends, and also when another call of the same turn begins: a host may report their ends together.
"""

import time
from collections.abc import Mapping, Sequence
from glob import escape

from memex_v1.code import quoting
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.events import Call, GitRewrite
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.effect import Effect, Removal
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.observation import WorktreeState
from memex_v1.guard.grounding.rewrites import observed_push
from memex_v1.guard.grounding.targets import Pattern, Targets, token_filter
from memex_v1.guard.handlers import copies, notify
from memex_v1.guard.handlers.findings import find_all
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.handlers.observed_git import ObservedGit
from memex_v1.guard.handlers.observed_writes import ObservedWrite, ObservedWrites
from memex_v1.guard.history.write_log import WriteKind
from memex_v1.guard.notices import wording
from memex_v1.guard.session.running_call import Observed, RunningCall
from memex_v1.guard.snapshot.believed_text import touches
from memex_v1.guard.verdict.policy import Occasion
from memex_v1.repo.content import NO_VIEW
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_MAX_CHECKED = 50  # files whose code is checked after one call
_GROUNDING_SECONDS = 0.8
_MAX_NAMED = 5


def running_call(call: Call, planned: list[Grounding]) -> RunningCall:
    return RunningCall(
        planned,
        tokens=token_filter(call.text) if call.targets else 0,
        command=call.command,
        moves_tree=call.moves_tree,
        unstashes=call.unstashes,
        only_targets=call.only_targets,
        is_run=call.run is not None,
    )


def begin(
    hook: Hook, call: Call, running: RunningCall, checked: Mapping[Worktree, set[str]]
) -> None:
    """Note the state of the worktrees that a call reaches, and copy what it could destroy."""
    targets = hook.paths.targets(call)
    for worktree in dict.fromkeys([*hook.paths.reached_by(call), *targets]):
        state = WorktreeState.of(worktree, hook.recorder.views(worktree)[1])
        here = targets.get(worktree, Targets([], []))
        running.observed[worktree] = Observed(state, here, checked.get(worktree, set()))
        copies.remember(hook, worktree, state.files)


def catch_up(hook: Hook) -> None:
    """Observe what the running calls of this turn have done so far. The latest gets the blame."""
    calls = [running for running in hook.agent.turn.current_calls if running.observed]
    for running in calls:
        for worktree in _observe(hook, running, calls):
            copies.remember(hook, worktree, running.observed[worktree].state.files)


def end(hook: Hook, call: Call, running: RunningCall) -> None:
    """Observe the rest of a call's effect. It is no longer among the running calls."""
    others = [other for other in hook.agent.turn.current_calls if other.observed]
    for each in sorted([running, *others], key=lambda each: -each.time):
        _observe(hook, each, [running, *others])
    for action in call.git_actions:
        if (
            isinstance(action, GitRewrite)
            and action.pushes
            and (w := hook.paths.around(action.cwd))
        ):
            context = hook.context(w)
            _judge(hook, context, Effect(commits=observed_push(context, action)))


def end_unannounced(hook: Hook, call: Call) -> None:
    """Observe the targets of a call for which no hook fired before, since the agent last looked."""
    running = running_call(call, [])
    running.only_targets, running.time = True, 0  # so that every change is late
    for worktree, targets in hook.paths.targets(call).items():
        last, now = hook.recorder.views(worktree)
        state = WorktreeState.of(worktree, now)
        files = {path: each for path, each in state.files.items() if path not in now.files}
        # That may be long ago, so the call's text has to bear out each change.
        patterns = [*targets.patterns, *(Pattern(escape(path)) for path in targets.named)]
        running.observed[worktree] = Observed(
            state._replace(view=last, files=files), Targets([], patterns)
        )
    _observe(hook, running, [running])


def abandon(hook: Hook) -> None:
    """Give up the calls whose end never came."""
    for running in hook.agent.turn.running.values():
        back_up_only(hook, running)
    hook.agent.turn.running.clear()


def back_up_only(hook: Hook, running: RunningCall) -> None:
    """Keep what has gone since a call began that may never have run, or was interrupted."""
    for worktree, observed in running.observed.items():
        after = WorktreeState.of(worktree, worktree.view())
        if after.view is not NO_VIEW and not after.is_same(observed.state):
            writes = ObservedWrites(hook, worktree, [running], after, running.moves_tree)
            found = copies.remembered(hook, worktree, writes.removals(), observed.state.files)
            copies.keep(hook, worktree, found, running)


def _observe(hook: Hook, running: RunningCall, turn: Sequence[RunningCall]) -> list[Worktree]:
    """Bring a call's states up to date, and return the worktrees in which something happened."""
    changed = []
    for worktree, observed in running.observed.items():
        before, after = observed.state, WorktreeState.of(worktree, worktree.view())
        if NO_VIEW.id in (before.view.id, after.view.id):
            continue
        if running.moves_tree or not after.is_same(before):
            changed.append(worktree)
            calls = [running, *(other for other in turn if worktree in other.observed)]
            try:
                _handle_effect(hook, worktree, calls, after)
            finally:
                for each in calls:
                    if each.observed[worktree].state.is_same(before):
                        each.observed[worktree].state = after
    return changed


def _handle_effect(
    hook: Hook, worktree: Worktree, calls: Sequence[RunningCall], after: WorktreeState
) -> None:
    """Back up, judge and record what the first of `calls` has done. The others ran beside it."""
    running = calls[0]
    before = running.observed[worktree].state
    git = ObservedGit(hook, worktree, running, after)
    writes = ObservedWrites(hook, worktree, calls, after, git.has_moved_tree)
    try:
        removals = [*git.without_saved(writes.removals()), *git.removals()]
        pending = copies.remembered(hook, worktree, removals, before.files)
        lacking = copies.keep(hook, worktree, pending, running)
        effect = Effect(_groundings(writes.all), removals=removals, commits=git.dropped)
        if removals:
            effect.moved_lines = writes.moved_lines() | git.saved_lines(removals)
        # The checks see the files as the call found them, as they would have before it.
        files = {each.write.path: each.write.before for each in writes.all if not each.is_from_git}
        context = CheckContext(worktree, hook.agent.snapshot(worktree), files)
        sure = {removal.path for removal in removals if removal.is_sure}
        no_copy = wording.no_copy(
            [path for path in lacking if path in sure], _first_of_more(removals)
        )
        told = _judge(hook, context, effect, no_copy)
        _name_unseen(hook, context, [each for each in writes.all if each.write.path not in told])
    finally:
        writes.record()
        git.record()


def _first_of_more(removals: Sequence[Removal]) -> int:
    """Return how many ignored files were deleted, if that is all that a folder is followed for."""
    count = sum(removal.is_ignored and not removal.left for removal in removals)
    return count if count >= limits.IGNORED_FILES // 2 else 0


def _groundings(writes: Sequence[ObservedWrite]) -> list[Grounding]:
    """Ground the writes to code, those that are surely the agent's first, as far as time allows."""
    groundings: list[Grounding] = []
    until = time.monotonic() + _GROUNDING_SECONDS
    for each in sorted(writes, key=lambda each: each.kind is not WriteKind.SCRIPT):
        write = each.write
        if len(groundings) >= _MAX_CHECKED or time.monotonic() > until:
            break
        is_code = write.after.language or write.before.language
        is_wanted = each.kind is WriteKind.SCRIPT or (is_code and not is_generated(write.path))
        if is_wanted and each.is_readable and not (each.is_from_git or each.is_cosmetic):
            groundings.append(Grounding.of(write))
    return groundings


def _judge(hook: Hook, context: CheckContext, effect: Effect, no_copy: str = "") -> set[str]:
    """Advise on an observed effect, and return the paths of the findings."""
    written = [grounding.write.path for grounding in effect.groundings]
    decision = find_all(hook, context, effect, Occasion.OBSERVED, written)
    if decision.findings:
        if decision.findings[0].role in wording.WORK_ROLES:
            written = [f.path for f in decision.findings if f.path and f.role in wording.WORK_ROLES]
        opening, closing = wording.observed(decision.findings[0])
        notify.after_decision(
            hook, context, decision, written, opening, f"{closing} {no_copy}".strip()
        )
        if no_copy:
            hook.reply.warn(f"a command destroyed work that is not the agent's. {no_copy}")
    elif no_copy:
        notify.say_to_both(
            hook, context.worktree, f"work that is not the agent's has gone. {no_copy}"
        )
    return {finding.path for finding in decision.findings}


def _name_unseen(hook: Hook, context: CheckContext, writes: Sequence[ObservedWrite]) -> None:
    """Name in one line the files that the agent has read, and that changed by no known hand."""
    paths = []
    for each in writes:
        write = each.write
        if each.kind is WriteKind.COMMAND and not (each.is_cosmetic or is_generated(write.path)):
            rows = context.seen_rows(write.path, write.before)
            if any(touches(hunk, rows) for hunk in write.hunks):
                paths.append(write.path)
    if paths:
        listed = quoting.listed(paths, _MAX_NAMED, quoting.name)
        hook.reply.say(context.worktree, wording.changed_meanwhile(listed))
