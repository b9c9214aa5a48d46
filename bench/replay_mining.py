"""Find replay cases in a clone, and have the language's own tools label them.

hold  Every checker finds an error in the copy that it did not find at the parent.
pass  The function uses a file that the commit changed, none of its names resolves to a changed
      definition, and no checker finds anything new.

An edit that uses a changed definition and still compiles has no label. A commit gives at most one
case of each kind, so that no single refactoring weighs much.
"""

import random
import time
from collections import Counter
from collections.abc import Collection, Iterator
from typing import TypeVar

from bench.judges import Checker, Definition, Judge, judge_for
from bench.languages import Language, main_language
from bench.replay_cases import Case, Expectation, with_copy
from bench.tree import Tree

_T = TypeVar("_T")

_WANTED = 40  # cases of each kind
_RECENT_COMMITS = 3000
_FILES = range(2, 26)  # source files that a commit changes or deletes
_LINES = range(3, 62)  # of a function worth copying
_TRIES = 3  # for each kind of case in a commit
_EXTRA_READS = 4  # other changed files that the agent reads too


def mine(tree: Tree, repo: str, seconds: float) -> Iterator[Case]:
    """Yield cases of each kind, from commits in a random but fixed order."""
    language, deadline = main_language(tree), time.monotonic() + seconds
    options = ("--no-merges", "--min-parents=1", "--parents", f"--max-count={_RECENT_COMMITS}")
    pairs = [line.split() for line in tree.git("rev-list", *options, "HEAD").splitlines()]
    random.Random(7).shuffle(pairs)
    found: Counter[Expectation] = Counter()
    with judge_for(language) as judge:
        for commit, parent in pairs:
            if time.monotonic() > deadline or min(found["hold"], found["pass"]) >= _WANTED:
                return
            files = list(filter(language.owns, tree.changed(parent, commit, "MD")))
            if len(files) not in _FILES:
                continue
            candidate = _Commit(tree, judge, repo, parent, commit, files)
            breaking = candidate.breaking() if found["hold"] < _WANTED else None
            safe = candidate.safe(language) if found["pass"] < _WANTED else None
            for case in filter(None, [breaking, safe]):
                found[case.expect] += 1
                yield case


class _Commit:
    """One commit, and the definitions that it changes."""

    def __init__(
        self, tree: Tree, judge: Judge, repo: str, parent: str, commit: str, files: list[str]
    ) -> None:
        self.tree, self.judge, self.repo = tree, judge, repo
        self.parent, self.commit, self.random = parent, commit, random.Random(commit)
        self.old = {path: self._definitions(parent, path) for path in files}
        self.new = {path: self._definitions(commit, path) for path in files}
        self.changed: list[tuple[str, Definition]] = []
        self.reshaped: list[tuple[str, Definition]] = []
        for path in files:
            for name, was in self.old[path].items():
                now = self.new[path].get(name)
                if now is None or now.whole != was.whole:
                    self.changed.append((path, was))
                if now is None or now.interface != was.interface:
                    self.reshaped.append((path, was))

    def breaking(self) -> Case | None:
        """Find a `hold` case among the functions that the commit had to mend."""
        suspects = []
        for path, function in self.changed:
            causes = [(p, d) for p, d in self.reshaped if p != path and d.leaf in function.uses]
            if causes and _is_small(function) and self.new[path]:
                suspects.append((path, function, causes))
        for path, function, causes in self._sample(suspects):
            if all(self._breaks(check, path, function) for check in self.judge.checkers):
                reads, names = {p for p, _ in causes}, {d.leaf for _, d in causes}
                return self._case(path, function, "hold", reads, names)
        return None

    def safe(self, language: Language) -> Case | None:
        known = {d.leaf for path, _ in self.changed for d in self.old[path].values()}
        touched = {definition.leaf for _, definition in self.changed}
        tops = {name for path, _ in self.changed for name in self.old[path] if "." not in name}
        users = self.tree.files_naming(self.parent, tops)
        for path in self._sample(list(filter(language.owns, users))):
            definitions = self._definitions(self.parent, path).values()
            bases = {name for d in definitions if d.kind == "class" for name in d.uses}
            if bases & touched or not self.tree.show(self.commit, path):
                continue
            candidates = [d for d in definitions if _is_small(d) and known & {*d.uses}]
            for function in self._sample(candidates):
                reads = self._unchanged_grounding(path, function, touched)
                if reads and not any(self._breaks(c, path, function) for c in self.judge.checkers):
                    return self._case(path, function, "pass", reads, ())
        return None

    def _unchanged_grounding(self, path: str, function: Definition, touched: set[str]) -> set[str]:
        """Return the files that the function uses, if one changed but no used symbol did."""
        self.tree.check_out(self.parent)
        uses = self.judge.resolve(self.tree, path, function)
        places = [(file, line) for use in uses for file, line in use.places or [] if file != path]
        files = {file for file, _ in places}
        is_unsure = any(use.places is None and use.name in touched for use in uses)
        if is_unsure or any(self._changed_at(*place) for place in places):
            return set()
        return files if files & {file for file, _ in self.changed} else set()

    def _changed_at(self, path: str, line: int) -> bool:
        if path not in self.old:
            return False
        around = [d for d in self.old[path].values() if d.start <= line <= d.end]
        # Definitions that share a line cannot be told apart, so all the innermost ones count.
        least = min((d.end - d.start for d in around), default=0)
        innermost = [d for d in around if d.end - d.start == least]
        return not around or any((path, d) in self.changed for d in innermost)

    def _breaks(self, check: Checker, path: str, function: Definition) -> bool:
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

        errors = errors_at(self.commit)
        return bool(errors and errors - errors_at(self.parent))

    def _case(
        self,
        path: str,
        function: Definition,
        expect: Expectation,
        reads: set[str],
        cause: Collection[str],
    ) -> Case:
        unrelated = [file for file in self.old if file != path and file not in reads]
        return Case(
            repo=self.repo,
            parent=self.parent,
            commit=self.commit,
            file=path,
            name=function.leaf,
            start=function.start,
            end=function.end,
            reads=sorted({*reads, *unrelated[:_EXTRA_READS]}),
            expect=expect,
            cause=sorted(cause),
        )

    def _definitions(self, commit: str, path: str) -> dict[str, Definition]:
        return self.judge.outline(path, self.tree.show(commit, path)).definitions

    def _sample(self, choices: list[_T]) -> list[_T]:
        return self.random.sample(choices, min(_TRIES, len(choices)))


def _is_small(definition: Definition) -> bool:
    return definition.kind == "function" and definition.end - definition.start + 1 in _LINES
