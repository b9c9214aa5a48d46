"""How memex is installed in Gemini CLI.

One file holds the hooks and the MCP server, and only that of the folder where it starts counts.
In a folder that the user does not trust it runs neither. memex reports on that and never grants it.
"""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from memex_v1.hosts.common.parsing import as_list, as_table
from memex_v1.hosts.common.settings import UTF8
from memex_v1.hosts.gemini.settings import FOLDER, NAME, lookup
from memex_v1.hosts.install import entry
from memex_v1.hosts.install.entry import ALWAYS, Events, Groups
from memex_v1.hosts.install.formats.json_settings import JsonSettings
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.rules_file import SKILL, SKILL_FILE, RulesFile
from memex_v1.hosts.install.settings_host import SettingsHost
from memex_v1.hosts.install.specs import HookSpec, McpSpec
from memex_v1.repo.location import Location
from memex_v1.util.json_types import Json

_FILE = f"{FOLDER}/{NAME}"
_WRITERS = "replace|write_file|run_shell_command"
_OTHERS = "read_file|grep_search|invoke_agent|read_mcp_resource|mcp_memex_.*"
_OTHER_SERVERS = "^mcp_(?!memex_).*"
_TRUST = "Until then Gemini CLI runs no hook and no MCP server."


def _user_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), FOLDER).absolute()


def _user_file() -> Path:
    return _user_folder() / NAME


def _layers(location: Location) -> list[Path]:
    """List the settings files that apply, the stronger first."""
    return [location.root / _FILE, _user_file()]


def _groups(events: Events, command: str) -> Groups:
    """Build groups as Gemini CLI takes them: timeouts in milliseconds, and a name to show."""
    groups = entry.groups(events, command)
    for group in chain.from_iterable(groups.values()):
        [handler] = group["hooks"]
        handler |= {"timeout": handler["timeout"] * 1000, "name": entry.SERVER}
    return groups


def _diagnose(location: Location, installs: Sequence[JsonSettings]) -> Iterator[Diagnostic]:
    layers = _layers(location)
    file, enabled = next(lookup(layers, "hooksConfig", "enabled"), (None, True))
    if enabled is False:
        fix = f'Remove "enabled": false from "hooksConfig" in {file}.'
        yield Diagnostic("switch", "fail", "Hooks are switched off in Gemini CLI.", fix)
    for file, names in lookup(layers, "hooksConfig", "disabled"):
        if entry.SERVER in as_list(names):
            fix = f"Run `/hooks enable {entry.SERVER}` in Gemini CLI."
            yield Diagnostic("switch", "fail", f"memex's hooks are disabled in {file}.", fix)
    if _is_trusted(location.root):
        yield Diagnostic("trust", "ok", "Gemini CLI trusts this folder.")
    else:
        message = "Gemini CLI does not trust this folder, so it runs no hook here."
        yield Diagnostic("trust", "fail", message, "Start `gemini` here and trust the folder.")
    here, files = Path.cwd().resolve(), [settings.path for settings in installs]
    if location.root in here.parents and _user_file() not in files:
        message = f"A session has memex's hooks only if it starts in {location.root}, not here."
        yield Diagnostic("folder", "warn", message, "Start it there, or install with --global.")


def _is_trusted(root: Path) -> bool:
    """Decide as the client does: by the longest of the rules that cover the folder."""
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if (_user_file(), False) in lookup([_user_file()], "security", "folderTrust", "enabled"):
        return True
    file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    _, rules = next(lookup([Path(file or _user_folder() / "trustedFolders.json")]), (None, {}))
    for folder, level in sorted(as_table(rules).items(), key=lambda rule: -len(rule[0])):
        covered = os.path.dirname(folder) if level == "TRUST_PARENT" else folder
        if root.is_relative_to(os.path.realpath(covered)):
            return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _diagnose_server(location: Location) -> Iterator[Diagnostic]:
    layers, name = _layers(location), entry.SERVER
    fixes = [
        f'Remove "{name}" from "mcp.excluded" in {file}.'
        for file, names in lookup(layers, "mcp", "excluded")
        if name in as_list(names)
    ]
    fixes += (
        f'Add "{name}" to "mcp.allowed" in {file}.'
        for file, names in lookup(layers, "mcp", "allowed")
        if names and name not in as_list(names)
    )
    switches = lookup([_user_folder() / "mcp-server-enablement.json"], name, "enabled")
    fixes += (f"gemini mcp enable {name}" for _, enabled in switches if enabled is False)
    for fix in fixes:
        yield Diagnostic("mcp-switch", "warn", "The MCP server is switched off.", fix)


def _read(path: Path, text: str) -> list[Json]:
    call = {"tool_name": "read_file", "tool_input": {"file_path": path.name}}
    return [{"hook_event_name": "AfterTool", "tool_response": {"llmContent": text}} | call]


def _propose(path: Path, old: str, new: str) -> Json:
    given = {"file_path": path.name, "old_string": old, "new_string": new}
    return {"hook_event_name": "BeforeTool", "tool_name": "replace", "tool_input": given}


GEMINI: SettingsHost = SettingsHost(
    name="gemini",
    title="Gemini CLI",
    mcp=McpSpec(
        file=_FILE,
        entry=entry.unexpanded_server(),
        encodings=(UTF8,),
        comments=True,
        user_file=_user_file,
        diagnose=_diagnose_server,
    ),
    # A skill, since the only rules that it reads are in the user's own GEMINI.md.
    rules=RulesFile(
        file=f"{FOLDER}/{SKILL_FILE}",
        user_file=lambda: _user_folder() / SKILL_FILE,
        front_matter=SKILL,
    ),
    hooks=HookSpec(
        events={
            "SessionStart": [ALWAYS],
            "BeforeAgent": [ALWAYS],
            "BeforeTool": [f"^({_WRITERS})$", _OTHER_SERVERS],
            "AfterTool": [f"^({_WRITERS}|{_OTHERS})$", _OTHER_SERVERS],
            "AfterAgent": [ALWAYS],
            "SessionEnd": [ALWAYS],
        },
        first_entries_limit=(
            "Other MCP servers' file tools are not held beforehand, and not seen at all."
        ),
        command=entry.unexpanded_command("gemini"),
        groups=_groups,
        transcript="session.jsonl",
        personal_file=_FILE,
        in_each_worktree=True,
        shared_file=lambda location: location.root / _FILE,
        user_file=_user_file,
        encodings=(UTF8,),
        comments=True,
        merges_doubles=True,
        diagnose=_diagnose,
        read=_read,
        propose=_propose,
    ),
    next_step=f"Start `gemini` in this worktree's top folder, and trust it. {_TRUST}",
    global_next_step=f"Start `gemini` in a project, and trust its folder. {_TRUST}",
)
