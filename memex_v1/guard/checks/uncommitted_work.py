"""Other people's uncommitted work that a call would throw away, or commit as the agent's."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from memex_v1.code.changes import Change
from memex_v1.code.secrets import is_secret_file
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.checks.ownership import ForeignLines, OwnWrite, foreign_lines, own_steps
from memex_v1.guard.events import DirtyKinds, GitCommand
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.history.write_log import WriteKind
from memex_v1.guard.session.recorder import Recorder
from memex_v1.guard.verdict.finding import Extent, Finding, Region, Role
from memex_v1.guard.verdict.policy import judge
from memex_v1.repo.git import DirtyFile, GitError
from memex_v1.util import limits

_ROLES = {"discard": Role.DISCARDED, "stash": Role.STASHED, "commit": Role.COMMITTED}


class AffectedFile(NamedTuple):
    """A file that a call reaches: what is there, and what git will still have of it."""

    path: str
    kept: Source
    now: Source


def affected_files(context: CheckContext, command: GitCommand) -> list[AffectedFile]:
    """Git itself says which files its pathspecs mean."""
    worktree, git = context.worktree, context.worktree.git
    paths, reach = list(command.paths), command.reach
    if command.revision_first and paths and (paths[0] == "-" or git.resolve(paths[0])):
        paths, reach = paths[1:], reach | DirtyKinds.STAGED
        if not paths and not command.else_all:
            return []  # git refuses to change branches at the cost of uncommitted work
    try:
        files = git.dirty(command.cwd, paths, ignored=DirtyKinds.IGNORED in reach)
    except GitError:
        return []
    spared, commit = GitIgnoreSpec.from_lines(command.spared), context.view.commit
    files = [inner for file in files for inner in _opened(context, file)]
    # To name a file for a commit is to mean it.
    named = (
        {command.cwd.resolve() / posixpath.normpath(p) for p in paths}
        if command.effect == "commit"
        else ()
    )
    affected_files = (
        AffectedFile(
            file.path,
            worktree.blob(
                file.path, file.staged if DirtyKinds.STAGED not in reach else file.committed
            ),
            context.now(file.path),
        )
        for file in files
        if _state(file, bool(git.folder(commit, posixpath.dirname(file.path)))) & reach
        if not spared.match_file(file.path) and worktree.root / file.path not in named
    )
    return list(islice(affected_files, limits.VIEW_FILES))


def _opened(context: CheckContext, file: DirtyFile) -> list[DirtyFile]:
    """An ignored folder is looked into, but no deeper: it may be `node_modules`."""
    if not file.path.endswith("/"):
        return [file]
    return [DirtyFile(file.path + name, "!") for name in context.entries(file.path[:-1])]


def _state(file: DirtyFile, in_tracked_folder: bool) -> DirtyKinds:
    """Of all that git ignores, only keys and local settings cannot be made again."""
    if file.state == "!":
        return DirtyKinds.IGNORED if is_secret_file(file.path) else DirtyKinds(0)
    if file.state == "?":
        return DirtyKinds.NEW_FILES if in_tracked_folder else DirtyKinds.NEW_FOLDERS
    staged, unstaged = (letter != "." for letter in file.state)
    return (DirtyKinds.STAGED if staged else DirtyKinds(0)) | (
        DirtyKinds.UNSTAGED if unstaged else DirtyKinds(0)
    )


def foreign(
    context: CheckContext,
    recorder: Recorder,
    command: GitCommand,
    affected_files: Sequence[AffectedFile],
) -> Iterator[Finding]:
    """A subagent may be asked to commit for its session, but not to undo a sibling's work."""
    worktree, role = context.worktree, _ROLES[command.effect]
    for path, kept, now in affected_files:
        own = own_steps(recorder, worktree, path, whole_session=role is Role.COMMITTED)
        if role is Role.COMMITTED:
            # What was there when the session began may be just what it is meant to commit.
            first = worktree.source(context.start, path)
            if first.version == now.version:
                continue
            if first.version != kept.version:
                own.insert(0, OwnWrite(kept, first))
        if work := foreign_lines(kept, now, own):
            regions = Region(path, kept, work.removed), Region(path, now, work.added)
            verdict, remark = judge(role, Extent.BODY, Change.BODY), _size(kept, now, work)
            if role is Role.DISCARDED and now.format == SECRET:
                remark += ", of which no copy can be kept"
            yield Finding(role, Extent.BODY, Change.BODY, *regions, verdict, remark)


def _size(old: Source, new: Source, work: ForeignLines) -> str:
    if not old or not new:
        return "a new file" if new else "deleted"
    if UNREAD in (old.format, new.format) or not any(work):
        return "changed"
    return f"+{work.added.bit_count()} -{work.removed.bit_count()} lines"


def overwritten_files(context: CheckContext, writes: Sequence[Write]) -> list[AffectedFile]:
    """What outlives an overwrite is the last commit's lines, and those that it writes again."""
    affected_files = []
    for write in writes:
        path, now = write.path, write.before
        if write.destroys and now and (path in context.view.files or path in context.seen_files):
            committed = context.worktree.committed(context.view.commit, path)
            safe = {*committed.lines, *write.after.lines}
            kept = "".join(f"{line}\n" for line in now.lines if line in safe)
            affected_files.append(AffectedFile(path, Source(now.format, kept), now))
    return affected_files


def needs_backup(context: CheckContext, recorder: Recorder, affected: AffectedFile) -> bool:
    """All is but what the agent surely wrote: a person may save a file while a command runs."""
    path, kept, now = affected
    if not now or kept.version == now.version:
        return False
    own = own_steps(recorder, context.worktree, path, [WriteKind.EDIT])
    return bool(foreign_lines(kept, now, own)) or own[-1].after.version != now.version
