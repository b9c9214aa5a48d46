"""An environment of the released commit, upgraded in place, keeps its hooks and its data."""

import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from uuid import uuid4

import pytest

from memex_v1.daemon import control
from tests.cli.user import CLAUDE, CLAUDE_SERVERS, CLAUDE_SHARED, CODEX, User

RELEASED = "48ad8e4829f922c354e434ae9d0b2549151b3502"
CHECKOUT = Path(__file__).parents[2]

LIB = "def price(item):\n    return item.cost\n"
APP = "from lib import price\n\n\ndef total(item):\n    return 0\n"
NOTE = "Prices are whole cents, because floats round."
# In a layout that no JSON library writes, so that only an exact undo brings it back.
OWN_SETTINGS = b'{\r\n\t"permissions" : {"allow": ["Bash(ls)"]}\r\n}'
OWN_SERVERS = b'{ "mcpServers": { "other": {"command": "other"} } }\n\n'
GAINED = {"claude": ["PreToolUse"], "codex": [], "gemini": ["BeforeTool", "AfterTool"]}
HOOK_FILES = {"claude": CLAUDE_SHARED, "codex": CODEX, "gemini": ".gemini/settings.json"}


class Session:
    """A Claude Code session that runs the hook entries in the repository's settings."""

    def __init__(self, user):
        self.user, self.id = user, str(uuid4())

    def fire(self, event, **fields):
        groups, name = self.user.settings(CLAUDE)["hooks"][event], fields.get("tool_name", "")
        [group] = [each for each in groups if re.fullmatch(each.get("matcher", ".*"), name)]
        payload = {"session_id": self.id, "cwd": str(self.user.repo), "hook_event_name": event}
        command = group["hooks"][0]["command"]
        reply = self.user.run("sh", "-c", command, stdin=json.dumps(payload | fields))
        return json.loads(reply or "{}").get("hookSpecificOutput", {})

    def read(self, name):
        file = self.user.repo / name
        lines = enumerate(file.read_text().split("\n"), 1)
        shown = "\n".join(f"{number}\t{line}" for number, line in lines)
        call = tool("Read", file_path=str(file)) | {"tool_response": shown}
        self.fire("PostToolBatch", tool_calls=[call])

    def edit(self, name, old, new):
        file = str(self.user.repo / name)
        return self.fire(
            "PreToolUse", **tool("Edit", file_path=file, old_string=old, new_string=new)
        )


def tool(name, **given):
    return {"tool_name": name, "tool_input": given, "tool_use_id": uuid4().hex}


def greeted_session(user):
    """A new environment has no bytecode, so its daemon may take several hooks to start."""
    for _ in range(20):
        session = Session(user)
        if session.fire("SessionStart", source="startup"):
            return session
    pytest.fail("The daemon does not answer.")


def uv(*arguments):
    done = subprocess.run([sys.executable, "-m", "uv", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def worktree_files(user):
    git = user.repo / ".git"
    files = {path: state for path, state in user.files().items() if not path.is_relative_to(git)}
    return files | user.files(git / "info")


def make_released_venv(venv):
    if subprocess.run(["git", "cat-file", "-e", RELEASED], cwd=CHECKOUT).returncode:
        pytest.skip(f"This clone lacks the released commit {RELEASED[:7]}. Fetch its history.")
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, f"git+{CHECKOUT.as_uri()}@{RELEASED}")
    return venv


@pytest.fixture
def venv(tmp_path):
    return make_released_venv(tmp_path / "venv")


@pytest.fixture(scope="module")
def released_memex(tmp_path_factory):
    """The command of an environment that no test upgrades."""
    return make_released_venv(tmp_path_factory.mktemp("released") / "venv") / "bin/memex"


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path.resolve())
    (user.bin / "memex").unlink()  # so that no hook can fall back on this checkout
    yield user
    control.stop(user.state)


def test_an_upgrade_in_place_keeps_hooks_and_data(user, venv, tmp_path):
    memex = partial(user.run, venv / "bin/memex")  # by name, `User` runs this checkout's
    user.commit("lib.py", LIB)
    user.commit("app.py", APP)
    user.write(CLAUDE, OWN_SETTINGS)
    user.write(CLAUDE_SERVERS, OWN_SERVERS)
    before_install = worktree_files(user)

    memex("v1", "install", "claude")
    memex("init")
    memex("note", "add", NOTE)
    session = greeted_session(user)
    session.read("lib.py")
    session.read("app.py")
    [project] = json.loads(memex("list", "--json"))
    assert (project["commit"], project["notes"]) == (user.git("rev-parse", "HEAD").strip(), 1)
    installed, old_daemon = worktree_files(user), control.health(user.state).pid

    uv("build", "--wheel", "--out-dir", tmp_path / "dist", CHECKOUT)
    [wheel] = tmp_path.glob("dist/*.whl")
    uv("pip", "install", "--python", venv, "--reinstall-package", "memex-v1", wheel)
    assert control.health(user.state).pid == old_daemon

    # `list` indexes nothing, so this is the graph that the release built.
    assert json.loads(memex("list", "--json")) == [project]
    assert NOTE in memex("note", "list")
    memex("graph", "--output", tmp_path / "graph.html")
    assert "def price(item)" in (tmp_path / "graph.html").read_text("utf-8")

    # A changed body holds only an agent that has read it, as this one did before the upgrade.
    user.write("lib.py", LIB.replace("item.cost", "item.cost * 100"))
    newcomer = greeted_session(user)
    assert control.health(user.state).pid != old_daemon
    newcomer.read("app.py")
    assert "permissionDecision" not in newcomer.edit("app.py", "return 0", "return price(item)")
    reply = session.edit("app.py", "return 0", "return price(item)")
    assert reply.get("permissionDecision") == "deny"
    assert "return item.cost * 100" in reply["additionalContext"]
    user.write("lib.py", LIB)

    assert json.loads(memex("v1", "doctor", "--json"))["guarded"]
    assert worktree_files(user) == installed
    memex("v1", "uninstall")
    assert worktree_files(user) == before_install


@pytest.mark.parametrize("flags", [[], ["--shared"], ["--global"]], ids=str)
@pytest.mark.parametrize("host", GAINED)
def test_install_adds_entries_beside_the_released_ones(user, released_memex, host, flags):
    user.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    is_global = flags == ["--global"]
    name = CLAUDE if host == "claude" and not flags else HOOK_FILES[host]
    original = b'{\r\n\t"hooks" : { }\r\n}'
    file = user.write((user.home if is_global else user.repo) / name, original)
    user.run(released_memex, "v1", "install", host, *flags)
    if flags == ["--shared"]:
        user.git("add", name)
    released, before = file.read_bytes(), user.settings(file)["hooks"]

    if GAINED[host]:
        report = user.doctor()
        assert report["guarded"]
        fix = " ".join(["memex v1 install", host, *flags])
        assert report.one("other-servers", "warn").endswith(fix)
    assert file.read_bytes() == released

    user.memex("install", host, *flags)
    installed, after = file.read_bytes(), user.settings(file)["hooks"]
    assert {event: groups[:1] for event, groups in after.items()} == before
    assert [event for event in after if after[event] != before[event]] == GAINED[host]
    remaining = iter(installed)
    assert all(byte in remaining for byte in released)  # so bytes were only inserted
    assert not user.doctor().of("other-servers")

    assert "Already installed" in user.memex("install", host, *flags)
    assert file.read_bytes() == installed
    user.memex("uninstall", host, *(flags if is_global else []))
    assert file.read_bytes() == original
