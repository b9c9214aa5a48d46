"""Find other people's uncommitted work that a call would throw away, stash or commit."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from memex_v1.code.secrets import is_secret_file
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.checks.ownership import ForeignLines, OwnWrite, foreign_lines, own_writes
from memex_v1.guard.events import DirtyKinds, GitCommand
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.history.write_log import Owner, WriteKind, WriteLog
from memex_v1.guard.verdict.finding import Region, Role, WorkFinding
from memex_v1.repo.git import DirtyFile, GitError
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits

_ROLES = {"discard": Role.DISCARDED, "stash": Role.STASHED, "commit": Role.COMMITTED}


class AffectedFile(NamedTuple):
    """A file that a call reaches: what will be left of it, and what is there now."""

    path: str
    kept: Source
    now: Source


def affected_files(context: CheckContext, command: GitCommand) -> list[AffectedFile]:
    """Return the dirty files that a git command reaches. Git says what its pathspecs mean."""
    worktree, git = context.worktree, context.worktree.git
    paths, kinds = list(command.paths), command.reach
    if command.revision_first and paths and (paths[0] == "-" or git.resolve(paths[0])):
        paths, kinds = paths[1:], kinds | DirtyKinds.STAGED
        if not paths and not command.else_all:
            return []  # git refuses to change branches at the cost of uncommitted work
    try:
        files = git.dirty(command.cwd, paths, ignored=DirtyKinds.IGNORED in kinds)
    except GitError:
        return []
    spared, commit = GitIgnoreSpec.from_lines(command.spared), context.view.commit
    files = [inner for file in files for inner in _expand(context, file)]
    named = set()
    if command.effect == "commit":  # a file that is named for a commit is meant to be in it
        named = {command.cwd.resolve() / posixpath.normpath(path) for path in paths}
    affected = (
        AffectedFile(
            file.path,
            worktree.blob(file.path, file.committed if DirtyKinds.STAGED in kinds else file.staged),
            context.now(file.path),
        )
        for file in files
        if _kinds_of(file, bool(git.folder(commit, posixpath.dirname(file.path)))) & kinds
        if not spared.match_file(file.path) and worktree.root / file.path not in named
    )
    return list(islice(affected, limits.VIEW_FILES))


def _expand(context: CheckContext, file: DirtyFile) -> list[DirtyFile]:
    """Replace an ignored folder by its entries, but go no deeper: it may be `node_modules`."""
    if not file.path.endswith("/"):
        return [file]
    return [DirtyFile(file.path + name, "!") for name in context.entries(file.path[:-1])]


def _kinds_of(file: DirtyFile, in_tracked_folder: bool) -> DirtyKinds:
    none = DirtyKinds(0)
    if file.state == "!":  # of all that git ignores, only keys and settings cannot be made again
        return DirtyKinds.IGNORED if is_secret_file(file.path) else none
    if file.state == "?":
        return DirtyKinds.NEW_FILES if in_tracked_folder else DirtyKinds.NEW_FOLDERS
    staged, unstaged = (letter != "." for letter in file.state)
    return (DirtyKinds.STAGED if staged else none) | (DirtyKinds.UNSTAGED if unstaged else none)


def foreign_work(
    context: CheckContext,
    log: WriteLog,
    owner: Owner,
    command: GitCommand,
    files: Sequence[AffectedFile],
) -> Iterator[WorkFinding]:
    """Yield the work in these files that is not the owner's."""
    role = _ROLES[command.effect]
    if role is Role.COMMITTED:  # a subagent may commit for its session, but not undo others' work
        owner = owner.session
    for path, kept, now in files:
        own = own_writes(log, owner, context.worktree, path)
        if role is Role.COMMITTED:
            # What was there when the session began may be just what it is meant to commit.
            first = context.at_start(path)
            if first.version == now.version:
                continue
            if first.version != kept.version:
                own.insert(0, OwnWrite(kept, first))
        if lines := foreign_lines(kept, now, own):
            remark = _summary(kept, now, lines)
            if role is Role.DISCARDED and now.format == SECRET:
                remark += ", of which no copy can be kept"
            regions = Region(path, kept, lines.removed), Region(path, now, lines.added)
            yield WorkFinding(role, *regions, remark=remark)


def _summary(old: Source, new: Source, lines: ForeignLines) -> str:
    if not old or not new:
        return "a new file" if new else "deleted"
    if UNREAD in (old.format, new.format) or not any(lines):
        return "changed"
    return f"+{lines.added.bit_count()} -{lines.removed.bit_count()} lines"


def overwritten_files(context: CheckContext, writes: Sequence[Write]) -> list[AffectedFile]:
    """Return the files that these writes replace. Lines that are committed or rewritten stay."""
    files = []
    for write in writes:
        path, now = write.path, write.before
        if write.destroys and now and (path in context.view.files or path in context.seen):
            committed = context.worktree.committed(context.view.commit, path)
            safe = {*committed.lines, *write.after.lines}
            kept = "".join(f"{line}\n" for line in now.lines if line in safe)
            files.append(AffectedFile(path, Source(now.format, kept), now))
    return files


def needs_backup(log: WriteLog, owner: Owner, worktree: Worktree, file: AffectedFile) -> bool:
    """Whether more than the owner's edits would be lost: a person may save during its commands."""
    path, kept, now = file
    if not now or kept.version == now.version:
        return False
    own = own_writes(log, owner, worktree, path, [WriteKind.EDIT])
    if not own or own[-1].after.version != now.version:
        return True
    return foreign_lines(kept, now, own) is not None
