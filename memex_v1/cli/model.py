from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from getpass import getpass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import HERE, Repo, locate_repo
from memex_v1.cli._support.projects import open_projects, progress_bar
from memex_v1.cli._support.terminal import say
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

Which = Annotated[Provider, typer.Argument(metavar="PROVIDER", help="Whose API to call.")]
Name = Annotated[
    str, typer.Option("--model", metavar="NAME", help="By default, a quick and cheap one.")
]
BaseUrl = Annotated[
    str, typer.Option("--base-url", metavar="URL", help="A gateway; by default, the provider.")
]

model = typer.Typer(name="model", add_completion=False, rich_markup_mode=None)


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
    from memex_v1.code.quoting import counted
    from memex_v1.knowledge.answers.render import ago

    with _distiller(repo) as distiller:
        if (consent := distiller.consent) is None:
            say(_OFF.format(distiller.project))
            return
        waiting, backoff = distiller.waiting().values(), distiller.backoff
    failed = sum(entry.failures > 0 for entry in waiting)
    say(f"Project       {distiller.project}")
    say(f"Model         {consent.model} ({consent.provider}) at {consent.base_url}")
    say(f"Waiting       {counted(len(waiting), 'commit')}" + f", {failed} to retry" * bool(failed))
    if backoff.reason:
        say(f"Last failure  {ago(backoff.failed, time.time())}: {backoff.reason}.")
    if (due := max(backoff.due, min((entry.due for entry in waiting), default=0))) > time.time():
        say(f"Next request  from {time.strftime('%Y-%m-%d %H:%M', time.localtime(due))}")


@model.command()
def on(provider: Which, name: Name = "", base_url: BaseUrl = "", repo: Repo = HERE) -> None:
    """Opt in: send this project's commits to a model, from this machine.

    The key comes from ANTHROPIC_API_KEY, or GEMINI_API_KEY or GOOGLE_API_KEY, or else a hidden
    prompt. It is kept in the state folder, in a file that only you can read.
    """
    from memex_v1.code.quoting import counted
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

    location = locate_repo(repo)
    with open_projects() as manager:
        project = manager.project(location).id
        Consents(manager.home, manager.registry).delete(project)
    say(f"Off for {project}: nothing more is sent, and no key is stored.")


@model.command()
def distil(repo: Repo = HERE) -> None:
    """Distil the commits that are waiting now, in the foreground."""
    from memex_v1.code.quoting import counted

    with _distiller(repo) as distiller:
        if distiller.consent is None:
            raise MemexError(_OFF.format(distiller.project))
        with progress_bar() as progress:
            distiller.run_now(progress)
        commits, found = (
            counted(distiller.distilled, "commit"),
            counted(distiller.found, "decision"),
        )
        say(f"Distilled {commits} into {found}.")
        if distiller.consent and (left := len(distiller.waiting())):
            raise MemexError(
                f"{counted(left, 'commit')} left for later: {distiller.backoff.reason}."
            )


@contextmanager
def _distiller(repo: Path, opting_in: bool = False) -> Iterator[Distiller]:
    from memex_v1.hosts.denied_paths import denied_in
    from memex_v1.knowledge.llm.distiller import Distiller

    location = locate_repo(repo)
    with open_projects() as manager:
        project = manager.project(location)
        with closing(Distiller(manager, project.id, location, denied_in)) as distiller:
            if opting_in or distiller.consent:
                with progress_bar() as progress:
                    project.catch_up(progress)
            yield distiller


def _require_sdk(provider: Provider) -> None:
    with suppress(ModuleNotFoundError):
        if find_spec(PROVIDER_DEFAULTS[provider].sdk):
            return
    raise MemexError(
        f"The {provider} SDK is missing. Install '{PROVIDER_DEFAULTS[provider].distribution}'."
    )


def _key(provider: Provider) -> str:
    variables = PROVIDER_DEFAULTS[provider].variables
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            say(f"The key is taken from {variable}.")
            return key
    if not sys.stdin.isatty():
        raise MemexError(f"There is no key. Set {variables[0]}, or run this in a terminal.")
    return getpass("API key (hidden): ").strip()
