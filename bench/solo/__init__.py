"""Replay real commits as one agent's own work, alone: whatever memex says then is noise."""

import math
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from bench.agent import Agent, scratch_service
from bench.repositories import STANDARD, Clones
from bench.solo import summary
from bench.solo.recorder import Record, Recorder
from bench.solo.workflow import Workflow
from bench.tools import BenchError, run
from bench.tree import scratch_copy

_SESSION_COMMITS = 10


def main(
    given: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[CLONE]...",
            exists=True,
            resolve_path=True,
            help="They are only read. Without any, the standard repositories are taken.",
        ),
    ] = None,
    clones: Clones = None,
    commits: Annotated[
        int, typer.Option(min=1, help="Replay this many in all, rounded up to whole sessions.")
    ] = 300,
    seed: Annotated[int, typer.Option(help="Picks the forms of the calls.")] = 0,
    notices: Annotated[
        bool, typer.Option("--notices", help="Print each hold and notice, with its command.")
    ] = False,
) -> None:
    """How often does an agent that works alone hear from memex?"""
    if given:
        heads = dict.fromkeys(given, "HEAD")
    else:
        heads = {repository.clone(clones): repository.head for repository in STANDARD}
    sessions_each = math.ceil(commits / len(heads) / _SESSION_COMMITS)
    records: list[Record] = []
    for clone, head in heads.items():
        for start, *own in _sessions(clone, head, sessions_each):
            records += _play(clone, start, own, Random(f"{seed} {start}"))
    if notices:
        typer.echo("\n".join(summary.transcript(records)))
    typer.echo(f"{summary.table(records)}\n")


def _sessions(clone: Path, head: str, count: int) -> Iterator[list[str]]:
    """Cut the latest first-parent commits into sessions, each led by the commit that it starts on.

    The newest session comes first, so that a short run is a part of a long one.
    """
    limit = f"--max-count={count * _SESSION_COMMITS + 1}"
    history = run("git", "rev-list", "--first-parent", limit, head, cwd=clone).stdout.split()
    for newest in range(0, len(history) - 1, _SESSION_COMMITS):
        yield history[newest : newest + _SESSION_COMMITS + 1][::-1]


def _play(clone: Path, start: str, commits: list[str], random: Random) -> list[Record]:
    with scratch_copy(clone, start) as tree, scratch_service() as service:
        tree.git("checkout", "-q", "-b", "main")
        tree.git("config", "user.name", "Agent")
        tree.git("config", "user.email", "agent@example.com")
        tree.git("config", "merge.directoryRenames", "false")
        agent = Agent(service, tree)
        if not agent.greeting:
            raise BenchError("The guard is not on, so its silence would prove nothing.")
        recorder = Recorder(agent, random)
        workflow = Workflow(tree, recorder, random)
        for commit in commits:
            recorder.prompt(commit)
            workflow.replay(commit)
            recorder.stop()
    return recorder.records
