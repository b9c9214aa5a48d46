"""The file that tells an agent what is worth recording."""

import re

import pytest

from memex_v1.hosts.install import rules_file
from tests.cli.user import CLAUDE_SERVERS, RULES

FILE = RULES["claude"]


@pytest.mark.parametrize("host", RULES)
def test_each_worktree_gets_the_text_unseen_by_git(user, host):
    linked = user.worktree()
    before = user.files(), user.files(linked)
    user.do("install", host)
    assert all(rules_file.TEXT in (root / RULES[host]).read_text() for root in (user.repo, linked))
    assert user.status() == user.status(cwd=linked) == set()
    assert not user.plan("install", host).changes
    user.do("uninstall", host)
    assert (user.files(), user.files(linked)) == before


def test_the_text_names_only_tools_that_there_are():
    from memex_v1.serve.mcp import graph_tools, memory_tools

    named = re.findall(r"`(\w+)`", rules_file.TEXT)
    assert named and all(hasattr(graph_tools, n) or hasattr(memory_tools, n) for n in named)


def test_it_comes_and_goes_with_the_server(user):
    user.do("install", "claude", mcp=False)
    hooks_only = user.files()
    user.do("install", "claude")
    assert (user.repo / FILE).exists()
    user.do("install", "claude", mcp=False)
    assert user.files() == hooks_only


def test_it_is_left_out_where_the_server_cannot_be_registered(user):
    user.commit(CLAUDE_SERVERS, {})
    user.do("install", "claude")
    assert not (user.repo / FILE).exists()


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "Mine.\n",
        lambda text: "",
        lambda text: text.replace("gotcha", "trap"),
        lambda text: text + "And more.\n",
        lambda text: text.rstrip() + " <!-- and more -->\n",
    ],
)
def test_an_edited_file_is_neither_replaced_nor_deleted(user, edit):
    user.do("install", "claude")
    file = user.write(FILE, text := edit((user.repo / FILE).read_text()))
    for verb in ("install", "uninstall"):
        assert any(str(file) in remark for remark in user.do(verb, "claude").remarks)
        assert file.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_line_ends_and_encodings_are_no_edit(user, encoding):
    user.do("install", "claude")
    file = user.write(FILE, (user.repo / FILE).read_text().replace("\n", "\r\n").encode(encoding))
    assert not user.plan("install", "claude").changes
    user.do("uninstall", "claude")
    assert not file.exists()


def test_the_text_of_another_version_is_replaced(user, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(rules_file, "TEXT", "An earlier text.\n")
        user.do("install", "claude")
    user.do("install", "claude")
    assert rules_file.TEXT in (user.repo / FILE).read_text()


def test_the_teams_file_outlasts_a_personal_no_mcp(user):
    user.do("install", "claude", shared=True)
    user.git("add", ".")
    user.git("commit", "-m", "Share")
    user.do("install", "claude", mcp=False)
    assert user.status() == set()


def test_a_rules_folder_that_links_into_the_repository(user):
    user.commit("docs/rules/style.md", "Be brief.\n")
    (user.repo / ".claude").mkdir()
    (user.repo / ".claude/rules").symlink_to("../docs/rules")
    before = user.files(), user.status()
    user.do("install", "claude")
    assert (user.repo / FILE).exists() and user.status() == before[1]
    user.do("uninstall", "claude")
    assert user.files() == before[0]
