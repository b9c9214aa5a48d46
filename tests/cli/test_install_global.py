"""`--global` on the command line, and in `doctor`."""

import json

import pytest

from tests.cli.test_doctor import codex_lists


def test_it_needs_no_repository_and_only_it_removes_it(user):
    assert "in any repository" in user.memex("install", "claude", "--global", cwd=user.home)
    assert "all your projects" in user.doctor("--repo", user.home).one("global", "ok")
    report = user.doctor()
    assert report["guarded"] and "all your projects" in report.one("hooks", "ok")
    assert ".claude.json" in report.one("mcp", "ok") and "memex.md" in report.one("rules", "ok")
    assert "uninstall claude --global" in user.memex("uninstall")
    user.memex("uninstall", "--global", cwd=user.home)
    assert not list(user.home.glob(".claude*"))


def test_a_dry_run_and_a_refusal_write_nothing(user):
    before = user.files(user.root)
    assert "Would create" in user.memex("install", "codex", "--global", "--dry-run")
    assert "Choose one" in user.memex("install", "codex", "--global", "--shared", code=2)
    assert user.files(user.root) == before


def test_beside_a_project_install_codex_is_not_doubled_and_needs_no_folder_in_a_worktree(user):
    user.memex("install", "codex")
    user.memex("install", "codex", "--global")
    codex_lists(user, {"trustStatus": "untrusted"}, {"trustStatus": "trusted", "source": "user"})
    report = user.doctor("--repo", user.worktree())
    assert report["guarded"] and not report.of("doubled") and not report.of("worktree")
    assert "skips 1" in report.one("trust", "warn")


def test_altered_global_hooks_name_their_own_fix(user):
    user.write(
        user.home / ".claude/settings.json",
        {"hooks": {"Stop": [{"hooks": [{"command": "memex v1 hook claude"}]}]}},
    )
    assert "install claude --global" in user.doctor().one("hooks", "fail")


@pytest.mark.parametrize("indent", [None, 2])
def test_a_dry_run_shows_no_key_and_little_else_of_the_users_file(user, indent):
    projects = {f"/code/project-{number}": {"visits": number} for number in range(500)}
    state = {"projects": projects, "userID": "f00d", "primaryApiKey": f"sk-ant-{'a1B2' * 9}"}
    user.write(user.home / ".claude.json", json.dumps(state, indent=indent))
    said = user.memex("install", "claude", "--global", "--dry-run")
    assert '"memex"' in said and "[hidden]" in said
    assert not any(text in said for text in ("a1B2", "f00d", "project-"))
