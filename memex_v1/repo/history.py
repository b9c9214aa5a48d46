"""Read git's history: commits, with their messages and the paths that they touched."""

from contextlib import suppress
from typing import NamedTuple

from memex_v1.code import secrets
from memex_v1.repo.git import Git, GitError

_MESSAGE_LENGTH = 20_000
# No path starts with a slash, so one marks the start of a commit among the fields.
_FORMAT = "--format=/%H %ct %at %P%x00:%an%x00:%B"


class LoggedCommit(NamedTuple):
    id: str
    time: float  # when it was committed
    written: float  # when it was authored, which a rebase keeps
    parents: list[str]
    author: str
    subject: str  # secrets are masked here and in the body
    body: str
    paths: list[str]


def read_log(
    git: Git, *revisions: str, count: int, first_parent: bool = False
) -> list[LoggedCommit]:
    """List commits, the latest first. A merge has paths only if `first_parent` is set."""
    walk = ["--first-parent", "-m"] if first_parent else []
    options = "-z", f"-{count}", "--encoding=UTF-8", "--name-only", "--no-renames", "--root"
    fields = iter(git.run("log", *options, *walk, _FORMAT, *revisions, "--"))
    commits: list[LoggedCommit] = []
    for field in fields:
        if field.startswith("/"):
            id, time, written, *parents = field[1:].split()
            author, message = (_text(next(fields)[1:]) for _ in range(2))
            subject, _, body = secrets.mask_prose(message[:_MESSAGE_LENGTH]).partition("\n")
            times = float(time), float(written)
            commits.append(
                LoggedCommit(id, *times, parents, author, subject.strip(), body.strip(), [])
            )
        else:
            paths = commits[-1].paths
            paths.append(field if paths else field.removeprefix("\n"))
    return commits


def commits_only_in(git: Git, commit: str, other: str, count: int) -> list[str]:
    """List the ids of the commits that `commit` has and `other` has not."""
    return "".join(git.run("rev-list", f"-{count}", commit, f"^{other}", "--")).split()


def renames(git: Git, *revisions: str, count: int) -> list[tuple[str, str]]:
    """List old and new paths, the earliest first. A clone that lacks old blobs has none."""
    options = "-z", f"-{count}", "-M", "-l500", "--name-status", "--format=", "--no-textconv"
    found = []
    with suppress(GitError):
        fields = iter(git.run("log", *options, "--reverse", *revisions, "--"))
        for status in fields:
            path = next(fields)
            if status.lstrip().startswith("R"):
                found.append((path, next(fields)))
    return found


def first_parents(git: Git, commit: str, count: int) -> list[str]:
    return "".join(git.run("rev-list", "--first-parent", f"-{count}", commit, "--")).split()


def is_on_a_branch(git: Git, commit: str) -> bool:
    return bool(git.run("for-each-ref", "--count=1", f"--contains={commit}", "refs/heads"))


def commit_at(git: Git, head: str, time: float) -> str:
    """Return the commit that `head`'s branch was at, at `time`, or "" if it had none yet."""
    options = "-1", "--first-parent", f"--min-age={max(int(time), 0)}"
    return "".join(git.run("rev-list", *options, head, "--")).strip()


def blobs(git: Git, commit: str) -> dict[str, str]:
    """Return the blob ids of all regular files in `commit`, by path."""
    entries = (entry.split("\t", 1) for entry in git.run("ls-tree", "-r", "-z", commit))
    return {path: about.rpartition(" ")[2] for about, path in entries if about.startswith("100")}


def _text(field: str) -> str:
    return field.encode(errors="surrogateescape").decode(errors="replace").replace("\r\n", "\n")
