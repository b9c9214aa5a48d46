import os
import sqlite3
import stat
import zlib
from contextlib import closing

import pytest

from tests.support.sessions import Claude
from tests.support.shop import APP, CALL, LIB, SHOP


@pytest.fixture
def agent(world):
    world.start(SHOP | {".gitignore": ".env\nlocal/\n", "wipe.sh": 'rm -r "$@"\n'})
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
    assert "before git clean -fd by Claude Code session agent" in memex("recover")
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


SECRETS = {
    ".env": "KEY=first-made-up-value\n",
    "local/prod/.env": "KEY=second-made-up-value\n",
    "settings.py": 'password = "third-made-up-value"\nFEE = 1\n',
    "words.json": '{"password": "fourth-made-up-value"}\n',
}


@pytest.mark.parametrize(
    "command",
    [
        "git clean -fdx",
        f"rm {' '.join(SECRETS)}",
        f"sh wipe.sh {' '.join(SECRETS)}",
        f"perl -pi -e 's/.*-up-.*/gone/' {' '.join(SECRETS)}",
        "git stash -a && git stash drop",
    ],
)
def test_secrets_are_copied_exactly_and_appear_nowhere_else(world, agent, memex, command):
    for name, text in SECRETS.items():
        world.put(name, text)
    said = agent.shell(command)
    if said.verdict == "hold":
        said += agent.shell(command)
    said += agent.finish() + agent.prompt()
    assert "settings.py" in said.notice
    copies = memex("recover", "--json")
    assert {copy["path"]: copy["exact"] for copy in copies} == dict.fromkeys(SECRETS, True)
    printed = memex("recover") + memex("log") + memex("recover", 1, "--all")
    assert {name: world.text(name) for name in SECRETS} == SECRETS
    assert "made-up" not in f"{said}{copies}{printed}"
    assert b"made-up" not in stored(world)


def stored(world):
    """Return the bytes of guard.db, with its compressed values unpacked."""
    found = [file.read_bytes() for file in world.home.glob("guard.db*")]
    with closing(sqlite3.connect(world.home / "guard.db")) as database:
        rows = database.execute("SELECT data FROM content UNION SELECT data FROM copies")
        return b"".join([*found, *(zlib.decompress(data) for (data,) in rows if data)])


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o755])
def test_a_copy_is_owner_only_and_comes_back_with_its_mode(world, agent, memex, mode):
    world.put(".env", "KEY=1\n")
    world.put("spared.txt", "Thought.\n")
    (file := world.repo / ".env").chmod(mode)
    agent.shell("sh wipe.sh .env")
    folder = world.home / "copies"
    assert {(path.is_dir(), mode_of(path)) for path in [folder, *folder.rglob("*")]} == {
        (True, 0o700),
        (False, 0o600),
    }
    memex("recover", 1)
    assert (file.read_text(), mode_of(file)) == ("KEY=1\n", mode)
    file.chmod(0o666)
    memex("recover", 1)
    memex("recover", 1, "--to", "other")
    assert mode_of(file) == mode_of(world.repo / "other") == mode


class TestTwoCommands:
    @pytest.fixture(autouse=True)
    def ids(self, world, agent, memex):
        for name in ("a.txt", "docs/b.txt", "docs/deep/c.txt", "d.txt"):
            world.put(name, f"This is {name}.\n")
        agent.shell("sh wipe.sh a.txt docs")
        insist(agent.shell, "rm d.txt")
        return {copy["path"]: copy["id"] for copy in memex("recover", "--json")}

    @staticmethod
    def texts(folder):
        return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.txt")}

    FIRST = ("a.txt", "docs/b.txt", "docs/deep/c.txt")

    def test_the_list_says_which_destroyed_what(self, memex):
        assert [line.split(", ", 1)[-1] for line in memex("recover").splitlines()[:-2]] == [
            "before sh wipe.sh a.txt docs by Claude Code session agent",
            "  #1  a.txt (15 bytes)",
            "  #2  docs/b.txt (20 bytes)",
            "  #3  docs/deep/c.txt (25 bytes)",
            "before rm d.txt by Claude Code session agent",
            "  #4  d.txt (15 bytes)",
        ]

    def test_all_restores_the_files_of_one(self, world, memex, ids):
        memex("recover", ids["docs/b.txt"], "--all")
        assert self.texts(world.repo) == {name: f"This is {name}.\n" for name in self.FIRST}

    def test_all_restores_them_into_a_new_folder(self, world, memex, ids):
        memex("recover", ids["a.txt"], "--all", "--to", folder := world.repo.parent / "saved")
        assert self.texts(folder) == {name: f"This is {name}.\n" for name in self.FIRST}
        assert self.texts(world.repo) == {}
        assert "exists" in memex("recover", ids["d.txt"], "--all", "--to", folder, code=1)

    def test_all_restores_nothing_if_one_file_has_no_place(self, world, memex, ids):
        (world.repo / "docs/deep/c.txt").mkdir(parents=True)
        assert "no longer a file" in memex("recover", ids["a.txt"], "--all", code=1)
        assert not (world.repo / "a.txt").exists()

    def test_all_needs_an_id(self, memex):
        assert "--all needs the ID" in memex("recover", "--all", code=1)


def test_the_work_of_a_removed_worktree_outlives_it(world, agent, memex):
    world.run("git worktree add -q ../side && echo Thought. > ../side/notes.txt")
    insist(agent.shell, "git worktree remove --force ../side")
    assert "is gone" in memex("recover", 1, code=1)
    memex("recover", 1, "--to", "notes.txt")
    assert world.text("notes.txt") == "Thought.\n"
