"""How what an agent reads, writes and is told gets into its snapshots."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence

from memex_v1.code.changes import is_cosmetic
from memex_v1.code.lines import added, diff, map_rows, row_numbers, rows_of
from memex_v1.code.secrets import strip_hashes
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.events import Answered, Excerpt, OutputLine
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.history.write_log import WriteKind, WriteLog, WriteRecord
from memex_v1.guard.session.agent import Agent, FactStatus
from memex_v1.guard.session.paths import PathResolver
from memex_v1.guard.snapshot import match_output
from memex_v1.guard.snapshot.seen_file import Reading, SeenFile, SeenRows
from memex_v1.guard.snapshot.snapshot import PendingRead
from memex_v1.guard.verdict.finding import Finding
from memex_v1.knowledge.answers import packet
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_TOLD = 30  # symbols that are restated after compaction
_FACTS = 500


class Recorder:
    def __init__(self, agent: Agent, places: PathResolver, write_log: WriteLog) -> None:
        self.agent, self.places, self.write_log = agent, places, write_log
        self.met: list[WorktreeFile] = []  # the files that it read or wrote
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
            places, match_output.match(excerpt, versions), versions, strict=True
        ):
            if (rows or (excerpt.whole and source)) and source.format != UNREAD:
                last, now = self.views(worktree)
                view = now if source.version == known[0].version else last
                keys = worktree.content.keep(source), worktree.content.keep(view)
                self.agent.pending.append(
                    PendingRead(str(worktree.root), path, keys[0], rows, keys[1])
                )
                self.met.append(WorktreeFile(worktree, path))
        return None

    def _versions(self, place: WorktreeFile) -> list[Source]:
        worktree, path = place
        last, now = self.views(worktree)
        versions = [worktree.read(path)]
        versions += (write.before for write in reversed(self.agent.written) if write.file == place)
        versions += [worktree.source(last, path)] if worktree.differs(last, now, path) else []
        return list({source.version: source for source in versions}.values())

    def _read_revision(self, excerpt: Excerpt, places: Sequence[WorktreeFile]) -> None:
        """An old revision counts only while the agent has seen nothing else of the file."""
        for worktree, path in places:
            root, commit = str(worktree.root), worktree.git.resolve(excerpt.revision or "")
            expected = any(read[:2] == (root, path) for read in self.agent.pending)
            if commit and not expected and path not in self.agent.snapshot(worktree).seen_files:
                [(source, rows)] = match_output.match(excerpt, [[worktree.committed(commit, path)]])
                if rows:
                    self.agent.pending.append(
                        PendingRead(root, path, worktree.content.keep(source), rows)
                    )

    def answered(self, answer: Answered) -> None:
        """Like any output, its code counts only as far as the files really have those lines."""
        if worktree := self.places.around(answer.folder):
            for path, first, lines in packet.lines_shown(answer.text):
                numbered = [OutputLine(text, number) for number, text in enumerate(lines, first)]
                self.read(Excerpt([worktree.root / path], numbered))
            self.given(answer.text, FactStatus.COMING)

    def given(self, text: str, status: FactStatus = FactStatus.GIVEN) -> None:
        """Note the facts that `text` shows."""
        facts = self.agent.facts
        for id, holds in packet.facts_shown(text).items():
            known = facts.pop(id, None)
            if holds:
                facts[id] = FactStatus.GIVEN if known is FactStatus.GIVEN else status
            elif known and status is FactStatus.GIVEN:
                facts[id] = FactStatus.GOING
        for id in list(facts)[:-_FACTS]:
            del facts[id]

    def told(self, worktree: Worktree, findings: Iterable[Finding]) -> None:
        """From the next turn on, the agent knows these changes."""
        root, content = str(worktree.root), worktree.content
        snapshot = self.agent.snapshot(worktree)
        for finding in findings:
            if not finding.updates_snapshot:
                self.named(worktree, [finding])
                continue
            old, new = finding.old, finding.new
            left = new.symbol is None or (new.path, new.symbol.name) != (old.path, finding.name)
            gone = (finding.name,) if finding.name and left else ()
            if new.path != old.path:
                version = content.keep(worktree.read(old.path))
                self.agent.pending.append(PendingRead(root, old.path, version, 0, gone=gone))
            read = PendingRead(root, new.path, content.keep(new.source), new.rows)
            self.agent.pending.append(read._replace(gone=gone if new.path == old.path else ()))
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
            met = finding.old.source if finding.updates_snapshot else worktree.read(finding.path)
            seen_file = self.agent.snapshot(worktree).open(worktree, finding.path, met)
            seen_file.named[finding.key] = finding.digest
            self.agent.on_the_way.add((finding.path, finding.key))

    def end_turn(self, reached: Callable[[str], bool] | None = None) -> None:
        agent = self.agent
        for read in agent.pending:
            if worktree := self.places.at(read.root):
                if reached and read.view:
                    read = _as_far_as_it_reached(worktree, read, reached)
                if read.rows or not (reached and read.view):
                    agent.snapshot(worktree).learn(worktree, self._after_own_writes(worktree, read))
        agent.pending, agent.written = [], []
        agent.facts = {
            id: FactStatus.GIVEN if status is FactStatus.COMING else status
            for id, status in agent.facts.items()
            if status is not FactStatus.GOING
            and (status is not FactStatus.COMING or not reached or reached(id))
        }
        agent.attempts.clear()
        agent.on_the_way.clear()

    def _after_own_writes(self, worktree: Worktree, read: PendingRead) -> PendingRead:
        """The agent's edits count at once, so a read from before them must not undo them."""
        for write in self.agent.written:
            if write.file == (worktree, read.path) and write.before.version == read.version:
                rows = map_rows(read.rows, write.hunks) | added(write.hunks)
                read = read._replace(version=write.after.version, rows=rows)
        return read

    def wrote(self, write: Write) -> None:
        worktree, path = write.file
        content, snapshot = worktree.content, self.agent.snapshot(worktree)
        _, view = self.views(worktree)
        if write.origin != write.file:
            origin = self.agent.snapshot(write.origin.worktree).seen_files.get(write.origin.path)
            snapshot.put(
                path, origin.copy() if origin else SeenFile.unseen(content.keep(write.base))
            )
        seen_file = snapshot.open(worktree, path, write.base)
        if write.origin == write.file and (write.destroys or not write.after):
            seen_file.see(content, write.after, write.after.rows)
        else:
            seen_file.write(content, write.base, write.after, write.hunks)
        if rows := added(write.hunks):
            seen_file.note_reading(Reading(view.id, write.after.version, rows))
        self.agent.written.append(write)
        self.met.append(write.file)
        self.write_log.add(self.writing(write.file, write.before, write.after))

    def writing(
        self, place: WorktreeFile, before: Source, after: Source, kind: WriteKind = WriteKind.EDIT
    ) -> WriteRecord:
        worktree, path = place
        versions = worktree.content.keep(before), worktree.content.keep(after)
        return WriteRecord(time.time(), self.agent.id, str(worktree.root), path, *versions, kind)

    def produced(self, place: WorktreeFile, source: Source) -> None:
        """A command of the agent's made this file. It has not seen it, and may do away with it."""
        version = place.worktree.content.keep(source)
        self.agent.snapshot(place.worktree).put(place.path, SeenFile.unseen(version))

    def reformatted(self, place: WorktreeFile, before: Source, after: Source) -> bool:
        """Take in what a formatter of the agent's did, if that is all that happened to the file."""
        if not is_cosmetic(before, after):
            return False
        worktree, path = place
        seen_file = self.agent.snapshot(worktree).open(worktree, path, before)
        if seen_file.believed.version == before.version:
            hunks = diff(before.lines, after.lines)
            met = (h for h in hunks if seen_file.believed.seen & (h.removed or 1 << h.start >> 1))
            seen = map_rows(seen_file.believed.seen, hunks) | added(met)
            seen_file.see(worktree.content, after, 0)
            seen_file.believed = SeenRows(after.version, seen)
            seen_file.latest = SeenRows(after.version, seen_file.latest.seen | seen)
        return True


def _as_far_as_it_reached(
    worktree: Worktree, read: PendingRead, reached: Callable[[str], bool]
) -> PendingRead:
    """A masked line cannot be looked for, so it is taken to have gone with the others."""
    source = worktree.content.source(read.version)
    if source.format == SECRET:
        return read
    lines, rows = source.lines, row_numbers(read.rows)
    telling = [
        row
        for row in rows
        if len(lines[row].strip()) > 3 and strip_hashes(lines[row]) == lines[row]
    ]
    lost = rows_of(row for row in telling if not reached(lines[row].strip()))
    return read._replace(
        rows=0 if telling and lost.bit_count() == len(telling) else read.rows & ~lost
    )
