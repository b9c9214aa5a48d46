"""Turn findings into what the agent and the person are told, and remember having told it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from memex_v1.code import quoting
from memex_v1.guard import log, notice
from memex_v1.guard.authors import Authors
from memex_v1.guard.events import Context, Reply
from memex_v1.guard.findings import Finding, as_removal, in_order
from memex_v1.guard.learning import Learning
from memex_v1.guard.lore import Lore
from memex_v1.guard.policy import Verdict
from memex_v1.guard.scene import Scene
from memex_v1.knowledge.facts.anchoring import CheckedOut
from memex_v1.knowledge.outlook import Outlook
from memex_v1.repo.mode import Mode
from memex_v1.repo.worktree import Worktree

_NOTICE_BYTES = 9_500  # of one reply
_LOGGED = 30  # reads, and changes, of one verdict


@dataclass
class Telling:
    """Gathers the reply to one event."""

    context: Context
    learning: Learning
    lore: Lore
    notices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    hold: str = ""
    entries: list[log.Entry] = field(default_factory=list)

    def reply(self) -> Reply:
        warning = " ".join(self.warnings)
        return Reply("\n\n".join(self.notices), self.hold, warning and f"memex: {warning}")

    def scene(self, worktree: Worktree) -> Scene:
        return Scene(worktree, self.learning.agent.snapshot(worktree))

    def outlook(self, scene: Scene) -> Outlook:
        is_excluded = self.learning.places.config(scene.worktree).exclude.match_file
        is_denied, code = self.denier(scene.worktree), CheckedOut(scene.worktree, scene.now)
        return self.lore.outlook(code, lambda path: is_excluded(path) or is_denied(path))

    def say(self, worktree: Worktree, text: str) -> None:
        if text and self.is_live(worktree):
            self.notices.append(text)

    def warn(self, text: str) -> None:
        """Tell the person, once in a session."""
        agent, places = self.learning.agent, self.learning.places
        if text not in agent.warned and (
            not places.origin or places.mode(places.origin) is Mode.LIVE
        ):
            agent.warned.add(text)
            self.warnings.append(quoting.defused(text))

    def is_live(self, worktree: Worktree) -> bool:
        return self.learning.places.mode(worktree.location) is Mode.LIVE

    def verdict(
        self, scene: Scene, paths: Sequence[str], found: Iterable[Finding], command: str = ""
    ) -> Verdict:
        """Hold an edit or a git command, advise on it, or let it pass."""
        only_advises = self.learning.places.config(scene.worktree).advise.match_file
        lowered = all(map(only_advises, paths))
        findings = self._due(scene, found, lambda path: lowered or only_advises(path))
        verdict = findings[0].verdict if findings else Verdict.PASS
        call, text = command or f"edit to {_listed(paths)}", ""
        if verdict is Verdict.HOLD:
            text = self._hold(scene, findings, call)
        elif verdict is Verdict.ADVISE:
            but, closing = notice.caution(findings[0])
            opening = f"the {call} was not held, but {but}"
            text = self.advise(scene, findings, opening, closing, notice.NEWS_ROOM)
        self.record(scene, paths, findings, text, command)
        return verdict

    def afterword(
        self,
        scene: Scene,
        paths: Sequence[str],
        found: Iterable[Finding],
        opening: str,
        closing: str,
    ) -> None:
        """Speak of a call that has ended. `opening` has a place for the files that it wrote."""
        if findings := self.untold(scene, found):
            opening = opening.format(_listed(paths))
            text = self.advise(scene, findings, opening, closing, notice.HOLD_ROOM)
            self.record(scene, paths, findings, text)

    def untold(self, scene: Scene, found: Iterable[Finding]) -> list[Finding]:
        """What is worth saying where there is no call to hold."""
        return self._due(scene, (replace(f, verdict=Verdict.ADVISE) for f in found), lambda _: True)

    def _due(
        self, scene: Scene, found: Iterable[Finding], is_lowered: Callable[[str], bool]
    ) -> list[Finding]:
        """In order, without excluded files and without what has been told."""
        is_excluded, due = self.learning.places.config(scene.worktree).exclude.match_file, []
        for finding in found:
            if is_excluded(finding.new.path):
                finding = as_removal(finding, scene.now(finding.path))
            verdict = Verdict.ADVISE if is_lowered(finding.path) else finding.verdict
            if not is_excluded(finding.path) and not self._was_told(scene, finding, verdict):
                due.append(replace(finding, verdict=verdict))
        self.mind_deadline()
        return in_order(due)

    def _was_told(self, scene: Scene, finding: Finding, verdict: Verdict) -> bool:
        """Advice is given once. A hold is lifted only by what the model knew as it wrote the call.

        A change that a hold has shown is in the snapshot by then, and is not found again.
        """
        if finding.facts:
            return False  # what the agent has been given of facts is not found again
        agent, sight, new = self.learning.agent, scene.sights.get(finding.path), finding.new
        was_named = sight is not None and sight.named.get(finding.key) == finding.digest
        if not finding.teaches:
            is_on_the_way = (finding.path, finding.key) in agent.on_the_way
            return was_named and not (verdict is Verdict.HOLD and is_on_the_way)
        if verdict is Verdict.HOLD:
            return False
        return (was_named and finding.verdict is Verdict.ADVISE) or any(
            (lesson.path, lesson.version) == (new.path, new.source.version)
            and not lesson.view
            and not new.rows & ~lesson.rows
            and (new.rows or finding.name in lesson.gone or not finding.name)
            for lesson in agent.pending
        )

    def _hold(self, scene: Scene, findings: Sequence[Finding], call: str) -> str:
        account, first = self._account(scene, findings, notice.HOLD_ROOM), findings[0]
        self.learning.told(scene.worktree, account.named)
        closing = notice.remedy(first, all_shown=not account.named)
        text = account.text(f"{call} held. {notice.reason(first)}", closing)
        if self.is_live(scene.worktree) and not self.hold:
            more = f", and {len(findings) - 1} more" if len(findings) > 1 else ""
            self.hold = f"memex: {call} held: {notice.cause(first)}{more}"
        self.say(scene.worktree, text)
        return text

    def advise(
        self, scene: Scene, findings: Sequence[Finding], opening: str, closing: str, room: int
    ) -> str:
        account = self._account(scene, findings, room)
        self.learning.named(scene.worktree, account.named)
        text = account.text(opening, closing)
        self.say(scene.worktree, text)
        return text

    def _account(self, scene: Scene, findings: Sequence[Finding], room: int) -> notice.Account:
        room = min(room, _NOTICE_BYTES - sum(len(text.encode()) for text in self.notices) - 500)
        authors = Authors(scene, self.learning.ledger, self.context.agent)
        account = notice.describe(findings, room, authors.of, self.denier(scene.worktree))
        self.mind_deadline()
        self.learning.told(scene.worktree, account.shown)
        self.learning.given("\n".join(item.title for f in account.shown for item in f.facts))
        return account

    def mind_deadline(self) -> None:
        if time.time() > self.context.deadline:
            raise TimeoutError  # nobody is listening any more, so nothing may count as told

    def denier(self, worktree: Worktree) -> Callable[[str], bool]:
        return lambda path: self.context.is_denied(worktree.root / path)

    def record(
        self,
        scene: Scene,
        paths: Sequence[str],
        findings: Sequence[Finding],
        text: str,
        command: str = "",
    ) -> None:
        consulted = dict.fromkeys([*paths, *(f.path for f in findings), *scene.consulted])
        seen = {path: scene.sights[path].latest.seen for path in consulted if path in scene.sights}
        read = [
            {"file": path, "lines": quoting.ranges(rows)} for path, rows in seen.items() if rows
        ]
        entry = log.Entry(
            time.time(),
            str(scene.worktree.root),
            self.learning.places.mode(scene.worktree.location),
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
