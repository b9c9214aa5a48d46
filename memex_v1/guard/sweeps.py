"""Other people's uncommitted work that a call would throw away, or commit as the agent's."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from memex_v1 import limits
from memex_v1.code.changes import Change
from memex_v1.code.secrets import is_secret_file
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.draft import Write
from memex_v1.guard.events import Reach, Sweep
from memex_v1.guard.findings import Finding, Passage
from memex_v1.guard.learning import Learning
from memex_v1.guard.ledger import Way
from memex_v1.guard.ownership import Step, Work, foreign_work, own_steps
from memex_v1.guard.policy import Extent, Role, judge
from memex_v1.guard.scene import Scene
from memex_v1.repo.git import Dirty, GitError

_ROLES = {"discard": Role.DISCARDED, "stash": Role.STASHED, "commit": Role.COMMITTED}


class Stake(NamedTuple):
    """A file that a call reaches: what is there, and what git will still have of it."""

    path: str
    kept: Source
    now: Source


def reached(scene: Scene, sweep: Sweep) -> list[Stake]:
    """Git itself says which files its pathspecs mean."""
    worktree, git = scene.worktree, scene.worktree.git
    paths, reach = list(sweep.paths), sweep.reach
    if sweep.revision_first and paths and (paths[0] == "-" or git.resolve(paths[0])):
        paths, reach = paths[1:], reach | Reach.STAGED
        if not paths and not sweep.else_all:
            return []  # git refuses to change branches at the cost of uncommitted work
    try:
        files = git.dirty(sweep.cwd, paths, ignored=Reach.IGNORED in reach)
    except GitError:
        return []
    spared, commit = GitIgnoreSpec.from_lines(sweep.spared), scene.view.commit
    files = [inner for file in files for inner in _opened(scene, file)]
    # To name a file for a commit is to mean it.
    named = (
        {sweep.cwd.resolve() / posixpath.normpath(p) for p in paths}
        if sweep.effect == "commit"
        else ()
    )
    stakes = (
        Stake(
            file.path,
            worktree.blob(file.path, file.staged if Reach.STAGED not in reach else file.committed),
            scene.now(file.path),
        )
        for file in files
        if _state(file, bool(git.folder(commit, posixpath.dirname(file.path)))) & reach
        if not spared.match_file(file.path) and worktree.root / file.path not in named
    )
    return list(islice(stakes, limits.VIEW_FILES))


def _opened(scene: Scene, file: Dirty) -> list[Dirty]:
    """An ignored folder is looked into, but no deeper: it may be `node_modules`."""
    if not file.path.endswith("/"):
        return [file]
    return [Dirty(file.path + name, "!") for name in scene.entries(file.path[:-1])]


def _state(file: Dirty, in_tracked_folder: bool) -> Reach:
    """Of all that git ignores, only keys and local settings cannot be made again."""
    if file.state == "!":
        return Reach.IGNORED if is_secret_file(file.path) else Reach(0)
    if file.state == "?":
        return Reach.NEW_FILES if in_tracked_folder else Reach.NEW_FOLDERS
    staged, unstaged = (letter != "." for letter in file.state)
    return (Reach.STAGED if staged else Reach(0)) | (Reach.UNSTAGED if unstaged else Reach(0))


def foreign(
    scene: Scene, learning: Learning, sweep: Sweep, stakes: Sequence[Stake]
) -> Iterator[Finding]:
    """A subagent may be asked to commit for its session, but not to undo a sibling's work."""
    worktree, role = scene.worktree, _ROLES[sweep.effect]
    for path, kept, now in stakes:
        own = own_steps(learning, worktree, path, whole_session=role is Role.COMMITTED)
        if role is Role.COMMITTED:
            # What was there when the session began may be just what it is meant to commit.
            first = worktree.source(scene.start, path)
            if first.version == now.version:
                continue
            if first.version != kept.version:
                own.insert(0, Step(kept, first))
        if work := foreign_work(kept, now, own):
            passages = Passage(path, kept, work.removed), Passage(path, now, work.added)
            verdict, remark = judge(role, Extent.BODY, Change.BODY), _size(kept, now, work)
            if role is Role.DISCARDED and now.format == SECRET:
                remark += ", of which no copy can be kept"
            yield Finding(role, Extent.BODY, Change.BODY, *passages, verdict, remark)


def _size(old: Source, new: Source, work: Work) -> str:
    if not old or not new:
        return "a new file" if new else "deleted"
    if UNREAD in (old.format, new.format) or not any(work):
        return "changed"
    return f"+{work.added.bit_count()} -{work.removed.bit_count()} lines"


def overwritten(scene: Scene, writes: Sequence[Write]) -> list[Stake]:
    """What outlives an overwrite is the last commit's lines, and those that it writes again."""
    stakes = []
    for write in writes:
        path, now = write.path, write.before
        if write.destroys and now and (path in scene.view.files or path in scene.sights):
            committed = scene.worktree.committed(scene.view.commit, path)
            safe = {*committed.lines, *write.after.lines}
            kept = "".join(f"{line}\n" for line in now.lines if line in safe)
            stakes.append(Stake(path, Source(now.format, kept), now))
    return stakes


def is_worth_keeping(scene: Scene, learning: Learning, stake: Stake) -> bool:
    """All is but what the agent surely wrote: a person may save a file while a command runs."""
    path, kept, now = stake
    if not now or kept.version == now.version:
        return False
    own = own_steps(learning, scene.worktree, path, [Way.EDIT])
    return bool(foreign_work(kept, now, own)) or own[-1].after.version != now.version
