"""How what an agent reads, writes and is told gets into its snapshots."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence

from memex_v1.code.changes import is_cosmetic
from memex_v1.code.lines import added, carry, diff, each, rows_of
from memex_v1.code.secrets import unmark
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard import reads
from memex_v1.guard.agent import Agent, Grasp
from memex_v1.guard.draft import Place, Write
from memex_v1.guard.events import Answered, Excerpt, Line
from memex_v1.guard.findings import Finding
from memex_v1.guard.ledger import Ledger, Way, Writing
from memex_v1.guard.places import Places
from memex_v1.guard.sight import Copy, Reading, Sight
from memex_v1.guard.snapshot import Lesson
from memex_v1.knowledge import packet
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_TOLD = 30  # symbols that are restated after compaction
_FACTS = 500


class Learning:
    def __init__(self, agent: Agent, places: Places, ledger: Ledger) -> None:
        self.agent, self.places, self.ledger = agent, places, ledger
        self.met: list[Place] = []  # the files that it read or wrote
        self._views: dict[Worktree, tuple[View, View]] = {}

    def views(self, worktree: Worktree) -> tuple[View, View]:
        """The view when the agent last looked, and the view now."""
        if worktree not in self._views:
            snapshot, view = self.agent.snapshot(worktree), worktree.view()
            self._views[worktree] = worktree.content.view(snapshot.view), view
            snapshot.view = worktree.content.keep(view)
        return self._views[worktree]

    def read(self, excerpt: Excerpt) -> None:
        places = list(dict.fromkeys(filter(None, map(self.places.find, excerpt.paths))))
        if excerpt.revision is not None:
            return self._read_revision(excerpt, places)
        versions = [self._versions(place) for place in places]
        for (worktree, path), (source, rows), known in zip(
            places, reads.match(excerpt, versions), versions, strict=True
        ):
            if (rows or (excerpt.whole and source)) and source.format != UNREAD:
                last, now = self.views(worktree)
                view = now if source.version == known[0].version else last
                keys = worktree.content.keep(source), worktree.content.keep(view)
                self.agent.pending.append(Lesson(str(worktree.root), path, keys[0], rows, keys[1]))
                self.met.append(Place(worktree, path))
        return None

    def _versions(self, place: Place) -> list[Source]:
        worktree, path = place
        last, now = self.views(worktree)
        versions = [worktree.read(path)]
        versions += (write.before for write in reversed(self.agent.written) if write.place == place)
        versions += [worktree.source(last, path)] if worktree.differs(last, now, path) else []
        return list({source.version: source for source in versions}.values())

    def _read_revision(self, excerpt: Excerpt, places: Sequence[Place]) -> None:
        """An old revision counts only while the agent has seen nothing else of the file."""
        for worktree, path in places:
            root, commit = str(worktree.root), worktree.git.resolve(excerpt.revision or "")
            expected = any(lesson[:2] == (root, path) for lesson in self.agent.pending)
            if commit and not expected and path not in self.agent.snapshot(worktree).sights:
                [(source, rows)] = reads.match(excerpt, [[worktree.committed(commit, path)]])
                if rows:
                    self.agent.pending.append(
                        Lesson(root, path, worktree.content.keep(source), rows)
                    )

    def answered(self, answer: Answered) -> None:
        """Like any output, its code counts only as far as the files really have those lines."""
        if worktree := self.places.around(answer.folder):
            for path, first, lines in packet.lines_shown(answer.text):
                numbered = [Line(text, number) for number, text in enumerate(lines, first)]
                self.read(Excerpt([worktree.root / path], numbered))
            self.given(answer.text, Grasp.COMING)

    def given(self, text: str, grasp: Grasp = Grasp.GIVEN) -> None:
        """Note the facts that `text` shows."""
        facts = self.agent.facts
        for id, holds in packet.facts_shown(text).items():
            known = facts.pop(id, None)
            if holds:
                facts[id] = Grasp.GIVEN if known is Grasp.GIVEN else grasp
            elif known and grasp is Grasp.GIVEN:
                facts[id] = Grasp.GOING
        for id in list(facts)[:-_FACTS]:
            del facts[id]

    def told(self, worktree: Worktree, findings: Iterable[Finding]) -> None:
        """From the next turn on, the agent knows these changes."""
        root, content = str(worktree.root), worktree.content
        snapshot = self.agent.snapshot(worktree)
        for finding in findings:
            if not finding.teaches:
                self.named(worktree, [finding])
                continue
            old, new = finding.old, finding.new
            left = new.symbol is None or (new.path, new.symbol.name) != (old.path, finding.name)
            gone = (finding.name,) if finding.name and left else ()
            if new.path != old.path:
                version = content.keep(worktree.read(old.path))
                self.agent.pending.append(Lesson(root, old.path, version, 0, gone=gone))
            lesson = Lesson(root, new.path, content.keep(new.source), new.rows)
            self.agent.pending.append(lesson._replace(gone=gone if new.path == old.path else ()))
            if finding.name:
                given = [(new.path, new.symbol.name)] if new.symbol else []
                names = [*snapshot.told, (old.path, finding.name), *given]
                snapshot.told = list(dict.fromkeys(names[::-1]))[:_TOLD][::-1]

    def named(self, worktree: Worktree, findings: Iterable[Finding]) -> None:
        """These are not to be told again, and still hold an edit."""
        for finding in findings:
            if finding.facts:
                self.given(finding.facts[0].head)
                continue
            met = finding.old.source if finding.teaches else worktree.read(finding.path)
            sight = self.agent.snapshot(worktree).open(worktree, finding.path, met)
            sight.named[finding.key] = finding.digest
            self.agent.on_the_way.add((finding.path, finding.key))

    def end_turn(self, reached: Callable[[str], bool] | None = None) -> None:
        agent = self.agent
        for lesson in agent.pending:
            if worktree := self.places.at(lesson.root):
                if reached and lesson.view:
                    lesson = _as_far_as_it_reached(worktree, lesson, reached)
                if lesson.rows or not (reached and lesson.view):
                    agent.snapshot(worktree).learn(
                        worktree, self._after_own_writes(worktree, lesson)
                    )
        agent.pending, agent.written = [], []
        agent.facts = {
            id: Grasp.GIVEN if grasp is Grasp.COMING else grasp
            for id, grasp in agent.facts.items()
            if grasp is not Grasp.GOING
            and (grasp is not Grasp.COMING or not reached or reached(id))
        }
        agent.attempts.clear()
        agent.on_the_way.clear()

    def _after_own_writes(self, worktree: Worktree, lesson: Lesson) -> Lesson:
        """The agent's edits count at once, so a read from before them must not undo them."""
        for write in self.agent.written:
            if write.place == (worktree, lesson.path) and write.before.version == lesson.version:
                rows = carry(lesson.rows, write.hunks) | added(write.hunks)
                lesson = lesson._replace(version=write.after.version, rows=rows)
        return lesson

    def wrote(self, write: Write) -> None:
        worktree, path = write.place
        content, snapshot = worktree.content, self.agent.snapshot(worktree)
        _, view = self.views(worktree)
        if write.origin != write.place:
            origin = self.agent.snapshot(write.origin.worktree).sights.get(write.origin.path)
            snapshot.put(path, origin.copy() if origin else Sight.unseen(content.keep(write.base)))
        sight = snapshot.open(worktree, path, write.base)
        if write.origin == write.place and (write.destroys or not write.after):
            sight.see(content, write.after, write.after.rows)
        else:
            sight.write(content, write.base, write.after, write.hunks)
        if rows := added(write.hunks):
            sight.note_reading(Reading(view.id, write.after.version, rows))
        self.agent.written.append(write)
        self.met.append(write.place)
        self.ledger.add(self.writing(write.place, write.before, write.after))

    def writing(self, place: Place, before: Source, after: Source, way: Way = Way.EDIT) -> Writing:
        worktree, path = place
        versions = worktree.content.keep(before), worktree.content.keep(after)
        return Writing(time.time(), self.agent.id, str(worktree.root), path, *versions, way)

    def produced(self, place: Place, source: Source) -> None:
        """A command of the agent's made this file. It has not seen it, and may do away with it."""
        version = place.worktree.content.keep(source)
        self.agent.snapshot(place.worktree).put(place.path, Sight.unseen(version))

    def reformatted(self, place: Place, before: Source, after: Source) -> bool:
        """Take in what a formatter of the agent's did, if that is all that happened to the file."""
        if not is_cosmetic(before, after):
            return False
        worktree, path = place
        sight = self.agent.snapshot(worktree).open(worktree, path, before)
        if sight.picture.version == before.version:
            hunks = diff(before.lines, after.lines)
            met = (h for h in hunks if sight.picture.seen & (h.removed or 1 << h.start >> 1))
            seen = carry(sight.picture.seen, hunks) | added(met)
            sight.see(worktree.content, after, 0)
            sight.picture = Copy(after.version, seen)
            sight.latest = Copy(after.version, sight.latest.seen | seen)
        return True


def _as_far_as_it_reached(
    worktree: Worktree, lesson: Lesson, reached: Callable[[str], bool]
) -> Lesson:
    """A masked line cannot be looked for, so it is taken to have gone with the others."""
    source = worktree.content.source(lesson.version)
    if source.format == SECRET:
        return lesson
    lines, rows = source.lines, each(lesson.rows)
    telling = [
        row for row in rows if len(lines[row].strip()) > 3 and unmark(lines[row]) == lines[row]
    ]
    lost = rows_of(row for row in telling if not reached(lines[row].strip()))
    return lesson._replace(
        rows=0 if telling and lost.bit_count() == len(telling) else lesson.rows & ~lost
    )
