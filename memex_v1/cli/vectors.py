from __future__ import annotations

import sys
from getpass import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import key_from_environment
from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import complain_once, progress_bar, say
from memex_v1.code.quoting import counted
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.projects.manager import ProjectManager

_KEY_VARIABLE = "MEMEX_VECTORS_KEY"
_BATCH = 64  # facts between two moves of the progress bar
_TERMS = """\
memex will send text from all your projects to {name} at {url}:
  What     the start of each stored note, decision and problem, and what is searched for
  Never    code, or facts that were mined from files: comments and decision records
Values that look like credentials are masked, but one that does not look like one is sent."""

Source = Annotated[
    str,
    typer.Argument(
        metavar="NAME|FOLDER",
        show_default=False,
        help="An ONNX model: OWNER/NAME on Hugging Face, or a folder. By default, a small English "
        "one (23 MB).",
    ),
]
Url = Annotated[
    str,
    typer.Option(
        "--url", metavar="URL", help="An OpenAI-compatible server: http://localhost:11434/v1."
    ),
]
Name = Annotated[str, typer.Option("--model", metavar="NAME", help="The server's model.")]
AskKey = Annotated[bool, typer.Option("--ask-key", help="Prompt for the server's API key.")]

vectors = typer.Typer()


@vectors.callback(invoke_without_command=True)
def _group(context: typer.Context) -> None:
    """Search facts by meaning too. Off until you choose a model."""
    if context.invoked_subcommand is None:
        status()


@vectors.command()
def status() -> None:
    """Show the model, and how many facts have a vector."""
    from memex_v1.knowledge.storage.protocol import FactFilter

    with open_projects() as manager:
        semantic = manager.semantic
        if (config := semantic.configs.current) is None:
            say("Vectors are off, and search goes by keywords. `memex vectors use` turns them on.")
            return
        semantic.near("", "Does it answer?", FactFilter(limit=1))
        say(f"Model    {config.name}, {config.width} dimensions")
        say(f"Server   {config.url}" if config.url else f"Folder   {config.folder}")
        for project in manager.stores(missed=complain_once):
            embedded, total = semantic.coverage(project)
            if total:
                is_behind = embedded < total and semantic.is_behind(project)
                waiting = ", more to come" if is_behind else ""
                say(f"Vectors  {embedded:,} of {total:,} facts in {project}{waiting}")
        _raise_if_failing(manager)


@vectors.command()
def use(source: Source = "", url: Url = "", name: Name = "", ask_key: AskKey = False) -> None:
    """Choose the model for all your projects, and embed their facts.

    A server's key, if it needs one, comes from MEMEX_VECTORS_KEY or --ask-key. It is kept in the
    state folder, in a file that only you can read.
    """
    from memex_v1.knowledge.vectors.config import DEFAULT_MODEL, VectorConfig

    if (url or name or ask_key) and (source or not (url and name)):
        raise MemexError(
            "Give a NAME or FOLDER for a local model, or --url and --model for a server."
        )
    if "://" in source:
        raise MemexError("Give a model as OWNER/NAME, or a server as --url URL --model NAME.")
    if url:
        config = VectorConfig.endpoint(url, name)
        say(_TERMS.format(**config._asdict()))
        key = _key(ask_key)
    else:
        config, key = VectorConfig.local(source or DEFAULT_MODEL), ""
    with open_projects() as manager:
        manager.semantic.configs.save(config, key)
        say(f"Using {config.name}. `memex vectors off` stops this.")
        say(f"Embedded {counted(_embed_all(manager), 'fact')}.")
        _raise_if_failing(manager)


@vectors.command()
def off() -> None:
    """Search by keywords alone, and delete the stored key."""
    with open_projects() as manager:
        manager.semantic.configs.delete()
    say("Vectors are off: no model is used, nothing is sent, and no key is stored.")


def _embed_all(manager: ProjectManager) -> int:
    semantic, count = manager.semantic, 0
    with progress_bar() as progress:
        for project in manager.stores(missed=complain_once):
            done, total = semantic.coverage(project)
            while more := semantic.backfill(project, _BATCH):
                count, done = count + more, done + more
                progress("Embedding", min(done, total), total)
    return count


def _raise_if_failing(manager: ProjectManager) -> None:
    if trouble := manager.semantic.trouble:
        raise MemexError(f"{trouble} Until then, search goes by keywords.")


def _key(ask: bool) -> str:
    """Get the server's key. OPENAI_API_KEY is not used: it may be meant for another server."""
    if not ask:
        return key_from_environment(_KEY_VARIABLE)
    if not sys.stdin.isatty():
        raise MemexError(f"There is no terminal to ask for the key in. Set {_KEY_VARIABLE}.")
    return getpass("API key (hidden): ").strip()
