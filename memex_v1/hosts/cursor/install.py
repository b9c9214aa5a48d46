"""How memex is installed in Cursor: the MCP server and a rule, as its documentation has them."""

from pathlib import Path

from memex_v1.hosts.claude.install import CLAUDE
from memex_v1.hosts.gemini.install import GEMINI
from memex_v1.hosts.install import entry
from memex_v1.hosts.install.rules_file import SKILL, SKILL_FILE, RulesFile
from memex_v1.hosts.install.settings_host import SettingsHost
from memex_v1.hosts.install.specs import McpSpec

# Cursor does not promise to start a server in the project. It fills in `${workspaceFolder}`, the
# folder around `.cursor`, which for the user's own file may be the home: then a variable names it.
_ENTER = (
    'w="$1"; [ -d "$w" ] && [ "$w" != "$HOME" ] || w="$WORKSPACE_FOLDER_PATHS"; '
    '[ -d "$w" ] && cd "$w"; '
)
_ARGUMENTS = ["-c", _ENTER + entry.server()["args"][-1], "sh", "${workspaceFolder}"]
_SWITCH_ON = 'switch the server "memex" on in its MCP settings.'

CURSOR = SettingsHost(
    name="cursor",
    title="Cursor",
    mcp=McpSpec(
        file=".cursor/mcp.json",
        entry=entry.server(type="stdio", args=_ARGUMENTS),
        comments=True,
        yields_to={host.name: host.mcp for host in (CLAUDE, GEMINI)},
        user_file=lambda: Path.home() / ".cursor/mcp.json",
    ),
    rules=RulesFile(
        file=".cursor/rules/memex.mdc",
        # Cursor keeps a user's rules in no file, so for all projects the text is a skill.
        user_file=lambda: Path.home() / ".cursor" / SKILL_FILE,
        front_matter=f"{SKILL}alwaysApply: true\n",
    ),
    next_step=f"Open this folder in Cursor, and {_SWITCH_ON}",
    global_next_step=f"Restart Cursor, and {_SWITCH_ON}",
)
