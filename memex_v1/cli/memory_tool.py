import os
from enum import StrEnum
from typing import Annotated

import typer

from memex_v1.cli._support.options import HERE, Repo, locate_repo
from memex_v1.cli._support.terminal import complain
from memex_v1.cli.serve import Port
from memex_v1.util.home import make_private, state_folder


class MemoryToolTransport(StrEnum):
    STDIO = "stdio"
    HTTP = "http"


Via = Annotated[
    MemoryToolTransport, typer.Option("--transport", help="HTTP is on loopback, with a token.")
]

memory_tool = typer.Typer(
    help="Back Anthropic's memory tool with this repository.", no_args_is_help=True
)


@memory_tool.command()
def serve(repo: Repo = HERE, transport: Via = MemoryToolTransport.STDIO, port: Port = 7464) -> None:
    """Carry out the memory tool's commands for a program.

    Send the tool's input as JSON, on one line or in a POST to /memory. The result is
    {"content": TEXT, "is_error": BOOLEAN}. Python has classes for this in memex_v1.memory_tool.
    """
    from memex_v1.knowledge.background.jobs import tune_gc
    from memex_v1.serve.memory_tool import stdio
    from memex_v1.serve.memory_tool.backend import MemoryToolBackend

    location, home = locate_repo(repo), make_private(state_folder())
    backend = MemoryToolBackend(home, location)
    tune_gc()
    if transport is MemoryToolTransport.STDIO:
        backend.warm_up()
        stdio.serve(backend)
        os._exit(0)  # without waiting for an index, which the next process takes up

    import anyio

    from memex_v1.serve.http import auth, listening
    from memex_v1.serve.memory_tool import http

    listener, token = listening.listen(port), auth.owner_token(home)
    address = f"http://{listening.HOST}:{listener.getsockname()[1]}{http.PATH}"
    complain(f"serving {address}; its bearer token is in {home / auth.TOKEN_FILE}")
    backend.warm_up()
    anyio.run(http.serve, backend, listener, token)
