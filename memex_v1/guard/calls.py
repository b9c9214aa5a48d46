"""A tool call, from the check before it to the account of what it did."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from memex_v1 import limits
from memex_v1.code.lines import added, diff, removed, rows_of
from memex_v1.code.source import UNREAD, Source
from memex_v1.guard import differences, grounding
from memex_v1.guard.agent import Flight
from memex_v1.guard.draft import Place, Write, play
from memex_v1.guard.edits import Edit, Mismatch
from memex_v1.guard.events import Call, CallEnded
from memex_v1.guard.findings import Finding, about_lines
from memex_v1.guard.grounding import Grounding
from memex_v1.guard.policy import Role, Verdict
from memex_v1.guard.scene import Scene
from memex_v1.guard.telling import Telling
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_FLIGHTS = 64  # a denied call never ends
_OPAQUE_FILES = 20  # that are checked after one command


class Calls:
    def __init__(self, telling: Telling) -> None:
        self.telling, self.learning = telling, telling.learning
        self.agent, self.places = self.learning.agent, self.learning.places

    def proposed(self, call: Call) -> None:
        for flight in self.agent.flights.values():
            self._land(flight, exactly=True)
        try:
            groundings = self._prepare(call.edit) if call.edit else []
        except Mismatch as mismatch:
            return self._mismatched(mismatch)
        attempt = " ".join(g.write.after.version for g in groundings)
        if self.agent.attempts[attempt] >= 2:
            self.learning.end_turn()  # the host's mark of a turn's end has been lost
        for worktree, group in _by_worktree(groundings):
            scene = self.telling.scene(worktree)
            paths = [g.write.path for g in group]
            if self.telling.verdict(scene, paths, grounding.check(scene, group)) is Verdict.HOLD:
                self.agent.attempts[attempt] += 1
        if not self.telling.hold and (groundings or call.opaque or call.moves_tree):
            home = self.places.home
            views = {home: self.learning.views(home)[1]} if home and call.opaque else {}
            self.agent.flights[call.id] = Flight(groundings, views)
            for stale in list(self.agent.flights)[:-_FLIGHTS]:
                del self.agent.flights[stale]
        return None

    def _prepare(self, edit: Edit) -> list[Grounding]:
        writes, skipped = play(edit, self.places.find)
        for problem in skipped:
            self.telling.warn(problem)
        return [Grounding.of(write) for write in writes]

    def _mismatched(self, mismatch: Mismatch) -> None:
        """The host will refuse this edit without saying why. If the file has changed, say how."""
        if place := self.places.find(mismatch.path):
            scene = self.telling.scene(place.worktree)
            if findings := list(_behind_mismatch(scene, place.path, mismatch)):
                self.telling.verdict(scene, [place.path], findings)

    def ended(self, event: CallEnded) -> None:
        flight = self.agent.flights.pop(event.call.id, None)
        for place in filter(None, map(self.places.find, event.refused)):
            self._refused(place)
        if flight:
            self._land(flight, exactly=event.outcome == "failed", surely=event.outcome == "done")
            self._check_again(flight.landed)
            for worktree, before in flight.views.items():
                self._account_for(worktree, before, flight, event.call)
        elif event.outcome == "done" and event.call.edit:
            self._catch_up(event.call.edit)
        for excerpt in event.shown:
            self.learning.read(excerpt)

    def _land(self, flight: Flight, exactly: bool = False, surely: bool = False) -> None:
        """Learn the writes that the disk bears out. What else differs there is someone else's."""
        for planned in list(flight.groundings):
            write = planned.write
            now = write.place.worktree.read(write.path)
            if _plain(now) == _plain(write.after) and now.version != write.before.version:
                # A host may trim spaces or straighten quotes.
                self.learning.wrote(
                    write if now.version == write.after.version else write.ending_in(now)
                )
            elif not exactly and (
                surely or _distance(write.after, now) < _distance(write.before, now)
            ):
                self.learning.wrote(write)
            else:
                continue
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
            self._land(Flight([Grounding.of(write) for write in writes], {}))

    def _check_again(self, landed: list[Grounding]) -> None:
        for worktree, group in _by_worktree(landed):
            scene = self.telling.scene(worktree)
            found = chain(
                grounding.check_uses(scene, group), grounding.check_replaced(scene, group)
            )
            self.telling.afterword(
                scene,
                [g.write.path for g in group],
                (finding for finding in found if finding.verdict is Verdict.HOLD),
                "the edit to {} was made, but code that it rests on changed in the meantime.",
                "Check that the edit still fits.",
            )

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
        if call.moves_tree:
            return
        after, sights = worktree.view(), self.agent.snapshot(worktree).sights
        writes: list[Write] = []
        planned = {g.write.path: g.write for g in (*flight.groundings, *flight.landed)}
        changed = {
            *worktree.changed(before, after),
            *(p for p, w in planned.items() if not w.after.text),
        }
        for path in sorted(changed, key=lambda p: (p not in sights, p))[: limits.FILES_PER_CALL]:
            place, now = Place(worktree, path), worktree.read(path)
            old = planned[path].after if path in planned else worktree.source(before, path)
            if old.version == now.version or UNREAD in (old.format, now.format):
                continue
            if now and not old.text:
                self.learning.produced(place, now)
            elif path in sights and self.learning.reformatted(place, old, now):
                continue
            if now.language and len(writes) < _OPAQUE_FILES:
                writes.append(Write(place, old, place, old).ending_in(now))
        if writes:
            scene, paths = self.telling.scene(worktree), [write.path for write in writes]
            found = grounding.check_uses(scene, [Grounding.of(write) for write in writes])
            self.telling.afterword(
                scene,
                paths,
                (f for f in found if f.verdict is Verdict.HOLD and f.path not in changed),
                "{} changed while your command ran, and uses code that changed after you read it.",
                "Check what the command wrote.",
            )


def _behind_mismatch(scene: Scene, path: str, mismatch: Mismatch) -> Iterator[Finding]:
    """The changes to the lines that an edit expected, cosmetic ones too."""
    sight, now = scene.sights.get(path), scene.now(path)
    if sight is None or now.format == UNREAD:
        return
    old = scene.content.source(sight.picture.version)
    expected = {line.strip() for line in mismatch.expected} - {""}
    rows = rows_of(row for row, line in enumerate(old.lines) if line.strip() in expected)
    hunks = [
        hunk
        for hunk in diff(old.lines, now.lines)
        if not now
        or hunk.removed & rows
        or (not hunk.removed and rows >> max(hunk.start - 1, 0) & 1)
    ]
    if hunks:
        yield about_lines(Role.REPLACED, path, old, now, hunks)


def _by_worktree(groundings: Iterable[Grounding]) -> Iterable[tuple[Worktree, list[Grounding]]]:
    groups: dict[Worktree, list[Grounding]] = {}
    for each in groundings:
        groups.setdefault(each.write.place.worktree, []).append(each)
    return groups.items()


_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def _plain(source: Source) -> tuple[bool, list[str]]:
    text = source.text if source.text.isascii() else source.text.translate(_QUOTES)
    return bool(source), text.split()


def _distance(one: Source, other: Source) -> int:
    hunks = diff(one.lines, other.lines)
    return removed(hunks).bit_count() + added(hunks).bit_count() + (bool(one) != bool(other))
