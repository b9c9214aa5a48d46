from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.guard_db import empty_guard_db
from memex_v1.cli._support.options import HERE, AsJson, Repo, locate_repo
from memex_v1.cli._support.terminal import complain, say, say_json
from memex_v1.code import quoting
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.guard.reports.merge_check import MergeConflict, MergeReport

Against = Annotated[
    str | None,
    typer.Option("--against", metavar="REF", help="A branch or commit.", show_default=False),
]


def check(against: Against = None, as_json: AsJson = False, repo: Repo = HERE) -> None:
    """Find what a merge would break, though git merges it cleanly.

    Reports uses added on one side of interfaces that the other side changed. One side is this
    worktree, with its uncommitted work. The other is REF, or else the upstream branch and each
    other worktree. Nothing is fetched. Exits with 1 on a finding, and with 2 if it cannot check.
    """
    from memex_v1.guard.reports.merge_check import check_merges

    try:
        with empty_guard_db() as database:
            report = check_merges(database, locate_repo(repo), against)
    except MemexError as error:
        complain(str(error))
        raise typer.Exit(2) from None
    if as_json:
        say_json(asdict(report))
    else:
        say("\n\n".join([*map(_paragraph, report.findings), _conclusion(report)]))
    raise typer.Exit(1 if report.findings else 0)


def _paragraph(conflict: MergeConflict) -> str:
    use, change = conflict.use, conflict.change
    user = f"{quoting.name(use.file)}:{use.line} {quoting.name(use.symbol)}".strip()
    used = f"{quoting.name(change.file)} {quoting.name(change.symbol)}"
    opening = f"{user} on {quoting.name(use.side)} uses {used}:"
    return "\n".join(
        [f"{opening} {conflict.summary} on {quoting.name(change.side)}", *conflict.diff]
    )


def _conclusion(report: MergeReport) -> str:
    if not report.against:
        return "There is no upstream branch or other worktree. Name a branch with --against."
    found = quoting.counted(len(report.findings), "use") if report.findings else "No use"
    return f"{found} would break in a merge with {', '.join(map(quoting.name, report.against))}."
