"""Lay open breaks out: each changed definition, and below it the places that no longer fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memex_v1.code import quoting
from memex_v1.guard.notices import render
from memex_v1.guard.notices.attribution import UNKNOWN
from memex_v1.guard.notices.wording import symbol_name
from memex_v1.guard.verdict.finding import CodeFinding, Use
from memex_v1.guard.verdict.open_breaks import Moment

_MEND = "Mend them, or tell the user why they can stay."
SENTENCES = {
    Moment.MERGE: ("the code that git has just brought together has uses that do not fit.", _MEND),
    Moment.RETURN: ("your subagents' work has left uses that do not fit.", _MEND),
    Moment.FINISH: ("before you finish: these uses do not fit their definitions.", _MEND),
}
_MAX_PLACES = 30


def describe(
    findings: Sequence[CodeFinding], room: int, is_denied: Callable[[str], bool]
) -> render.NoticeBody:
    changes = [replace(finding, uses=()) for finding in findings]
    body = render.describe(changes, room, lambda _: UNKNOWN, is_denied)
    lines = list(_places(findings, is_denied))
    if len(lines) > _MAX_PLACES:
        lines[_MAX_PLACES:] = [f"{len(lines) - _MAX_PLACES} more uses do not fit."]
    body.paragraphs.insert(0, "\n".join(lines))
    return body


def brief_places(findings: Sequence[CodeFinding]) -> Iterator[str]:
    """Yield a line for each use that tells nothing of its file, which an agent may be denied."""
    for finding in findings:
        for use in finding.uses:
            problem = quoting.sanitized(_problem(finding, use))
            yield f"{quoting.name(use.path)}:{use.line}: {problem}"


def _places(findings: Sequence[CodeFinding], is_denied: Callable[[str], bool]) -> Iterator[str]:
    """Yield a line for each use, such as `app.py:5 checkout: uses price, which is gone`."""
    for finding in findings:
        for use in finding.uses:
            place = f"{quoting.name(use.path)}:{use.line}"
            if is_denied(use.path) or is_denied(finding.path):
                yield f"{place}: not shown, because reading it is denied"
            else:
                scope = f" {symbol_name(use.path, use.scope)}" if use.scope else ""
                yield f"{place}{scope}: {quoting.sanitized(_problem(finding, use))}"


def _problem(finding: CodeFinding, use: Use) -> str:
    if use.problem.startswith("uses "):  # which names what it uses
        return use.problem
    symbol = finding.old.symbol or finding.new.symbol
    if symbol is None:
        return use.problem
    return f"the use of {symbol_name(finding.path, symbol.name)} {use.problem}"
