"""Count the breaks that are named when an agent finishes a refactor, but for one file."""

import re
from typing import Annotated, NamedTuple

import typer

from bench import case_files, report
from bench.agent import Agent, Edit, scratch_service
from bench.replay_cases import Case
from bench.repositories import STANDARD, Clones
from bench.tree import Tree, scratch_copy
from memex_v1.code.languages import language_of
from memex_v1.hosts.service import HookService


class Outcome(NamedTuple):
    case: Case
    notice: str

    @property
    def is_named(self) -> bool:
        """Whether the notice gives a line of the case's function."""
        lines = re.findall(rf"^{re.escape(self.case.file)}:(\d+)", self.notice, re.MULTILINE)
        return any(self.case.start <= int(line) <= self.case.end for line in lines)

    @property
    def elsewhere(self) -> list[str]:
        """The lines named in other files, which are as the real commit left them."""
        lines = re.findall(r"^[^\s|]+:\d+.*: (?:uses|the use of) .*", self.notice, re.MULTILINE)
        return [line for line in lines if not line.startswith(f"{self.case.file}:")]


def main(
    clones: Clones = None,
    notices: Annotated[bool, typer.Option("--notices", help="Print each miss.")] = False,
) -> None:
    """Is a function named at the end, if the agent makes a commit's changes but in its file?"""
    rows = []
    for repository in STANDARD:
        cases = case_files.load(repository.cases(), Case)
        with scratch_copy(repository.clone(clones)) as tree, scratch_service() as service:
            outcomes = [_play(service, tree, case) for case in cases]
        for outcome in outcomes:
            if notices and outcome.is_named != (outcome.case.expect == "hold"):
                typer.echo(f"{outcome.case.expect}: {outcome.case}\n{outcome.notice}\n")
        elsewhere = sorted({line for outcome in outcomes for line in outcome.elsewhere})
        if notices and elsewhere:
            typer.echo("\n".join(["elsewhere:", *elsewhere, ""]))
        shares = _share(outcomes, "hold"), _share(outcomes, "pass")
        rows.append([repository.slug, *shares, str(len(elsewhere))])
    heading = "repository", "broken functions named", "sound ones named", "lines named elsewhere"
    typer.echo(report.table(heading, *rows))


def _play(service: HookService, tree: Tree, case: Case) -> Outcome:
    tree.check_out(case.parent)
    agent = Agent(service, tree)
    agent.prompt()
    for path in tree.changed(case.parent, case.commit):
        if path != case.file and language_of(path):
            before, after = tree.text(path), tree.show(case.commit, path)
            edit = Edit(path, before or None, after or None, before, after)
            if agent.make(edit).held:
                agent.make(edit)
    return Outcome(case, agent.stop())


def _share(outcomes: list[Outcome], expected: str) -> str:
    named = [outcome.is_named for outcome in outcomes if outcome.case.expect == expected]
    return report.share(sum(named), len(named))
