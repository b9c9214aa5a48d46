"""Who made a change, where that is known. It is never guessed."""

from __future__ import annotations

from memex_v1.code.changes import compare
from memex_v1.code.source import Source
from memex_v1.guard import quoting
from memex_v1.guard.findings import Finding
from memex_v1.guard.scene import Scene
from memex_v1.repo.git import Commit, GitError

_COMMITS = 12  # that are searched for the one that made a change


class Authors:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._git = scene, scene.worktree.git
        self._head: str | None = None

    def of(self, finding: Finding) -> str:
        try:
            commit = self._commit(finding)
        except GitError:
            return ""
        return f"commit {commit.id[:7]} by {quoting.person(commit.author)}" if commit else ""

    def _commit(self, finding: Finding) -> Commit | None:
        """The commit since the session began that left the symbol, or the file, as it is now."""
        if self._head is None:
            self._head = self._git.resolve("HEAD")
        start, path = self._scene.start.commit, finding.new.path
        if self._head in ("", start) or not self._as_now(finding, self._at(self._head, path)):
            return None
        for commit in self._git.log(start, self._head, path, _COMMITS):
            if not self._as_now(finding, self._at(commit.id, path)):
                return None
            parent = self._git.resolve(f"{commit.id}^")
            if parent and not self._as_now(finding, self._at(parent, path)):
                return (
                    commit
                    if finding.name or self._at(parent, path).text == finding.old.source.text
                    else None
                )
        return None

    def _at(self, commit: str, path: str) -> Source:
        return self._scene.worktree.committed(commit, path)

    def _as_now(self, finding: Finding, source: Source) -> bool:
        now, symbol = finding.new.source, finding.new.symbol
        if symbol:
            return symbol.name not in compare(now, source, [symbol.name])
        if finding.name:
            return finding.name not in source.outline.symbols
        return source.version == now.version
