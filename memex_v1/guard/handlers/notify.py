"""Turn findings into what the agent and the person are told, and remember having told it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from memex_v1.code import quoting
from memex_v1.guard.events import HookRequest, Reply
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.handlers.fact_reader import FactReader
from memex_v1.guard.history import verdict_log
from memex_v1.guard.notices import render
from memex_v1.guard.notices.attribution import Authors
from memex_v1.guard.notices.wording import cause, caution, reason, remedy
from memex_v1.guard.session.recorder import Recorder
from memex_v1.guard.verdict.finding import Finding, as_removal, in_order
from memex_v1.guard.verdict.policy import Verdict
from memex_v1.knowledge.query.anchoring import CheckedOutCode
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.repo.mode import Mode
from memex_v1.repo.worktree import Worktree

_NOTICE_BYTES = 9_500  # of one reply
_LOGGED = 30  # reads, and changes, of one verdict


@dataclass
class Telling:
    """Gathers the reply to one event."""

    context: HookRequest
    recorder: Recorder
    fact_reader: FactReader
    notices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    hold: str = ""
    entries: list[verdict_log.VerdictEntry] = field(default_factory=list)

    def reply(self) -> Reply:
        warning = " ".join(self.warnings)
        return Reply("\n\n".join(self.notices), self.hold, warning and f"memex: {warning}")

    def check_context(self, worktree: Worktree) -> CheckContext:
        return CheckContext(worktree, self.recorder.agent.snapshot(worktree))

    def view(self, context: CheckContext) -> ProjectView:
        is_excluded = self.recorder.places.config(context.worktree).exclude.match_file
        is_denied, code = (
            self.denier(context.worktree),
            CheckedOutCode(context.worktree, context.now),
        )
        return self.fact_reader.view(code, lambda path: is_excluded(path) or is_denied(path))

    def say(self, worktree: Worktree, text: str) -> None:
        if text and self.is_live(worktree):
            self.notices.append(text)

    def warn(self, text: str) -> None:
        """Tell the person, once in a session."""
        agent, places = self.recorder.agent, self.recorder.places
        if text not in agent.warned and (
            not places.origin or places.mode(places.origin) is Mode.LIVE
        ):
            agent.warned.add(text)
            self.warnings.append(quoting.sanitized(text))

    def is_live(self, worktree: Worktree) -> bool:
        return self.recorder.places.mode(worktree.location) is Mode.LIVE

    def verdict(
        self,
        context: CheckContext,
        paths: Sequence[str],
        found: Iterable[Finding],
        command: str = "",
    ) -> Verdict:
        """Hold an edit or a git command, advise on it, or let it pass."""
        only_advises = self.recorder.places.config(context.worktree).advise.match_file
        lowered = all(map(only_advises, paths))
        findings = self._due(context, found, lambda path: lowered or only_advises(path))
        verdict = findings[0].verdict if findings else Verdict.PASS
        call, text = command or f"edit to {_listed(paths)}", ""
        if verdict is Verdict.HOLD:
            text = self._hold(context, findings, call)
        elif verdict is Verdict.ADVISE:
            but, closing = caution(findings[0])
            opening = f"the {call} was not held, but {but}"
            text = self.advise(context, findings, opening, closing, render.NEWS_ROOM)
        self.record(context, paths, findings, text, command)
        return verdict

    def afterword(
        self,
        context: CheckContext,
        paths: Sequence[str],
        found: Iterable[Finding],
        opening: str,
        closing: str,
    ) -> None:
        """Speak of a call that has ended. `opening` has a place for the files that it wrote."""
        if findings := self.untold(context, found):
            opening = opening.format(_listed(paths))
            text = self.advise(context, findings, opening, closing, render.HOLD_ROOM)
            self.record(context, paths, findings, text)

    def untold(self, context: CheckContext, found: Iterable[Finding]) -> list[Finding]:
        """What is worth saying where there is no call to hold."""
        return self._due(
            context, (replace(f, verdict=Verdict.ADVISE) for f in found), lambda _: True
        )

    def _due(
        self, context: CheckContext, found: Iterable[Finding], is_lowered: Callable[[str], bool]
    ) -> list[Finding]:
        """In order, without excluded files and without what has been told."""
        is_excluded, due = self.recorder.places.config(context.worktree).exclude.match_file, []
        for finding in found:
            if is_excluded(finding.new.path):
                finding = as_removal(finding, context.now(finding.path))
            verdict = Verdict.ADVISE if is_lowered(finding.path) else finding.verdict
            if not is_excluded(finding.path) and not self._was_told(context, finding, verdict):
                due.append(replace(finding, verdict=verdict))
        self.mind_deadline()
        return in_order(due)

    def _was_told(self, context: CheckContext, finding: Finding, verdict: Verdict) -> bool:
        """Advice is given once. A hold is lifted only by what the model knew as it wrote the call.

        A change that a hold has shown is in the snapshot by then, and is not found again.
        """
        if finding.facts:
            return False  # what the agent has been given of facts is not found again
        agent, seen_file, new = (
            self.recorder.agent,
            context.seen_files.get(finding.path),
            finding.new,
        )
        was_named = seen_file is not None and seen_file.named.get(finding.key) == finding.digest
        if not finding.updates_snapshot:
            is_on_the_way = (finding.path, finding.key) in agent.on_the_way
            return was_named and not (verdict is Verdict.HOLD and is_on_the_way)
        if verdict is Verdict.HOLD:
            return False
        return (was_named and finding.verdict is Verdict.ADVISE) or any(
            (read.path, read.version) == (new.path, new.source.version)
            and not read.view
            and not new.rows & ~read.rows
            and (new.rows or finding.name in read.gone or not finding.name)
            for read in agent.pending
        )

    def _hold(self, context: CheckContext, findings: Sequence[Finding], call: str) -> str:
        account, first = self._account(context, findings, render.HOLD_ROOM), findings[0]
        self.recorder.told(context.worktree, account.named)
        closing = remedy(first, all_shown=not account.named)
        text = account.text(f"{call} held. {reason(first)}", closing)
        if self.is_live(context.worktree) and not self.hold:
            more = f", and {len(findings) - 1} more" if len(findings) > 1 else ""
            self.hold = f"memex: {call} held: {cause(first)}{more}"
        self.say(context.worktree, text)
        return text

    def advise(
        self,
        context: CheckContext,
        findings: Sequence[Finding],
        opening: str,
        closing: str,
        room: int,
    ) -> str:
        account = self._account(context, findings, room)
        self.recorder.named(context.worktree, account.named)
        text = account.text(opening, closing)
        self.say(context.worktree, text)
        return text

    def _account(
        self, context: CheckContext, findings: Sequence[Finding], room: int
    ) -> render.NoticeBody:
        room = min(room, _NOTICE_BYTES - sum(len(text.encode()) for text in self.notices) - 500)
        authors = Authors(context, self.recorder.write_log, self.context.agent)
        account = render.describe(findings, room, authors.of, self.denier(context.worktree))
        self.mind_deadline()
        self.recorder.told(context.worktree, account.shown)
        self.recorder.given("\n".join(item.title for f in account.shown for item in f.facts))
        return account

    def mind_deadline(self) -> None:
        if time.time() > self.context.deadline:
            raise TimeoutError  # nobody is listening any more, so nothing may count as told

    def denier(self, worktree: Worktree) -> Callable[[str], bool]:
        return lambda path: self.context.is_denied(worktree.root / path)

    def record(
        self,
        context: CheckContext,
        paths: Sequence[str],
        findings: Sequence[Finding],
        text: str,
        command: str = "",
    ) -> None:
        consulted = dict.fromkeys([*paths, *(f.path for f in findings), *context.consulted])
        seen = {
            path: context.seen_files[path].latest.seen
            for path in consulted
            if path in context.seen_files
        }
        read = [
            {"file": path, "lines": quoting.ranges(rows)} for path, rows in seen.items() if rows
        ]
        entry = verdict_log.VerdictEntry(
            time.time(),
            str(context.worktree.root),
            self.recorder.places.mode(context.worktree.location),
            (findings[0].verdict if findings else Verdict.PASS).name.lower(),
            *self.context.agent,
            files=list(paths),
            read=read[:_LOGGED],
            changes=list(map(_summary, findings[:_LOGGED])),
            notice=text,
            command=command,
        )
        self.entries.append(entry)


def _summary(finding: Finding) -> dict[str, str]:
    if finding.facts:
        change = finding.role.name.lower()
        return {"file": finding.path, "symbol": finding.key, "change": change, "seen": "fact"}
    change, seen = finding.change.name.lower(), finding.extent.name.lower()
    return {"file": finding.path, "symbol": finding.name, "change": change, "seen": seen}


def _listed(paths: Sequence[str]) -> str:
    return quoting.listed(paths, 3, quoting.name)
