from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from getpass import getpass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import HERE, Repo, key_from_environment, locate_repo
from memex_v1.cli._support.projects import open_project
from memex_v1.cli._support.terminal import local_time, progress_bar, say
from memex_v1.code.quoting import counted
from memex_v1.knowledge.llm.providers import PROVIDER_DEFAULTS, Provider
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.llm.distiller import Distiller

_OFF = "No model is used for {}, and nothing is sent. `memex model on` opts in."
_TERMS = """\
memex will send this project's commits to {model} at {base_url}, at your key's expense:
  Which    up to {backlog} recent commits, each new one, and any that explain_change is asked about
  What     the message, the paths, and the start of the diff
  Never    uncommitted work, secret files, excluded files, or files that a host may not read
Values that look like credentials are masked, but one that does not look like one is sent."""

OneProvider = Annotated[Provider, typer.Argument(metavar="PROVIDER", help="Whose API to call.")]
Name = Annotated[
    str, typer.Option("--model", metavar="NAME", help="By default, a quick and cheap one.")
]
BaseUrl = Annotated[
    str, typer.Option("--base-url", metavar="URL", help="A gateway; by default, the provider.")
]

model = typer.Typer()


@model.callback(invoke_without_command=True)
def _group(context: typer.Context, repo: Repo = HERE) -> None:
    """Let a model distil and explain commits. Off until you opt in."""
    if context.invoked_subcommand is None:
        status(repo)
    else:
        context.default_map = {context.invoked_subcommand: {"repo": repo}}


@model.command()
def status(repo: Repo = HERE) -> None:
    """Show the model, what is waiting, and the last failure."""
    from memex_v1.knowledge.answers.render import ago

    with _distiller(repo) as distiller:
        if (consent := distiller.consent) is None:
            say(_OFF.format(distiller.project))
            return
        waiting, backoff = distiller.waiting().values(), distiller.backoff
    failed = sum(entry.failures > 0 for entry in waiting)
    say(f"Project       {distiller.project}")
    say(f"Model         {consent.model} ({consent.provider}) at {consent.base_url}")
    retries = f", {failed} to retry" if failed else ""
    say(f"Waiting       {counted(len(waiting), 'commit')}{retries}")
    if backoff.reason:
        say(f"Last failure  {ago(backoff.failed, time.time())}: {backoff.reason}.")
    if (due := max(backoff.due, min((entry.due for entry in waiting), default=0))) > time.time():
        say(f"Next request  from {local_time(due, '%Y-%m-%d %H:%M')}")


@model.command()
def on(provider: OneProvider, name: Name = "", base_url: BaseUrl = "", repo: Repo = HERE) -> None:
    """Opt in: send this project's commits to a model, from this machine.

    The key comes from ANTHROPIC_API_KEY, or GEMINI_API_KEY or GOOGLE_API_KEY, or else a hidden
    prompt. It is kept in the state folder, in a file that only you can read.
    """
    from memex_v1.knowledge.llm.consent import Consent
    from memex_v1.knowledge.llm.distiller import BACKLOG

    consent = Consent.to(provider, name, base_url)
    _require_sdk(provider)
    locate_repo(repo)  # before a key is asked for
    say(_TERMS.format(backlog=BACKLOG, **consent._asdict()))
    key = _key(provider)
    with _distiller(repo, opting_in=True) as distiller:
        distiller.opt_in(consent, key)
        waiting = counted(len(distiller.waiting()), "commit")
    say(f"On for {distiller.project}, with {waiting} waiting.")
    say("The daemon distils while an agent is at work; `memex model distil` does so now.")
    say("`memex model off` stops this and deletes the key.")


@model.command()
def off(repo: Repo = HERE) -> None:
    """Opt out, and delete the stored key. The decisions that were distilled stay."""
    from memex_v1.knowledge.llm.consent import Consents

    with open_project(repo) as (manager, project):
        Consents(manager.home, manager.registry).delete(project.id)
    say(f"Off for {project.id}: nothing more is sent, and no key is stored.")


@model.command()
def distil(repo: Repo = HERE) -> None:
    """Distil the commits that are waiting now, in the foreground."""
    with _distiller(repo) as distiller:
        if distiller.consent is None:
            raise MemexError(_OFF.format(distiller.project))
        with progress_bar() as progress:
            distiller.run_now(progress)
        commits = counted(distiller.distilled, "commit")
        say(f"Distilled {commits} into {counted(distiller.found, 'decision')}.")
        if distiller.consent and (left := len(distiller.waiting())):
            reason = distiller.backoff.reason
            raise MemexError(f"{counted(left, 'commit')} left for later: {reason}.")


@contextmanager
def _distiller(repo: Path, opting_in: bool = False) -> Iterator[Distiller]:
    from memex_v1.hosts.denied_paths import denied_in
    from memex_v1.knowledge.llm.distiller import Distiller

    with open_project(repo) as (manager, project):
        location = project.worktree.location
        with closing(Distiller(manager, project.id, location, denied_in)) as distiller:
            if opting_in or distiller.consent:
                with progress_bar() as progress:
                    project.catch_up(progress)
            yield distiller


def _require_sdk(provider: Provider) -> None:
    defaults = PROVIDER_DEFAULTS[provider]
    with suppress(ModuleNotFoundError):
        if find_spec(defaults.sdk):
            return
    raise MemexError(f"The {provider} SDK is missing. Install '{defaults.distribution}'.")


def _key(provider: Provider) -> str:
    variables = PROVIDER_DEFAULTS[provider].variables
    if key := key_from_environment(*variables):
        return key
    if not sys.stdin.isatty():
        raise MemexError(f"There is no key. Set {variables[0]}, or run this in a terminal.")
    return getpass("API key (hidden): ").strip()
