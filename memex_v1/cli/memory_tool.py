import os
from enum import StrEnum
from typing import Annotated

import typer

from memex_v1.cli.options import HERE, Repo, worktree
from memex_v1.cli.serve import Port
from memex_v1.cli.terminal import complain
from memex_v1.home import make_private, state_folder


class Transport(StrEnum):
    STDIO = "stdio"
    HTTP = "http"


Way = Annotated[Transport, typer.Option("--transport", help="HTTP is on loopback, with a token.")]

memory_tool = typer.Typer(
    name="memory-tool", no_args_is_help=True, add_completion=False, rich_markup_mode=None
)


@memory_tool.callback()
def _group() -> None:
    """Back Anthropic's memory tool with this repository."""


@memory_tool.command()
def serve(repo: Repo = HERE, transport: Way = Transport.STDIO, port: Port = 7464) -> None:
    """Carry out the memory tool's commands for a program.

    Send the tool's input as JSON, on one line or in a POST to /memory. The result is
    {"content": TEXT, "is_error": BOOLEAN}. Python has classes for this in memex_v1.memory_tool.
    """
    from memex_v1.knowledge.upkeep import settle_in
    from memex_v1.serve.memory_tool import stdio
    from memex_v1.serve.memory_tool.memories import Memories

    location, home = worktree(repo), make_private(state_folder())
    memories = Memories(home, location)
    settle_in()
    if transport is Transport.STDIO:
        memories.warm_up()
        stdio.serve(memories)
        os._exit(0)  # without waiting for an index, which the next process takes up

    import anyio

    from memex_v1.serve import web
    from memex_v1.serve.memory_tool import http

    listener, token = web.listen(port), web.owners_token(home)
    address = f"http://{web.HOST}:{listener.getsockname()[1]}{http.PATH}"
    complain(f"serving {address}; its bearer token is in {home / web.TOKEN_FILE}")
    memories.warm_up()
    anyio.run(http.serve, memories, listener, token)
