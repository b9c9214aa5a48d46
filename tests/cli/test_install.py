import re
import shutil

import pytest

from tests.cli.user import CLAUDE, CLAUDE_SERVERS, CLAUDE_SHARED, CODEX, CODEX_SERVERS, RULES

THEIRS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}
each_host = pytest.mark.parametrize(("host", "file"), [("claude", CLAUDE), ("codex", CODEX)])


@each_host
def test_a_fresh_repository_stays_clean_and_is_given_back(user, host, file):
    before = user.files()
    user.memex("install", host)
    assert "PreToolUse" in user.settings(file)["hooks"]
    assert user.git("status", "--porcelain") == ""
    user.memex("uninstall", host)
    assert user.files() == before


def test_installed_twice(user):
    user.memex("install", "claude")
    before = user.files(user.root)
    assert "Already installed" in user.memex("install", "claude")
    assert user.files(user.root) == before


def test_a_dry_run_shows_the_entries_and_writes_nothing(user):
    before = user.files(user.root)
    assert '+    "PreToolUse": [' in user.memex("install", "codex", "--dry-run")
    assert user.files(user.root) == before


def test_a_dry_run_of_uninstall(user):
    user.memex("install", "claude")
    before = user.files(user.root)
    assert "Would remove" in user.memex("uninstall", "--dry-run")
    assert user.files(user.root) == before


def test_codex_is_left_for_the_user_to_trust(user):
    assert "Hooks need review" in user.memex("install", "codex")
    assert not (user.home / ".codex").exists()


@pytest.mark.parametrize("exclude", [None, b"*.log\r\n*.tmp"])
def test_both_hosts_leave_in_the_order_that_they_came(user, exclude):
    shutil.rmtree(user.repo / ".git/info")
    if exclude:
        user.write(".git/info/exclude", exclude)
    before = user.files()
    user.memex("install", "claude")
    user.memex("install", "codex")
    user.memex("uninstall", "claude")
    assert user.git("status", "--porcelain") == ""
    user.memex("uninstall", "codex")
    assert user.files() == before


def test_an_empty_folder_that_was_there_stays(user):
    (user.repo / ".claude").mkdir()
    user.memex("install", "claude")
    user.memex("uninstall")
    assert list((user.repo / ".claude").iterdir()) == []


def test_later_edits_survive_uninstall(user):
    user.memex("install", "claude")
    settings = user.settings(CLAUDE) | {"model": "opus"}
    settings["hooks"]["Stop"] += THEIRS["hooks"]["Stop"]
    user.write(CLAUDE, settings)
    user.memex("uninstall", "claude")
    assert user.settings(CLAUDE) == THEIRS | {"model": "opus"}


def test_uninstall_after_the_state_folder_was_lost(user):
    before = user.write(CLAUDE, THEIRS).read_bytes()
    user.memex("install", "claude")
    shutil.rmtree(user.state)
    user.memex("uninstall", "claude")
    assert (user.repo / CLAUDE).read_bytes() == before


def test_a_dotfiles_symlink_keeps_its_link_and_mode(user):
    target = user.write(user.home / "dotfiles/claude.json", THEIRS)
    target.chmod(0o640)
    (user.repo / ".claude").mkdir()
    (user.repo / CLAUDE).symlink_to(target)
    before = user.files(target.parent)
    user.memex("install", "claude")
    assert (user.repo / CLAUDE).is_symlink()
    assert "memex" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640
    user.memex("uninstall")
    assert user.files(target.parent) == before


def test_a_dead_symlink(user):
    (user.repo / ".claude").mkdir()
    (user.repo / CLAUDE).symlink_to(user.repo / "absent.json")
    before = user.files()
    user.memex("install", "claude")
    assert "hooks" in user.settings("absent.json")
    user.memex("uninstall")
    assert user.files() == before


def test_the_old_file_is_backed_up_in_private(user):
    before = user.write(CLAUDE, THEIRS).read_bytes()
    user.memex("install", "claude")
    [copy] = user.state.glob("backups/settings.local.json-*/*Z")
    assert copy.read_bytes() == before
    assert user.state.stat().st_mode & 0o077 == 0


def test_a_malformed_file_is_refused_and_nothing_is_touched(user):
    user.write(CLAUDE, '{\n  "model": "opus",\n}')
    before = user.files(user.root)
    said = user.memex("install", "claude", code=1)
    assert CLAUDE in said and "comma" in said
    assert user.files(user.root) == before


def test_a_malformed_file_without_our_hooks_does_not_block_uninstall(user):
    user.memex("install", "claude")
    user.write(CLAUDE_SHARED, "<<<<<<< HEAD")
    user.memex("uninstall")
    assert not (user.repo / CLAUDE).exists()


def test_a_file_where_the_folder_should_be(user):
    user.write(".codex", "")
    assert "should be a folder" in user.memex("install", "codex", code=1)


def test_a_home_that_is_a_repository_keeps_its_global_hooks(user):
    user.git("init", cwd=user.home)
    assert "all your projects" in user.memex("install", "codex", cwd=user.home, code=1)
    assert not (user.home / ".codex").exists()


def test_a_file_that_codex_cannot_read_is_named(user):
    user.write(CODEX, b"\xef\xbb\xbf{}")
    assert "byte-order mark" in user.memex("install", "codex")


def test_a_tracked_file_is_not_excluded(user):
    user.write(CODEX, THEIRS)
    user.git("add", ".")
    user.memex("install", "codex")
    assert CODEX not in (user.repo / ".git/info/exclude").read_text()


def test_shared_entries_are_the_personal_ones_and_show_in_git(user):
    before = user.files()
    user.memex("install", "claude")
    user.memex("install", "claude", "--shared")
    assert user.settings(CLAUDE_SHARED) == user.settings(CLAUDE)
    assert user.status() == {CLAUDE_SHARED, CLAUDE_SERVERS, RULES["claude"]}
    user.memex("uninstall", "claude")
    assert user.files() == before


def test_personal_codex_hooks_are_shared_later(user):
    user.memex("install", "codex")
    user.memex("install", "codex", "--shared")
    assert user.status() == {CODEX, CODEX_SERVERS, RULES["codex"]}


@each_host
def test_from_a_subdirectory_of_a_linked_worktree(user, host, file):
    (deep := user.worktree() / "src").mkdir()
    user.memex("install", host, cwd=deep)
    assert (user.repo / file).exists()
    assert not (deep.parent / file).exists()


def test_codex_gets_its_folder_in_each_linked_worktree(user):
    first = user.worktree("first")
    user.memex("install", "codex")
    second = user.worktree("second")
    user.memex("install", "codex")
    assert (first / ".codex").is_dir() and (second / ".codex").is_dir()
    user.memex("uninstall", "codex")
    assert not (first / ".codex").exists() and not (second / ".codex").exists()


def test_sharing_geminis_settings_leaves_no_copy_to_block_a_merge(user):
    linked = user.worktree()
    user.memex("install", "gemini")
    assert "until they merge" in user.memex("install", "gemini", "--shared")
    assert user.status(cwd=linked) == set()
    user.git("add", ".gemini")
    user.git("commit", "-m", "Share memex")
    user.git("merge", user.git("rev-parse", "HEAD").strip(), cwd=linked)
    assert "BeforeTool" in user.settings(linked / ".gemini/settings.json")["hooks"]


def test_only_naming_hermes_removes_its_install_for_a_repository_that_is_gone(user):
    user.git("init", other := user.root / "other")
    user.memex("install", "hermes", cwd=other)
    other.rename(user.root / "moved")
    assert "Hermes keeps memex" in user.memex("uninstall")
    assert (user.home / ".hermes/plugins/memex").exists()
    user.memex("uninstall", "hermes")
    assert not (user.home / ".hermes").exists()


@pytest.mark.parametrize("is_folder", [True, False], ids=["unreadable", "malformed"])
def test_broken_files_of_hosts_without_memex_trouble_no_command(user, is_folder):
    names = [".gemini/settings.json", ".cursor/mcp.json", ".kiro/settings/mcp.json", CODEX]
    hermes = [user.home / ".hermes" / name for name in ("config.yaml", "active_profile")]
    for path in [*hermes, *(top / name for top in (user.home, user.repo) for name in names)]:
        user.write(path / "inside" if is_folder else path, '{"theme": "dark",}')
    (user.repo / ".cursor/rules").symlink_to("rules")
    user.memex("install", "claude", "--no-mcp")
    assert {finding["host"] for finding in user.doctor()["findings"]} == {"claude", None}
    for flags in ((), ("--global",)):
        assert not re.search("hermes|gemini|cursor|kiro|codex", user.memex("uninstall", *flags))
