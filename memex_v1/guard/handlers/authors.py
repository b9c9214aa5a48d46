"""Find who made a change, in the repository that has its file."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.notices.attribution import UNKNOWN, Author, Authors
from memex_v1.guard.verdict.finding import FileFinding
from memex_v1.repo.submodules import split_at_submodule


def author_finder(hook: Hook, context: CheckContext) -> Callable[[FileFinding], Author]:
    worktree, start = context.worktree, context.start
    folders = worktree.submodules.checked_out()

    @cache
    def authors_in(folder: str) -> Authors | None:
        inner = hook.paths.at(str(worktree.root / folder)) if folder else worktree
        commit = start.submodules.get(folder, "") if folder else start.commit
        return Authors(inner, commit, hook.write_log, hook.agent.id) if inner else None

    def find(finding: FileFinding) -> Author:
        folder, path = split_at_submodule(folders, finding.new.path)
        if folder:
            old = finding.old._replace(path=finding.path.removeprefix(f"{folder}/"))
            finding = replace(finding, old=old, new=finding.new._replace(path=path))
        authors = authors_in(folder)
        return authors.of(finding) if authors else UNKNOWN

    return find
