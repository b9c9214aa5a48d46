"""Read what git keeps besides the files: its branches, its index, its stash and their commits."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memex_v1.repo.git import Git, GitError
from memex_v1.repo.location import Location

_MAX_COMMITS = 200
# Entries of HEAD's log that lead to a commit which was there already.
_MOVE = re.compile(
    r"(?:checkout|reset|clone|[Bb]ranch):|[^:]*(?:\((?:start|finish|abort)\):|: [Ff]ast-forward)"
)


class Commit(NamedTuple):
    id: str
    author: str
    date: str  # the author's
    subject: str

    @property
    def identity(self) -> tuple[str, ...]:
        """What stays the same when it is rebased or picked."""
        return self.author, self.date, self.subject


class Refs:
    """Answers with nothing where git fails. The index and the stash cost a `stat` if unchanged."""

    def __init__(self, location: Location, git: Git) -> None:
        self._location, self._git = location, git
        self._staged: tuple[object, Mapping[str, str]] = None, {}
        self._stashes: tuple[object, list[str]] = None, []

    def tips(self) -> dict[str, str]:
        """Return the commit of each branch, local or fetched, by its full name."""
        lines = self._lines(
            "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes"
        )
        return dict(line.split(" ") for line in lines)

    def staged(self) -> Mapping[str, str]:
        """Return the blob of each file that is staged, or "" for a deletion."""
        stamp = _stamps(f"{self._location.git_dir}/index"), self._git.resolve("HEAD")
        if stamp != self._staged[0]:
            flags = "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=u"
            fields = self._run("diff", *flags, "--ignore-submodules")
            blobs = (header.split(" ")[3] for header in fields[::2])
            pairs = zip(fields[1::2], blobs, strict=True)
            self._staged = stamp, {path: blob if blob.strip("0") else "" for path, blob in pairs}
        return self._staged[1]

    def is_skipped(self, path: str) -> bool:
        """Whether git is told not to look at a file, by skip-worktree or assume-unchanged."""
        listed = self._run("ls-files", "-v", "-z", "--", f":(literal){path}")
        return any(record[0] == "S" or record[0].islower() for record in listed)

    def stashes(self) -> list[str]:
        """Return the commits of the stash, the latest first."""
        folder = self._location.common_dir
        stamp = _stamps(f"{folder}/logs/refs/stash", f"{folder}/reftable/tables.list")
        if stamp != self._stashes[0]:
            found = (
                self._lines("rev-list", "--walk-reflogs", "refs/stash", "--") if any(stamp) else []
            )
            self._stashes = stamp, found
        return self._stashes[1]

    def commits_of(self, revision: str) -> list[str]:
        """Return the commits that a revision names: none if it is no revision, several for `^@`."""
        if not revision or revision.startswith("-"):
            return []
        return [id for id in self._lines("rev-parse", "--revs-only", revision) if id.isalnum()]

    def full_name(self, revision: str) -> str:
        """Return the ref that a revision such as `@{push}` stands for, or ""."""
        return "".join(self._lines("rev-parse", "--symbolic-full-name", revision))

    def between(self, tips: Iterable[str], without: Iterable[str]) -> list[Commit]:
        """List the latest commits that `tips` have and `without` have not."""
        wanted = list(filter(None, tips))
        if not wanted:
            return []
        names = "\n".join([*wanted, *(f"^{id}" for id in without if id)]) + "\n"
        options = "-z", f"-{_MAX_COMMITS}", "--format=%H%n%an%n%at%n%s", "--ignore-missing"
        records = self._run("log", *options, "--stdin", stdin=names.encode())
        return [Commit(*record.split("\n", 3)) for record in records]

    def made_since(self, head: str, time: float) -> list[Commit]:
        """List the commits that were made in this worktree since it was at `head`, at `time`."""
        options = "--walk-reflogs", "-z", f"-{_MAX_COMMITS}", "--date=unix", "--format=%H %gd %gs"
        made, has_met_head = set(), False
        for record in self._run("log", *options, "HEAD", "--"):
            id, selector, action = record.split(" ", 2)
            has_met_head |= id == head
            if has_met_head and int(selector.partition("{")[2][:-1]) < int(time):
                break
            if not _MOVE.match(action):
                made.add(id)
        return [commit for commit in self.between(made, [head]) if commit.id in made]

    def is_merging(self) -> bool:
        """Whether a merge or a pick has changed the files, and is not committed yet."""
        files = "MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD"
        return any((self._location.git_dir / file).exists() for file in files)

    def is_rebasing(self) -> bool:
        """Whether a rebase, or a series of picks, has stopped halfway."""
        folders = "rebase-merge", "rebase-apply", "sequencer"
        return any((self._location.git_dir / folder).is_dir() for folder in folders)

    def fork_point(self, commit: str) -> str:
        """Return where the commits that have come in since `commit` branched off from it."""
        tips = filter(None, map(self._git.resolve, ("HEAD", "MERGE_HEAD")))
        listed = self._lines("rev-list", "--boundary", *tips, f"^{commit}", "--")
        boundary = [line[1:] for line in listed if line.startswith("-")]
        return "".join(self._lines("merge-base", "--octopus", commit, *boundary)) or commit

    def first_head(self) -> str:
        """Return the commit at which this worktree began, as far back as its log goes."""
        return "".join(self._lines("rev-list", "--walk-reflogs", "HEAD", "--")[-1:])

    def _lines(self, *arguments: str) -> list[str]:
        return [line for line in "".join(self._run(*arguments)).split("\n") if line]

    def _run(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        try:
            return self._git.run(*arguments, stdin=stdin)
        except GitError:
            return []


def _stamps(*files: str) -> list[object]:
    found = (os.stat(file) if os.path.exists(file) else None for file in files)
    return [each and (each.st_ino, each.st_size, each.st_ctime_ns) for each in found]
