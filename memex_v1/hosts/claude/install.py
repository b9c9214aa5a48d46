"""How memex is installed in Claude Code."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from uuid import uuid4

from memex_v1.hosts.claude.settings import MANAGED, PERSONAL, SHARED, layers, user_file, user_folder
from memex_v1.hosts.common.parsing import as_list, table_in
from memex_v1.hosts.common.settings import UTF8, UTF8_BOM, UTF16
from memex_v1.hosts.install import entry, plugin
from memex_v1.hosts.install.entry import ALWAYS
from memex_v1.hosts.install.formats.json_settings import JsonSettings
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.rules_file import RulesFile
from memex_v1.hosts.install.settings_host import SettingsHost
from memex_v1.hosts.install.specs import HookSpec, McpSpec
from memex_v1.repo.location import Location
from memex_v1.util.json_types import Json

_EDITS = "Edit|Write|MultiEdit|NotebookEdit"
_OTHER_SERVERS = "^mcp__(?!memex__|plugin_memex_memex__).*"
_APPROVED, _DECLINED = "enabledMcpjsonServers", "disabledMcpjsonServers"


def _has_plugin(location: Location) -> bool:
    enabled: Json = {}
    for settings in layers(location).values():
        enabled |= table_in(settings, "enabledPlugins")
    return bool(enabled.get(plugin.ID))


def _diagnose(location: Location, installs: Sequence[JsonSettings]) -> Iterator[Diagnostic]:
    loaded = layers(location)
    for switch, paths in (("disableAllHooks", [*loaded]), ("allowManagedHooksOnly", [MANAGED])):
        last = next((path for path in reversed(paths) if switch in loaded[path]), None)
        if last and loaded[last][switch] is True:
            fix = f'Remove "{switch}" from {last}.'
            yield Diagnostic("switch", "fail", f"Hooks are switched off by {switch}.", fix)
    only_shared = [settings.path for settings in installs] == [location.root / SHARED]
    if only_shared and not _has_plugin(location):
        message = f"A session that starts in a subdirectory does not load {SHARED}."
        yield Diagnostic("subdirectory", "warn", message, "memex v1 install claude")


def _user_servers_file() -> Path:
    if (older := user_folder() / ".config.json").is_file():  # Claude Code then reads no other
        return older
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json").absolute()


def _local_server(location: Location) -> object:
    """Get the server that `claude mcp add` registered for this project under memex's name."""
    state = JsonSettings.load(_user_servers_file())
    return state.at("projects", location.main.root.as_posix(), "mcpServers", entry.SERVER)


def _diagnose_server(location: Location) -> Iterator[Diagnostic]:
    if CLAUDE.mcp.source(location) in (None, _user_servers_file()):  # these need no approval
        return
    loaded, name = layers(location), entry.SERVER
    if declined := [path for path in loaded if name in as_list(loaded[path].get(_DECLINED))]:
        fix = f'Remove "{name}" from "{_DECLINED}" in {declined[0]}.'
        yield Diagnostic("mcp-switch", "warn", "The MCP server was declined.", fix)
    elif not any(
        name in as_list(settings.get(_APPROVED)) or settings.get("enableAllProjectMcpServers")
        for settings in loaded.values()
    ):
        message = "The MCP server is not approved, so Claude Code asks before it starts it."
        yield Diagnostic("mcp-switch", "warn", message, "memex v1 install claude")


def _batch(call: Json, response: str) -> Json:
    fields = {key: call[key] for key in ("tool_name", "tool_input", "tool_use_id")}
    calls = [fields | {"tool_response": response}]
    return {"hook_event_name": "PostToolBatch", "tool_calls": calls}


def _call(tool: str, **given: object) -> Json:
    return {"tool_name": tool, "tool_input": given, "tool_use_id": f"toolu_{uuid4().hex}"}


def _read(path: Path, text: str) -> list[Json]:
    numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(text.split("\n"), 1))
    return [_batch(_call("Read", file_path=str(path)), numbered)]


def _propose(path: Path, old: str, new: str) -> Json:
    call = _call("Edit", file_path=str(path), old_string=old, new_string=new, replace_all=False)
    return {"hook_event_name": "PreToolUse"} | call


HOOKS: HookSpec = HookSpec(
    events={
        "SessionStart": [ALWAYS],
        "UserPromptSubmit": [ALWAYS],
        "PreToolUse": [f"Bash|{_EDITS}", _OTHER_SERVERS],
        "PostToolUse": [_EDITS],
        "PostToolBatch": [ALWAYS],
        "SubagentStart": [ALWAYS],
        "SubagentStop": [ALWAYS],
        "Stop": [ALWAYS],
        "SessionEnd": [ALWAYS],
    },
    first_entries_limit=(
        "Other MCP servers' file tools are not held beforehand, and only checked after the call."
    ),
    command=entry.shell_command("claude"),
    transcript="session.jsonl",
    personal_file=PERSONAL,
    shared_file=lambda location: location.root / SHARED,
    user_file=user_file,
    encodings=(UTF8, UTF8_BOM, UTF16),
    merges_doubles=True,
    diagnose=_diagnose,
    read=_read,
    propose=_propose,
    end_turn=lambda call, reason: [_batch(call, f"PreToolUse:Edit hook error: {reason}")],
)

CLAUDE: SettingsHost = SettingsHost(
    name="claude",
    title="Claude Code",
    mcp=McpSpec(
        file=".mcp.json",
        entry=entry.server(),
        looks_above=True,
        approval=_APPROVED,
        user_file=_user_servers_file,
        local_server=_local_server,
        is_locked=True,
        diagnose=_diagnose_server,
    ),
    rules=RulesFile(
        file=".claude/rules/memex.md", user_file=lambda: user_folder() / "rules/memex.md"
    ),
    hooks=HOOKS,
    has_plugin=_has_plugin,
    next_step='Start Claude Code here, and accept "Trust this folder?" if it asks.',
    global_next_step="Start Claude Code in any git repository.",
)
