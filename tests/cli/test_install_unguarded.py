"""Cursor and Kiro, which get the MCP server and the rules text, and no hooks."""

import pytest

from tests.cli.user import RULES

SERVERS = {"cursor": ".cursor/mcp.json", "kiro": ".kiro/settings/mcp.json"}


@pytest.mark.parametrize("host", SERVERS)
def test_install_and_doctor_say_what_is_not_to_be_expected(user, host):
    said = user.memex("install", host)
    assert "not guarded" in said and "not been tried on the real client" in said
    report = user.doctor()
    assert "not been tried on the real client" in report.one("unguarded", "warn")
    assert report.one("mcp-proof", "ok") and not report["guarded"] and not report.of("hooks")


def test_doctor_names_them_beside_a_guarded_host(user):
    assert "install cursor" in user.doctor("cursor").one("hooks", "fail")
    user.memex("install", "cursor")
    user.memex("install", "claude", "--no-mcp")
    assert "Edits are guarded, except in Cursor." in user.memex("doctor")


def test_with_no_server_there_is_nothing_to_install(user):
    user.commit(SERVERS["kiro"], "// The team's\n{}")
    assert "uninstall kiro" in user.memex("install", "kiro", "--no-mcp", code=2)
    assert "--shared" in user.memex("install", "kiro", code=1)
    user.memex("install", "kiro", "--shared")
    assert user.status() == {SERVERS["kiro"], RULES["kiro"]}


def test_cursors_entry_starts_the_server_in_the_workspace(user):
    user.memex("install", "cursor")
    server = user.settings(SERVERS["cursor"])["mcpServers"]["memex"]
    user.write(user.state / "serve.sh", "pwd; exit\n")

    def started_in(workspace):
        arguments = (word.replace("${workspaceFolder}", str(workspace)) for word in server["args"])
        return user.run(server["command"], *arguments, cwd=user.root).strip()

    assert started_in(user.repo) == str(user.repo)
    assert started_in("${workspaceFolder}") == str(user.root)
    user.env["WORKSPACE_FOLDER_PATHS"] = str(user.repo)
    assert started_in(user.home) == str(user.repo)


@pytest.mark.parametrize("host", SERVERS)
@pytest.mark.parametrize("flags", [(), ("--global",)])
def test_a_list_that_is_a_link_to_claudes_is_left_to_claude(user, host, flags):
    folder, name = (user.home, ".claude.json") if flags else (user.repo, ".mcp.json")
    claudes = user.write(folder / name, original := b'{ "mcpServers": { } }')
    (link := folder / SERVERS[host]).parent.mkdir(parents=True)
    link.symlink_to(claudes)
    user.memex("install", "claude", *flags)
    installed = claudes.read_bytes()
    assert "is the same file as" in user.memex("install", host, *flags, code=1)
    assert "Nothing to remove" in user.memex("uninstall", host, *flags)
    assert claudes.read_bytes() == installed and not user.doctor().of("unguarded")
    user.memex("uninstall", *flags)
    assert claudes.read_bytes() == original
