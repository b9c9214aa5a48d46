"""Find merge cases in a clone, and have a type checker label them.

A case is a break if git's merge has an error that neither branch has, and else it is clean. Cases
are chosen before they are labelled, and only a conflict drops one. A commit gives at most one of
each kind, so that no single refactoring weighs much.
"""

import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

from bench.judges import Definition, Judge, judge_for, ty_errors
from bench.languages import PYTHON, TYPESCRIPT, Language, main_language
from bench.merges import Case, Kind, commit_of
from bench.tools import BenchError
from bench.tree import Tree

_WANTED = 30  # of each kind
_RECENT_COMMITS = 3000
_FILES = range(1, 16)  # source files that a commit to be split changes or deletes
_USERS = 3  # other files that are searched for a function
_CONSTRUCTORS = ("__init__", "__new__", "constructor")  # a class cannot do without


def mine(tree: Tree, repo: str, seconds: float) -> Iterator[Case]:
    """Yield cases of each kind. Real merges get a third of the time at most."""
    language, start = main_language(tree), time.monotonic()
    head = tree.git("rev-parse", "HEAD").strip()
    with judge_for(language) as judge:
        miner = _Miner(tree, judge, language, repo)
        yield from islice(miner.merges(head, start + seconds / 3), _WANTED)
        yield from miner.splits(head, start + seconds)


class _Miner:
    def __init__(self, tree: Tree, judge: Judge, language: Language, repo: str) -> None:
        self.tree, self.judge, self.language, self.repo = tree, judge, language, repo

    def merges(self, head: str, deadline: float) -> Iterator[Case]:
        """Yield the real merges in which both sides changed source, the newest first.

        TypeScript's judge takes seconds for each file, so its large merges are left out.
        """
        for _, ours, theirs in _until(deadline, self._history(head, parents=2)):
            base = self.tree.git("merge-base", ours, theirs, check=False).strip()
            if base in ("", ours, theirs):
                continue
            sides = [self._sources(base, side, "AMD") for side in (ours, theirs)]
            paths = sorted({*sides[0], *sides[1]})
            if all(sides) and (self.language is not TYPESCRIPT or len(paths) in _FILES):
                yield from self._labelled(Case(self.repo, "merge", ours, theirs), paths)

    def splits(self, head: str, deadline: float) -> Iterator[Case]:
        """Yield split commits, in a random but fixed order."""
        pairs = self._history(head, parents=1)[:_RECENT_COMMITS]
        random.Random(11).shuffle(pairs)
        found: Counter[Kind] = Counter()
        for commit, parent in _until(deadline, pairs):
            if min(found["mended"], found["kept"]) >= _WANTED:
                return
            files = self._sources(parent, commit, "MD")
            if len(files) not in _FILES:
                continue
            split = _Split(self, parent, commit, files)
            kinds: list[Kind] = ["mended", "kept"]
            for kind in kinds:
                if found[kind] < _WANTED and (chosen := split.choose(kind)):
                    for case in self._labelled(chosen, [chosen.file]):
                        found[kind] += 1
                        yield case

    def _history(self, head: str, parents: int) -> list[list[str]]:
        options = (f"--min-parents={parents}", f"--max-parents={parents}", "--parents")
        return [line.split() for line in self.tree.git("rev-list", *options, head).splitlines()]

    def _sources(self, old: str, new: str, statuses: str) -> list[str]:
        return list(filter(self.language.owns, self.tree.changed(old, new, statuses)))

    def _labelled(self, case: Case, paths: list[str]) -> Iterator[Case]:
        """Yield the case with its new type errors, or nothing if git reports a conflict."""
        sides = case.branches(self.tree)
        try:
            merged = self.tree.git("merge-tree", "--write-tree", *sides).strip()
        except BenchError:
            return
        new = self._errors(commit_of(self.tree, merged), paths)
        for side in sides:
            old = self._errors(side, sorted({path for path, _, _ in new}))
            new = {error: line for error, line in new.items() if error not in old}
        errors: dict[str, list[int]] = {}
        for (path, _, _), line in new.items():
            errors[path] = sorted({*errors.get(path, ()), line})
        yield replace(case, errors=errors)

    def _errors(self, commit: str, paths: list[str]) -> dict[tuple[str, str, str], int]:
        """Map each error to its line. Lines move in a merge, so the key has the line's text."""
        if paths:
            self.tree.check_out(commit)
        texts = {path: text.split("\n") for path in paths if (text := self.tree.text(path))}
        if self.language is PYTHON and texts:
            errors = ty_errors(self.tree, list(texts))
        else:
            errors = [(p, e) for p in texts for e in self.judge.checkers[0](self.tree, p)]
        return {
            (path, error.rule, texts[path][error.line - 1].strip()): error.line
            for path, error in sorted(errors)
            if path in texts
        }


class _Split:
    """One commit, and the functions that could be a branch of their own."""

    def __init__(self, miner: _Miner, parent: str, commit: str, files: list[str]) -> None:
        self.miner, self.parent, self.commit, self.files = miner, parent, commit, files
        self.random = random.Random(commit)
        self._outlines: dict[tuple[str, str], dict[str, Definition]] = {}
        self.reshaped = {
            was.leaf
            for path in files
            for was, now in self._versions(path)
            if now is None or now.interface != was.interface
        }

    def choose(self, kind: Kind) -> Case | None:
        """Pick a function that uses a changed interface, or else a changed file's top level."""
        if not self.reshaped:
            return None
        if kind == "mended":
            return self._naming(kind, self.reshaped, self.files)
        tops = {n for p in self.files for n in self._definitions(self.parent, p) if "." not in n}
        return self._naming(kind, self.reshaped, self._users(self.reshaped)) or self._naming(
            kind, tops, self._users(tops)
        )

    def _users(self, names: set[str]) -> list[str]:
        paths = self.miner.tree.files_naming(self.parent, names)
        users = list(filter(self.miner.language.owns, paths))
        return self.random.sample(users, min(_USERS, len(users)))

    def _naming(self, kind: Kind, names: set[str], paths: list[str]) -> Case | None:
        choices = [
            (path, was, now)
            for path in paths
            if self._definitions(self.commit, path)
            for was, now in self._versions(path)
            if was.kind == "function" and was.leaf not in _CONSTRUCTORS
            if names & {*was.uses} - {was.leaf}
            # With a new signature of its own, the commit's callers would belong to neither branch.
            if now is None or now.interface == was.interface
            if (now is not None and now.whole == was.whole) == (kind == "kept")
        ]
        if not choices:
            return None
        path, was, now = self.random.choice(choices)
        if not self._can_cut(self.parent, path, was) or not self._can_cut(self.commit, path, now):
            return None
        lines = [was.start, was.end], [now.start, now.end] if now else []
        return Case(self.miner.repo, kind, self.parent, self.commit, path, was.name, *lines)

    def _can_cut(self, commit: str, path: str, function: Definition | None) -> bool:
        """Whether the rest still parses, and defines all that it did."""
        if function is None:
            return True
        lines = self.miner.tree.show(commit, path).split("\n")
        del lines[function.start - 1 : function.end]
        rest = self.miner.judge.outline(path, "\n".join(lines)).definitions
        return rest.keys() == self._definitions(commit, path).keys() - {function.name}

    def _versions(self, path: str) -> list[tuple[Definition, Definition | None]]:
        old, new = (self._definitions(commit, path) for commit in (self.parent, self.commit))
        return [(was, new.get(name)) for name, was in old.items()]

    def _definitions(self, commit: str, path: str) -> dict[str, Definition]:
        if (commit, path) not in self._outlines:
            outline = self.miner.judge.outline(path, self.miner.tree.show(commit, path))
            self._outlines[commit, path] = outline.definitions
        return self._outlines[commit, path]


def _until(deadline: float, rows: list[list[str]]) -> Iterator[list[str]]:
    return takewhile(lambda _: time.monotonic() < deadline, rows)
