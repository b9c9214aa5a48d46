"""Record what a tool call turns out to have done, and advise on what could not be known before."""

from collections.abc import Iterator
from contextlib import suppress

from memex_v1.code.changes import is_cosmetic
from memex_v1.code.lines import added, diff, removed
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard.checks import edit, file_diff
from memex_v1.guard.checks.uses import changed_uses
from memex_v1.guard.edits import STRAIGHT_QUOTES, Edit, Mismatch
from memex_v1.guard.events import Call, CallEnded
from memex_v1.guard.grounding.draft import WorktreeFile, Write, predict_writes
from memex_v1.guard.grounding.grounding import Grounding, by_worktree
from memex_v1.guard.handlers import notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.history.write_log import WriteKind, WriteRecord
from memex_v1.guard.session.turn import RunningCall
from memex_v1.guard.verdict.finding import Trait
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_MAX_CHECKED = 20  # files, after one opaque command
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
        _check_for_races(hook, running)
        if not failed:
            for worktree in running.views:
                _observe_command(hook, worktree, running, event.call)
        _report_lost_work(hook, running)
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
    for planned in list(running.planned):
        write = planned.write
        now = write.file.worktree.read(write.path)
        if _normalized(now) == _normalized(write.after) and now.version != write.before.version:
            write = write if now.version == write.after.version else write.ending_in(now)
        elif exactly or not (surely or _distance(write.after, now) < _distance(write.before, now)):
            continue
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
        writes, _ = predict_writes(made, hook.paths.find, believed)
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
            edit.check_after(context, group, raced),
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


def _observe_command(hook: Hook, worktree: Worktree, running: RunningCall, call: Call) -> None:
    """Record and check what changed during an opaque command. Unless cosmetic, it is unseen."""
    snapshot, writes = hook.agent.snapshot(worktree), list[Write]()
    if call.run and hook.paths.around(call.run.cwd) is worktree:
        snapshot.runs.pop(call.run.command, None)
        snapshot.runs[call.run.command] = worktree.content.keep(running.views[worktree])
        snapshot.runs = dict(list(snapshot.runs.items())[-_MAX_RUNS:])
    kind = WriteKind.COMMAND
    if call.unstashes or call.moves_tree:
        kind = WriteKind.UNSTASH if call.unstashes else WriteKind.GIT
    for file, old, now in _changed_during(hook, worktree, running, call):
        write = Write(file, old, file, old, now)
        hook.write_log.add(write.record(hook.agent.id, kind))
        if call.moves_tree or UNREAD in (old.format, now.format):
            continue
        if now and not old.text:
            hook.recorder.produced(file, now)
        elif file.path in snapshot.seen and is_cosmetic(old, now):
            hook.recorder.reformatted(file, old, now)
            continue
        if now.language and len(writes) < _MAX_CHECKED:
            writes.append(write.ending_in(now))
    if writes:
        context, paths = hook.context(worktree), [write.path for write in writes]
        found = changed_uses(context, [Grounding.of(write) for write in writes])
        notify.after_call(
            hook,
            context,
            (finding.with_trait(Trait.SAME_COMMAND, finding.path in paths) for finding in found),
            paths,
            "{} changed while your command ran, and uses code that changed after you read it.",
            "Check what the command wrote.",
        )


def _changed_during(
    hook: Hook, worktree: Worktree, running: RunningCall, call: Call
) -> Iterator[tuple[WorktreeFile, Source, Source]]:
    """Yield each changed file with its two versions, but for what any agent's edit explains."""
    before, after = running.views[worktree], worktree.view()
    seen = hook.agent.snapshot(worktree).seen
    planned = {g.write.path: g.write.after for g in (*running.planned, *running.confirmed)}
    changed = {*worktree.changed(before, after), *(p for p in planned if not planned[p].text)}
    if call.moves_tree:  # what commits brought is attributed by them
        changed &= {*before.files, *after.files}
    for path in sorted(changed, key=lambda p: (p not in seen, p))[: limits.VIEW_FILES]:
        file = WorktreeFile(worktree, path)
        now, old = worktree.read(path), planned.get(path, worktree.source(before, path))
        if edits := _edits_since(hook, file, running.time):
            old = worktree.content.source(edits[-1].after)
        expected = (record.after for record in hook.write_log.expected(str(worktree.root), path))
        if now.version not in (old.version, *expected):
            yield file, old, now


def _report_lost_work(hook: Hook, running: RunningCall) -> None:
    """Tell of others' work that a command took, which was not held as it might have left it."""
    for worktree in dict(running.at_risk):
        at_risk = (finding for where, finding in running.at_risk if where is worktree)
        lost = [f for f in at_risk if worktree.read(f.path).version == f.old.source.version]
        notify.after_call(
            hook,
            hook.context(worktree),
            lost,
            [finding.path for finding in lost],
            "your command took away uncommitted work in {} that is not yours.",
            "Bring it back, with `git stash pop` if it is in the stash, or tell the user: "
            "`memex v1 recover` has copies.",
        )


def _edits_since(hook: Hook, file: WorktreeFile, since: float) -> list[WriteRecord]:
    records = hook.write_log.of_file(str(file.worktree.root), file.path, since)
    return [record for record in records if record.kind is WriteKind.EDIT]


def _normalized(source: Source) -> tuple[bool, list[str]]:
    """Return what is left to compare if a host has trimmed spaces or straightened quotes."""
    text = source.text if source.text.isascii() else source.text.translate(STRAIGHT_QUOTES)
    return bool(source), text.split()


def _distance(one: Source, other: Source) -> int:
    hunks = diff(one.lines, other.lines)
    return removed(hunks).bit_count() + added(hunks).bit_count() + (bool(one) != bool(other))
