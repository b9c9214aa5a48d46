"""Check a tool call before it runs, and prepare for its end if it may run."""

from functools import partial

from memex_v1.code.source import Source
from memex_v1.guard.checks import file_diff
from memex_v1.guard.edits import Mismatch
from memex_v1.guard.events import Call
from memex_v1.guard.grounding.draft import Prediction, WorktreeFile, predict_writes
from memex_v1.guard.handlers import copies, news, notify
from memex_v1.guard.handlers.findings import find_all
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.handlers.observed import calls
from memex_v1.guard.handlers.post_tool import confirm_writes
from memex_v1.guard.handlers.predict import PredictedEffect, predict_effects
from memex_v1.guard.history.backups import Copy
from memex_v1.guard.notices import wording
from memex_v1.guard.session.running_call import Observed
from memex_v1.guard.verdict.policy import HOLD, Occasion
from memex_v1.repo.worktree import Worktree
from memex_v1.util.digests import digest

_MAX_HOLDS = 2  # of one call in one turn; after that, the mark of the turn's end has been lost


def before_call(hook: Hook, call: Call) -> None:
    for running in hook.agent.turn.running.values():
        confirm_writes(hook, running, exactly=True)
    calls.catch_up(hook)
    observed = calls.begin(hook, call) if call.opaque else {}
    try:
        draft = _predict(hook, call)
    except Mismatch as mismatch:
        if not hook.is_late and _is_held_for_mismatch(hook, call, mismatch):
            hook.reply.if_not_held(lambda: _let_run(hook, call, observed, {}, {}))
            return
        draft = Prediction()  # the rest of a shell command runs all the same
    for problem in draft.problems:
        hook.reply.warn(problem)
    results = [(str(w.file.worktree.root), w.path, w.after.version) for w in draft.writes]
    key = digest([results, call.text])
    if hook.agent.turn.holds[key] >= _MAX_HOLDS:
        hook.end_turn()
    with hook.store.backups.pending.in_use():
        effects = predict_effects(hook, call, draft)
        pending = {w: copies.prepare(hook, w, each.effect.removals) for w, each in effects.items()}
        for worktree, each in observed.items():  # before the checks, which the call may overtake
            copies.remember(hook, worktree, each.state.files)
        held_in = [w for w, each in effects.items() if _is_held(hook, call, each, pending[w])]
        if held_in:
            hook.agent.turn.holds[key] += 1
        let_run = partial(_let_run, hook, call, observed, effects, pending)
        if any(map(hook.paths.is_live, held_in)):
            hook.reply.if_not_held(let_run)
        else:
            let_run()


def _predict(hook: Hook, call: Call) -> Prediction:
    """Make the call's edit on a draft of the files as it finds them, even if it has run by now."""

    def as_it_was(file: WorktreeFile) -> tuple[Source, str | None]:
        worktree, path = file
        source = worktree.source(hook.recorder.views(worktree)[1], path)
        if not hook.changed_late(worktree, path):
            source = worktree.read(path)
        elif not source and worktree.ignored([path]):  # which no view has
            seen = hook.agent.snapshot(worktree).seen.get(path)
            source = worktree.content.source(seen.believed.version) if seen else worktree.read(path)
        return source, source.text if source else None

    if call.edit is None:
        return Prediction()
    try:
        draft = predict_writes(call.edit, hook.paths.find)
        if not any(hook.changed_late(*file) for file in draft.played):
            return draft
    except Mismatch:
        if not hook.is_late:
            raise
    return predict_writes(call.edit, hook.paths.find, as_it_was)


def _is_held_for_mismatch(hook: Hook, call: Call, mismatch: Mismatch) -> bool:
    """Hold an edit that the host would refuse without saying why, if the file changed under it."""
    if file := hook.paths.find(mismatch.path):
        context = hook.context(file.worktree)
        if found := list(file_diff.mismatched(context, file.path, mismatch.expected)):
            decision = notify.decide_on(hook, context, found, Occasion.BEFORE_CALL, [file.path])
            subject = notify.Subject([file.path], is_command=bool(call.command))
            notify.before_call(hook, context, decision, subject)
            return decision.verdict is HOLD and hook.paths.is_live(file.worktree)
    return False


def _is_held(hook: Hook, call: Call, predicted: PredictedEffect, pending: list[Copy]) -> bool:
    context, effect = predicted.context, predicted.effect
    written = [*(g.write.path for g in effect.groundings), *effect.replaced, *effect.scripted]
    decision = find_all(hook, context, effect, Occasion.BEFORE_CALL, written)
    if not (written or decision.findings):
        return False
    subject = notify.Subject(written, is_command=bool(call.command))
    if decision.findings and decision.findings[0].role in wording.WORK_ROLES:
        paths = [finding.path for finding in decision.findings if finding.path]
        name = predicted.names.get(decision.findings[0].path, "")
        if not written:
            name = name or next(iter(predicted.names.values()), "")
        subject = subject._replace(paths=paths, command=name or call.command)
    no_copy = wording.no_copy(copies.missing(hook, pending), copies.first_of_more(effect.removals))
    notify.before_call(hook, context, decision, subject, no_copy)
    if effect.groundings:
        news.tell_with_write(hook, context.worktree, effect.groundings)
    return decision.verdict is HOLD


def _let_run(
    hook: Hook,
    call: Call,
    observed: dict[Worktree, Observed],
    effects: dict[Worktree, PredictedEffect],
    pending: dict[Worktree, list[Copy]],
) -> None:
    """Keep what the call is known to destroy, and record it as running."""
    planned = [grounding for each in effects.values() for grounding in each.effect.groundings]
    running = calls.running_call(call, planned)
    running.observed, running.time = observed, min(running.time, hook.request.deadline)
    for worktree, each in effects.items():
        if worktree in observed:
            observed[worktree].checked = each.checked
        lacking = copies.keep(hook, worktree, pending[worktree], running)
        if text := wording.no_copy(lacking, copies.first_of_more(each.effect.removals)):
            notify.say_to_both(
                hook, worktree, f"the call destroys work that is not the agent's. {text}"
            )
        overwritten = (g.write.path for g in each.effect.groundings if g.write.destroys)
        for path in (*overwritten, *each.checked, *each.effect.replaced, *each.effect.scripted):
            running.at_risk.add(worktree.root, path)
    hook.store.backups.late_saves.follow(running.at_risk)
    if planned or call.opaque:
        hook.agent.turn.start_call(call.id, running, hook.agent.id, hook.write_log)
