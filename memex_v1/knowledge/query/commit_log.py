"""Read the stored commits that a view has, following renamed files."""

import math
from functools import cache

from memex_v1.knowledge.model.meta_keys import RENAMES_KEY
from memex_v1.knowledge.model.rows import CommitRow, GraphVersion
from memex_v1.knowledge.query.view import ProjectView

_MOST_FILES = 30  # files, past which a commit says nothing of what belongs together


def latest_commits(view: ProjectView, path: str | None = None, limit: int = 10) -> list[CommitRow]:
    """Return commits, the latest first, with each file under the name that it has in the view."""
    valid = view.moment.valid
    at = GraphVersion(view.project, valid.time if valid else math.inf, view.moment.known)
    renames: dict[str, str] = view.store.get_meta(view.project, RENAMES_KEY) or {}
    exists = cache(view.holds)

    def renamed(commit: CommitRow) -> CommitRow:
        if renames.keys().isdisjoint(commit.paths):
            return commit
        paths = {renames[p] if p in renames and not exists(p) else p for p in commit.paths}
        return commit._replace(paths=sorted(paths))

    names = [path, *(old for old, new in renames.items() if new == path and not exists(old))]
    stored = (commit for name in names for commit in view.store.commits(at, name, limit))
    found = {commit.id: commit for commit in stored if commit.id not in view.unmined.absent}
    return list(map(renamed, sorted(found.values(), key=lambda commit: -commit.time)[:limit]))


def focused_commits(view: ProjectView, path: str | None, limit: int) -> list[CommitRow]:
    return [c for c in latest_commits(view, path, limit) if 0 < len(c.paths) <= _MOST_FILES]
