"""Describe a commit to a model: its message, its paths, and the start of its diff."""

import re
from collections.abc import Callable
from typing import Any

from memex_v1.code import lockfiles, quoting, secrets
from memex_v1.code.source import UNREAD
from memex_v1.knowledge.graph.symbol_changes import is_cut_off, parent_of
from memex_v1.knowledge.llm.client import FailureKind, ModelError
from memex_v1.knowledge.model.paths import is_indexed, is_storable, is_test
from memex_v1.repo.config import read_config
from memex_v1.repo.history import LoggedCommit
from memex_v1.repo.worktree import Worktree

IsHidden = Callable[[str], bool]

_MESSAGE = 3_000  # characters
_PATHS, _DIFFS = 40, 8  # files
_ROUTINE = re.compile(
    r"""(?ix)
        (?:fixup|squash|amend)! | (?:style|\w+\(deps(?:-dev)?\)|chore\(release\)):
      | (?:\w+(?:\([^)]*\))?:\ )?
        (?: wip\b | bump\ | merge\ (?:branch|pull|remote|tag)
          | (?:release\ |version\ )?v?\d+\.\d\S*$
          | (?:fix(?:e[sd])?\ )?(?:an?\ )?(?:typos?|whitespace|lint|formatting)(?:$|\ in\ )
          | update\ (?:the\ )?(?:readme|changelog)\S*$ )"""
)


def is_trivial(commit: LoggedCommit, is_hidden: IsHidden) -> bool:
    """Tell whether a commit is not worth a request. A merge is not: it has no paths of its own."""
    if _ROUTINE.match(commit.subject) or commit.author.endswith("[bot]"):
        return True
    return all(map(lockfiles.format_of, _readable_paths(commit, is_hidden)))


def describe_commit(
    worktree: Worktree, commit: LoggedCommit, is_hidden: IsHidden, room: int
) -> dict[str, Any]:
    """Build the JSON, with `room` characters for the diff. A hidden file is not even named."""
    if problem := read_config(worktree.disk).problem:  # it may have been meant to exclude files
        raise ModelError(f"nothing is sent while {problem}", FailureKind.SETUP)
    if is_cut_off(worktree, commit):
        commit = commit._replace(paths=[])
    paths = sorted(
        _readable_paths(commit, is_hidden), key=lambda path: (not is_indexed(path), is_test(path))
    )
    read = [path for path in paths if not lockfiles.format_of(path)][:_DIFFS]
    diffs = {}
    for number, path in enumerate(read):
        diff = diffs[quoting.name(path)] = _diff(worktree, commit, path, room // len(read[number:]))
        room -= len(diff)
    return {
        "commit": commit.id[:12],
        "message": secrets.strip_hashes(f"{commit.subject}\n\n{commit.body}").strip()[:_MESSAGE],
        "files_changed": len(commit.paths),
        "paths": list(map(quoting.name, paths[:_PATHS])),
        "diffs": diffs,
    }


def _readable_paths(commit: LoggedCommit, is_hidden: IsHidden) -> list[str]:
    storable = filter(is_storable, commit.paths)
    return [path for path in storable if not (secrets.is_secret_file(path) or is_hidden(path))]


def _diff(worktree: Worktree, commit: LoggedCommit, path: str, room: int) -> str:
    """Diff two masked sources. A hunk alone may not show that it is part of a key."""
    old, new = worktree.committed(parent_of(commit), path), worktree.committed(commit.id, path)
    if not new:
        return "deleted"  # or moved to where it may not be read
    if UNREAD in (old.format, new.format):
        return "binary, or too large"
    lines, _ = quoting.quote_diff(old.lines, new.lines, context=2)
    text = "\n".join(line.removeprefix("| ") for line in lines)
    return text if len(text) <= room else f"{text[: max(room - 1, 0)]}…"
