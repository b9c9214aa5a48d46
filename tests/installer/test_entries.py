"""What has been written to users' settings, and trusted there, cannot change."""

import json
import re
from pathlib import Path

import pytest

from memex_v1 import __version__
from memex_v1.daemon.launcher import windows_command, windows_server
from memex_v1.hosts.install import entry, plugin, rules_file
from memex_v1.hosts.registry import HOSTS

ROOT = Path(__file__).parents[2]
LINE = (
    'f="${MEMEX_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/memex}/hook.sh"; set -- HOST; '
    'if [ -r "$f" ]; then . "$f"; else memex v1 hook "$1" 2>/dev/null; fi; exit 0'
)


def load(name):
    return json.loads((ROOT / name).read_text())


def test_the_commands_are_frozen():
    assert HOSTS["claude"].hooks.command == LINE.replace("HOST", "claude")
    assert HOSTS["codex"].hooks.command == f"sh -c '{LINE}'".replace("HOST", "codex")
    assert f"sh -c '{LINE}'".replace("HOST", "plugin") == plugin.COMMAND


def test_the_entries_that_codex_hashes_are_frozen():
    codex = HOSTS["codex"].hooks
    for event, [group] in entry.groups(codex.events, codex.command).items():
        timeout = 3 if event == "SessionEnd" else 5
        assert group == {
            "hooks": [{"type": "command", "command": codex.command, "timeout": timeout}]
        }


def test_the_released_matchers_are_frozen():
    claude, gemini = HOSTS["claude"].hooks.events, HOSTS["gemini"].hooks.events
    assert claude["PreToolUse"][0] == "Bash|Edit|Write|MultiEdit|NotebookEdit"
    assert claude["PostToolUse"][0] == "Edit|Write|MultiEdit|NotebookEdit"
    assert gemini["BeforeTool"][0] == "^(replace|write_file|run_shell_command)$"
    assert gemini["AfterTool"][0] == (
        "^(replace|write_file|run_shell_command"
        "|read_file|grep_search|invoke_agent|read_mcp_resource|mcp_memex_.*)$"
    )


def fired(groups, tool):
    return sum(bool(re.fullmatch(group["matcher"], tool)) for group in groups)


@pytest.mark.parametrize(
    ("tool", "before"),
    [
        ("mcp__files__write_file", 1),
        ("mcp__m__Edit", 1),
        ("mcp__memory__run_agent", 1),
        ("mcp__memex_files__write_file", 1),
        ("mcp__plugin_files_files__edit_file", 1),
        ("mcp__memex__record_decision", 0),
        ("mcp__plugin_memex_memex__record_decision", 0),
    ],
)
def test_a_servers_tool_fires_each_event_at_most_once(tool, before):
    claude = entry.groups(HOSTS["claude"].hooks.events, "")
    assert fired(claude["PreToolUse"], tool) == before
    assert fired(claude["PostToolUse"], tool) == 0  # the batch has its result
    assert fired(plugin.hooks()["PreToolUse"], tool) == before
    assert fired(plugin.hooks()["PostToolUse"], tool) == 1


@pytest.mark.parametrize(
    ("tool", "before"), [("mcp_files_write_file", 1), ("mcp_memex_record_decision", 0)]
)
def test_a_servers_tool_fires_each_event_at_most_once_in_gemini(tool, before):
    groups = entry.groups(HOSTS["gemini"].hooks.events, "")
    assert (fired(groups["BeforeTool"], tool), fired(groups["AfterTool"], tool)) == (before, 1)


def test_the_plugin_has_no_lookahead_which_codex_would_reject():
    assert "(?" not in json.dumps(plugin.hooks())


def test_the_command_for_windows_is_known_as_ours():
    assert entry.is_ours({"command": windows_command("codex")})
    assert entry.is_our_server(windows_server())


def test_the_servers_entry_holds_nothing_that_a_host_would_expand():
    assert "${" not in json.dumps(entry.server())


def test_the_plugin_file_has_every_host_event():
    assert load("hooks/hooks.json") == {"hooks": plugin.hooks()}
    assert set(plugin.hooks()) == {*HOSTS["claude"].hooks.events, *HOSTS["codex"].hooks.events}


def test_the_plugin_carries_the_rules_text():
    assert (ROOT / rules_file.SKILL_FILE).read_text() == plugin.SKILL


def test_the_manifests_agree_with_the_package():
    manifest, market = load(".claude-plugin/plugin.json"), load(".claude-plugin/marketplace.json")
    assert manifest["mcpServers"] == plugin.SERVERS
    assert manifest["version"] == __version__
    assert f"{manifest['name']}@{market['name']}" == plugin.ID
    assert [listed["name"] for listed in market["plugins"]] == [manifest["name"]]
