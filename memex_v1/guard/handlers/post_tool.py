"""What a call turns out to have done, and what to say of that."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from memex_v1.code.lines import added, diff, removed
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard.checks import build_runs, file_diff, new_callers
from memex_v1.guard.checks.edit import check_uses
from memex_v1.guard.checks.replaced import check_replaced
from memex_v1.guard.edits import STRAIGHT_QUOTES, Edit, Mismatch
from memex_v1.guard.events import Call, CallEnded
from memex_v1.guard.grounding.compare import line_finding
from memex_v1.guard.grounding.draft import WorktreeFile, Write, predict_writes
from memex_v1.guard.grounding.grounding import Grounding, by_worktree
from memex_v1.guard.handlers.notify import Telling
from memex_v1.guard.history.write_log import WriteKind
from memex_v1.guard.session.agent import RunningCall
from memex_v1.guard.verdict.finding import ChangeOrigin, Finding, Role
from memex_v1.guard.verdict.policy import Verdict
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_OPAQUE_FILES = 20  # that are checked after one command


class Aftermath:
    def __init__(self, telling: Telling) -> None:
        self.telling, self.recorder = telling, telling.recorder
        self.agent, self.places = self.recorder.agent, self.recorder.places
        self.write_log = self.recorder.write_log

    def of(self, event: CallEnded) -> None:
        running = self.agent.running_calls.pop(event.call.id, None) or self._lost_flight(event)
        for place in filter(None, map(self.places.find, event.refused)):
            self._refused(place)
        if running:
            self.land(running, exactly=event.outcome == "failed", surely=event.outcome == "done")
            self._check_again(running)
            for worktree, before in running.views.items() if event.outcome != "failed" else ():
                self._account_for(worktree, before, running, event.call)
            self._count_losses(running)
        elif event.outcome == "done" and event.call.edit:
            self._catch_up(event.call.edit)
        for excerpt in event.shown:
            self.recorder.read(excerpt)

    def _lost_flight(self, event: CallEnded) -> RunningCall | None:
        """The daemon has restarted since it let a command through, and stored the view of then."""
        agent, is_missed = self.agent, self.telling.context.missed_since
        worktrees = [
            w for w in self.places.reached_by(event.call) if str(w.root) in agent.snapshots
        ]
        if not worktrees or is_missed or not agent.is_restored or event.outcome == "failed":
            return None
        views = {w: w.content.view(agent.snapshot(w).view) for w in worktrees}
        return RunningCall([], views, time=agent.prompted_at)

    def _count_losses(self, running: RunningCall) -> None:
        """A command was not held because it might leave others' work alone. Did it?"""
        for worktree in dict(running.at_risk):
            lost = [
                finding
                for where, finding in running.at_risk
                if where is worktree
                and worktree.read(finding.path).version == finding.old.source.version
            ]
            self.telling.afterword(
                self.telling.check_context(worktree),
                [finding.path for finding in lost],
                lost,
                "your command took away uncommitted work in {} that is not yours.",
                "Bring it back, with `git stash pop` if it is in the stash, or tell the user: "
                "`memex v1 recover` has copies.",
            )

    def land(self, running: RunningCall, exactly: bool = False, surely: bool = False) -> None:
        """Learn the writes that the disk bears out. What else differs there is someone else's."""
        for planned in list(running.groundings):
            write = planned.write
            now = write.file.worktree.read(write.path)
            if _plain(now) == _plain(write.after) and now.version != write.before.version:
                # A host may trim spaces or straighten quotes.
                write = write if now.version == write.after.version else write.ending_in(now)
            elif exactly or not (
                surely or _distance(write.after, now) < _distance(write.before, now)
            ):
                continue
            self.recorder.wrote(write)
            running.groundings.remove(planned)
            running.landed.append(planned)

    def _catch_up(self, edit: Edit) -> None:
        """The daemon missed the check. Play the edit on the files as the agent pictured them."""

        def pictured(place: WorktreeFile) -> tuple[Source, str | None]:
            worktree, snapshot = place.worktree, self.agent.snapshot(place.worktree)
            if seen_file := snapshot.seen_files.get(place.path):
                source = worktree.content.source(seen_file.believed.version)
            else:
                source = worktree.source(worktree.content.view(snapshot.view), place.path)
            return source, source.text if source else None

        with suppress(Mismatch):
            writes, _ = predict_writes(edit, self.places.find, pictured)
            self.land(RunningCall([Grounding.of(write) for write in writes], {}))

    def _check_again(self, running: RunningCall) -> None:
        """Another agent may have passed its check too, or a permission prompt may have waited."""
        for worktree, group in by_worktree(running.landed):
            context = self.telling.check_context(worktree)
            raced = [g for g in group if _plain(context.now(g.write.path)) != _plain(g.write.after)]
            found = chain(
                check_uses(context, group),
                check_replaced(context, raced),
                *(new_callers.unseen_callers(context, g.write) for g in group),
            )
            self.telling.afterword(
                context,
                [g.write.path for g in group],
                (finding for finding in found if finding.verdict is Verdict.HOLD),
                "the edit to {} was made, but code that it rests on changed in the meantime.",
                "Check that the edit still fits.",
            )
            for write in (g.write for g in group):
                self.telling.afterword(
                    context,
                    [write.path],
                    self._undone(write, running.time),
                    "the edit to {} undid a change that was made just before it.",
                    "Put that change back, unless you mean to drop it.",
                )

    def _undone(self, write: Write, since: float) -> Iterator[Finding]:
        """Only another agent's write can be known, since it was on the disk between two hooks."""
        worktree, root = write.file.worktree, str(write.file.worktree.root)
        for other in self.write_log.of_file(root, write.path, since):
            if other.agent != self.agent.id and other.kind is WriteKind.EDIT:
                old, new = map(worktree.content.source, (other.before, other.after))
                lines, standing = new.lines, set(worktree.read(write.path).lines)
                hunks = diff(old.lines, lines)
                if lost := [h for h in hunks if set(lines[h.new_start : h.new_end]) - standing]:
                    finding = line_finding(Role.OVERWRITTEN, write.path, old, new, lost)
                    yield replace(finding, origin=ChangeOrigin(root, "", ""), author=other)

    def _refused(self, place: WorktreeFile) -> None:
        context = self.telling.check_context(place.worktree)
        self.telling.afterword(
            context,
            [place.path],
            file_diff.in_whole(context, Role.OVERWRITTEN, place.path),
            "the edit to {} was refused because the file changed after you read it.",
            "Keep these changes in your edit. The client may want the file read again first.",
        )

    def _account_for(
        self, worktree: Worktree, before: View, running: RunningCall, call: Call
    ) -> None:
        """What changed while an opaque command ran. It stays unseen, unless it is cosmetic."""
        snapshot = self.agent.snapshot(worktree)
        writes: list[Write] = []
        if call.run and self.places.around(call.run.cwd) is worktree:
            build_runs.note(snapshot, call.run.command, worktree.content.keep(before))
        kind = (
            WriteKind.UNSTASH
            if call.unstashes
            else WriteKind.GIT
            if call.moves_tree
            else WriteKind.COMMAND
        )
        for place, old, now in self._changed_during(worktree, before, running, call):
            self.write_log.add(self.recorder.writing(place, old, now, kind))
            if call.moves_tree or UNREAD in (old.format, now.format):
                continue
            if now and not old.text:
                self.recorder.produced(place, now)
            elif place.path in snapshot.seen_files and self.recorder.reformatted(place, old, now):
                continue
            if now.language and len(writes) < _OPAQUE_FILES:
                writes.append(Write(place, old, place, old).ending_in(now))
        if writes:
            context, paths = self.telling.check_context(worktree), [write.path for write in writes]
            found = check_uses(context, [Grounding.of(write) for write in writes])
            self.telling.afterword(
                context,
                paths,
                (f for f in found if f.verdict is Verdict.HOLD and f.path not in paths),
                "{} changed while your command ran, and uses code that changed after you read it.",
                "Check what the command wrote.",
            )

    def _changed_during(
        self, worktree: Worktree, before: View, running: RunningCall, call: Call
    ) -> Iterator[tuple[WorktreeFile, Source, Source]]:
        """Each file with its two versions, but for what a parsed write of any agent explains."""
        after, root = worktree.view(), str(worktree.root)
        seen_files = self.agent.snapshot(worktree).seen_files
        planned = {g.write.path: g.write.after for g in (*running.groundings, *running.landed)}
        changed = {*worktree.changed(before, after), *(p for p in planned if not planned[p].text)}
        if call.moves_tree:  # commits speak for themselves
            changed &= {*before.files, *after.files}
        for path in sorted(changed, key=lambda p: (p not in seen_files, p))[: limits.VIEW_FILES]:
            now, old = worktree.read(path), planned.get(path, worktree.source(before, path))
            parsed = [
                w
                for w in self.write_log.of_file(root, path, running.time)
                if w.kind is WriteKind.EDIT
            ]
            old = worktree.content.source(parsed[-1].after) if parsed else old
            expected = (writing.after for writing in self.write_log.expected(root, path))
            if now.version not in (old.version, *expected):
                yield WorktreeFile(worktree, path), old, now


def _plain(source: Source) -> tuple[bool, list[str]]:
    text = source.text if source.text.isascii() else source.text.translate(STRAIGHT_QUOTES)
    return bool(source), text.split()


def _distance(one: Source, other: Source) -> int:
    hunks = diff(one.lines, other.lines)
    return removed(hunks).bit_count() + added(hunks).bit_count() + (bool(one) != bool(other))
