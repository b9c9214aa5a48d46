from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import HERE, AsJson, Repo, key_from_environment, locate_repo
from memex_v1.cli._support.projects import open_project, open_projects
from memex_v1.cli._support.terminal import complain_if_slow, progress_bar, say, say_json
from memex_v1.code.quoting import counted
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager
    from memex_v1.knowledge.team.channels import TeamChannel

_KEY_VARIABLE = "MEMEX_TEAM_KEY"
_HINT = f"Set {_KEY_VARIABLE}, pipe it in, or type it when a terminal asks."
_TERMS = """\
From now on, this goes to {url}, for all who have a key to this project:
  Facts    decisions, problems and notes, those so far too, and what is done to them
  Graph    of the default branch: paths, names of symbols, what uses what, and commit subjects
  Never    source files, snapshots, prompts, the text of ADRs and comments, handoffs or traces"""
_VIEWER = "A viewer's key only receives: what is recorded here stays on this machine."
_PUBLISHING = "publishing the code graph. For a large repository, the first time takes a while."
_SHOWN = 10  # refusals

Url = Annotated[str, typer.Argument(metavar="URL", help="Such as https://memex.example.com.")]
AllowHttp = Annotated[
    bool, typer.Option("--allow-http", help="Send the key unencrypted to another machine.")
]

team = typer.Typer()


@team.callback(invoke_without_command=True)
def _group(context: typer.Context) -> None:
    """Share this project's facts through a team server."""
    if context.invoked_subcommand is None:
        status()


@team.command(context_settings={"allow_extra_args": True})  # a usage error would repeat a key
def join(
    context: typer.Context, url: Url, allow_http: AllowHttp = False, repo: Repo = HERE
) -> None:
    """Link this project to a team server, and sync once.

    The key comes from MEMEX_TEAM_KEY, or else from standard input or a hidden prompt. It is kept in
    the state folder, in a file that only you can read.
    """
    from memex_v1.knowledge.team import membership
    from memex_v1.knowledge.team.channels import TeamChannel
    from memex_v1.knowledge.team.link import TeamLink

    if context.args:
        context.fail(f"Give only the URL. A key here would stay in the shell's history. {_HINT}")
    link, location = TeamLink.to(url, os.environ, allow_http), locate_repo(repo)
    key = membership.parse_key(_key())
    with open_projects() as manager:
        project = manager.project(location).id
        membership.require_local(manager, project)
        link = membership.authenticate(link, key, project)
        former = TeamChannel.of(manager, project)
        warning = membership.new_project_warning(link, key, project)
        channel = membership.join(manager, project, link, key)
        if checkout := manager.registry.find(location.main.root):
            manager.registry.put(checkout._replace(followed=True))
        say(f"Joined {link.url} as {link.name} ({link.role}), for the project {project}.")
        if former and former.link.url != link.url:
            say(f"That ends the link to {former.link.url}, and the key for it is deleted.")
        if warning:
            say(warning)
        say(_TERMS.format(url=link.url) if link.sends else _VIEWER)
        _sync(channel)
    say("memex syncs while an agent is at work. `memex team leave` stops that.")


@team.command()
def status(as_json: AsJson = False, repo: Repo = HERE) -> None:
    """Show the last sync, and what is waiting or was refused. It asks no server."""
    with _team(repo) as (manager, project, channel):
        if as_json:
            described = _as_json(channel) if channel else {"server": None}
            say_json({"project": project, **described})
        else:
            say("\n".join(_lines(channel)) if channel else _not_joined(manager, project))


@team.command()
def sync(repo: Repo = HERE) -> None:
    """Send and receive now. What the server has refused is offered again."""
    with _team(repo) as (manager, project, channel):
        if channel is None:
            raise MemexError(_not_joined(manager, project))
        if not channel.sends:
            say(_VIEWER)
        _sync(channel)


@team.command()
def leave(repo: Repo = HERE) -> None:
    """Stop syncing, and delete the stored key. The facts stay, here and on the server."""
    from memex_v1.knowledge.team import membership

    with _team(repo) as (_, project, channel):
        if channel is None:
            say(f"{project} has joined no team.")
            return
        unsent = channel.sends and channel.waiting()
        membership.leave(channel)
    say(f"Left {channel.link.url}. The key is deleted, and the facts of {project} stay.")
    if unsent:
        say(f"The server never got {counted(unsent, 'act')}. Joining again sends what it lacks.")


@contextmanager
def _team(repo: Path) -> Iterator[tuple[ProjectManager, str, TeamChannel | None]]:
    from memex_v1.knowledge.team.channels import TeamChannel

    with open_project(repo) as (manager, project):
        yield manager, project.id, TeamChannel.of(manager, project.id)


def _not_joined(manager: ProjectManager, project: str) -> str:
    if manager.is_mirrored(project):
        return (
            f"{project} is kept in {manager.store_configs.of(project).title}, and so is shared "
            "with all who use that. It has joined no team server, and `memex v1 doctor` checks "
            "its store."
        )
    return f"{project} has joined no team. `memex team join URL` does that."


def _key() -> str:
    from memex_v1.util.text import decode

    if key := key_from_environment(_KEY_VARIABLE):
        return key
    if sys.stdin.isatty():
        return getpass("Team key (hidden): ")
    if not (data := sys.stdin.buffer.read(4_000)).strip():
        raise MemexError(f"There is no key. {_HINT}")
    return decode(data) or ""


def _sync(channel: TeamChannel) -> None:
    from memex_v1.knowledge.storage.protocol import FactFilter
    from memex_v1.knowledge.team import membership

    store, everything = channel.manager.local, FactFilter(ended=True, trusted=True)
    before = store.count(channel.project, everything)
    membership.sync(channel)
    new = max(store.count(channel.project, everything) - before, 0)
    say(f"Synced with {channel.link.url}: {counted(new, 'new fact')} here.")
    for line in _refusals(channel):
        say(line)
    if channel.sends:
        with progress_bar() as progress, complain_if_slow(_PUBLISHING):
            outcome = channel.publish(always=True, progress=progress)
        say(outcome)


def _as_json(channel: TeamChannel) -> Json:
    link, state = channel.link, channel.status
    synced = datetime.fromtimestamp(int(state.synced), UTC).isoformat()
    return {
        "server": link.url,
        "key": link.name,
        "role": link.role,
        "synced": synced if state.synced else None,
        "waiting": channel.waiting(),
        "refused": [refusal._asdict() for refusal in state.checkpoint.refusals],
        "trouble": state.trouble or None,
        "graph": _last_upload(channel) or None,
    }


def _last_upload(channel: TeamChannel) -> str:
    """Say how the last upload of the graph went. A viewer's would be from an earlier key."""
    from memex_v1.knowledge.team import publishing

    return publishing.last_outcome(channel.manager, channel.project) if channel.sends else ""


def _lines(channel: TeamChannel) -> Iterator[str]:
    from memex_v1.knowledge.answers.render import ago

    link, state, now = channel.link, channel.status, time.time()
    yield f"Project    {channel.project}"
    yield f"Server     {link.url}"
    yield f"Key        {link.name} ({link.role})"
    synced = ago(state.synced, now) if state.synced else "never"
    if state.trouble:
        yield f"Last sync  failed {ago(state.tried, now)}: {state.trouble}"
        yield f"Last good  {synced}, before that" if state.synced else f"Last good  {synced}"
    else:
        yield f"Last sync  {synced}"
    waiting = f"Waiting    {counted(channel.waiting(), 'act')}"
    yield waiting if link.sends else f"{waiting}. {_VIEWER}"
    if outcome := _last_upload(channel):
        yield f"Graph      When this machine last offered it: {outcome}"
    yield from _refusals(channel)


def _refusals(channel: TeamChannel) -> Iterator[str]:
    refusals = channel.status.checkpoint.refusals
    for refusal in refusals[-_SHOWN:]:
        yield f"Refused    an act on {refusal.fact or 'no fact'}: {refusal.reason}"
    if earlier := len(refusals[:-_SHOWN]):
        yield f"Refused    {earlier} more, which `memex team status --json` lists"
