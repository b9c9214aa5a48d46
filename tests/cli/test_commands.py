import json
import sys

import pytest

from memex_v1 import __version__
from memex_v1.hosts.install import entry
from tests.cli.user import CLAUDE

COMMANDS = ["install", "uninstall", "doctor", "mode", "rollback", "stop", "demo"]


def test_the_version(user):
    assert user.run("memex", "--version") == f"memex {__version__}\n"


def test_help_imports_nothing_slow(user):
    trace = user.run(sys.executable, "-X", "importtime", "-m", "memex_v1", "--help")
    imported = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
    assert not imported & {"rich", "starlette", "bs4", "git", "tree_sitter", "memex_v1.hosts"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_repo(user, command):
    assert "--repo" in user.memex(command, "--help")


def test_a_repository_named_from_elsewhere(user):
    user.memex("install", "claude", "--repo", user.repo, cwd=user.home)
    assert (user.repo / CLAUDE).exists()


def test_outside_a_repository(user):
    assert "git init" in user.memex("mode", cwd=user.home, code=1)


def test_a_mistyped_repo_is_not_taken_for_its_parent(user):
    assert "does not exist" in user.memex("install", "claude", "--repo", "typo", code=1)


def test_an_unknown_host(user):
    assert "Use claude, codex, " in user.memex("install", "emacs", code=2)


def test_a_wrong_choice_is_named_plainly(user):
    said = user.run("memex", "keys", "add", "x", "--role", "writer", code=2)
    assert "'--role': 'writer' is not one of" in said


def test_an_empty_export_claims_no_project(user):
    said = user.run("memex", "export", "--all", "all.jsonl")
    assert "is empty" in said and "Exported" not in said


def test_a_folder_name_cannot_control_the_terminal(user):
    folder = user.root / "red\x1b[31m\x9b\udcff"
    user.git("init", "--quiet", folder)
    said = user.memex("install", "claude", cwd=folder) + user.memex("mode", "off", cwd=folder)
    assert r"red\x1b[31m\x9b\udcff" in said
    assert said.replace("\n", "").isprintable()


def test_a_linked_worktree_has_a_mode_of_its_own(user):
    linked = user.worktree()
    user.memex("mode", "shadow", cwd=linked)
    assert (user.memex("mode"), user.memex("mode", cwd=linked)) == ("live\n", "shadow\n")


def test_rollback_reaches_every_worktree_and_keeps_the_hooks(user):
    user.memex("install", "claude")
    own, follower = user.worktree("own"), user.worktree("follower")
    user.memex("mode", "live", cwd=own)
    user.memex("rollback", cwd=follower)
    assert {user.memex("mode", cwd=root) for root in (user.repo, own, follower)} == {"off\n"}
    assert (user.repo / CLAUDE).exists()
    user.memex("mode", "live")
    assert user.memex("mode", cwd=follower) == "live\n"


def test_stop_when_nothing_runs(user):
    assert "not running" in user.memex("stop", cwd=user.home)


@pytest.mark.parametrize("arguments", [[], ["--nonsense"], ["claude", "extra"], ["emacs"]])
def test_the_hook_command_never_fails(user, arguments):
    user.memex("hook", *arguments, stdin="not json")


@pytest.mark.parametrize("command", [entry.shell_command, entry.any_shell_command])
def test_a_teammate_without_memex_notices_nothing(user, command):
    (user.bin / "memex").unlink()
    before = user.files(user.root)
    assert user.run("sh", "-c", command("codex"), stdin="{}") == ""
    assert user.files(user.root) == before


def test_a_teammate_with_memex_needs_no_install(user):
    payload = {"hook_event_name": "Stop", "session_id": "s", "cwd": str(user.repo)}
    user.run("sh", "-c", entry.shell_command("claude"), stdin=json.dumps(payload))
    assert (user.state / "hook.sh").exists()


def test_the_demo_shows_a_hold_and_leaves_nothing(user):
    (scratch := user.root / "tmp").mkdir()
    user.env["TMPDIR"] = str(scratch)
    before = user.files(user.root)
    said = user.memex("demo", cwd=user.home)
    assert "+ def price(item, currency, limit=5):" in said
    assert "+ def price(item, currency, region, limit=5):" in said
    assert user.files(user.root) == before
