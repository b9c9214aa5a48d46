"""Measure `memex v1 check` on merges that git makes cleanly: breaks found, and false alarms.

A case is a pair of branches, of one of three kinds:

merge    The parents of a real merge.
mended   A real commit, split. The base is its parent without one function. One branch adds that
         function as it stood. The other is the commit, also without it. So the merge is the
         commit with the old function, which the real commit changed or removed.
kept     The same, with a function that the real commit left as it was.
"""

import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bench import report
from bench.repositories import STANDARD, named
from bench.tree import Tree
from memex_v1.cli._support.guard_db import empty_guard_db
from memex_v1.cli._support.options import locate_repo
from memex_v1.guard.reports.merge_check import MergeConflict, check_merges

Kind = Literal["merge", "mended", "kept"]

_TITLES: dict[Kind, str] = {
    "merge": "real merges",
    "mended": "split, the commit changed the function",
    "kept": "split, the commit kept the function",
}

REPOSITORIES = (
    *(repository for repository in STANDARD if repository.slug != "graphql/graphql-js"),
    *named("click", "flask"),
)


@dataclass(frozen=True)
class Case:
    repo: str
    kind: Kind
    ours: str  # of a split, the parent
    theirs: str  # and the commit
    file: str = ""
    name: str = ""
    our_lines: list[int] = field(default_factory=list)  # the function's first and last, from 1
    their_lines: list[int] = field(default_factory=list)
    errors: dict[str, list[int]] = field(default_factory=dict)  # lines of the merge, by file

    def __str__(self) -> str:
        function = f" {self.file}:{self.our_lines[0]} {self.name}" if self.file else ""
        return f"{self.repo} {self.kind} {self.ours[:10]} {self.theirs[:10]}{function}"

    def branches(self, tree: Tree) -> tuple[str, str]:
        if self.kind == "merge":
            return self.ours, self.theirs
        theirs = _without(tree, self.theirs, self.file, self.their_lines)
        base = commit_of(tree, _without(tree, self.ours, self.file, self.our_lines))
        return commit_of(tree, f"{self.ours}^{{tree}}", base), commit_of(tree, theirs, base)


def _without(tree: Tree, commit: str, path: str, lines: list[int]) -> str:
    """Return the id of the commit's tree, with those lines cut from the file."""
    if not lines:
        return f"{commit}^{{tree}}"
    tree.check_out(commit)
    file, (first, last) = tree.root / path, lines
    kept = file.read_bytes().split(b"\n")
    file.write_bytes(b"\n".join(kept[: first - 1] + kept[last:]))
    tree.git("update-index", "--", path)
    return tree.git("write-tree").strip()


def commit_of(tree: Tree, content: str, *parents: str) -> str:
    author = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
    options = [f"-p{parent}" for parent in parents]
    return tree.git(*author, "commit-tree", "-mbench", *options, content).strip()


@dataclass(frozen=True)
class Outcome:
    case: Case
    findings: list[MergeConflict]
    failure: str = ""

    @property
    def is_right(self) -> bool:
        """Whether the verdict fits. A finding counts only in a file that has a type error."""
        if self.failure:
            return False
        if self.case.errors:
            return any(finding.use.file in self.case.errors for finding in self.findings)
        return not self.findings


def measure(tree: Tree, cases: Iterable[Case]) -> list[Outcome]:
    return [_play(tree, case) for case in cases]


def _play(tree: Tree, case: Case) -> Outcome:
    ours, theirs = case.branches(tree)
    tree.check_out(ours)
    try:
        with empty_guard_db() as database:
            return Outcome(case, check_merges(database, locate_repo(tree.root), theirs).findings)
    except Exception:
        return Outcome(case, [], traceback.format_exc())


def summary(outcomes: Sequence[Outcome]) -> str:
    rows = [
        _row(title, [o for o in outcomes if o.case.kind == kind]) for kind, title in _TITLES.items()
    ]
    return report.table(("cases", "breaks found", "false alarms"), *rows, _row("all", outcomes))


def _row(title: str, outcomes: Sequence[Outcome]) -> list[str]:
    found = [o.is_right for o in outcomes if o.case.errors]
    alarms = [not o.is_right for o in outcomes if not o.case.errors]
    return [title, report.share(sum(found), len(found)), report.share(sum(alarms), len(alarms))]


def misses(outcomes: Sequence[Outcome], notices: bool = False) -> Iterator[str]:
    yield from report.failures((outcome.case, outcome.failure) for outcome in outcomes)
    for outcome in outcomes:
        if not outcome.is_right and not outcome.failure:
            yield f"{'missed' if outcome.case.errors else 'false alarm'}: {outcome.case}"
            if not notices:
                continue
            for found in outcome.findings:
                use, change = found.use, found.change
                yield f"  {use.file}:{use.line} uses {change.file} {change.symbol}: {found.summary}"
                yield from (f"  {line}" for line in found.diff)
