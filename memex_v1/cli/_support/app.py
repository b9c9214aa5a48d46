"""The tree of commands. A command's module is imported only when the command is run or listed."""

from importlib import import_module
from keyword import iskeyword
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import memex_v1
from memex_v1.cli._support.terminal import say


def _lazy_group(*names: str) -> type[TyperGroup]:
    # Typer has moved click's context and command types between releases, hence the `Any`.
    class LazyGroup(TyperGroup):
        def list_commands(self, ctx: Any) -> list[str]:
            return [*super().list_commands(ctx), *names]

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            return _load(cmd_name) if cmd_name in names else super().get_command(ctx, cmd_name)

        def invoke(self, ctx: Any) -> Any:
            try:
                return super().invoke(ctx)
            except typer.BadParameter as error:  # some releases pass on pydantic's words
                error.message = error.message.removeprefix("Value error, ")
                raise

    return LazyGroup


def _load(command: str) -> Any:
    """Import the command's module, and return its function or `Typer` of the same name.

    An underscore stands for a dash, and follows a name that Python has taken: `import_`, `list_`.
    """
    name = command.replace("-", "_")
    module = import_module(f"memex_v1.cli.{name}_" if iskeyword(name) else f"memex_v1.cli.{name}")
    found = getattr(module, f"{name}_", None) or getattr(module, name)
    parent = typer.Typer(rich_markup_mode=None)
    if isinstance(found, typer.Typer):
        parent.add_typer(found, name=command)
    else:
        parent.command(command)(found)
    return typer.main.get_group(parent).commands[command]


_V1_COMMANDS = _lazy_group(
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

_COMMANDS = _lazy_group(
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
