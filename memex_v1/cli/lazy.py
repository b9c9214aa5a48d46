"""Groups of commands that are imported only when run or listed."""

from importlib import import_module
from keyword import iskeyword
from typing import Any

import typer
from typer.core import TyperGroup


def lazy_group(*names: str) -> type[TyperGroup]:
    """Each name is a module of this package, with a command or a group of that name in it.

    Where Python has taken the name, an underscore follows it. One also stands for a dash.
    """

    # Typer has moved click's context and command types between releases, hence the `Any`.
    class LazyGroup(TyperGroup):
        def list_commands(self, ctx: Any) -> list[str]:
            return [*super().list_commands(ctx), *names]

        def invoke(self, ctx: Any) -> Any:
            try:
                return super().invoke(ctx)
            except typer.BadParameter as error:  # some releases pass on pydantic's words
                error.message = error.message.removeprefix("Value error, ")
                raise

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            if cmd_name not in names:
                return super().get_command(ctx, cmd_name)
            name = cmd_name.replace("-", "_")
            module = import_module(f"{__package__}.{name}{'_' * iskeyword(name)}")
            found = getattr(module, f"{name}_", None) or getattr(module, name)
            if isinstance(found, typer.Typer):
                return typer.main.get_command(found)
            single = typer.Typer(add_completion=False, rich_markup_mode=None)
            single.command(cmd_name)(found)
            return typer.main.get_command(single)

    return LazyGroup
