"""An install for every project of the user."""

import threading

import pytest

from memex_v1.cli._support.hosts import apply_plan
from memex_v1.hosts.install import files
from memex_v1.hosts.install.parts import load
from memex_v1.util.errors import MemexError
from tests.cli.user import CODEX_SERVERS, RULES

STATE = '{\n  "numStartups": 1,\n  "projects": {}\n}'
each_host = pytest.mark.parametrize("host", [*RULES, "gemini"])


@each_host
def test_the_home_is_given_back_and_no_repository_is_touched(user, host):
    before, repository = user.own_files(), user.files()
    user.do("install", host, everywhere=True)
    assert user.own_files() != before and user.files() == repository
    assert not user.plan("install", host, everywhere=True).changes
    user.do("uninstall", host, everywhere=True)
    assert user.own_files() == before


@each_host
def test_each_uninstall_leaves_the_other_install(user, host):
    user.do("install", host)
    project = user.files()
    user.do("uninstall", host)
    user.do("install", host, everywhere=True)
    home = user.own_files()
    user.do("install", host)
    assert f"uninstall {host} --global" in " ".join(user.do("uninstall", host).remarks)
    assert user.own_files() == home
    user.do("install", host)
    user.do("uninstall", host, everywhere=True)
    assert user.files() == project


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_home_that_is_a_repository_keeps_its_global_install(user, host):
    user.git("init", cwd=user.home)
    user.do("install", host, everywhere=True)
    before, user.repo = user.own_files(), user.home
    user.do("uninstall", host)
    assert user.own_files() == before


@pytest.mark.parametrize(
    ("host", "variable"),
    [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME"), ("kiro", "KIRO_HOME")],
)
def test_the_hosts_folder_can_be_elsewhere(user, monkeypatch, host, variable):
    monkeypatch.setenv(variable, str(user.root / "else/where"))
    before = user.own_files()
    user.do("install", host, everywhere=True)
    assert list((user.root / "else/where").iterdir()) and user.own_files() == before
    user.do("uninstall", host, everywhere=True)
    assert not (user.root / "else").exists()


def test_no_mcp_leaves_only_the_hooks(user):
    before = user.own_files()
    user.do("install", "claude", everywhere=True)
    user.do("install", "claude", everywhere=True, mcp=False)
    assert {path.name for path in user.own_files() - before.keys()} == {".claude", "settings.json"}


def test_someone_elses_memex_is_left_alone(user):
    file = user.write(user.home / CODEX_SERVERS, theirs := '[mcp_servers.memex]\ncommand = "m"\n')
    [warning] = user.do("install", "codex", everywhere=True).warnings
    assert "another server" in warning and file.read_text() == theirs


def test_claude_codes_state_file_is_made_private(user):
    user.do("install", "claude", everywhere=True)
    assert (user.home / ".claude.json").stat().st_mode & 0o077 == 0


def test_what_claude_code_writes_meanwhile_is_kept(user):
    file = user.write(user.home / ".claude.json", STATE)

    def plan():
        return user.plan("install", "claude", everywhere=True)

    installing = threading.Thread(target=apply_plan, args=(plan(), plan, user.state, False))
    with files.locked(file):
        installing.start()
        installing.join(0.3)
        assert file.read_text() == STATE
        file.write_text(later := STATE.replace("1", "2"))
    installing.join()
    assert load(file).at("numStartups") == 2 and load(file).at("mcpServers", "memex")
    user.do("uninstall", "claude", everywhere=True)
    assert file.read_text() == later


def test_a_lock_that_is_never_released_is_named(user, monkeypatch):
    monkeypatch.setattr(files, "_LOCK_TIMEOUT", 0)
    (user.home / ".claude.json.lock").mkdir()
    with pytest.raises(MemexError, match=r"remove the folder .*\.claude\.json\.lock"):
        user.do("install", "claude", everywhere=True)
