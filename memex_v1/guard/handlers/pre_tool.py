"""The check before a tool call."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from memex_v1.code.lines import diff, rows_of
from memex_v1.code.source import UNREAD
from memex_v1.guard.checks import branches, facts, uncommitted_work
from memex_v1.guard.checks.edit import check
from memex_v1.guard.checks.uncommitted_work import AffectedFile
from memex_v1.guard.edits import Edit, Mismatch
from memex_v1.guard.events import Call
from memex_v1.guard.grounding.compare import line_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import predict_writes
from memex_v1.guard.grounding.grounding import Grounding, by_worktree
from memex_v1.guard.handlers.notify import Telling
from memex_v1.guard.handlers.post_tool import Aftermath
from memex_v1.guard.history.backups import Backups
from memex_v1.guard.history.write_log import ExpectedWrites
from memex_v1.guard.notices.agent_names import agent_name
from memex_v1.guard.session.agent import RunningCall
from memex_v1.guard.verdict.finding import Finding, Role
from memex_v1.guard.verdict.policy import Verdict
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_FLIGHTS = 64  # a denied call never ends


class Proposal:
    def __init__(self, telling: Telling, copies: Backups, call: Call) -> None:
        self.telling, self.recorder, self.backups, self.call = (
            telling,
            telling.recorder,
            copies,
            call,
        )
        self.agent, self.places = self.recorder.agent, self.recorder.places
        self.at_stake: list[
            tuple[CheckContext, str, list[AffectedFile]]
        ] = []  # and what destroys them
        self.at_risk: list[tuple[Worktree, Finding]] = []

    def check(self) -> None:
        call, agent = self.call, self.agent
        agent.is_restored = False
        for running in agent.running_calls.values():
            Aftermath(self.telling).land(running, exactly=True)
        try:
            groundings = self._prepare(call.edit) if call.edit else []
        except Mismatch as mismatch:
            return self._mismatched(mismatch)
        attempt = repr([*(g.write.after.version for g in groundings), *call.git_commands])
        if agent.attempts[attempt] >= 2:
            self.recorder.end_turn()  # the host's mark of a turn's end has been lost
        if Verdict.HOLD in [*self._check_writes(groundings), *self._check_sweeps()]:
            agent.attempts[attempt] += 1
        if not self.telling.hold:
            self._rescue()
            if groundings or call.opaque:
                self._take_off(groundings)
        return None

    def _prepare(self, edit: Edit) -> list[Grounding]:
        writes, skipped = predict_writes(edit, self.places.find)
        for problem in skipped:
            self.telling.warn(problem)
        return [Grounding.of(write) for write in writes]

    def _mismatched(self, mismatch: Mismatch) -> None:
        """The host will refuse this edit without saying why. If the file has changed, say how."""
        if place := self.places.find(mismatch.path):
            context = self.telling.check_context(place.worktree)
            if findings := list(_behind_mismatch(context, place.path, mismatch)):
                self.telling.verdict(context, [place.path], findings)

    def _check_writes(self, groundings: Sequence[Grounding]) -> Iterator[Verdict]:
        for worktree, group in by_worktree(groundings):
            context, writes = self.telling.check_context(worktree), [g.write for g in group]
            found = list(check(context, group))
            with self.telling.fact_reader.optional(self.telling.warn):
                if self.telling.fact_reader.exists:
                    found += facts.check(self.telling.view(context), context, self.agent, group)
            if all(finding.verdict is not Verdict.HOLD for finding in found):  # or on the retry
                found += branches.unmerged(context, group, self.places.siblings(worktree))
            yield self.telling.verdict(context, [write.path for write in writes], found)
            self.at_stake.append(
                (context, "an overwrite", uncommitted_work.overwritten_files(context, writes))
            )

    def _check_sweeps(self) -> Iterator[Verdict]:
        for command in self.call.git_commands:
            if worktree := self.places.around(command.cwd):
                context = self.telling.check_context(worktree)
                affected_files = uncommitted_work.affected_files(context, command)
                findings = list(
                    uncommitted_work.foreign(context, self.recorder, command, affected_files)
                )
                if not command.sure:
                    self.at_risk += ((worktree, finding) for finding in findings)
                elif findings:
                    paths = [finding.path for finding in findings]
                    yield self.telling.verdict(context, paths, findings, command.name)
                if command.effect != "commit":
                    self.at_stake.append((context, command.name, affected_files))

    def _rescue(self) -> None:
        """Copy what is someone else's, now that nothing stands in the call's way."""
        room = limits.VIEW_BYTES
        for context, cause, affected_files in self.at_stake:
            excluded = self.places.config(context.worktree).exclude.match_file
            worthy = (
                s.path
                for s in affected_files
                if uncommitted_work.needs_backup(context, self.recorder, s)
            )
            by = f"{cause} by {agent_name(self.agent.id)}"
            for path in filterfalse(excluded, worthy):
                if room < 0:
                    return self.telling.warn(f"{cause} destroys too much for all to be copied.")
                try:
                    copy = self.backups.keep(context.worktree.location, path, by)
                except sqlite3.OperationalError as error:
                    return self.telling.warn(f"no copy of {path} could be kept ({error}).")
                room -= copy.size if copy else 0
        return None

    def _take_off(self, groundings: list[Grounding]) -> None:
        recorder, running_calls = self.recorder, self.agent.running_calls
        views = {each: recorder.views(each)[1] for each in self.places.reached_by(self.call)}
        writes = (g.write for g in groundings)
        intent = ExpectedWrites(
            [recorder.writing(write.file, write.before, write.after) for write in writes],
            [str(worktree.root) for worktree in views],
        )
        recorder.write_log.expect(intent)
        running_calls[self.call.id] = RunningCall(
            groundings, views, at_risk=self.at_risk, intent=intent
        )
        for stale in list(running_calls)[:-_FLIGHTS]:
            del running_calls[stale]


def _behind_mismatch(context: CheckContext, path: str, mismatch: Mismatch) -> Iterator[Finding]:
    """The changes to the lines that an edit expected, cosmetic ones too."""
    seen_file, now = context.seen_files.get(path), context.now(path)
    if seen_file is None or now.format == UNREAD:
        return
    old = context.content.source(seen_file.believed.version)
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
        yield line_finding(Role.REPLACED, path, old, now, hunks)
