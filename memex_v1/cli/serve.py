import os
import signal
import threading
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.options import EnvFile, Neo4jUri, locate_repo
from memex_v1.cli._support.terminal import complain
from memex_v1.util.home import make_private, state_folder


class McpTransport(StrEnum):
    STDIO = "stdio"
    HTTP = "http"
    BOTH = "both"


ServedRepo = Annotated[
    Path | None,
    typer.Option("--repo", metavar="PATH", help="The repository to serve, if it is not this one."),
]
Via = Annotated[
    McpTransport, typer.Option("--transport", help="HTTP always takes a key or a token.")
]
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
    repo: ServedRepo = None,
    transport: Via = McpTransport.STDIO,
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

    from memex_v1.knowledge.background.jobs import tune_gc
    from memex_v1.knowledge.storage.config import config_from_flags
    from memex_v1.serve.mcp.server import TOOLSETS, build_server
    from memex_v1.serve.service import QueryService

    toolsets = set(tools.lower().replace(",", " ").split())
    if not toolsets or toolsets - TOOLSETS.keys():
        raise typer.BadParameter(f"{tools!a} is no set of tools. Give graph, memory or both.")
    home, config = make_private(state_folder()), config_from_flags(neo4j_uri, env_file)
    root = locate_repo(repo).root if repo else Path.cwd()
    service = QueryService(home, root, store_config=config, write_log=complain)
    server, app = build_server(service, toolsets), None
    if transport is not McpTransport.STDIO:
        from memex_v1.serve.http import listening
        from memex_v1.serve.team.app import TeamServer

        if config is None and (uri := os.environ.get("NEO4J_URI", "").strip()):
            config_from_flags(uri, None)  # a malformed address fails now; an outage may end
        app = TeamServer(server, service, listening.listen(port, host), rate)
        # Uvicorn lets the requests under way finish, and then passes the signal on to this.
        signal.signal(signal.SIGTERM, lambda *_: os._exit(0))

    async def run() -> None:
        async with anyio.create_task_group() as tasks:
            if app:
                tasks.start_soon(app.serve)
            if transport is not McpTransport.HTTP:
                await server.run_stdio_async()
                os._exit(0)  # without waiting for an index, which the next process takes up

    tune_gc()
    threading.Thread(target=service.warm_up, daemon=True).start()
    anyio.run(run)
