"""How memex is installed in Codex.

Codex runs a project's hooks only once the user trusts both the project and each hook, and it skips
the others without a word. memex reports on both kinds of trust, and never grants either.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from memex_v1 import __version__
from memex_v1.hosts.common.parsing import as_table
from memex_v1.hosts.common.settings import UTF8
from memex_v1.hosts.install import entry, json_rpc, plugin
from memex_v1.hosts.install.entry import ALWAYS
from memex_v1.hosts.install.formats.json_settings import JsonSettings
from memex_v1.hosts.install.formats.toml_settings import TomlSettings
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.parts import DefaultPart
from memex_v1.hosts.install.rules_file import SKILL, SKILL_FILE, RulesFile
from memex_v1.hosts.install.settings_host import SettingsHost
from memex_v1.hosts.install.specs import HookSpec, McpSpec
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_FILE = ".codex/hooks.json"
# Codex asks the model without the tools of a server that takes over a second to start, as memex's
# does. The other way to make it wait, `required = true`, would end the session where memex is gone.
_GRACE, _GRACE_MS = "mcp_optional_startup_grace_ms", 10_000
_TRUST = 'memex\'s hooks at "Hooks need review". Until then Codex skips them silently.'
_REVIEW = 'Start `codex` here and trust memex\'s hooks at "Hooks need review".'


def _codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def _user_config() -> Path:
    return _codex_home() / "config.toml"


def _config(folder: Path, *keys: str) -> Json:
    """Get a table of the `config.toml` in a folder, which is empty if there is none."""
    return as_table(TomlSettings.load(folder / "config.toml").at(*keys))


def _has_plugin(location: Location) -> bool:
    try:
        return bool(_config(_codex_home(), "plugins", plugin.ID).get("enabled"))
    except MemexError:  # no concern of someone who has memex only in another host
        return False


def _diagnose(location: Location, installs: Sequence[JsonSettings]) -> Iterator[Diagnostic]:
    for folder in (location.main.root / ".codex", _codex_home()):  # the stronger first
        if (enabled := _config(folder, "features").get("hooks")) is False:
            fix = f"Remove `hooks = false` from [features] in {folder / 'config.toml'}."
            yield Diagnostic("switch", "fail", "Hooks are switched off in Codex.", fix)
            return
        if enabled:
            break
    if (listing := _ask_codex(location)) is not None:
        yield from _trust_as_listed(listing, location, by_plugin=not installs)
    else:
        yield _trust_as_configured(location, installs)


def _ask_codex(location: Location) -> Json | None:
    """Ask Codex to list the hooks that it has here. That calls no model and grants nothing."""
    if (codex := shutil.which("codex")) is None:
        return None
    client = {"name": "memex", "version": __version__}
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(location.root)]}},
    ]
    match json_rpc.ask([codex, "app-server"], messages):
        case {"data": [{"hooks": list()} as listing]}:
            return dict(listing)
    return None


def _trust_as_listed(listing: Json, location: Location, by_plugin: bool) -> Iterator[Diagnostic]:
    complaints = [*listing.get("warnings", []), *listing.get("errors", [])]
    for complaint in complaints:
        yield Diagnostic("settings", "warn", f"Codex says: {complaint}")
    listed = filter(entry.is_ours, listing["hooks"])
    ours = [hook for hook in listed if (hook.get("source") == "plugin") == by_plugin]
    reasons = [reason for hook in ours if (reason := _skip_reason(hook))]
    if not (ours or by_plugin or _project_trusted(location)):
        yield _untrusted_project()
    elif not ours:
        fix = "Mend what is reported above." if complaints else "memex v1 install codex"
        yield Diagnostic("trust", "fail", "Codex loads none of memex's hooks here.", fix)
    elif reasons:
        skipped = _skipped(len(reasons), " or ".join(sorted(set(reasons))))
        # Of a project install and a global one, either is enough.
        working = {hook.get("source") for hook in ours}
        working -= {hook.get("source") for hook in ours if _skip_reason(hook)}
        yield replace(skipped, status="warn") if working else skipped
    else:
        yield Diagnostic("trust", "ok", "Codex trusts memex's hooks.")


def _skip_reason(hook: Json) -> str | None:
    if (status := hook.get("trustStatus")) not in ("trusted", "managed"):
        return str(status)
    return None if hook.get("enabled", True) else "disabled"


def _trust_as_configured(location: Location, installs: Sequence[JsonSettings]) -> Diagnostic:
    if installs and not _project_trusted(location):
        installs = [settings for settings in installs if HOOKS.is_global(settings.path)]
        if not installs:
            return _untrusted_project()
    keys = [
        _state_key(str(settings.path), found.event, found.group_index, found.handler_index)
        for settings in installs
        for found in settings.entries()
    ] or [_state_key(f"{plugin.ID}:hooks/hooks.json", event) for event in HOOKS.events]
    states = [_config(_codex_home(), "hooks", "state", key) for key in keys]
    if waiting := [s for s in states if "trusted_hash" not in s or s.get("enabled") is False]:
        return _skipped(len(waiting), "untrusted or disabled")
    message = (
        "Codex's configuration records trust in memex's hooks. Whether they changed since could "
        "not be told, as `codex app-server` gave no answer."
    )
    return Diagnostic("trust", "warn", message, "Put a current `codex` on PATH and check again.")


def _state_key(source: str, event: str, group: int = 0, handler: int = 0) -> str:
    return f"{source}:{re.sub(r'(?<=.)(?=[A-Z])', '_', event).lower()}:{group}:{handler}"


def _project_trusted(location: Location) -> bool:
    roots = (location.root, location.main.root)
    projects = (_config(_codex_home(), "projects", str(root)) for root in roots)
    return any(project.get("trust_level") == "trusted" for project in projects)


def _untrusted_project() -> Diagnostic:
    message = "Codex does not trust this project, so it loads none of its hooks."
    return Diagnostic("trust", "fail", message, CODEX.next_step)


def _skipped(count: int, state: str) -> Diagnostic:
    fix = "Turn memex's hooks on with /hooks in Codex." if state == "disabled" else _REVIEW
    return Diagnostic("trust", "fail", f"Codex skips {count} of memex's hooks: {state}.", fix)


def _diagnose_server(location: Location) -> Iterator[Diagnostic]:
    for folder in (location.root / ".codex", _codex_home()):  # the stronger first
        if (enabled := _config(folder, "mcp_servers", entry.SERVER).get("enabled")) is False:
            fix = f"Remove `enabled = false` from its table in {folder / 'config.toml'}."
            yield Diagnostic("mcp-switch", "warn", "The MCP server is switched off.", fix)
        if enabled is not None:
            return


def _call(event: str, tool: str, command: str) -> Json:
    call = {"tool_name": tool, "tool_input": {"command": command}, "tool_use_id": f"exec-{uuid4()}"}
    return {"hook_event_name": event, "turn_id": "rehearsal"} | call


def _read(path: Path, text: str) -> list[Json]:
    return [_call("PostToolUse", "Bash", f"cat {path.name}") | {"tool_response": text}]


def _propose(path: Path, old: str, new: str) -> Json:
    patch = f"*** Begin Patch\n*** Update File: {path.name}\n@@\n-{old}\n+{new}\n*** End Patch\n"
    return _call("PreToolUse", "apply_patch", patch)


HOOKS: HookSpec = HookSpec(
    # No matchers: a changed entry loses its trust, so these must cover every later need.
    events={
        "SessionStart": [ALWAYS],
        "UserPromptSubmit": [ALWAYS],
        "PreToolUse": [ALWAYS],
        "PostToolUse": [ALWAYS],
        "SubagentStart": [ALWAYS],
        "SubagentStop": [ALWAYS],
        "Stop": [ALWAYS],
        "SessionEnd": [ALWAYS],
    },
    command=entry.any_shell_command("codex"),
    global_command=entry.any_shell_command("global"),
    transcript="rollout-session.jsonl",
    personal_file=_FILE,
    shared_file=lambda location: location.main.root / _FILE,  # a linked worktree's is ignored
    user_file=lambda: _codex_home() / "hooks.json",
    encodings=(UTF8,),
    worktree_folder=".codex",
    diagnose=_diagnose,
    read=_read,
    propose=_propose,
)

CODEX: SettingsHost = SettingsHost(
    name="codex",
    title="Codex",
    mcp=McpSpec(
        file=".codex/config.toml",
        table="mcp_servers",
        entry=entry.server(env_vars=entry.STATE_VARIABLES),  # a server gets few others
        beside=[DefaultPart("time for it to start", _GRACE, _GRACE_MS, _user_config)],
        user_file=_user_config,
        diagnose=_diagnose_server,
    ),
    # A skill, since the only rules that Codex reads are in the user's own AGENTS.md.
    rules=RulesFile(
        file=f".codex/{SKILL_FILE}",
        user_file=lambda: _codex_home() / SKILL_FILE,
        front_matter=SKILL,
    ),
    hooks=HOOKS,
    has_plugin=_has_plugin,
    next_step=f"Start `codex` here, trust the project, then trust {_TRUST}",
    global_next_step=f"Start `codex` and trust {_TRUST}",
)
