"""How memex is installed in Claude Code."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from uuid import uuid4

from memex_v1.hosts.common.settings import UTF8, UTF8_BOM, UTF16
from memex_v1.hosts.install import entry, plugin
from memex_v1.hosts.install.entry import Json
from memex_v1.hosts.install.formats.json_settings import JsonSettings
from memex_v1.hosts.install.hook_spec import HookSpec
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.mcp_spec import McpSpec
from memex_v1.hosts.install.rules_file import RulesFile
from memex_v1.hosts.install.settings_host import SettingsHost
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError

_EDITS = "Edit|Write|MultiEdit|NotebookEdit"
_PERSONAL = ".claude/settings.local.json"
_SHARED = ".claude/settings.json"
_APPROVED, _DECLINED = "enabledMcpjsonServers", "disabledMcpjsonServers"
_MANAGED = Path(
    {
        "darwin": "/Library/Application Support/ClaudeCode",
        "win32": "C:/Program Files/ClaudeCode",
    }.get(sys.platform, "/etc/claude-code"),
    "managed-settings.json",
)


def _folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def _user_file() -> Path:
    return _folder() / "settings.json"


def layers(location: Location, more: Sequence[Path] = ()) -> Iterator[JsonSettings]:
    """The settings that load in this worktree, the weakest first."""
    usual = _user_file(), location.root / _SHARED, location.main.root / _PERSONAL, _MANAGED
    for path in dict.fromkeys([*usual, *more]):
        try:
            yield JsonSettings.load(path)
        except MemexError:  # Claude Code skips it too
            continue


def _has_plugin(location: Location) -> bool:
    enabled: Json = {}
    for settings in layers(location):
        if isinstance(plugins := settings.data.get("enabledPlugins"), dict):
            enabled |= plugins
    return bool(enabled.get(plugin.ID))


def _diagnose(location: Location, installs: Sequence[JsonSettings]) -> Iterator[Diagnostic]:
    loaded = list(layers(location))
    managed = [settings for settings in loaded if settings.path == _MANAGED]
    for switch, places in (("disableAllHooks", loaded), ("allowManagedHooksOnly", managed)):
        last = next((s for s in reversed(places) if switch in s.data), None)
        if last and last.data[switch] is True:
            fix = f'Remove "{switch}" from {last.path}.'
            yield Diagnostic("switch", "fail", f"Hooks are switched off by {switch}.", fix)
    only_shared = [settings.path for settings in installs] == [location.root / _SHARED]
    if only_shared and not _has_plugin(location):
        message = f"A session that starts in a subdirectory does not load {_SHARED}."
        yield Diagnostic("subdirectory", "warn", message, "memex v1 install claude")


def _user_servers_file() -> Path:
    if (older := _folder() / ".config.json").is_file():  # Claude Code then reads no other
        return older
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json").absolute()


def _local_server(location: Location) -> object:
    """From `claude mcp add`."""
    state = JsonSettings.load(_user_servers_file())
    return state.at("projects", location.main.root.as_posix(), "mcpServers", entry.SERVER)


def _diagnose_server(location: Location) -> Iterator[Diagnostic]:
    if CLAUDE.mcp.source(location) in (None, _user_servers_file()):  # these need no approval
        return
    loaded = list(layers(location))
    if declined := next((s for s in loaded if s.lists(_DECLINED, entry.SERVER)), None):
        fix = f'Remove "{entry.SERVER}" from "{_DECLINED}" in {declined.path}.'
        yield Diagnostic("mcp-switch", "warn", "The MCP server was declined.", fix)
    elif not any(
        settings.lists(_APPROVED, entry.SERVER) or settings.at("enableAllProjectMcpServers")
        for settings in loaded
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
        "SessionStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": f"Bash|{_EDITS}",
        "PostToolUse": _EDITS,
        "PostToolBatch": None,
        "SubagentStart": None,
        "SubagentStop": None,
        "Stop": None,
        "SessionEnd": None,
    },
    command=entry.shell_command("claude"),
    transcript="session.jsonl",
    personal_file=_PERSONAL,
    shared_file=lambda location: location.root / _SHARED,
    user_file=_user_file,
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
    rules=RulesFile(file=".claude/rules/memex.md", user_file=lambda: _folder() / "rules/memex.md"),
    hooks=HOOKS,
    has_plugin=_has_plugin,
    next_step='Start Claude Code here, and accept "Trust this folder?" if it asks.',
    global_next_step="Start Claude Code in any git repository.",
)
