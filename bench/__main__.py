"""The command line of the benchmarks."""

import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from bench import (
    apps_mining,
    breaks,
    case_files,
    components_mining,
    facts,
    formatting,
    graph,
    harmless,
    imports,
    memory,
    merges,
    merges_mining,
    noise,
    replay,
    replay_cases,
    replay_mining,
    replay_scripts,
    secrets,
    solo,
    speed,
)
from bench.repositories import APPLICATIONS, STANDARD, Clones, Repository, cases_of
from bench.tools import BenchError
from bench.tree import scratch_copy

_MINUTES = 20.0
_EDITS = 400
_WANTED = {"hold": 40, "pass": 40}

Clone = Annotated[Path, typer.Argument(exists=True, resolve_path=True, help="It is only read.")]
Cases = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="Without it, cases are mined and cached."),
]
Minutes = Annotated[float, typer.Option(help="How long to mine at most.")]
Notices = Annotated[bool, typer.Option("--notices", help="Print the notice of each miss.")]

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def everything(
    context: typer.Context,
    clones: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            resolve_path=True,
            help="A folder with the standard repositories, in place of cloning them from GitHub.",
        ),
    ] = None,
) -> None:
    """Measure memex. With no command, run every benchmark on the standard repositories."""
    if context.invoked_subcommand:
        return
    for language, repositories in groupby(STANDARD, lambda repository: repository.language):
        _measure_language(language, {r: r.clone(clones) for r in repositories})
    typer.echo("## Applications\n")
    apps_command(clones=clones)
    typer.echo("## Harmless changes\n")
    harmless.main(clones=clones)
    typer.echo("## Open breaks\n")
    breaks.main(clones=clones)
    typer.echo("## An agent alone\n")
    solo.main(clones=clones)
    _measure_merges(clones)
    typer.echo("## Imports\n")
    imports.main(clones=clones)
    graph.main(clones=clones)
    memory.main(clones=clones)
    typer.echo("## Speed\n")
    speed.main()


@app.command("replay")
def replay_command(
    clone: Clone,
    cases: Cases = None,
    unread: Annotated[
        bool, typer.Option("--unread", help="The agent reads only the file that it edits.")
    ] = False,
    script: Annotated[
        bool, typer.Option("--script", help="A script makes each edit. Count those told of.")
    ] = False,
    minutes: Minutes = _MINUTES,
    notices: Notices = False,
) -> None:
    """How many breaking edits are held, and how many safe ones?"""
    with scratch_copy(clone) as tree:
        commits = replay_mining.recent_commits(tree)
        mined = replay_mining.mine(tree, clone.name, commits, _WANTED, minutes * 60)
        file = cases or case_files.cached(tree, mined, minutes)
        loaded = case_files.load(file, replay_cases.Case)
        if script:
            scripted = replay_scripts.replay(tree, loaded, unread)
            _show(*replay_scripts.misses(scripted, notices), replay_scripts.summary(scripted))
        else:
            outcomes = replay.replay(tree, loaded, unread)
            _show(*replay.misses(outcomes, notices), replay.summary(outcomes))


@app.command("apps")
def apps_command(
    names: Annotated[list[str] | None, typer.Argument(help="Without any, all of them.")] = None,
    clones: Clones = None,
    notices: Notices = False,
) -> None:
    """How many breaking edits are held in applications, and how many safe ones?"""
    for repository in APPLICATIONS:
        if names and repository.name not in names:
            continue
        cases = case_files.load(repository.cases(), replay_cases.Case)
        with scratch_copy(repository.clone(clones), repository.head) as tree:
            outcomes = replay.replay(tree, cases, unread=False)
        _show(f"### {repository.slug}\n", replay.summary(outcomes))
        _show(*replay.misses(outcomes, notices))


@app.command("mine")
def mine_command(
    clone: Clone,
    slug: Annotated[str, typer.Argument(help="OWNER/NAME, which names the lists in bench/cases.")],
    hold: Annotated[int, typer.Option(help="Breaking edits.")] = 0,
    safe: Annotated[int, typer.Option(help="Edits that use no changed definition.")] = 0,
    signature: Annotated[int, typer.Option(help="Harmless changes of a signature.")] = 0,
    types: Annotated[int, typer.Option("--type", help="Harmless changes of a type.")] = 0,
    body: Annotated[int, typer.Option(help="Harmless changes of a body.")] = 0,
    commits: Annotated[int, typer.Option(help="How far back.")] = replay_mining.RECENT_COMMITS,
    removing: Annotated[
        str, typer.Option(help="Only commits that remove a line which begins with this pattern.")
    ] = "",
    minutes: Minutes = _MINUTES,
) -> None:
    """Add about so many replay cases to a repository's lists. Harmless ones run its tests."""
    wanted = {"hold": hold, "pass": safe, "signature": signature, "type": types, "body": body}
    lists = filter(Path.exists, [cases_of(slug), cases_of(slug, "-harmless")])
    known = [case for file in lists for case in case_files.load(file, replay_cases.Case)]
    mined = {case.commit for case in known if wanted[case.label]}
    with scratch_copy(clone) as tree:
        rest = [c for c in replay_mining.recent_commits(tree, commits, removing) if c not in mined]
        for case in replay_mining.mine(tree, slug, rest, wanted, minutes * 60):
            case_files.append(case, cases_of(slug, "-harmless" if case.change else ""))
            typer.echo(f"{case.label}: {case}")


@app.command("noise")
def noise_command(
    clone: Clone,
    edits: Annotated[int, typer.Option(min=1, help="Replay at least this many.")] = _EDITS,
    labels: Annotated[
        Path, typer.Option(exists=True, show_default=False, help="Which holds were needless.")
    ] = noise.LABELS,
    holds: Annotated[
        Path | None, typer.Option(help="Write every hold to this file, with its edit and notice.")
    ] = None,
) -> None:
    """How often is an agent held or advised while it makes the project's real commits?"""
    known = noise.load_labels(labels)
    with scratch_copy(clone) as tree:
        outcomes = noise.measure(tree, edits)
    if holds:
        holds.write_text("\n".join(noise.transcript(outcomes, known)), "utf-8")
    _show(*noise.failures(outcomes), noise.summary(outcomes, known))


@app.command("format")
def format_command(clone: Clone, notices: Notices = False) -> None:
    """How many symbols are reported as changed after a formatter has rewritten the project?"""
    with scratch_copy(clone) as tree:
        outcomes = formatting.measure(tree)
    _show(*formatting.misses(outcomes, notices), formatting.summary(outcomes))


@app.command("merges")
def merges_command(
    clone: Clone,
    cases: Cases = None,
    minutes: Minutes = _MINUTES,
    notices: Notices = False,
) -> None:
    """How many breaks does `memex v1 check` find in merges, and how many false alarms?"""
    with scratch_copy(clone) as tree:
        mined = merges_mining.mine(tree, clone.name, minutes * 60)
        file = cases or case_files.cached(tree, mined, minutes, "-merges")
        outcomes = merges.measure(tree, case_files.load(file, merges.Case))
    _show(*merges.misses(outcomes, notices), merges.summary(outcomes))


app.command("breaks")(breaks.main)
app.command("facts")(facts.main)
app.command("graph")(graph.main)
app.command("harmless")(harmless.main)
app.command("imports")(imports.main)
app.command("memory")(memory.main)
app.command("mine-app")(apps_mining.main)
app.command("mine-components")(components_mining.main)
app.command("secrets")(secrets.main)
app.command("solo")(solo.main)
app.command("speed")(speed.main)


def _measure_language(language: str, clones: dict[Repository, Path]) -> None:
    read: list[replay.Outcome] = []
    unread: list[replay.Outcome] = []
    scripted: list[replay_scripts.Outcome] = []
    edits: list[noise.Outcome] = []
    files: list[formatting.Outcome] = []
    typer.echo(f"## {language}: {', '.join(repository.slug for repository in clones)}\n")
    for repository, clone in clones.items():
        with scratch_copy(clone, repository.head) as tree:
            cases = case_files.load(repository.cases(), replay_cases.Case)
            read += replay.replay(tree, cases, unread=False)
            unread += replay.replay(tree, cases, unread=True)
            scripted += replay_scripts.replay(tree, cases, unread=False)
            tree.check_out(repository.head)
            edits += noise.measure(tree, _EDITS)
            tree.check_out(repository.head)
            files += formatting.measure(tree)
    _show("### Replay\n", replay.summary(read), *replay.misses(read))
    _show("### Replay, unread\n", replay.summary(unread), *replay.misses(unread))
    _show("### Replay, by script\n", replay_scripts.summary(scripted))
    _show(*replay_scripts.misses(scripted))
    labels = noise.load_labels(noise.LABELS)
    _show("### Noise\n", noise.summary(edits, labels), *noise.failures(edits))
    _show("### Format\n", formatting.summary(files), *formatting.misses(files))


def _measure_merges(clones: Path | None) -> None:
    outcomes: list[merges.Outcome] = []
    for repository in merges.REPOSITORIES:
        with scratch_copy(repository.clone(clones), repository.head) as tree:
            cases = case_files.load(repository.cases("-merges"), merges.Case)
            outcomes += merges.measure(tree, cases)
    _show("## Merges\n", merges.summary(outcomes), *merges.misses(outcomes))


def _show(*lines: str) -> None:
    typer.echo("\n".join([*lines, ""]))


if __name__ == "__main__":
    try:
        app(prog_name="python -m bench")
    except BenchError as error:
        sys.exit(str(error))
