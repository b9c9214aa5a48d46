import os

import pytest

from tests.support.sessions import Claude
from tests.support.shop import APP, CALL, LIB, SHOP


@pytest.fixture
def agent(world):
    world.start(SHOP)
    return Claude(world, id="agent")


def insist(act, *arguments):
    assert act(*arguments).verdict == "hold"
    assert act(*arguments).verdict != "hold"


@pytest.mark.parametrize(
    "data", [b"\xef\xbb\xbfOne.\r\nTwo.", "Größe\n".encode("utf-16"), b"\0\1\2", b""]
)
def test_what_a_retry_destroys_comes_back_byte_for_byte(world, agent, memex, data):
    world.put("my notes/ä.sh", data)
    (file := world.repo / "my notes/ä.sh").chmod(0o755)
    insist(agent.shell, "git clean -fd")
    assert not file.exists()
    assert "before git clean by Claude Code session agent" in memex("recover")
    [copy] = memex("recover", "--json")
    memex("recover", copy["id"])
    assert file.read_bytes() == data and os.access(file, os.X_OK)


def test_what_a_restored_copy_replaces_is_kept_in_turn(world, agent, memex):
    agent.read("app.py")
    world.put("app.py", theirs := f"{APP}\nFEE = 1\n")
    insist(agent.write, "app.py", mine := f"import os\n{APP}")
    assert "Kept the present app.py as #2" in memex("recover", 1)
    assert world.text("app.py") == theirs
    memex("recover", 2, "--to", "mine.py")
    assert world.text("mine.py") == mine
    assert "exists" in memex("recover", 2, "--to", "lib.py", code=1)
    assert "no copy #9" in memex("recover", 9, code=1)


def test_nothing_is_kept_where_nothing_of_anyone_else_is_lost(world, agent, memex):
    agent.edit(*CALL)
    agent.shell("git restore app.py")
    world.put("lib.py", f"{LIB}\nFEE = 1\n")
    insist(agent.write, "lib.py", f"import os\n{LIB}\nFEE = 1\n")
    agent.write("app.py", "")
    assert memex("recover", "--json") == []


def test_secrets_are_not_kept(world, agent, memex):
    world.put(".env", "KEY=first-made-up-value\n")
    world.put("local.py", text := 'password = "second-made-up-value"\nFEE = 1\n')
    insist(agent.shell, "git clean -f")
    [copy] = memex("recover", "--json")
    assert (copy["path"], copy["exact"]) == ("local.py", False)
    assert "fill in" in memex("recover", copy["id"])
    assert world.text("local.py") == 'password = "[hidden]"\nFEE = 1\n'

    world.put("local.py", text)
    assert "could not be kept" in memex("recover", copy["id"], code=1)
    assert world.text("local.py") == text


def test_the_work_of_a_removed_worktree_outlives_it(world, agent, memex):
    world.run("git worktree add -q ../side && echo Thought. > ../side/notes.txt")
    insist(agent.shell, "git worktree remove --force ../side")
    assert "is gone" in memex("recover", 1, code=1)
    memex("recover", 1, "--to", "notes.txt")
    assert world.text("notes.txt") == "Thought.\n"
