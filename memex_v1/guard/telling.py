"""Turn findings into what the agent and the person are told, and remember having told it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from memex_v1.guard import finishing, log, news, notice, quoting, runs
from memex_v1.guard.authors import Authors
from memex_v1.guard.events import Context, Reply
from memex_v1.guard.findings import Finding, as_removal, in_order
from memex_v1.guard.learning import Learning
from memex_v1.guard.ledger import Writing
from memex_v1.guard.policy import Verdict
from memex_v1.guard.scene import Scene
from memex_v1.guard.sight import Sight
from memex_v1.repo.mode import Mode
from memex_v1.repo.worktree import Worktree

_NOTICE_BYTES = 9_500  # of one reply


@dataclass
class Telling:
    """Gathers the reply to one event."""

    context: Context
    learning: Learning
    notices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    hold: str = ""
    entries: list[log.Entry] = field(default_factory=list)

    def reply(self) -> Reply:
        warning = " ".join(self.warnings)
        return Reply("\n\n".join(self.notices), self.hold, warning and f"memex: {warning}")

    def scene(self, worktree: Worktree) -> Scene:
        return Scene(worktree, self.learning.agent.snapshot(worktree))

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
        findings = self._relevant(scene, found, paths)
        verdict = findings[0].verdict if findings else Verdict.PASS
        edit, text = command or f"edit to {_listed(paths)}", ""
        if verdict is Verdict.HOLD:
            account = self._account(scene, findings, notice.HOLD_ROOM)
            self.learning.told(scene.worktree, account.named)
            closing = notice.remedy(findings[0], all_shown=not account.named)
            text = account.text(f"{edit} held. {notice.reason(findings[0])}", closing)
            if self.is_live(scene.worktree) and not self.hold:
                more = f", and {len(findings) - 1} more" if len(findings) > 1 else ""
                self.hold = f"memex: {edit} held: {notice.cause(findings[0])}{more}"
        elif verdict is Verdict.ADVISE:
            opening, closing = notice.caution(findings[0])
            text = self._advice(scene, findings, f"the {edit} was not held, but {opening}", closing)
        self.say(scene.worktree, text)
        self._log(scene, verdict, paths, findings, text, command)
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
        if findings := self._relevant(scene, found, paths, after=True):
            opening = opening.format(_listed(paths))
            text = self._advice(scene, findings, opening, closing, notice.HOLD_ROOM)
            self.say(scene.worktree, text)
            self._log(scene, Verdict.ADVISE, paths, findings, text)

    def news(self, worktree: Worktree, thorough: bool = False) -> None:
        snapshot, view = self.learning.agent.snapshot(worktree), worktree.view(thorough)
        snapshot.view = worktree.content.keep(view)
        scene, branch = self.scene(worktree), news.branch_change(snapshot, view.branch)
        paths, beyond = news.backlog(scene)
        findings = self._relevant(scene, news.changes(scene, paths), (), after=True)
        opening = "files that you have seen changed."
        if worktree is not self.learning.places.home:
            opening = f"files that you have seen in {quoting.name(str(worktree.root))} changed."
        if findings or beyond:
            rest = (
                f"Up to {len(beyond):,} more files changed: read one again before you rely on it."
            )
            opening, closing = f"{opening} {branch}".strip(), rest if beyond else ""
            self.say(worktree, self._advice(scene, findings, opening, closing))
        elif branch:
            self.say(worktree, f"memex: {branch[0].lower()}{branch[1:]}")
        self.say(worktree, runs.expire(self.learning, worktree, view) if thorough else "")
        snapshot.branch = view.branch or snapshot.branch
        for path in paths:
            snapshot.note_told(path, worktree.version(path))
        for path in beyond:
            snapshot.note_told(path, Sight.OUTDATED)

    def send_back(self, worktree: Worktree, writings: Sequence[Writing]) -> None:
        scene = self.scene(worktree)
        uses = list(finishing.undermined(scene, writings))
        if findings := self._relevant(scene, (use.finding for use in uses), (), after=True):
            told = {(finding.path, finding.key) for finding in findings}
            uses = [use for use in uses if (use.finding.path, use.finding.key) in told]
            text = self._advice(scene, findings, *finishing.words(uses), notice.HOLD_ROOM)
            self.say(worktree, text)
            self._log(scene, Verdict.ADVISE, sorted({use.path for use in uses}), findings, text)

    def reminder(self, worktree: Worktree) -> None:
        snapshot = self.learning.agent.snapshot(worktree)
        self.say(worktree, news.reminder(self.scene(worktree), snapshot, self._denier(worktree)))

    def _relevant(
        self, scene: Scene, found: Iterable[Finding], paths: Sequence[str], after: bool = False
    ) -> list[Finding]:
        """Without excluded files and advice that was given before, and with holds lowered."""
        config, kept = self.learning.places.config(scene.worktree), []
        lowered = after or (paths and all(map(config.advise.match_file, paths)))
        for finding in found:
            if config.exclude.match_file(finding.path):
                continue
            if config.exclude.match_file(finding.new.path):
                finding = as_removal(finding, scene.now(finding.path))
            is_news = after or finding.verdict is Verdict.ADVISE or not finding.teaches
            if lowered or config.advise.match_file(finding.path):
                finding = replace(finding, verdict=Verdict.ADVISE)
            if finding.verdict is Verdict.HOLD:
                # What is on its way to the model was not known when it wrote this call.
                is_known = (finding.path, finding.key) not in self.learning.agent.on_the_way
                if finding.teaches or not (is_known and self._was_told(scene, finding, True)):
                    kept.append(finding)
            elif not self._was_told(scene, finding, is_news):
                kept.append(finding)
        if time.time() > self.context.deadline:
            raise TimeoutError  # nobody is listening any more, so nothing may count as told
        return in_order(kept)

    def _was_told(self, scene: Scene, finding: Finding, naming_counts: bool) -> bool:
        sight, new = scene.sights.get(finding.path), finding.new
        if naming_counts and sight and sight.named.get(finding.key) == finding.digest:
            return True
        return finding.teaches and any(
            (lesson.path, lesson.version) == (new.path, new.source.version)
            and not lesson.view
            and not new.rows & ~lesson.rows
            and (new.rows or finding.name in lesson.gone or not finding.name)
            for lesson in self.learning.agent.pending
        )

    def _advice(
        self,
        scene: Scene,
        findings: Sequence[Finding],
        opening: str,
        closing: str,
        room: int = notice.NEWS_ROOM,
    ) -> str:
        account = self._account(scene, findings, room)
        self.learning.named(scene.worktree, account.named)
        return account.text(opening, closing)

    def _account(self, scene: Scene, findings: Sequence[Finding], room: int) -> notice.Account:
        room = min(room, _NOTICE_BYTES - sum(len(text.encode()) for text in self.notices) - 500)
        authors = Authors(scene, self.learning.ledger, self.context.agent)
        account = notice.describe(findings, room, authors.of, self._denier(scene.worktree))
        self.learning.told(scene.worktree, account.shown)
        return account

    def _denier(self, worktree: Worktree) -> Callable[[str], bool]:
        return partial(_is_denied, self.context, worktree)

    def _log(
        self,
        scene: Scene,
        verdict: Verdict,
        paths: Sequence[str],
        findings: Sequence[Finding],
        text: str,
        command: str = "",
    ) -> None:
        consulted = dict.fromkeys([*paths, *(f.path for f in findings), *scene.consulted])
        seen = (
            (path, scene.sights[path].latest.seen) for path in consulted if path in scene.sights
        )
        entry = log.Entry(
            time.time(),
            str(scene.worktree.root),
            self.learning.places.mode(scene.worktree.location),
            verdict.name.lower(),
            *self.context.agent,
            files=list(paths),
            read=[{"file": path, "lines": quoting.ranges(rows)} for path, rows in seen if rows][
                :20
            ],
            changes=[
                {
                    "file": finding.path,
                    "symbol": finding.name,
                    "change": finding.change.name.lower(),
                    "seen": finding.extent.name.lower(),
                }
                for finding in findings[:50]
            ],
            notice=text,
            command=command,
        )
        self.entries.append(entry)


def _is_denied(context: Context, worktree: Worktree, path: str) -> bool:
    return context.is_denied(worktree.root / path)


def _listed(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return ", ".join(map(quoting.name, paths[:3])) + more
