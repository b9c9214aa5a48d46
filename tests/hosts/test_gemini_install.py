"""What `install` writes for Gemini CLI, and what `doctor` makes of its settings."""

import json
import re
import subprocess

import pytest

from memex_v1.hosts.gemini.install import GEMINI
from memex_v1.hosts.install import entry
from memex_v1.repo.location import locate

PASTED = re.compile(r"\$(?:(\w+)|\{([^}]+?)(?::-[^}]*)?\})")  # as the client finds variables


@pytest.fixture
def user(shop, tmp_path, monkeypatch):
    """The user's folder, in which the project is trusted."""
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    for name in ("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(shop.repo)
    folder = tmp_path / ".gemini"
    shop.put(folder / "trustedFolders.json", json.dumps({str(shop.repo): "TRUST_FOLDER"}))
    return folder


def troubles(shop):
    location = locate(shop.repo)
    findings = [*GEMINI.hooks.diagnose(location, []), *GEMINI.mcp.diagnose(location)]
    return [finding.check for finding in findings if finding.status != "ok"]


def test_the_client_pastes_no_variable_into_the_entries():
    text = json.dumps([GEMINI.hooks.command, GEMINI.mcp.entry, GEMINI.hooks.events])
    assert all(found[2].endswith("-") for found in PASTED.finditer(text))
    assert entry.is_ours({"command": GEMINI.hooks.command})
    assert entry.is_our_server(GEMINI.mcp.entry)


@pytest.mark.parametrize(
    ("variable", "below"),
    [("MEMEX_HOME", ""), ("XDG_DATA_HOME", "memex"), ("HOME", ".local/share/memex")],
)
def test_the_hook_finds_the_launcher(shop, tmp_path, variable, below):
    folder = tmp_path / 'an "odd" $name'
    shop.put(folder / below / "hook.sh", 'echo "$1"')
    command = ["/bin/sh", "-c", GEMINI.hooks.command]
    assert subprocess.check_output(command, env={variable: str(folder)}) == b"gemini\n"


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({"": "TRUST_FOLDER"}, True),
        ({"/sub": "TRUST_PARENT"}, True),
        ({"/sub": "TRUST_FOLDER"}, False),
        ({"/..": "TRUST_FOLDER", "/././.": "DO_NOT_TRUST"}, False),
    ],
)
def test_the_longest_rule_decides_trust(shop, user, rules, is_trusted):
    rules = {f"{shop.repo}{name}": level for name, level in rules.items()}
    shop.put(user / "trustedFolders.json", f"// Mine.\n{json.dumps(rules)}")
    assert troubles(shop) == ([] if is_trusted else ["trust"])


@pytest.mark.parametrize(
    ("file", "settings", "checks"),
    [
        ("settings.json", {"hooksConfig": {"enabled": False}}, ["switch"]),
        ("settings.json", {"hooksConfig": {"disabled": ["memex"]}}, ["switch"]),
        ("settings.json", {"hooksConfig": {"disabled": ["lint"]}, "mcp": 7}, []),
        ("settings.json", {"mcp": {"excluded": ["memex"]}}, ["mcp-switch"]),
        ("settings.json", {"mcp": {"allowed": ["other"]}}, ["mcp-switch"]),
        ("mcp-server-enablement.json", {"memex": {"enabled": False}}, ["mcp-switch"]),
    ],
)
def test_doctor_names_each_switch(shop, user, file, settings, checks):
    shop.put(user / file, json.dumps(settings))
    assert troubles(shop) == checks


def test_doctor_warns_in_a_subfolder(shop, user, monkeypatch):
    monkeypatch.chdir(shop.repo / "sub")
    assert troubles(shop) == ["folder"]
