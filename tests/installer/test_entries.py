"""What has been written to users' settings, and trusted there, cannot change."""

import json
from pathlib import Path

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
    for event, group in entry.groups(codex.events, codex.command).items():
        timeout = 3 if event == "SessionEnd" else 5
        assert group == {
            "hooks": [{"type": "command", "command": codex.command, "timeout": timeout}]
        }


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
