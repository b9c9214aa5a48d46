"""`install` and the MCP server."""

import shutil
import sys

import pytest

from memex_v1.hosts.install import entry
from memex_v1.hosts.install.parts import load
from memex_v1.hosts.registry import HOSTS
from tests.cli.user import CLAUDE, CLAUDE_SERVERS, CODEX_SERVERS

APPROVED = "enabledMcpjsonServers"
LISTS = {
    "claude": '{"mcpServers": {"NAME": {"command": "memex", "args": ["serve"]}}}',
    "codex": '[mcp_servers.NAME]\ncommand = "memex"\nargs = ["serve"]\n',
}
GLOBAL = {"claude": ".claude.json", "codex": ".codex/config.toml"}


@pytest.fixture(params=LISTS)
def host(request):
    return request.param


@pytest.fixture
def file(host):
    return HOSTS[host].mcp.file


def listing(host, name):
    return LISTS[host].replace("NAME", name)


def has_server(host, root):
    mcp = HOSTS[host].mcp
    return mcp.part.found(load(root / mcp.file)) == mcp.entry


def test_each_worktree_gets_the_server_unseen_by_git(user, host):
    linked = user.worktree()
    before = user.files(), user.files(linked)
    user.memex("install", host, cwd=linked)
    assert has_server(host, user.repo) and has_server(host, linked)
    assert user.status() == user.status(cwd=linked) == set()
    user.memex("uninstall")
    assert (user.files(), user.files(linked)) == before


def test_claude_code_may_start_the_server_and_is_given_no_permission(user):
    user.memex("install", "claude")
    assert user.settings(CLAUDE) | {"hooks": None} == {"hooks": None, APPROVED: ["memex"]}


def test_the_server_is_added_to_an_install_and_taken_out_of_it(user, host, file):
    user.memex("install", host, "--no-mcp")
    hooks_only = user.files()
    assert not (user.repo / file).exists()
    user.memex("install", host)
    assert has_server(host, user.repo)
    user.memex("install", host, "--no-mcp")
    assert user.files() == hooks_only


def test_a_tracked_list_takes_shared(user, host, file):
    user.commit(file, listing(host, "db"))
    assert "--shared" in user.memex("install", host)
    assert user.status() == set()
    user.memex("install", host, "--shared")
    assert has_server(host, user.repo) and file in user.status()
    user.memex("uninstall")
    assert user.status() == set()


def test_a_list_that_one_branch_tracks_costs_the_others_nothing(user):
    linked = user.worktree()
    user.commit(CLAUDE_SERVERS, listing("claude", "db"))
    user.memex("install", "claude")
    assert has_server("claude", linked) and user.settings(CLAUDE)[APPROVED] == ["memex"]
    assert user.status() == user.status(cwd=linked) == set()


def test_a_link_to_a_tracked_list_is_left_alone(user):
    user.commit("servers.json", listing("claude", "db"))
    (user.repo / CLAUDE_SERVERS).symlink_to("servers.json")
    assert "git tracks" in user.memex("install", "claude")
    assert user.status() == {CLAUDE_SERVERS}
    assert APPROVED not in user.settings(CLAUDE)


def test_the_teams_entry_is_approved_and_outlasts_a_personal_no_mcp(user):
    user.commit(CLAUDE_SERVERS, {"mcpServers": {"memex": entry.server()}})
    assert "not registered" not in user.memex("install", "claude")
    assert user.settings(CLAUDE)[APPROVED] == ["memex"]
    user.memex("install", "claude", "--no-mcp")
    assert APPROVED not in user.settings(CLAUDE) and user.status() == set()


def test_a_list_that_is_yet_to_be_committed_is_not_hidden(user, host, file):
    user.write(file, listing(host, "db"))
    user.memex("install", host)
    assert has_server(host, user.repo) and user.status() == {file}


def test_sharing_leaves_no_copy_in_the_way_of_a_merge(user, host, file):
    linked = user.worktree()
    user.memex("install", host)
    user.memex("install", host, "--shared")
    assert user.status(cwd=linked) == set()
    assert str(user.root) not in (text := (user.repo / file).read_text())
    assert sys.executable not in text


@pytest.mark.parametrize("is_global", [False, True])
def test_someone_elses_memex_is_left_alone(user, host, file, is_global):
    theirs = user.write(user.home / GLOBAL[host] if is_global else file, listing(host, "memex"))
    assert f'{theirs} has another server named "memex"' in user.memex("install", host)
    assert not has_server(host, user.repo)
    assert host == "codex" or APPROVED not in user.settings(CLAUDE)
    user.memex("uninstall")
    assert theirs.read_text() == listing(host, "memex")


def test_approvals_that_were_there_stay(user):
    user.write(CLAUDE, {APPROVED: ["memex", "db"]})
    user.memex("install", "claude")
    user.write(CLAUDE, user.settings(CLAUDE) | {"model": "opus"})
    user.memex("uninstall")
    assert user.settings(CLAUDE) == {APPROVED: ["memex", "db"], "model": "opus"}


def test_a_malformed_list_is_refused_unless_it_is_not_needed(user, host, file):
    user.write(file, "<<<<<<< HEAD")
    before = user.files(user.root)
    assert f"{file} is malformed" in user.memex("install", host, code=1)
    assert user.files(user.root) == before
    user.memex("install", host, "--no-mcp")
    user.memex("uninstall")


def test_a_link_to_the_global_list_is_not_written(user, host, file):
    theirs = user.write(user.home / GLOBAL[host], listing(host, "db"))
    (user.repo / file).parent.mkdir(exist_ok=True)
    (user.repo / file).symlink_to(theirs)
    assert "all your projects" in user.memex("install", host)
    assert theirs.read_text() == listing(host, "db")


def test_a_list_that_the_host_cannot_read_is_named(user, host, file):
    user.write(file, listing(host, "db").encode("utf-16"))
    assert "which is UTF-16" in user.memex("install", host)


@pytest.mark.parametrize("is_global", [False, True])
def test_codex_waits_for_the_server_unless_the_user_chose_how_long(user, is_global):
    grace, file = "mcp_optional_startup_grace_ms", user.repo / CODEX_SERVERS
    user.memex("install", "codex")
    assert load(file).at(grace) == 10_000
    user.memex("uninstall")
    user.write(user.home / CODEX_SERVERS if is_global else file, f"{grace} = 0\n")
    user.memex("install", "codex")
    assert load(file).at(grace) == (None if is_global else 0)


def test_later_servers_survive_uninstall_without_the_state_folder(user):
    user.memex("install", "codex")
    file = user.repo / CODEX_SERVERS
    user.write(file, file.read_text() + listing("codex", "db"))
    shutil.rmtree(user.state)
    user.memex("uninstall")
    assert file.read_text() == listing("codex", "db")


@pytest.mark.parametrize("variable", [None, "MEMEX_HOME", "XDG_DATA_HOME"])
def test_the_entry_finds_a_memex_that_is_not_on_path(user, variable):
    user.env |= {variable: str(user.root / "my state")} if variable else {}
    user.memex("install", "claude")
    (user.bin / "memex").unlink()
    user.write("memex_v1/__init__.py", "raise SystemExit('the project shadows memex')")
    user.run("sh", *entry.server()["args"])


def test_the_entry_finds_a_memex_that_has_moved_on_path(user):
    user.memex("install", "claude")
    launcher = user.state / "serve.sh"
    launcher.write_text(launcher.read_text().replace(sys.executable, "/moved/python"))
    user.program("memex", "import sys; print(sys.argv[1:])")
    assert user.run("sh", *entry.server()["args"]) == "['serve']\n"
