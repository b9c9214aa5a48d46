"""One commit that cases are mined from, as a judge sees it."""

import random
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import TypeVar

from bench.judges import Checker, Definition, Judge
from bench.replay_cases import Case, Expectation, with_copy
from bench.tree import Tree

_T = TypeVar("_T")

Wants = Callable[[Expectation, str], bool]  # whether a topic still lacks such cases

_LINES = range(3, 62)  # of a function worth copying
_EXTRA_READS = 4  # other changed files that the agent reads too


class Commit:
    """A commit, and the definitions in the source files that it changes or deletes."""

    def __init__(
        self, tree: Tree, judge: Judge, repo: str, parent: str, commit: str, files: list[str]
    ) -> None:
        self.tree, self.judge, self.repo, self.files = tree, judge, repo, files
        self.parent, self.id, self._random = parent, commit, random.Random(commit)
        self._outlines: dict[tuple[str, str], dict[str, Definition]] = {}

    def before(self, path: str) -> dict[str, Definition]:
        return self._definitions(self.parent, path)

    def after(self, path: str) -> dict[str, Definition]:
        return self._definitions(self.id if path in self.files else self.parent, path)

    def changed(self, paths: Iterable[str]) -> list[tuple[str, Definition]]:
        """List the files' definitions that the commit changes or removes, as they were."""
        return [(p, was) for p in paths for was in self.before(p).values() if self.changes(p, was)]

    def changes(self, path: str, was: Definition) -> bool:
        now = self.after(path).get(was.name)
        return now is None or now.whole != was.whole

    @cached_property
    def removed_lines(self) -> dict[str, dict[int, str]]:
        """Return the lines that the commit removes or rewrites, by file and number."""
        found: dict[str, dict[int, str]] = {path: {} for path in self.files}
        options = ("-U0", "-w", "--no-renames", self.parent, self.id, "--", *self.files)
        for diff in self.tree.git("diff", *options).split("\n--- a/")[1:]:
            lines = found.get(diff.partition("\n")[0], {})
            for first, hunk in re.findall(r"(?m)^@@ -(\d+).*\n((?:-.*\n)+)", diff):
                lines.update(enumerate((line[1:] for line in hunk.split("\n")[:-1]), int(first)))
        return found

    def definitions_at(self, path: str, line: int) -> list[Definition]:
        """Return the innermost definition at a line, or all of them if they share it."""
        around = [d for d in self.before(path).values() if d.start <= line <= d.end]
        least = min((d.end - d.start for d in around), default=0)
        return [d for d in around if d.end - d.start == least]

    def breaks(self, check: Checker, path: str, function: Definition) -> bool:
        """Whether there is a new error in the copy, or in the import of a name that it uses."""
        start, end = function.start, function.end
        original = self.tree.show(self.parent, path)
        text = "\n".join(with_copy(path, original, function.leaf, start, end))
        copy = range(end + 2, 2 * end - start + 3)
        imports = [i for i in self.judge.outline(path, text).imports if i.name in function.uses]

        def errors_at(commit: str) -> set[object]:
            self.tree.check_out(commit)
            self.tree.put(path, text)
            return {
                error
                for error in check(self.tree, path)
                if error.line in copy
                or any(i.start <= [error.line, error.column] < i.end for i in imports)
            }

        errors = errors_at(self.id)
        return bool(errors and errors - errors_at(self.parent))

    def case(
        self,
        path: str,
        function: Definition,
        expect: Expectation,
        reads: set[str],
        cause: Collection[str],
    ) -> Case:
        unrelated = [file for file in self.files if file != path and file not in reads]
        return Case(
            repo=self.repo,
            parent=self.parent,
            commit=self.id,
            file=path,
            name=function.leaf,
            start=function.start,
            end=function.end,
            reads=sorted({*reads, *unrelated[:_EXTRA_READS]}),
            expect=expect,
            cause=sorted(cause),
        )

    def sample(self, choices: list[_T], most: int) -> list[_T]:
        return self._random.sample(choices, min(most, len(choices)))

    def _definitions(self, commit: str, path: str) -> dict[str, Definition]:
        if (commit, path) not in self._outlines:
            outline = self.judge.outline(path, self.tree.show(commit, path))
            self._outlines[commit, path] = outline.definitions
        return self._outlines[commit, path]


def is_small(definition: Definition) -> bool:
    return definition.kind == "function" and definition.end - definition.start + 1 in _LINES
