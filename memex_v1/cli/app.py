"""The tree of commands."""

from typing import Annotated

import typer

import memex_v1
from memex_v1.cli._support.terminal import say
from memex_v1.cli.lazy import lazy_group

_V1_COMMANDS = lazy_group(
    "install",
    "uninstall",
    "doctor",
    "mode",
    "rollback",
    "status",
    "log",
    "recover",
    "check",
    "stop",
    "demo",
)

_COMMANDS = lazy_group(
    "init",
    "serve",
    "keys",
    "watch",
    "list",
    "remove",
    "cluster",
    "graph",
    "review",
    "stats",
    "team",
    "model",
    "note",
    "maintain",
    "vectors",
    "export",
    "import",
    "backup",
    "restore",
    "prune",
    "memory-tool",
)

app = typer.Typer(
    cls=_COMMANDS,
    help="Hold a coding agent's edit when the code that it rests on has changed, and keep a graph "
    "of that code and a memory that all agents share.",
    epilog="Start with `memex v1 demo`, then `memex v1 install claude`, `codex` or `gemini`.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    rich_markup_mode=None,  # importing rich would double the time that --help takes
    pretty_exceptions_enable=False,
)

v1 = typer.Typer(
    cls=_V1_COMMANDS, help="Install, check and control the guard.", no_args_is_help=True
)
app.add_typer(v1, name="v1")


def _show_version(asked: bool) -> None:
    if asked:
        say(f"memex {memex_v1.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass
