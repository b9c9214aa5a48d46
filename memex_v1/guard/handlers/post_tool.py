"""Record what a tool call turns out to have done, and advise on what could not be known before."""

from contextlib import suppress

from memex_v1.code.lines import added, diff, removed
from memex_v1.code.source import Source
from memex_v1.guard.checks import file_diff
from memex_v1.guard.checks.effect import check_again
from memex_v1.guard.edits import STRAIGHT_QUOTES, Edit, Mismatch
from memex_v1.guard.events import BuildRun, CallEnded
from memex_v1.guard.grounding.draft import WorktreeFile, Write, predict_writes
from memex_v1.guard.grounding.grounding import Grounding, by_worktree
from memex_v1.guard.handlers import copies, notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.handlers.observed import calls
from memex_v1.guard.history.write_log import SURELY_OWN, WriteKind, WriteRecord
from memex_v1.guard.session.running_call import RunningCall
from memex_v1.repo.content import unread_source

_MAX_RUNS = 3  # test runs that are remembered


def after_call(hook: Hook, event: CallEnded) -> None:
    running, failed = hook.agent.turn.running.pop(event.call.id, None), event.outcome == "failed"
    for file in filter(None, map(hook.paths.find, event.refused)):
        context = hook.context(file.worktree)
        notify.after_call(
            hook,
            context,
            file_diff.overwritten(context, file.path),
            [file.path],
            "the edit to {} was refused because the file changed after you read it.",
            "Keep these changes in your edit. The client may want the file read again first.",
        )
    if running:
        confirm_writes(hook, running, exactly=failed, surely=event.outcome == "done")
        running.expected.records = []
        _check_for_races(hook, running)
        if failed:
            calls.back_up_only(hook, running)
        else:
            copies.keep_late_saves(hook, running)
            if event.call.run:
                _record_run(hook, running, event.call.run)
            calls.end(hook, event.call, running)
            if event.call.in_background:
                calls.go_on_in_background(hook, event.call, running)
    elif event.call.targets and not failed:
        calls.end_unannounced(hook, event.call)
    elif event.outcome == "done" and event.call.edit:
        _record_unchecked_edit(hook, event.call.edit)
    for excerpt in event.shown:
        hook.recorder.read(excerpt)


def confirm_writes(
    hook: Hook, running: RunningCall, exactly: bool = False, surely: bool = False
) -> None:
    """Record the planned writes that were made. What else differs on the disk is someone else's.

    A file that is not as planned counts if the host says `surely` that the call succeeded, or if
    it is nearer to the plan than to what it was. With `exactly`, it never counts.
    """
    for planned in sorted(running.planned, key=lambda g: not g.write.after):
        write = planned.write
        now = write.file.worktree.read(write.path)
        if not now and any(g.write.origin == write.file != g.write.file for g in running.planned):
            continue  # it was to be moved, and has not arrived as it was
        is_exact = exactly or write.origin != write.file
        if _normalized(now) == _normalized(write.after) and now.version != write.before.version:
            write = write if now.version == write.after.version else write.ending_in(now)
        elif is_exact or not (surely or _distance(write.after, now) < _distance(write.before, now)):
            continue
        hook.write_log.add(write.record(hook.agent.id, _kind_of(hook, running, write)))
        hook.recorder.wrote(write)
        running.planned.remove(planned)
        running.confirmed.append(planned)


def _record_unchecked_edit(hook: Hook, made: Edit) -> None:
    """Record an edit whose check the daemon missed, by making it on the believed text."""

    def believed(file: WorktreeFile) -> tuple[Source, str | None]:
        worktree, snapshot = file.worktree, hook.agent.snapshot(file.worktree)
        if seen := snapshot.seen.get(file.path):
            source = worktree.content.source(seen.believed.version)
        else:
            source = worktree.source(worktree.content.view(snapshot.view), file.path)
        return source, source.text if source else None

    with suppress(Mismatch):
        writes = predict_writes(made, hook.paths.find, believed).writes
        confirm_writes(hook, RunningCall([Grounding.of(write) for write in writes]))


def _check_for_races(hook: Hook, running: RunningCall) -> None:
    """Check the edit again: another agent may have passed too, or a permission prompt waited."""
    for worktree, group in by_worktree(running.confirmed):
        context = hook.context(worktree)
        raced = [
            g for g in group if _normalized(context.now(g.write.path)) != _normalized(g.write.after)
        ]
        notify.after_call(
            hook,
            context,
            check_again(context, hook.ownership(worktree), group, raced),
            [g.write.path for g in group],
            "the edit to {} was made, but code that it rests on changed in the meantime.",
            "Check that the edit still fits.",
        )
        for write in (g.write for g in group):
            # A person's save between the two hooks leaves no trace; another agent's edit does.
            edits = _edits_since(hook, write.file, running.time)
            notify.after_call(
                hook,
                context,
                file_diff.undone(write, [each for each in edits if each.agent != hook.agent.id]),
                [write.path],
                "the edit to {} undid a change that was made just before it.",
                "Put that change back, unless you mean to drop it.",
            )


def _record_run(hook: Hook, running: RunningCall, run: BuildRun) -> None:
    """Remember which view a test run saw, to say later that it is out of date."""
    worktree = hook.paths.around(run.cwd)
    if worktree in running.observed:
        snapshot = hook.agent.snapshot(worktree)
        snapshot.runs.pop(run.command, None)
        snapshot.runs[run.command] = worktree.content.keep(running.observed[worktree].state.view)
        snapshot.runs = dict(list(snapshot.runs.items())[-_MAX_RUNS:])


def _kind_of(hook: Hook, running: RunningCall, write: Write) -> WriteKind:
    """Tell an edit from a move of someone else's work, which does not make that the agent's."""
    worktree, path = write.origin
    if write.origin == write.file or worktree.disk.stamp(path):
        return WriteKind.EDIT
    _, view = hook.recorder.views(worktree)
    versions = [write.base]
    if worktree in running.observed and (state := running.observed[worktree].state.files.get(path)):
        versions.append(worktree.content.source(unread_source(state.stamp).version))  # as logged
    is_foreign = all(hook.ownership(worktree).has_foreign_work(view, path, v) for v in versions)
    return WriteKind.MOVE if is_foreign else WriteKind.EDIT


def _edits_since(hook: Hook, file: WorktreeFile, since: float) -> list[WriteRecord]:
    records = hook.write_log.of_file(str(file.worktree.root), file.path, since)
    return [record for record in records if record.kind in SURELY_OWN]


def _normalized(source: Source) -> tuple[bool, list[str]]:
    """Return what is left to compare if a host has trimmed spaces or straightened quotes."""
    text = source.text if source.text.isascii() else source.text.translate(STRAIGHT_QUOTES)
    return bool(source), text.split()


def _distance(one: Source, other: Source) -> int:
    hunks = diff(one.lines, other.lines)
    return removed(hunks).bit_count() + added(hunks).bit_count() + (bool(one) != bool(other))
