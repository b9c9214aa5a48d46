import time
from collections import Counter
from dataclasses import asdict
from enum import StrEnum
from textwrap import indent
from typing import Annotated

import typer

from memex_v1.cli._support.guard_db import open_guard_db
from memex_v1.cli._support.options import HERE, AsJson, Repo, UnusedRepo, locate_repo
from memex_v1.cli._support.terminal import local_time, say, say_json
from memex_v1.code import quoting
from memex_v1.code.quoting import counted
from memex_v1.guard.events import AgentId
from memex_v1.guard.history import verdict_log
from memex_v1.guard.notices.agent_names import agent_name
from memex_v1.util import limits
from memex_v1.util.errors import MemexError


class VerdictLabel(StrEnum):
    USEFUL = "useful"
    NEEDLESS = "needless"


Everything = Annotated[bool, typer.Option("--all", help="Also show the edits that passed.")]
Limit = Annotated[
    int, typer.Option("--limit", "-n", min=1, max=2**31, metavar="N", help="Show the latest N.")
]
Days = Annotated[
    int, typer.Option("--days", min=1, max=limits.KEPT_DAYS, metavar="N", help="Look back N days.")
]

log = typer.Typer()


@log.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    everything: Everything = False,
    limit: Limit = 20,
    as_json: AsJson = False,
    repo: Repo = HERE,
) -> None:
    """Show past verdicts in this worktree.

    Each comes with what the agent had read, what changed, and the notice. In shadow mode, these are
    the holds that were not made and the notices that were not given.
    """
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"repo": repo}}
        return
    root = locate_repo(repo).root
    verdicts = ["hold", "advise", "pass"] if everything else ["hold", "advise"]
    with open_guard_db() as database:
        entries = verdict_log.latest(database, root, verdicts, limit)
    if as_json:
        say_json([{"id": id, **asdict(entry)} for id, entry in entries.items()])
    elif entries:
        say("\n\n".join(_in_full(id, entry) for id, entry in entries.items()))
    else:
        kind = "verdicts" if everything else "holds or advice (--all shows passes too)"
        say(f"No {kind} in {root}.")


def headline(id: int, entry: verdict_log.VerdictEntry) -> str:
    verdict = entry.verdict if entry.mode == "live" else f"{entry.verdict}, {entry.mode}"
    if entry.label:
        verdict += f", {entry.label}"
    subject = entry.command or ", ".join(map(quoting.name, entry.files[:3]))
    agent = agent_name(AgentId(entry.host, entry.session, entry.subagent))
    return f"#{id}  {local_time(entry.time)}  {verdict}: {subject}  ({agent})"


def _in_full(id: int, entry: verdict_log.VerdictEntry) -> str:
    read = [f"{quoting.name(read['file'])} lines {read['lines']}" for read in entry.read]
    changed = [
        " ".join(map(quoting.name, filter(None, (change["file"], change["symbol"]))))
        + f" ({change['change']})"
        for change in entry.changes
    ]
    lines = [headline(id, entry)]
    if read:
        lines.append(f"  read:    {'; '.join(read)}")
    if changed:
        lines.append(f"  changed: {'; '.join(changed)}")
    if entry.notice:
        lines += ["", indent(entry.notice, "    ")]
    return "\n".join(lines)


@log.command()
def label(
    id: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="From the log.")],
    label: Annotated[VerdictLabel, typer.Argument(metavar="LABEL")],
    repo: UnusedRepo = HERE,
) -> None:
    """Record whether a hold or a piece of advice was worth it."""
    with open_guard_db() as database:
        if not verdict_log.set_label(database, id, label):
            raise MemexError(f"There is no hold or advice #{id}. `memex v1 log` lists them.")
    say(f"#{id} is labelled {label}.")


@log.command()
def summary(days: Days = 7, as_json: AsJson = False, repo: Repo = HERE) -> None:
    """Count verdicts and labels, to judge a week of shadow mode."""
    root = locate_repo(repo).root
    with open_guard_db() as database:
        tallies = verdict_log.counts(database, root, time.time() - days * 86_400)
    counts = {verdict: Counter[str]() for verdict in ("pass", "advise", "hold")}
    for verdict, label, times in tallies:
        counts[verdict].update({"total": times, label or "unlabelled": times})
    if as_json:
        keys = ("total", *VerdictLabel, "unlabelled")
        report = {verdict: {key: found[key] for key in keys} for verdict, found in counts.items()}
        say_json({"days": days, **report})
        return
    total = sum(found["total"] for found in counts.values())
    say(f"{counted(total, 'verdict')} in {root} in the last {counted(days, 'day')}.")
    if not total:
        return
    for verdict, title in (("hold", "Held"), ("advise", "Advised")):
        found = counts[verdict]
        labels = ", ".join(f"{found[key]} {key}" for key in (*VerdictLabel, "unlabelled"))
        say(f"{title}: {found['total']} ({100 * found['total'] / total:.1f} per 100): {labels}.")
