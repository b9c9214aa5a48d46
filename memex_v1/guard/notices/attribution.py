"""Say who made a change, from the write log and from git. It is never guessed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.code.changes import compare
from memex_v1.code.lines import join
from memex_v1.code.secrets import conceal
from memex_v1.code.source import TEXT, Source, mask
from memex_v1.guard.events import AgentId
from memex_v1.guard.history.write_log import SURELY_OWN, WriteKind, WriteLog, WriteRecord
from memex_v1.guard.notices.agent_names import agent_name, short_id
from memex_v1.guard.notices.commit_search import find_commit
from memex_v1.guard.verdict.finding import ChangeOrigin, FileFinding, Region
from memex_v1.repo.git import GitError, LogEntry
from memex_v1.repo.worktree import Worktree

# Among how many the one that made a change is looked for.
_SEARCHED = 12  # writes
_MAX_COMMITS = 1_000  # to the file
_CONFLICT_MARKERS = "<<<<<<<", "=======", ">>>>>>>"


class Author(NamedTuple):
    phrase: str = ""  # such as "commit 3f2a1c9 by Ann"
    subject: str = ""  # a quoted line with the subject of that commit


UNKNOWN = Author()


class Authors:
    """Finds who made the changes in one worktree since the commit `start`."""

    def __init__(self, worktree: Worktree, start: str, log: WriteLog, reader: AgentId) -> None:
        self._worktree, self._start, self._write_log, self._reader = worktree, start, log, reader
        self._git = worktree.git
        self._log = cache(self._git.log)

    @cached_property
    def _here(self) -> ChangeOrigin:
        return ChangeOrigin(str(self._worktree.root), self._start, self._git.resolve("HEAD"))

    @cached_property
    def _incoming(self) -> tuple[str, str]:
        """The range of commits that an unfinished merge or cherry-pick brings, if there is one."""
        if picked := self._git.resolve("CHERRY_PICK_HEAD"):
            return self._git.resolve(f"{picked}^"), picked
        return self._here.head, self._git.resolve("MERGE_HEAD")

    def of(self, finding: FileFinding) -> Author:
        if finding.author:
            return Author(self._by(finding.author))
        change = _Change(finding, finding.origin or self._here)
        try:
            id, committer = self._commit(change)
        except GitError:
            return UNKNOWN
        record = self._write(change)
        if record is None:
            return Author("outside any agent") if not id and self._is_outside(change) else committer
        if record.agent == self._reader and record.kind in SURELY_OWN:
            return UNKNOWN  # its own edit is no news, so this is someone else's, in a new light
        if record.is_contested(self._write_log.of_file(record.root, record.path)):
            return committer
        if id and record.kind not in SURELY_OWN and not self._made_both(record, id):
            return committer  # the file only happened to get that commit while a command ran
        writer = change.prefix(self._worktree.content.source(record.before)) + self._by(record)
        return committer._replace(phrase=", ".join(filter(None, [writer, committer.phrase])))

    def _write(self, change: _Change) -> WriteRecord | None:
        root, source = change.origin.root, self._worktree.content.source
        for record in self._write_log.expected(root, change.path):
            if change.is_made_by(source(record.before), source(record.after)):
                return record
        for record in self._write_log.of_file(root, change.path)[::-1][:_SEARCHED]:
            if not change.is_in(source(record.after)):
                break
            if change.is_made_by(source(record.before), source(record.after)):
                return record
        return None

    def _made_both(self, record: WriteRecord, commit: str) -> bool:
        """Whether the agent in whose command a file changed also made the commit that has that."""
        claims = self._write_log.of_file(str(self._worktree.location.common_dir), commit)
        return record.kind is not WriteKind.GIT and any(c.agent == record.agent for c in claims)

    def _by(self, record: WriteRecord) -> str:
        agent, reader = record.agent, self._reader
        who = agent_name(agent)
        if agent == reader:
            who = "you"
        elif agent[:2] == reader[:2] and not reader.subagent:
            who = f"your subagent {short_id(agent.subagent)}"
        if record.kind in (*SURELY_OWN, WriteKind.MOVE):
            return f"by {who}"
        command = "a command" if record.kind is WriteKind.COMMAND else "a git command"
        return f"during {command} run by {who}"

    def _commit(self, change: _Change) -> tuple[str, Author]:
        """Return the id and the author of the commit that left the lines as they are now."""
        _, start, head, _ = change.origin
        commit = self._search(start, head, change, change.is_in)
        if commit and len(commit.parents) > 1:  # it may only have joined two changes to a symbol
            commit = self._search(start, head, change, change.has_lines) or commit
        if commit is None and change.origin == self._here:
            start, head = self._incoming
            commit = self._search(start, head, change, change.is_in)
            commit = commit or self._search(start, head, change, change.has_lines)
        if commit is None or not (parent := self._git.resolve(f"{commit.id}^")):
            return "", UNKNOWN  # the first commit of a shallow clone seems to have made everything
        name = f"commit {commit.id[:7]}"
        prefix = change.prefix(self._at(parent, change))
        subject = conceal(mask(TEXT, commit.subject))
        quoted = quoting.quote_briefly(f"{name}: {subject}") if subject else ""
        return commit.id, Author(f"{prefix}{name} by {quoting.person(commit.author)}", quoted)

    def _search(
        self, start: str, head: str, change: _Change, is_in: Callable[[Source], bool]
    ) -> LogEntry | None:
        if head in ("", start) or not is_in(self._at(head, change)):
            return None
        log = self._log(start, head, change.path, _MAX_COMMITS)
        return find_commit(log, cache(lambda commit: is_in(self._at(commit, change))))

    def _is_outside(self, change: _Change) -> bool:
        """Whether no agent's call wrote it, none may be writing it, and no commit brought it."""
        root, start, head, _ = change.origin
        is_committed = head != start and change.is_in(self._at(head, change))
        unsearched = self._write_log.of_file(root, change.path)[:-_SEARCHED][-1:]
        is_older = any(change.is_in(self._worktree.content.source(w.after)) for w in unsearched)
        return bool(root) and not (is_committed or is_older or self._write_log.is_busy(root))

    def _at(self, commit: str, change: _Change) -> Source:
        return self._worktree.committed(commit, change.path)


class _Change:
    """Tells whether some version of the file has a finding's change in it."""

    def __init__(self, finding: FileFinding, origin: ChangeOrigin) -> None:
        self.origin = origin
        self.path, self._old, self._new = finding.new.path, finding.old, finding.new
        old, new = Counter(finding.old.lines), Counter(finding.new.lines)
        self._lines = [line for line in (new - old) + (old - new) if line.strip()]
        is_in_place = finding.old.path == self.path and finding.old.rows and finding.new.rows
        self._texts = [join(side.lines) if is_in_place else "" for side in (self._old, self._new)]
        was, now = self._texts
        self._are_texts_telling = was not in self._new.source.text and (
            now not in self._old.source.text
        )

    def is_in(self, source: Source) -> bool:
        return self._matches(self._new, source)

    def has_lines(self, source: Source) -> bool:
        """Whether a version has the lines that only came with the change, and none that went."""
        old, new = set(self._old.source.lines), set(self._new.source.lines)
        lines = (line for line in self._lines if not line.startswith(_CONFLICT_MARKERS))
        telling = [line for line in lines if (line in old) != (line in new)]
        there = set(source.lines)
        return bool(telling) and all((line in there) == (line in new) for line in telling)

    def is_made_by(self, before: Source, after: Source) -> bool:
        """Whether a step between two versions brought the change, and changed some of its lines."""
        if not self.is_in(after) or self.is_in(before):
            return False
        was, now = Counter(before.lines), Counter(after.lines)
        return not self._lines or any(was[line] != now[line] for line in self._lines)

    def prefix(self, before: Source) -> str:
        """Return "last " for a step that did not start from what the agent saw, but later."""
        return "" if self._old.path != self.path or self._matches(self._old, before) else "last "

    def _matches(self, region: Region, source: Source) -> bool:
        has_old, has_new = (text in source.text for text in self._texts)
        if has_old != has_new and (region.symbol or self._are_texts_telling):  # it spares a parse
            return has_new if region is self._new else has_old
        if region.symbol:
            return not compare(region.source, source, [region.symbol.name])
        if self._old.symbol:
            return self._old.symbol.name not in source.outline.symbols
        if not self._lines:
            return source.version == region.source.version
        here, there = Counter(region.source.lines), Counter(source.lines)
        return all(here[line] == there[line] for line in self._lines)
