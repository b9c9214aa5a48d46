import os
import threading
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli.options import worktree
from memex_v1.cli.terminal import complain
from memex_v1.home import make_private, state_folder


class Transport(StrEnum):
    STDIO = "stdio"
    HTTP = "http"
    BOTH = "both"


Served = Annotated[
    Path | None,
    typer.Option("--repo", metavar="PATH", help="The repository to serve, if it is not this one."),
]
Way = Annotated[Transport, typer.Option("--transport", help="HTTP is on loopback, with a token.")]
Port = Annotated[
    int, typer.Option("--port", min=0, max=65535, help="For HTTP; 0 picks a free one.")
]
Toolsets = Annotated[
    str, typer.Option("--tools", metavar="SETS", help="graph, memory, or both with a comma.")
]


def serve(
    repo: Served = None,
    transport: Way = Transport.STDIO,
    port: Port = 7463,
    tools: Toolsets = "graph,memory",
) -> None:
    """Serve the graph and the memory over MCP.

    `memex v1 install` registers this with a host. The graph is built on first use.
    """
    import anyio

    from memex_v1.knowledge.upkeep import settle_in
    from memex_v1.serve import web
    from memex_v1.serve.desk import Desk
    from memex_v1.serve.server import TOOLSETS, build_server

    toolsets = set(tools.lower().replace(",", " ").split())
    if not toolsets or toolsets - TOOLSETS.keys():
        raise typer.BadParameter(f"{tools!a} is no set of tools. Give graph, memory or both.")
    home = make_private(state_folder())
    desk = Desk(home, worktree(repo).root if repo else Path.cwd())
    server = build_server(desk, toolsets)
    listener = None if transport is Transport.STDIO else web.listen(port)

    async def run() -> None:
        async with anyio.create_task_group() as tasks:
            if listener:
                tasks.start_soon(web.serve_http, server, listener, web.owners_token(home))
                address = f"http://{web.HOST}:{listener.getsockname()[1]}/mcp"
                complain(f"serving {address}; its bearer token is in {home / web.TOKEN_FILE}")
            if transport is not Transport.HTTP:
                await server.run_stdio_async()
                os._exit(0)  # without waiting for an index, which the next process takes up

    settle_in()
    threading.Thread(target=desk.warm_up, daemon=True).start()
    anyio.run(run)
