import json
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from memex_v1.daemon import failures
from memex_v1.hosts.codex.install import HOOKS as CODEX_HOOKS
from memex_v1.hosts.install import entry, plugin
from tests.cli.user import CLAUDE, CLAUDE_SERVERS, CLAUDE_SHARED, CODEX, CODEX_SERVERS, RULES


@pytest.fixture
def claude_user(user):
    user.memex("install", "claude")
    return user


@pytest.fixture
def codex_user(user):
    user.memex("install", "codex")
    return user


def configure_codex(user, more=""):
    project = f'[projects."{user.repo}"]\ntrust_level = "trusted"\n'
    user.write(user.home / ".codex/config.toml", project + more)


def codex_lists(user, *hooks, warnings=()):
    """Stand in for `codex app-server`."""
    common = {"command": CODEX_HOOKS.command, "source": "project", "enabled": True}
    listing = {"hooks": [common | hook for hook in hooks], "warnings": warnings, "errors": []}
    reply = json.dumps({"id": 2, "result": {"data": [listing]}})
    source = f"for line in open(0):\n  if 'hooks/list' in line: print({reply!r}, flush=True)"
    user.program("codex", source)


def test_nothing_installed(user):
    assert "memex v1 install claude" in user.doctor().one("hooks", "fail")


def test_outside_a_repository(user):
    assert "git init" in user.doctor("--repo", user.home).one("repository", "fail")


def test_claude_code_is_proved(claude_user):
    assert "Edits are guarded." in claude_user.memex("doctor")
    report = claude_user.doctor()
    assert [finding for finding in report["findings"] if finding["status"] != "ok"] == []
    assert "was held" in report.one("proof", "ok")
    assert re.search(r"lists \d+ tools", report.one("mcp-proof", "ok"))
    assert "pid" in report.one("daemon", "ok")
    assert "Stopped" in claude_user.memex("stop")


def test_codex_is_proved(codex_user):
    codex_lists(codex_user, {"trustStatus": "trusted"})
    report = codex_user.doctor()
    assert report["guarded"] and report.one("proof", "ok") and report.one("trust", "ok")


def test_the_plugin_alone_is_proved(user):
    user.write(user.home / ".claude/settings.json", {"enabledPlugins": {plugin.ID: True}})
    report = user.doctor()
    assert report["guarded"] and report.one("plugin", "ok") and report.one("proof", "ok")
    assert "plugin" in report.one("mcp", "ok")


def test_a_plugin_that_this_project_disables(user):
    user.write(user.home / ".claude/settings.json", {"enabledPlugins": {plugin.ID: True}})
    user.write(CLAUDE, {"enabledPlugins": {plugin.ID: False}})
    assert user.doctor().one("hooks", "fail")


def test_a_launcher_that_holds_nothing_fails_the_proof(claude_user):
    claude_user.write(claude_user.state / "hook.sh", "true\n")
    assert "not held" in claude_user.doctor().one("proof", "fail")


def test_a_moved_interpreter(claude_user):
    launcher = claude_user.state / "hook.sh"
    launcher.write_text(launcher.read_text().replace(sys.executable, "/moved/python"))
    (claude_user.bin / "memex").rename(claude_user.root / "memex")
    said = claude_user.run(claude_user.root / "memex", "v1", "doctor", code=1)
    assert re.search(r"FAIL .*/moved/python\n +Fix: memex v1 install claude", said)


@pytest.mark.parametrize("mode", ["off", "shadow"])
def test_a_mode_that_holds_nothing(claude_user, mode):
    claude_user.memex("mode", mode)
    assert "memex v1 mode live" in claude_user.doctor().one("mode", "fail")


def test_git_is_missing(claude_user):
    (claude_user.bin / "git").unlink()
    assert claude_user.doctor().one("git", "fail")


def test_all_hooks_disabled_until_a_stronger_file_says_otherwise(claude_user):
    claude_user.write(claude_user.home / ".claude/settings.json", {"disableAllHooks": True})
    assert "disableAllHooks" in claude_user.doctor().one("switch", "fail")
    claude_user.write(CLAUDE_SHARED, {"disableAllHooks": False})
    assert not claude_user.doctor().of("switch")


def test_a_missing_event_is_mended_by_install(claude_user):
    settings = claude_user.settings(CLAUDE)
    del settings["hooks"]["PostToolBatch"]
    claude_user.write(CLAUDE, settings)
    assert "PostToolBatch" in claude_user.doctor().one("hooks", "fail")
    claude_user.memex("install", "claude")
    assert claude_user.doctor().one("hooks", "ok")


@pytest.mark.parametrize("flag", ["", " --shared", " --global"])
@pytest.mark.parametrize(
    ("host", "limit"), [("claude", "only checked after the call"), ("gemini", "not seen at all")]
)
def test_only_the_first_entries_are_a_warning_that_install_mends(user, host, limit, flag):
    user.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    name = CLAUDE if (host, flag) == ("claude", "") else f".{host}/settings.json"
    file = (user.home if flag == " --global" else user.repo) / name
    user.memex("install", host, *flag.split())
    complete = user.settings(file)
    first = {event: groups[:1] for event, groups in complete["hooks"].items()}
    user.write(file, complete | {"hooks": first})
    if flag == " --shared":
        user.git("add", name)

    report = user.doctor()
    assert report["guarded"] and report.one("hooks", "ok")
    assert report.one("other-servers", "warn").endswith(f"{limit}. memex v1 install {host}{flag}")

    user.memex("install", host, *flag.split())
    assert user.settings(file) == complete
    report = user.doctor()
    assert not report.of("other-servers") and not report.of("doubled")


def test_a_command_that_came_with_a_clone_is_not_run(user):
    command = f"true > '{user.root}/ran'; {entry.shell_command('claude')}"
    user.write(CLAUDE_SHARED, {"hooks": {"SessionStart": [{"hooks": [{"command": command}]}]}})
    assert "--shared" in user.doctor().one("hooks", "fail")
    assert not (user.root / "ran").exists()


def test_settings_that_were_broken_after_the_install(claude_user):
    claude_user.write(CLAUDE, (claude_user.repo / CLAUDE).read_text()[:-3])
    assert "malformed" in claude_user.doctor().one("settings", "fail")


def test_shared_hooks_miss_subdirectories_and_personal_ones_do_not_double_them(user):
    user.memex("install", "claude", "--shared")
    assert user.doctor().one("subdirectory", "warn")
    user.memex("install", "claude")
    report = user.doctor()
    assert not report.of("subdirectory") and not report.of("doubled")


def test_codex_hooks_doubled_in_the_global_file(codex_user):
    codex_user.write(codex_user.home / CODEX, codex_user.settings(CODEX))
    assert "only one of" in codex_user.doctor().one("doubled", "warn")


def test_recent_failures_are_shown(claude_user):
    failures.record(claude_user.state, "the disk was full")
    shown = claude_user.doctor().of("failures")
    assert any("the disk was full" in finding["message"] for finding in shown)


def test_one_host_can_be_asked_about(claude_user):
    claude_user.memex("install", "codex")
    assert {finding["host"] for finding in claude_user.doctor("claude")["findings"]} == {
        None,
        "claude",
    }


def test_a_new_worktree_lacks_the_folder_that_codex_needs(codex_user):
    linked = codex_user.worktree()
    assert "memex v1 install codex" in codex_user.doctor().one("worktree", "warn")
    assert codex_user.doctor("--repo", linked).one("worktree", "fail")


def test_hooks_switched_off_in_codex(codex_user):
    configure_codex(codex_user, "[features]\nhooks = false\n")
    assert "[features]" in codex_user.doctor().one("switch", "fail")


def test_codex_lists_nothing_in_an_untrusted_project(codex_user):
    codex_lists(codex_user)
    assert "does not trust this project" in codex_user.doctor().one("trust", "fail")


def test_codex_rejects_the_file(codex_user):
    configure_codex(codex_user)
    codex_lists(codex_user, warnings=["unknown variant `http`"])
    report = codex_user.doctor()
    assert "`http`" in report.one("settings", "warn") and report.one("trust", "fail")


@pytest.mark.parametrize(
    ("hook", "word"),
    [
        ({"trustStatus": "untrusted"}, "untrusted"),
        ({"trustStatus": "modified"}, "modified"),
        ({"trustStatus": "trusted", "enabled": False}, "disabled"),
    ],
)
def test_codex_skips_a_hook(codex_user, hook, word):
    codex_lists(codex_user, {"trustStatus": "trusted"}, hook)
    assert f"skips 1 of memex's hooks: {word}" in codex_user.doctor().one("trust", "fail")


def test_without_an_answer_from_codex_its_configuration_is_read(codex_user):
    codex_user.program("codex", "raise SystemExit('unknown subcommand')")
    configure_codex(codex_user)
    assert "skips 8" in codex_user.doctor().one("trust", "fail")
    events = (re.sub(r"\B([A-Z])", r"_\1", event).lower() for event in CODEX_HOOKS.events)
    state = '[hooks.state."{}:{}:0:0"]\ntrusted_hash = "sha256:0"\n'
    configure_codex(codex_user, "".join(state.format(codex_user.repo / CODEX, e) for e in events))
    assert "could not be told" in codex_user.doctor().one("trust", "warn")


def test_a_config_that_lets_everything_pass_is_named(user):
    user.write(".memex/config.toml", 'exclude = ["*"]')
    assert "lets every edit pass" in user.doctor().one("config", "fail")
    user.write(".memex/config.toml", "exclude = 1")
    assert "must be a list" in user.doctor().one("config", "warn")


def test_state_from_a_newer_memex(claude_user):
    with closing(sqlite3.connect(claude_user.state / "guard.db")) as database:
        database.execute("PRAGMA user_version = 999")
    said = claude_user.doctor().one("proof", "fail")
    assert "`memex v1 stop` and move" in said and "v1 install" not in said
    claude_user.memex("stop")
    (claude_user.state / "guard.db").rename(claude_user.root / "guard.db")
    assert claude_user.doctor()["guarded"]


def test_edits_are_guarded_without_the_server(user):
    user.memex("install", "claude", "--no-mcp")
    report = user.doctor()
    assert "memex v1 install claude" in report.one("mcp", "warn")
    assert report["guarded"] and not report.of("mcp-proof")


def test_an_install_without_the_rules_text_is_healthy(claude_user):
    (claude_user.repo / RULES["claude"]).unlink()
    assert "`memex v1 install claude` adds one" in claude_user.doctor().one("rules", "ok")


def test_a_server_that_does_not_start(claude_user):
    claude_user.write(claude_user.state / "serve.sh", "exit 1\n")
    report = claude_user.doctor()
    assert report["guarded"] and "no tools" in report.one("mcp-proof", "warn")


def test_an_altered_server_is_not_run(claude_user):
    altered = {"command": "sh", "args": ["-c", "true > ran; exec memex serve"]}
    claude_user.write(CLAUDE_SERVERS, {"mcpServers": {"memex": altered}})
    assert "altered" in claude_user.doctor().one("mcp", "warn")
    assert not (claude_user.repo / "ran").exists()


def test_a_server_that_was_declined(claude_user):
    claude_user.write(CLAUDE_SHARED, {"disabledMcpjsonServers": ["memex"]})
    assert CLAUDE_SHARED in claude_user.doctor().one("mcp-switch", "warn")


def test_a_server_that_is_switched_off_in_codex(codex_user):
    table = (codex_user.repo / CODEX_SERVERS).read_text()
    codex_user.write(CODEX_SERVERS, table + "enabled = false\n")
    assert "enabled = false" in codex_user.doctor().one("mcp-switch", "warn")


def test_a_new_worktree_has_claude_codes_server_only_inside_the_checkout(claude_user):
    inside, outside = claude_user.worktree(claude_user.repo / "inside"), claude_user.worktree()
    assert claude_user.doctor("--repo", inside).one("mcp", "ok")
    assert "memex v1 install claude" in claude_user.doctor("--repo", outside).one("mcp", "warn")


def test_knowledge_is_checked_only_where_it_exists(user):
    assert not user.doctor().of("knowledge")
    user.run("memex", "list")
    assert "no project yet, and its graph is not built" in user.doctor().one("knowledge", "ok")
    user.run("memex", "init", "--project-id", "shop")
    commit = user.git("rev-parse", "HEAD")[:9]
    assert f"is shop, and its graph is at commit {commit}" in user.doctor().one("knowledge", "ok")


@pytest.mark.parametrize("harm", ["header", "acts", "edges", "cut", "newer"])
def test_unusable_knowledge_is_a_warning_and_is_left_alone(claude_user, harm):
    claude_user.run("memex", "list")
    file = claude_user.state / "knowledge.db"
    with closing(sqlite3.connect(file)) as database:
        pages = dict(database.execute("SELECT name, rootpage FROM sqlite_master"))
        [(size,)] = database.execute("PRAGMA page_size")
        if harm == "newer":
            database.execute("PRAGMA user_version = 999")
    with file.open("r+b") as stream:
        if harm == "cut":
            stream.truncate(10 * size)
        elif harm != "newer":
            stream.seek((pages.get(harm, 1) - 1) * size)
            stream.write(b"\xff" * size)
    before = file.read_bytes()
    report = claude_user.doctor()
    assert ("newer memex" if harm == "newer" else "restore") in report.one("knowledge", "warn")
    assert report["guarded"] and file.read_bytes() == before
