from __future__ import annotations

from memex_v1.knowledge.model.rows import CommitRow
from memex_v1.knowledge.query.view import ProjectView

_SWEEPING = 30  # files, past which a commit says nothing of what belongs together


def focused_commits(view: ProjectView, path: str | None, limit: int) -> list[CommitRow]:
    return [c for c in view.commits(path, limit) if 0 < len(c.paths) <= _SWEEPING]
