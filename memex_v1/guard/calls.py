"""The check before a tool call."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from memex_v1 import limits
from memex_v1.code.lines import diff, rows_of
from memex_v1.code.source import UNREAD
from memex_v1.guard import branches, facts, grounding, sweeps
from memex_v1.guard.aftermath import Aftermath
from memex_v1.guard.agent import Flight
from memex_v1.guard.copies import Copies
from memex_v1.guard.draft import play
from memex_v1.guard.edits import Edit, Mismatch
from memex_v1.guard.events import Call
from memex_v1.guard.findings import Finding, about_lines
from memex_v1.guard.grounding import Grounding, by_worktree
from memex_v1.guard.ledger import Intent
from memex_v1.guard.naming import agent_name
from memex_v1.guard.policy import Role, Verdict
from memex_v1.guard.scene import Scene
from memex_v1.guard.sweeps import Stake
from memex_v1.guard.telling import Telling
from memex_v1.repo.worktree import Worktree

_FLIGHTS = 64  # a denied call never ends


class Proposal:
    def __init__(self, telling: Telling, copies: Copies, call: Call) -> None:
        self.telling, self.learning, self.copies, self.call = (
            telling,
            telling.learning,
            copies,
            call,
        )
        self.agent, self.places = self.learning.agent, self.learning.places
        self.at_stake: list[tuple[Scene, str, list[Stake]]] = []  # and what destroys them
        self.at_risk: list[tuple[Worktree, Finding]] = []

    def check(self) -> None:
        call, agent = self.call, self.agent
        agent.is_restored = False
        for flight in agent.flights.values():
            Aftermath(self.telling).land(flight, exactly=True)
        try:
            groundings = self._prepare(call.edit) if call.edit else []
        except Mismatch as mismatch:
            return self._mismatched(mismatch)
        attempt = repr([*(g.write.after.version for g in groundings), *call.sweeps])
        if agent.attempts[attempt] >= 2:
            self.learning.end_turn()  # the host's mark of a turn's end has been lost
        if Verdict.HOLD in [*self._check_writes(groundings), *self._check_sweeps()]:
            agent.attempts[attempt] += 1
        if not self.telling.hold:
            self._rescue()
            if groundings or call.opaque:
                self._take_off(groundings)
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

    def _check_writes(self, groundings: Sequence[Grounding]) -> Iterator[Verdict]:
        for worktree, group in by_worktree(groundings):
            scene, writes = self.telling.scene(worktree), [g.write for g in group]
            found = list(grounding.check(scene, group))
            with self.telling.lore.optional(self.telling.warn):
                if self.telling.lore.exists:
                    found += facts.check(self.telling.outlook(scene), scene, self.agent, group)
            if all(finding.verdict is not Verdict.HOLD for finding in found):  # or on the retry
                found += branches.unmerged(scene, group, self.places.siblings(worktree))
            yield self.telling.verdict(scene, [write.path for write in writes], found)
            self.at_stake.append((scene, "an overwrite", sweeps.overwritten(scene, writes)))

    def _check_sweeps(self) -> Iterator[Verdict]:
        for sweep in self.call.sweeps:
            if worktree := self.places.around(sweep.cwd):
                scene = self.telling.scene(worktree)
                stakes = sweeps.reached(scene, sweep)
                findings = list(sweeps.foreign(scene, self.learning, sweep, stakes))
                if not sweep.sure:
                    self.at_risk += ((worktree, finding) for finding in findings)
                elif findings:
                    paths = [finding.path for finding in findings]
                    yield self.telling.verdict(scene, paths, findings, sweep.name)
                if sweep.effect != "commit":
                    self.at_stake.append((scene, sweep.name, stakes))

    def _rescue(self) -> None:
        """Copy what is someone else's, now that nothing stands in the call's way."""
        room = limits.VIEW_BYTES
        for scene, cause, stakes in self.at_stake:
            excluded = self.places.config(scene.worktree).exclude.match_file
            worthy = (s.path for s in stakes if sweeps.is_worth_keeping(scene, self.learning, s))
            by = f"{cause} by {agent_name(self.agent.id)}"
            for path in filterfalse(excluded, worthy):
                if room < 0:
                    return self.telling.warn(f"{cause} destroys too much for all to be copied.")
                try:
                    copy = self.copies.keep(scene.worktree.location, path, by)
                except sqlite3.OperationalError as error:
                    return self.telling.warn(f"no copy of {path} could be kept ({error}).")
                room -= copy.size if copy else 0
        return None

    def _take_off(self, groundings: list[Grounding]) -> None:
        learning, flights = self.learning, self.agent.flights
        views = {each: learning.views(each)[1] for each in self.places.reached_by(self.call)}
        writes = (g.write for g in groundings)
        intent = Intent(
            [learning.writing(write.place, write.before, write.after) for write in writes],
            [str(worktree.root) for worktree in views],
        )
        learning.ledger.expect(intent)
        flights[self.call.id] = Flight(groundings, views, at_risk=self.at_risk, intent=intent)
        for stale in list(flights)[:-_FLIGHTS]:
            del flights[stale]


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
