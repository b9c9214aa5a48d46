"""Build the MCP server from its toolsets and its two resources."""

from collections.abc import Collection
from contextvars import ContextVar
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ResourceError

from memex_v1 import __version__
from memex_v1.serve.mcp import graph_tools, memory_tools
from memex_v1.serve.mcp.caller import McpCaller, caller_of
from memex_v1.serve.service import QueryService, Question
from memex_v1.util.errors import MemexError

TOOLSETS = {"graph": graph_tools.TOOLS, "memory": memory_tools.TOOLS}

_INSTRUCTIONS = {
    "graph": "memex knows this repository's code graph, and the decisions and problems recorded "
    "about it. Ask get_engineering_context when you begin a task, and get_symbol_context before "
    "you change a symbol. Record a choice that later work should respect with record_decision, and "
    "a fault that you leave unfixed with record_problem.",
    "memory": "memex's memory is shared by every agent on this project: ask memory_search before "
    "you work something out, and keep what was hard to learn with memory_store.",
}

_reader: ContextVar[McpCaller] = ContextVar("reader")


class _Server(MCPServer):
    """Records who reads a resource, which the SDK does not pass to one with a fixed address."""

    async def read_resource(self, uri: Any, context: Context[Any, Any] | None = None) -> Any:
        assert context
        _reader.set(caller_of(context, "a resource reader"))
        return await super().read_resource(uri, context)


def build_server(service: QueryService, toolsets: Collection[str] = TOOLSETS) -> MCPServer:
    chosen = [name for name in TOOLSETS if name in toolsets]
    server = _Server(
        "memex",
        instructions=" ".join(_INSTRUCTIONS[name] for name in chosen),
        version=__version__,
        tools=[tool for name in chosen for tool in TOOLSETS[name].bind(service)],
        log_level="ERROR",
        subscriptions=False,  # nothing is ever sent, and a stream would tie a client to one server
    )

    async def read(name: str, question: Question) -> str:
        try:
            return await service.answer(_reader.get().request(name), question)
        except (MemexError, OSError) as error:
            raise ResourceError(str(error)) from error

    @server.resource("memex://briefing", mime_type="text/plain")
    async def briefing() -> str:
        """The branch, uncommitted files, live decisions, open problems and recent commits."""
        return await read("get_context_briefing", graph_tools.get_context_briefing)

    @server.resource("memex://problems", mime_type="text/plain")
    async def problems() -> str:
        """Open problems, the gravest first."""
        return await read("get_open_problems", graph_tools.get_open_problems)

    return server
