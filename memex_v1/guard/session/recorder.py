"""Record what an agent reads, writes and is told in its snapshots."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from memex_v1.code.lines import Rows, added, diff, map_rows, row_numbers, rows_of
from memex_v1.code.secrets import strip_hashes
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.events import Answered, Excerpt, OutputLine
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.paths import PathResolver
from memex_v1.guard.session.rewind import changed_after, view_at
from memex_v1.guard.snapshot import match_output
from memex_v1.guard.snapshot.seen_file import Reading, SeenFile, SeenRows
from memex_v1.guard.snapshot.snapshot import FactStatus, PendingRead
from memex_v1.guard.verdict.finding import FactFinding, Finding, WorkFinding
from memex_v1.knowledge.answers import packet
from memex_v1.knowledge.answers.packet import Item
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_MAX_RESTATED = 30  # symbols that are restated after compaction
_MAX_FACTS = 500
_MAX_NAMED_WORK = limits.REMOVED_FILES


class SnapshotRecorder:
    """Changes one agent's state during one hook."""

    def __init__(self, agent: Agent, paths: PathResolver, deadline: float) -> None:
        self._agent, self._paths, self._deadline = agent, paths, deadline
        self._views: dict[Worktree, tuple[View, View]] = {}
        self.touched: list[WorktreeFile] = []  # the files that it read or wrote

    def views(self, worktree: Worktree) -> tuple[View, View]:
        """Return the view when the agent last looked, and the view now or at the deadline."""
        if worktree not in self._views:
            snapshot, view = self._agent.snapshot(worktree), worktree.view()
            last = worktree.content.view(snapshot.view)
            self._set_views(worktree, last, view_at(worktree, self._deadline, last, view))
        return self._views[worktree]

    def _set_views(self, worktree: Worktree, last: View, now: View) -> None:
        self._views[worktree] = last, now
        self._agent.snapshot(worktree).view = worktree.content.keep(now)

    def read(self, excerpt: Excerpt) -> None:
        """Record the lines that some output showed. They count once the turn has ended."""
        files = list(dict.fromkeys(filter(None, map(self._paths.find, excerpt.paths))))
        if excerpt.revision is not None:
            self._read_revision(excerpt, files)
            return
        versions = [self._recent_versions(file) for file in files]
        matched = match_output.match(excerpt, versions)
        for (worktree, path), (source, rows), known in zip(files, matched, versions, strict=True):
            if (rows or (excerpt.whole and source)) and source.format != UNREAD:
                last, now = self.views(worktree)
                view = now if source.version == known[0].version else last
                self._add_pending(worktree, path, source, rows, worktree.content.keep(view))
                self.touched.append(WorktreeFile(worktree, path))

    def _recent_versions(self, file: WorktreeFile) -> list[Source]:
        worktree, path = file
        last, now = self.views(worktree)
        versions = [worktree.read(path)]
        versions += (w.before for w in reversed(self._agent.turn.writes) if w.file == file)
        if time.time() > self._deadline and worktree.holds(now, path):
            versions.append(worktree.source(now, path))  # the disk may have moved on since
        if worktree.differs(last, now, path):
            versions.append(worktree.source(last, path))
        return list({source.version: source for source in versions}.values())

    def _read_revision(self, excerpt: Excerpt, files: Sequence[WorktreeFile]) -> None:
        """Record a read of an old revision, if the agent has seen nothing else of the file."""
        for worktree, path in files:
            root, commit = str(worktree.root), worktree.git.resolve(excerpt.revision or "")
            is_pending = any((read.root, read.path) == (root, path) for read in self._agent.pending)
            if commit and not is_pending and path not in self._agent.snapshot(worktree).seen:
                [(source, rows)] = match_output.match(excerpt, [[worktree.committed(commit, path)]])
                if rows:
                    self._add_pending(worktree, path, source, rows)

    def _add_pending(
        self,
        worktree: Worktree,
        path: str,
        source: Source,
        rows: Rows,
        view: str = "",
        gone: tuple[str, ...] = (),
    ) -> None:
        version = worktree.content.keep(source)
        self._agent.pending.append(PendingRead(str(worktree.root), path, version, rows, view, gone))

    def read_answer(self, answer: Answered) -> None:
        """Record the code and the facts in an answer of memex's own, which comes back as text."""
        if worktree := self._paths.around(answer.folder):
            for path, first, lines in packet.lines_shown(answer.text):
                numbered = [OutputLine(text, number) for number, text in enumerate(lines, first)]
                self.read(Excerpt([worktree.root / path], numbered))
            self._set_facts(packet.facts_shown(answer.text), FactStatus.PENDING)

    def gave_facts(self, items: Iterable[Item]) -> None:
        """Record the facts that a notice shows."""
        self._set_facts(packet.fact_states(items), FactStatus.GIVEN)

    def _set_facts(self, shown: Mapping[str, bool], status: FactStatus) -> None:
        facts = self._agent.facts
        for id, holds in shown.items():
            known = facts.pop(id, None)
            if holds:
                facts[id] = FactStatus.GIVEN if known is FactStatus.GIVEN else status
            elif known and status is FactStatus.GIVEN:
                facts[id] = FactStatus.WITHDRAWN
        for id in list(facts)[:-_MAX_FACTS]:
            del facts[id]

    def mark_known(self, worktree: Worktree, findings: Iterable[Finding]) -> None:
        """Record that the agent knows these findings from the next turn on."""
        snapshot = self._agent.snapshot(worktree)
        for finding in findings:
            if isinstance(finding, FactFinding) or not finding.updates_snapshot:
                self.mark_named(worktree, [finding])
                continue
            old, new = finding.old, finding.new
            left = new.symbol is None or (new.path, new.symbol.name) != (old.path, finding.name)
            gone = (finding.name,) if finding.name and left else ()
            if new.path != old.path:
                self._add_pending(worktree, old.path, worktree.read(old.path), 0, gone=gone)
                gone = ()
            self._add_pending(worktree, new.path, new.source, new.rows, gone=gone)
            if finding.name:
                given = [(new.path, new.symbol.name)] if new.symbol else []
                names = [*snapshot.to_restate, (old.path, finding.name), *given]
                snapshot.to_restate = list(dict.fromkeys(names[::-1]))[:_MAX_RESTATED][::-1]

    def mark_named(self, worktree: Worktree, findings: Iterable[Finding]) -> None:
        """Record that these findings were mentioned. Code that was not shown still holds edits."""
        for finding in findings:
            if isinstance(finding, FactFinding):
                self.gave_facts([finding.items[0]._replace(supersedes="")])  # only its own id
                continue
            self._agent.turn.unread.add((finding.path, finding.key))
            if isinstance(finding, WorkFinding):
                snapshot = self._agent.snapshot(worktree)
                snapshot.named_work = [*snapshot.named_work[-_MAX_NAMED_WORK:], finding.key]
                continue
            met = finding.old.source if finding.updates_snapshot else worktree.read(finding.path)
            seen = self._agent.snapshot(worktree).for_update(worktree, finding.path, met)
            seen.named[finding.key] = finding.digest

    def end_turn(self, reached: Callable[[str], bool] | None, notices_too: bool) -> None:
        """Move what is pending into the snapshots, as far as its lines `reached` the model.

        Without `notices_too`, what notices have shown or named stays pending.
        """
        agent, unread = self._agent, self._agent.turn.unread
        waiting: list[PendingRead] = []
        for read in _joined(agent.pending):
            if worktree := self._paths.at(read.root):
                if reached and read.is_read:
                    read = read._replace(rows=_rows_that_reached(worktree, read, reached))
                    if not read.rows:
                        continue
                read = self._after_own_writes(worktree, read)
                if read.is_read or notices_too:
                    agent.snapshot(worktree).apply(worktree, read)
                    waiting = [each for each in waiting if not _is_outdated_by(each, read)]
                else:
                    waiting.append(read)
        agent.pending, agent.turn = waiting, agent.turn.next()
        if not notices_too:
            agent.turn.unread = unread
        for id, status in list(agent.facts.items()):
            if status is FactStatus.PENDING and (not reached or reached(id)):
                agent.facts[id] = FactStatus.GIVEN
            elif status is FactStatus.PENDING or (status is FactStatus.WITHDRAWN and notices_too):
                del agent.facts[id]

    def _after_own_writes(self, worktree: Worktree, read: PendingRead) -> PendingRead:
        """Move a read past the turn's own edits, which counted at once and must not be undone."""
        for write in self._agent.turn.writes:
            if write.file == (worktree, read.path) and write.before.version == read.version:
                rows = map_rows(read.rows, write.hunks) | added(write.hunks)
                read = read._replace(version=write.after.version, rows=rows)
        return read

    def wrote(self, write: Write) -> None:
        """Record an edit that the agent has made. It counts at once."""
        worktree, path = write.file
        content, snapshot = worktree.content, self._agent.snapshot(worktree)
        last, view = self.views(worktree)
        if path in worktree.last_view.files and changed_after(worktree.root / path, self._deadline):
            files = {**view.files, path: content.keep(write.after)}  # a later call starts from this
            view = replace(view, files=files)
            self._set_views(worktree, last, view)
        if write.origin != write.file:
            source = self._agent.snapshot(write.origin.worktree).seen.get(write.origin.path)
            snapshot.put(
                path, source.copy() if source else SeenFile.unseen(content.keep(write.base))
            )
        seen = snapshot.for_update(worktree, path, write.base)
        if write.origin == write.file and (write.destroys or not write.after):
            seen.overwrite(content, write.after)
        else:
            seen.write(content, write.base, write.after, write.hunks)
        if rows := added(write.hunks):
            seen.add_reading(Reading(view.id, write.after.version, rows))
        self._agent.turn.writes.append(write)
        self.touched.append(write.file)

    def produced(self, file: WorktreeFile, source: Source) -> None:
        """Record that a command made a file. The agent has not seen it, and may delete it."""
        version = file.worktree.content.keep(source)
        self._agent.snapshot(file.worktree).put(file.path, SeenFile.unseen(version))

    def passed_over(self, write: Write) -> None:
        """Record the agent's change to a file that it has not read, without counting it as seen."""
        worktree, path = write.file
        seen = self._agent.snapshot(worktree).for_update(worktree, path, write.before)
        if seen.believed.version == write.before.version:
            self.produced(write.file, write.after)

    def reformatted(self, file: WorktreeFile, before: Source, after: Source) -> None:
        """Record a cosmetic change by the agent's formatter, which leaves seen lines seen."""
        worktree, path = file
        seen = self._agent.snapshot(worktree).for_update(worktree, path, before)
        if seen.believed.version == before.version:
            hunks = diff(before.lines, after.lines)
            met = (h for h in hunks if seen.believed.rows & (h.removed or 1 << h.start >> 1))
            rows = map_rows(seen.believed.rows, hunks) | added(met)
            seen.see(worktree.content, after, 0)
            seen.believed = SeenRows(after.version, rows)
            seen.latest = SeenRows(after.version, seen.latest.rows | rows)


def _joined(pending: Iterable[PendingRead]) -> list[PendingRead]:
    """Join what notices showed of one version in a row: each part costs a pass over the file."""
    joined: list[PendingRead] = []
    for read in pending:
        last = joined[-1] if joined else None
        if last and not read.is_read and last._replace(rows=read.rows, gone=read.gone) == read:
            joined[-1] = last._replace(rows=last.rows | read.rows, gone=last.gone + read.gone)
        else:
            joined.append(read)
    return joined


def _is_outdated_by(shown: PendingRead, later: PendingRead) -> bool:
    return (shown.root, shown.path) == (later.root, later.path) and shown.version != later.version


def _rows_that_reached(
    worktree: Worktree, read: PendingRead, reached: Callable[[str], bool]
) -> Rows:
    """Drop the rows that the host cut. A short or masked line shares the fate of all the others."""
    source = worktree.content.source(read.version)
    if source.format == SECRET:
        return read.rows
    lines = source.lines
    searchable = [
        row
        for row in row_numbers(read.rows)
        if len(lines[row].strip()) > 3 and strip_hashes(lines[row]) == lines[row]
    ]
    lost = rows_of(row for row in searchable if not reached(lines[row].strip()))
    return 0 if searchable and lost.bit_count() == len(searchable) else read.rows & ~lost
