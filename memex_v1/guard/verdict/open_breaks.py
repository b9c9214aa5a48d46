"""Decide which open breaks to name. Each is named once at each kind of moment."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from enum import Enum, auto

from memex_v1.guard.verdict.finding import CodeFinding, Use
from memex_v1.repo.config import ProjectConfig
from memex_v1.util.digests import digest


class Moment(Enum):
    """When work has come to rest, so that a break is no longer part of a refactor under way."""

    MERGE = auto()  # also a rebase or a pull
    RETURN = auto()  # of the last subagent that was at work
    FINISH = auto()


def break_key(moment: Moment, finding: CodeFinding, use: Use) -> str:
    """Tell a break from others, wherever its line moves."""
    return digest(
        [moment.name, finding.path, finding.name, use.path, use.scope, use.problem], size=6
    )


def untold_breaks(
    found: Iterable[CodeFinding], moment: Moment, config: ProjectConfig, told: Collection[str]
) -> list[CodeFinding]:
    """Return one finding for each definition, with the uses that are to be named now."""
    is_excluded = config.exclude.match_file
    firsts: dict[tuple[str, str], CodeFinding] = {}
    uses: dict[tuple[str, str], dict[tuple[str, int], Use]] = {}
    for finding in found:
        if is_excluded(finding.path):
            continue
        if is_excluded(finding.new.path):
            finding = finding.as_removal()
        key = finding.path, finding.name
        for use in finding.uses:
            if not is_excluded(use.path) and break_key(moment, finding, use) not in told:
                firsts.setdefault(key, finding)
                uses.setdefault(key, {}).setdefault((use.path, use.line), use)
    return [replace(first, uses=tuple(sorted(uses[key].values()))) for key, first in firsts.items()]
