import os
import signal
import threading
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli.options import EnvFile, Neo4jUri, worktree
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
Way = Annotated[Transport, typer.Option("--transport", help="HTTP always takes a key or a token.")]
Port = Annotated[
    int, typer.Option("--port", min=0, max=65535, help="For HTTP; 0 picks a free one.")
]
Host = Annotated[
    str, typer.Option("--host", metavar="ADDRESS", help="For HTTP; 0.0.0.0 serves other machines.")
]
Rate = Annotated[
    int,
    typer.Option("--rate", min=1, max=10**9, metavar="N", help="Requests a minute for each key."),
]
Toolsets = Annotated[
    str, typer.Option("--tools", metavar="SETS", help="graph, memory, or both with a comma.")
]


def serve(
    repo: Served = None,
    transport: Way = Transport.STDIO,
    host: Host = "127.0.0.1",
    port: Port = 7463,
    rate: Rate = 3_000,
    tools: Toolsets = "graph,memory",
    neo4j_uri: Neo4jUri = None,
    env_file: EnvFile = None,
) -> None:
    """Serve the graph and the memory over MCP, to you or a team.

    `memex v1 install` registers this with a host. The graph is built on first use. For a team,
    serve over HTTP, and give each member a key with `memex keys add`.
    """
    import anyio

    from memex_v1.knowledge.choice import login_given
    from memex_v1.knowledge.upkeep import settle_in
    from memex_v1.serve.desk import Desk
    from memex_v1.serve.server import TOOLSETS, build_server

    toolsets = set(tools.lower().replace(",", " ").split())
    if not toolsets or toolsets - TOOLSETS.keys():
        raise typer.BadParameter(f"{tools!a} is no set of tools. Give graph, memory or both.")
    home, login = make_private(state_folder()), login_given(neo4j_uri, env_file)
    desk = Desk(home, worktree(repo).root if repo else Path.cwd(), login=login, tell=complain)
    server, app = build_server(desk, toolsets), None
    if transport is not Transport.STDIO:
        from memex_v1.serve import web
        from memex_v1.serve.team.app import App

        if login is None and (uri := os.environ.get("NEO4J_URI", "").strip()):
            login_given(uri, None)  # unlike an outage, a wrong address will not pass
        app = App(server, desk, web.listen(port, host), rate)
        # Uvicorn lets the requests under way finish, and then passes the signal on to this.
        signal.signal(signal.SIGTERM, lambda *_: os._exit(0))

    async def run() -> None:
        async with anyio.create_task_group() as tasks:
            if app:
                tasks.start_soon(app.serve)
            if transport is not Transport.HTTP:
                await server.run_stdio_async()
                os._exit(0)  # without waiting for an index, which the next process takes up

    settle_in()
    threading.Thread(target=desk.warm_up, daemon=True).start()
    anyio.run(run)
