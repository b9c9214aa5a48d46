"""Tell whether a host gets memex's MCP tools. Edits are guarded without them, so nothing fails."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memex_v1 import __version__
from memex_v1.hosts.install import json_rpc, rules_file
from memex_v1.hosts.install.entry import Json
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.hosts.install.settings_host import SettingsHost

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "memex-doctor", "version": __version__},
}
_LIST_TOOLS: list[Json] = [
    {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
    {"jsonrpc": "2.0", "id": 2, "method": "tools/list"},
]


def diagnose_server(host: SettingsHost, location: Location) -> Iterator[Diagnostic]:
    try:
        yield (registered := _registered(host, location))
        if registered.status == "ok":
            yield from host.mcp.diagnose(location)
            yield _proof(host, location)
            yield from _rules(host, location)
    except MemexError as error:
        yield Diagnostic("mcp", "warn", str(error))


def _registered(host: SettingsHost, location: Location) -> Diagnostic:
    mcp, path = host.mcp, host.mcp.path(location)
    if problem := mcp.load(path).unreadable(host.title, mcp.encodings):
        return Diagnostic("mcp", "warn", problem, "Save it as UTF-8.")
    if source := mcp.source(location):
        return Diagnostic("mcp", "ok", f"The MCP server is registered in {source}.")
    if mcp.found(location) is None and not mcp.namesake(location) and host.has_plugin(location):
        return Diagnostic("mcp", "ok", "The plugin supplies the MCP server.")
    if obstacle := mcp.obstacle(location, shared=False):
        message = f"The MCP server is not registered, as {obstacle.cause}."
        return Diagnostic("mcp", "warn", message, obstacle.fix)
    message = f"The MCP server is missing or altered in {path}."
    return Diagnostic("mcp", "warn", message, f"memex v1 install {host.name}")


def _rules(host: SettingsHost, location: Location) -> Iterator[Diagnostic]:
    """Never worse than a hint: the tools describe themselves, and the text may be unwanted."""
    paths = [location.root / host.rules.file, host.rules.user_file()]
    if path := next((path for path in paths if path.exists()), None):
        whose = "your own text" if rules_file.is_theirs(path) else "memex's text"
        yield Diagnostic("rules", "ok", f"What is worth recording is told by {whose} in {path}.")
    elif not host.has_plugin(location):
        message = "No rules text tells the agent what is worth recording."
        yield Diagnostic("rules", "ok", f"{message} `memex v1 install {host.name}` adds one.")


def _proof(host: SettingsHost, location: Location) -> Diagnostic:
    """Runs memex's own entry, which the registered one equals, without what was added to that."""
    command = [host.mcp.entry["command"], *host.mcp.entry["args"]]
    match json_rpc.ask(command, _LIST_TOOLS, cwd=location.root):
        case {"tools": [_, *_] as tools}:
            return Diagnostic(
                "mcp-proof", "ok", f"The MCP server starts and lists {len(tools)} tools."
            )
    fix = f"memex v1 install {host.name}. If that does not help, `memex serve` shows the cause."
    message = f"The MCP server's command listed no tools within {json_rpc.REPLY_TIMEOUT} seconds."
    return Diagnostic(
        "mcp-proof", "warn", message, f"On a busy machine, try again. Otherwise: {fix}"
    )
