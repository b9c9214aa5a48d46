"""Take a worktree's submodules into the graph of the present.

They are part of the overlay alone. What is stored for a commit must not depend on which submodules
one clone has checked out, and a team's server may not be meant to have their code.
"""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from memex_v1.knowledge.model.paths import is_indexed
from memex_v1.repo.config import read_config
from memex_v1.repo.content import View
from memex_v1.repo.disk import WorktreeDisk
from memex_v1.repo.git import Git, GitError
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits


def with_submodules(worktree: Worktree, view: View) -> View:
    """Keep the submodules that fit the limit, smallest first, and add their uncommitted files."""
    if not view.submodules:
        return view
    sized = []
    for folder, commit in view.submodules.items():
        with suppress(GitError):
            if git := worktree.submodules.git(folder):
                sized.append((_code_files(git, folder, commit), folder, git))
    files, kept, room = dict(view.files), {}, limits.SUBMODULE_FILES
    for size, folder, git in sorted(sized, key=lambda each: each[:2]):
        if not 0 < size <= room:
            continue
        with suppress(GitError):
            files |= _differing(worktree, folder, git, view.submodules[folder])
            kept[folder], room = view.submodules[folder], room - size
    return replace(view, files=files, submodules=kept)


def _differing(worktree: Worktree, folder: str, git: Git, commit: str) -> dict[str, str]:
    """Return the versions of a submodule's uncommitted files, and "" for those that it excludes."""
    dirty = [path for path in git.status().paths if is_indexed(f"{folder}/{path}")]
    exclude = read_config(WorktreeDisk(worktree.root / folder)).exclude
    paths = (f"{folder}/{path}" for path in dirty[: limits.VIEW_FILES])
    files = {path: worktree.content.keep(worktree.read(path)) for path in paths}
    if exclude.patterns:
        excluded = filter(exclude.match_file, [*dirty, *git.changed("", commit)])
        files |= {f"{folder}/{path}": "" for path in excluded}
    return files


@lru_cache(maxsize=2 * limits.SUBMODULES)
def _code_files(git: Git, folder: str, commit: str) -> int:
    return sum(is_indexed(f"{folder}/{path}") for path in git.changed("", commit))
