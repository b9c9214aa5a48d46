"""A scratch copy of a clone, to check commits out in. The clone itself is never written to."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.tools import run

PLAIN_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Tree:
    root: Path

    @property
    def temp_folder(self) -> Path:
        """Return a folder outside the repository, which is removed with it."""
        return self.root.parent

    def git(self, *arguments: str, check: bool = True) -> str:
        return run("git", *arguments, cwd=self.root, env=PLAIN_GIT, check=check).stdout

    def check_out(self, commit: str) -> None:
        self.git("checkout", "-qf", "--detach", commit)
        self.git("clean", "-qfdx")

    def files(self, commit: str = "") -> list[str]:
        """List the commit's files, or without one those in the index."""
        command = ("ls-tree", "-rz", "--name-only", commit) if commit else ("ls-files", "-z")
        return self.git(*command).split("\0")[:-1]

    def changed(self, old: str, new: str, statuses: str = "AMD") -> list[str]:
        options = ("-z", "--name-only", "--no-renames", f"--diff-filter={statuses}")
        return self.git("diff", *options, old, new).split("\0")[:-1]

    def files_naming(self, commit: str, names: Collection[str]) -> list[str]:
        """List the commit's files that have any of the names as a whole word."""
        patterns = [f"-e{name}" for name in sorted(names)]
        hits = self.git("grep", "-zlwF", *patterns, commit, check=False) if names else ""
        return [hit.partition(":")[2] for hit in hits.split("\0")]

    def show(self, commit: str, path: str) -> str:
        """Return the file as the commit has it, or "" if it has none."""
        return self.git("show", f"{commit}:{path}", check=False)

    def text(self, path: str) -> str:
        """Return the file as it is on disk, or "" if there is none."""
        file = self.root / path
        return file.read_text("utf-8", "replace") if file.is_file() else ""

    def put(self, path: str, text: str | None) -> None:
        """Write the file, or delete it if `text` is None."""
        file = self.root / path
        if text is None:
            file.unlink(missing_ok=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")


@contextmanager
def scratch_copy(clone: Path, head: str = "HEAD") -> Iterator[Tree]:
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        tree = Tree(Path(folder).resolve() / "tree")
        run("git", "clone", "-q", "--shared", "--no-checkout", clone, tree.root, env=PLAIN_GIT)
        tree.check_out(head)
        # A branch would show memex the future, as work that is not merged yet.
        tree.git("remote", "remove", "origin")
        for branch in tree.git("for-each-ref", "--format=%(refname)", "refs/heads").split():
            tree.git("update-ref", "-d", branch)
        yield tree
