"""What a call turns out to have done, and what to say of that."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from memex_v1 import limits
from memex_v1.code.lines import added, diff, removed
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard import callers, differences, grounding, runs
from memex_v1.guard.agent import Flight
from memex_v1.guard.draft import Place, Write, play
from memex_v1.guard.edits import STRAIGHT_QUOTES, Edit, Mismatch
from memex_v1.guard.events import Call, CallEnded
from memex_v1.guard.findings import Finding, Origin, about_lines
from memex_v1.guard.grounding import Grounding, by_worktree
from memex_v1.guard.ledger import Way
from memex_v1.guard.policy import Role, Verdict
from memex_v1.guard.telling import Telling
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_OPAQUE_FILES = 20  # that are checked after one command


class Aftermath:
    def __init__(self, telling: Telling) -> None:
        self.telling, self.learning = telling, telling.learning
        self.agent, self.places = self.learning.agent, self.learning.places
        self.ledger = self.learning.ledger

    def of(self, event: CallEnded) -> None:
        flight = self.agent.flights.pop(event.call.id, None) or self._lost_flight(event)
        for place in filter(None, map(self.places.find, event.refused)):
            self._refused(place)
        if flight:
            self.land(flight, exactly=event.outcome == "failed", surely=event.outcome == "done")
            self._check_again(flight)
            for worktree, before in flight.views.items() if event.outcome != "failed" else ():
                self._account_for(worktree, before, flight, event.call)
            self._count_losses(flight)
        elif event.outcome == "done" and event.call.edit:
            self._catch_up(event.call.edit)
        for excerpt in event.shown:
            self.learning.read(excerpt)

    def _lost_flight(self, event: CallEnded) -> Flight | None:
        """The daemon has restarted since it let a command through, and stored the view of then."""
        agent, is_missed = self.agent, self.telling.context.missed_since
        worktrees = [
            w for w in self.places.reached_by(event.call) if str(w.root) in agent.snapshots
        ]
        if not worktrees or is_missed or not agent.is_restored or event.outcome == "failed":
            return None
        views = {w: w.content.view(agent.snapshot(w).view) for w in worktrees}
        return Flight([], views, time=agent.prompted_at)

    def _count_losses(self, flight: Flight) -> None:
        """A command was not held because it might leave others' work alone. Did it?"""
        for worktree in dict(flight.at_risk):
            lost = [
                finding
                for where, finding in flight.at_risk
                if where is worktree
                and worktree.read(finding.path).version == finding.old.source.version
            ]
            self.telling.afterword(
                self.telling.scene(worktree),
                [finding.path for finding in lost],
                lost,
                "your command took away uncommitted work in {} that is not yours.",
                "Bring it back, with `git stash pop` if it is in the stash, or tell the user: "
                "`memex v1 recover` has copies.",
            )

    def land(self, flight: Flight, exactly: bool = False, surely: bool = False) -> None:
        """Learn the writes that the disk bears out. What else differs there is someone else's."""
        for planned in list(flight.groundings):
            write = planned.write
            now = write.place.worktree.read(write.path)
            if _plain(now) == _plain(write.after) and now.version != write.before.version:
                # A host may trim spaces or straighten quotes.
                write = write if now.version == write.after.version else write.ending_in(now)
            elif exactly or not (
                surely or _distance(write.after, now) < _distance(write.before, now)
            ):
                continue
            self.learning.wrote(write)
            flight.groundings.remove(planned)
            flight.landed.append(planned)

    def _catch_up(self, edit: Edit) -> None:
        """The daemon missed the check. Play the edit on the files as the agent pictured them."""

        def pictured(place: Place) -> tuple[Source, str | None]:
            worktree, snapshot = place.worktree, self.agent.snapshot(place.worktree)
            if sight := snapshot.sights.get(place.path):
                source = worktree.content.source(sight.picture.version)
            else:
                source = worktree.source(worktree.content.view(snapshot.view), place.path)
            return source, source.text if source else None

        with suppress(Mismatch):
            writes, _ = play(edit, self.places.find, pictured)
            self.land(Flight([Grounding.of(write) for write in writes], {}))

    def _check_again(self, flight: Flight) -> None:
        """Another agent may have passed its check too, or a permission prompt may have waited."""
        for worktree, group in by_worktree(flight.landed):
            scene = self.telling.scene(worktree)
            raced = [g for g in group if _plain(scene.now(g.write.path)) != _plain(g.write.after)]
            found = chain(
                grounding.check_uses(scene, group),
                grounding.check_replaced(scene, raced),
                *(callers.newcomers(scene, g.write) for g in group),
            )
            self.telling.afterword(
                scene,
                [g.write.path for g in group],
                (finding for finding in found if finding.verdict is Verdict.HOLD),
                "the edit to {} was made, but code that it rests on changed in the meantime.",
                "Check that the edit still fits.",
            )
            for write in (g.write for g in group):
                self.telling.afterword(
                    scene,
                    [write.path],
                    self._undone(write, flight.time),
                    "the edit to {} undid a change that was made just before it.",
                    "Put that change back, unless you mean to drop it.",
                )

    def _undone(self, write: Write, since: float) -> Iterator[Finding]:
        """Only another agent's write can be known, since it was on the disk between two hooks."""
        worktree, root = write.place.worktree, str(write.place.worktree.root)
        for other in self.ledger.of_file(root, write.path, since):
            if other.agent != self.agent.id and other.way is Way.EDIT:
                old, new = map(worktree.content.source, (other.before, other.after))
                lines, standing = new.lines, set(worktree.read(write.path).lines)
                hunks = diff(old.lines, lines)
                if lost := [h for h in hunks if set(lines[h.new_start : h.new_end]) - standing]:
                    finding = about_lines(Role.OVERWRITTEN, write.path, old, new, lost)
                    yield replace(finding, origin=Origin(root, "", ""), author=other)

    def _refused(self, place: Place) -> None:
        scene = self.telling.scene(place.worktree)
        self.telling.afterword(
            scene,
            [place.path],
            differences.in_whole(scene, Role.OVERWRITTEN, place.path),
            "the edit to {} was refused because the file changed after you read it.",
            "Keep these changes in your edit. The client may want the file read again first.",
        )

    def _account_for(self, worktree: Worktree, before: View, flight: Flight, call: Call) -> None:
        """What changed while an opaque command ran. It stays unseen, unless it is cosmetic."""
        snapshot = self.agent.snapshot(worktree)
        writes: list[Write] = []
        if call.run and self.places.around(call.run.cwd) is worktree:
            runs.note(snapshot, call.run.command, worktree.content.keep(before))
        way = Way.UNSTASH if call.unstashes else Way.GIT if call.moves_tree else Way.COMMAND
        for place, old, now in self._changed_during(worktree, before, flight, call):
            self.ledger.add(self.learning.writing(place, old, now, way))
            if call.moves_tree or UNREAD in (old.format, now.format):
                continue
            if now and not old.text:
                self.learning.produced(place, now)
            elif place.path in snapshot.sights and self.learning.reformatted(place, old, now):
                continue
            if now.language and len(writes) < _OPAQUE_FILES:
                writes.append(Write(place, old, place, old).ending_in(now))
        if writes:
            scene, paths = self.telling.scene(worktree), [write.path for write in writes]
            found = grounding.check_uses(scene, [Grounding.of(write) for write in writes])
            self.telling.afterword(
                scene,
                paths,
                (f for f in found if f.verdict is Verdict.HOLD and f.path not in paths),
                "{} changed while your command ran, and uses code that changed after you read it.",
                "Check what the command wrote.",
            )

    def _changed_during(
        self, worktree: Worktree, before: View, flight: Flight, call: Call
    ) -> Iterator[tuple[Place, Source, Source]]:
        """Each file with its two versions, but for what a parsed write of any agent explains."""
        after, root = worktree.view(), str(worktree.root)
        sights = self.agent.snapshot(worktree).sights
        planned = {g.write.path: g.write.after for g in (*flight.groundings, *flight.landed)}
        changed = {*worktree.changed(before, after), *(p for p in planned if not planned[p].text)}
        if call.moves_tree:  # commits speak for themselves
            changed &= {*before.files, *after.files}
        for path in sorted(changed, key=lambda p: (p not in sights, p))[: limits.VIEW_FILES]:
            now, old = worktree.read(path), planned.get(path, worktree.source(before, path))
            parsed = [w for w in self.ledger.of_file(root, path, flight.time) if w.way is Way.EDIT]
            old = worktree.content.source(parsed[-1].after) if parsed else old
            expected = (writing.after for writing in self.ledger.expected(root, path))
            if now.version not in (old.version, *expected):
                yield Place(worktree, path), old, now


def _plain(source: Source) -> tuple[bool, list[str]]:
    text = source.text if source.text.isascii() else source.text.translate(STRAIGHT_QUOTES)
    return bool(source), text.split()


def _distance(one: Source, other: Source) -> int:
    hunks = diff(one.lines, other.lines)
    return removed(hunks).bit_count() + added(hunks).bit_count() + (bool(one) != bool(other))
