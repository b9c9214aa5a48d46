"""How memex is installed in Kiro: the MCP server and a steering file, as its documentation has it.

Kiro has no variable for the project's folder, so the server takes the one that it is started in.
Where that is no repository, each tool asks the agent to name one.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from memex_v1.hosts.claude.install import CLAUDE
from memex_v1.hosts.cursor.install import CURSOR
from memex_v1.hosts.gemini.install import GEMINI
from memex_v1.hosts.install import entry
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.rules_file import RulesFile
from memex_v1.hosts.install.settings_host import SettingsHost
from memex_v1.hosts.install.specs import McpSpec
from memex_v1.repo.location import Location

_SERVERS, _STEERING = "settings/mcp.json", "steering/memex.md"


def _folder() -> Path:
    return Path(os.environ.get("KIRO_HOME") or Path.home() / ".kiro").absolute()


def _diagnose_server(location: Location) -> Iterator[Diagnostic]:
    mcp = KIRO.mcp
    if (path := mcp.source(location)) and mcp.load(path).at(mcp.table, entry.SERVER, "disabled"):
        fix = f'Remove "disabled" from its entry in {path}.'
        yield Diagnostic("mcp-switch", "warn", "The MCP server is switched off.", fix)


KIRO: SettingsHost = SettingsHost(
    name="kiro",
    title="Kiro",
    mcp=McpSpec(
        file=f".kiro/{_SERVERS}",
        entry=entry.server(),
        comments=True,
        yields_to={host.name: host.mcp for host in (CLAUDE, GEMINI, CURSOR)},
        user_file=lambda: _folder() / _SERVERS,
        diagnose=_diagnose_server,
    ),
    rules=RulesFile(
        file=f".kiro/{_STEERING}",
        user_file=lambda: _folder() / _STEERING,
        front_matter="inclusion: always\n",
    ),
    next_step='Open this folder in Kiro, and see that its MCP servers list "memex".',
    global_next_step=(
        "Restart Kiro. Its IDE may start the server outside the project. If memex's tools then "
        "ask for `repo`, run `memex v1 install kiro` in that project."
    ),
)
