"""A repository as it was some hundreds of commits ago, and the commits that were yet to come."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

from bench.graph.rivals import Rivals
from bench.languages import LANGUAGES
from bench.tree import Tree, scratch_copy
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.outlook import Outlook
from memex_v1.repo import history
from memex_v1.repo.history import Logged
from memex_v1.repo.location import locate

_BACK = 300  # first parents, or half of a shorter history
_SWEEPING = 15  # files, past which a commit is a reformatting or a rename and not one task


@dataclass
class Past:
    name: str
    tree: Tree
    outlook: Outlook
    head: str

    @cached_property
    def later(self) -> list[Logged]:
        """Shuffled, and with only the files that were there to be named. Merges have none."""
        there, git = set(self.tree.files()), self.outlook.code.worktree.git
        commits = [
            commit._replace(paths=[path for path in commit.paths if path in there])
            for commit in history.logged(git, self.head, "^HEAD", count=10_000)
            if len(commit.paths) <= _SWEEPING
        ]
        return random.Random(0).sample(commits, len(commits))

    @cached_property
    def rivals(self) -> Rivals:
        return Rivals(self.tree, [path for path in self.tree.files() if is_code(path)])


def is_code(path: str) -> bool:
    return any(language.owns(path) for language in LANGUAGES)


@contextmanager
def rewound(name: str, clone: Path, head: str, back: int = _BACK) -> Iterator[Past]:
    """No branch or tag leads to a later commit."""
    with scratch_copy(clone, head) as tree:
        line = tree.git("rev-list", "--first-parent", "HEAD").split()
        tree.lay(line[min(back, len(line) // 2)])
        tree.git("tag", "--delete", *tree.git("tag").split())
        with indexed(tree) as outlook:
            yield Past(name, tree, outlook, line[0])


@contextmanager
def indexed(tree: Tree) -> Iterator[Outlook]:
    """In a home of its own, and with the clock at its commit, so that figures do not drift."""
    location = locate(tree.root)
    assert location
    with (
        tempfile.TemporaryDirectory(prefix="bench-home-") as home,
        patch.dict(os.environ, HOME=home),
        closing(Library(Path(home))) as library,
    ):
        outlook = library.project(location).outlook()
        yield replace(outlook, now=float(tree.git("log", "-1", "--format=%ct")))
