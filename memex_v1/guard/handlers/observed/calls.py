"""Note the state of each worktree before a call, and judge what has changed afterwards.

It is compared when the call ends, and also when another call of the same turn begins: a host may
report their ends together.
"""

from collections.abc import Sequence

from memex_v1.code import quoting
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.events import Call, GitRewrite
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.effect import Effect
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.observation import WorktreeState
from memex_v1.guard.grounding.removals import moved_lines
from memex_v1.guard.grounding.rewrites import observed_push
from memex_v1.guard.grounding.targets import Targets, token_filter
from memex_v1.guard.handlers import copies, news, notify
from memex_v1.guard.handlers.findings import find_all
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.handlers.observed.git import ObservedGit
from memex_v1.guard.handlers.observed.losses import removals_of
from memex_v1.guard.handlers.observed.recording import record_writes
from memex_v1.guard.handlers.observed.writes import ObservedWrite, ObservedWrites
from memex_v1.guard.history.write_log import WriteKind
from memex_v1.guard.notices import wording
from memex_v1.guard.session.running_call import Observed, RunningCall
from memex_v1.guard.snapshot.believed_text import touches
from memex_v1.guard.verdict.policy import Occasion
from memex_v1.repo.content import NO_VIEW, View
from memex_v1.repo.worktree import Worktree

_MAX_CHECKED = 50  # files whose code is checked after one call
_MAX_NAMED = 5


def running_call(call: Call, planned: list[Grounding]) -> RunningCall:
    return RunningCall(
        planned,
        tokens=token_filter(call.text) if call.targets else 0,
        command=call.command,
        runs_git=call.runs_git,
        moves_tree=call.moves_tree,
        unstashes=call.unstashes,
        only_targets=call.only_targets,
        is_run=call.run is not None,
    )


def begin(hook: Hook, call: Call) -> dict[Worktree, Observed]:
    """Note the state of the worktrees that a call reaches, as it finds them."""
    targets, observed = hook.paths.targets(call), {}
    for worktree in dict.fromkeys([*hook.paths.reached_by(call), *targets]):
        state = WorktreeState.of(worktree, hook.recorder.views(worktree)[1])
        if hook.is_late:
            state = _as_at_deadline(hook, worktree, state)
        observed[worktree] = Observed(state, targets.get(worktree, Targets([], [])))
    return observed


def _as_at_deadline(hook: Hook, worktree: Worktree, state: WorktreeState) -> WorktreeState:
    """Leave out what the call may have written already. The view says what was there."""
    unignored = worktree.view().files
    files = {
        path: each
        for path, each in state.files.items()
        if not (path in unignored and hook.changed_late(worktree, path))
    }
    return state._replace(files=files, time=hook.request.deadline)


def catch_up(hook: Hook) -> None:
    """Observe what the running calls of this turn have done so far. The latest gets the blame."""
    calls = [running for running in hook.agent.turn.current_calls if running.observed]
    for running in calls:
        for worktree in _observe(hook, running, calls):
            copies.remember(hook, worktree, running.observed[worktree].state.files)


def end(hook: Hook, call: Call, running: RunningCall) -> None:
    """Observe the rest of a call's effect. It is no longer among the running calls."""
    _add_new_worktrees(hook, call, running)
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


def _add_new_worktrees(hook: Hook, call: Call, running: RunningCall) -> None:
    """Observe the linked worktrees that a call has added and worked in, from a clean state on."""
    if not call.runs_git:
        return
    known = {w.location.common_dir: each.state for w, each in running.observed.items()}
    for worktree in hook.paths.reached_by(call):
        state = known.get(worktree.location.common_dir)
        if state and worktree not in running.observed:
            view = View(worktree.refs.first_head() or state.view.commit, "", {})
            clean = WorktreeState(view, {}, {}, state.stashes, running.time)
            targets = hook.paths.targets(call).get(worktree, Targets([], []))
            running.observed[worktree] = Observed(clean, targets)


def end_unannounced(hook: Hook, call: Call) -> None:
    """Observe the targets of a call for which no hook fired before, since the agent last looked."""
    running = running_call(call, [])
    running.only_targets, running.is_announced = True, False
    for worktree, targets in hook.paths.targets(call).items():
        last, now = hook.recorder.views(worktree)
        state = WorktreeState.of(worktree, now)
        files = {path: each for path, each in state.files.items() if path not in now.files}
        running.observed[worktree] = Observed(state._replace(view=last, files=files), targets)
    _observe(hook, running, [running])


def go_on_in_background(hook: Hook, call: Call, running: RunningCall) -> None:
    """Keep a call's states until the next prompt. What goes by then is backed up, and no more."""
    for worktree, observed in running.observed.items():
        observed.targets = Targets([], [])
        copies.remember(hook, worktree, observed.state.files)
    rest = RunningCall([], running.observed, command=running.command, is_current=False)
    hook.agent.turn.start_call(f"{call.id} &", rest, hook.agent.id, hook.write_log)


def abandon_calls(hook: Hook) -> None:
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
            found = copies.remembered(hook, worktree, removals_of(writes), observed.state.files)
            copies.keep(hook, worktree, found, running)


def _observe(hook: Hook, running: RunningCall, turn: Sequence[RunningCall]) -> list[Worktree]:
    """Bring a call's states up to date, and return the worktrees in which something happened."""
    changed = []
    for worktree, observed in running.observed.items():
        before, after = observed.state, WorktreeState.of(worktree, worktree.view())
        if NO_VIEW.id in (before.view.id, after.view.id):
            if before.files and not worktree.root.exists():
                _keep_all(hook, worktree, running)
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


def _keep_all(hook: Hook, worktree: Worktree, running: RunningCall) -> None:
    """Back up the uncommitted files of a worktree that has gone, but those that the agent made."""
    observed, ownership = running.observed[worktree], hook.ownership(worktree)
    files = {
        path: state
        for path, state in observed.state.files.items()
        if path not in observed.checked and not ownership.created(path)
    }
    observed.state = observed.state._replace(files={})
    if files:
        lacking = copies.keep(hook, worktree, copies.of_files(worktree, files), running)
        listed = quoting.listed(list(files), _MAX_NAMED, quoting.name)
        notify.say_to_both(hook, worktree, wording.worktree_gone(listed, lacking))


def _handle_effect(
    hook: Hook, worktree: Worktree, calls: Sequence[RunningCall], after: WorktreeState
) -> None:
    """Back up, judge and record what the first of `calls` has done. The others ran beside it."""
    running = calls[0]
    before = running.observed[worktree].state
    git = ObservedGit(hook, worktree, running, after)
    writes = ObservedWrites(hook, worktree, calls, after, git.has_moved_tree)
    try:
        removals = [*git.without_saved(removals_of(writes)), *git.removals()]
        pending = copies.remembered(hook, worktree, removals, before.files)
        lacking = copies.keep(hook, worktree, pending, running)
        effect = Effect(_groundings(writes.all), removals=removals, commits=git.dropped)
        if removals:
            effect.moved_lines = moved_lines(each.write for each in writes.all) | git.saved_lines(
                removals
            )
        # The checks see the files as the call found them, as they would have before it.
        files = {each.write.path: each.write.before for each in writes.all if not each.is_from_git}
        context = CheckContext(worktree, hook.agent.snapshot(worktree), files)
        no_copy = wording.no_copy(lacking, copies.first_of_more(removals))
        told = _judge(hook, context, effect, no_copy)
        _name_unseen(hook, context, [each for each in writes.all if each.write.path not in told])
    finally:
        record_writes(writes)
        git.record()
    if effect.groundings and not git.has_moved_tree:  # or all the news follows at once
        written = {each.write.path for each in writes.all}
        news.tell_with_write(hook, worktree, effect.groundings, skipped=written)


def _groundings(writes: Sequence[ObservedWrite]) -> list[Grounding]:
    """Ground the writes to code, those that are surely the agent's first, up to a limit."""
    groundings: list[Grounding] = []
    for each in sorted(writes, key=lambda each: each.kind is not WriteKind.SCRIPT):
        write = each.write
        if len(groundings) >= _MAX_CHECKED:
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
            is_touched = any(touches(hunk, rows) for hunk in write.hunks)
            if is_touched and context.believed(write.path).version != write.after.version:
                paths.append(write.path)
    if paths:
        listed = quoting.listed(paths, _MAX_NAMED, quoting.name)
        hook.reply.say(context.worktree, wording.changed_meanwhile(listed))
