"""Report the uses that a merge would break, for `memex v1 check`. The fields are its JSON keys."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from memex_v1.guard.checks import merge
from memex_v1.guard.notices.entries import quoted_lines
from memex_v1.guard.notices.wording import what_happened
from memex_v1.guard.verdict.policy import Occasion, Verdict, judge
from memex_v1.repo.config import read_config
from memex_v1.repo.content import NO_VIEW, ContentStore, View
from memex_v1.repo.database import Database
from memex_v1.repo.git import GitError
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree
from memex_v1.util.errors import MemexError

_DIFF_LINES = 40


@dataclass(frozen=True)
class Site:
    side: str
    file: str
    line: int | None
    symbol: str


@dataclass(frozen=True)
class MergeConflict:
    use: Site
    change: Site
    kind: str
    summary: str
    diff: list[str]


@dataclass(frozen=True)
class MergeReport:
    against: list[str]
    findings: list[MergeConflict]


def check_merges(database: Database, location: Location, against: str | None) -> MergeReport:
    """Compare a worktree with a revision, or else with its upstream and the other worktrees."""
    report = MergeReport([], [])
    with closing(Worktree(location, ContentStore(database), watch=False)) as worktree:
        try:
            ours = _view(worktree)
            for theirs in _others(worktree) if against is None else [_named(worktree, against)]:
                if base := worktree.git.merge_base(ours.commit, theirs.commit):
                    report.against.append(theirs.branch)
                    report.findings.extend(_conflicts(worktree, base, ours, theirs))
                    report.findings.extend(_conflicts(worktree, base, theirs, ours))
                elif against or (location.common_dir / "shallow").exists():
                    raise MemexError(
                        f"HEAD and {theirs.branch} have no commit in common. In a shallow clone, "
                        "fetch the history first: `git fetch --unshallow`."
                    )
        except GitError as error:
            raise MemexError(str(error)) from error
    return report


def _view(worktree: Worktree) -> View:
    view = worktree.view()
    if view is NO_VIEW:
        raise GitError(worktree.trouble)
    return view if worktree.branch else replace(view, branch=worktree.root.name)


def _named(worktree: Worktree, revision: str) -> View:
    if commit := worktree.git.resolve(revision):
        return View(commit, revision, {})
    raise MemexError(f"{revision} names no commit here. Check the spelling, or fetch it first.")


def _others(worktree: Worktree) -> Iterator[View]:
    for commit, upstream in worktree.git.upstreams(worktree.branch).items():
        yield View(commit, upstream, {})
    for location in worktree.location.worktrees():
        if location != worktree.location:
            with closing(Worktree(location, worktree.content, watch=False)) as other:
                yield _view(other)


def _conflicts(worktree: Worktree, base: str, users: View, changers: View) -> list[MergeConflict]:
    excluded = read_config(worktree.disk).exclude.match_file
    conflicts: dict[tuple[str, ...], MergeConflict] = {}
    for path, line, scope, finding in merge.unfit_uses(worktree, base, users, changers):
        new, matters = finding.new, judge(finding, Occasion.BEFORE_CALL) is not Verdict.PASS
        if matters and not excluded(path) and not excluded(finding.path):
            row = new.symbol.row + 1 if new.symbol and new.path == finding.path else None
            conflict = MergeConflict(
                Site(users.branch, path, line, scope),
                Site(changers.branch, finding.path, row, finding.name),
                finding.change.name.lower(),
                what_happened(finding),
                quoted_lines(finding)[0][:_DIFF_LINES],
            )
            conflicts.setdefault((path, scope, finding.path, finding.name), conflict)
    return list(conflicts.values())
