"""Rewind a repository by some hundreds of commits, and list the commits that came later."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

from bench.graph.baselines import ShellBaselines
from bench.languages import GO, PYTHON, TYPESCRIPT
from bench.tree import Tree, scratch_copy
from memex_v1.cli._support.options import locate_repo
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.repo import history
from memex_v1.repo.history import LoggedCommit

_BACK = 300  # first parents, or half of a shorter history
_MOST_FILES = 15  # files, past which a commit is a reformatting or a rename and not one task


@dataclass
class RewoundRepo:
    name: str
    tree: Tree
    view: ProjectView
    head: str

    @cached_property
    def later(self) -> list[LoggedCommit]:
        """The later commits, shuffled, with only the files that exist already. Merges have none."""
        there, git = set(self.tree.files()), self.view.code.worktree.git
        commits = [
            commit._replace(paths=[path for path in commit.paths if path in there])
            for commit in history.read_log(git, self.head, "^HEAD", count=10_000)
            if len(commit.paths) <= _MOST_FILES
        ]
        return random.Random(0).sample(commits, len(commits))

    @cached_property
    def baselines(self) -> ShellBaselines:
        return ShellBaselines(self.tree, [path for path in self.tree.files() if is_code(path)])


def is_code(path: str) -> bool:
    return any(language.owns(path) for language in (PYTHON, TYPESCRIPT, GO))


@contextmanager
def rewound(name: str, clone: Path, head: str, back: int = _BACK) -> Iterator[RewoundRepo]:
    """Index a copy `back` commits before `head`. No branch or tag leads to a later commit."""
    with scratch_copy(clone, head) as tree:
        line = tree.git("rev-list", "--first-parent", "HEAD").split()
        tree.check_out(line[min(back, len(line) // 2)])
        tree.git("tag", "--delete", *tree.git("tag").split())
        with indexed(tree) as view:
            yield RewoundRepo(name, tree, view, line[0])


@contextmanager
def indexed(tree: Tree) -> Iterator[ProjectView]:
    """Index the tree in an empty home, with the clock at its commit so figures do not drift."""
    with (
        tempfile.TemporaryDirectory(prefix="bench-home-") as home,
        patch.dict(os.environ, HOME=home),
        closing(ProjectManager(Path(home))) as manager,
    ):
        view = manager.project(locate_repo(tree.root)).view()
        yield replace(view, now=float(tree.git("log", "-1", "--format=%ct")))
