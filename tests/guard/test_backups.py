"""What gets a backup when there is much to copy or little room, and how long it stays."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path

import pytest

from memex_v1.guard import schema
from memex_v1.guard.handlers import copies
from memex_v1.guard.history.backups import Backups
from memex_v1.repo.database import Database
from memex_v1.repo.location import locate
from memex_v1.util import limits
from tests.support.sessions import Answer, Claude, Codex, World, tool
from tests.support.shop import SHOP

DAY = 86_400
FEATURE = b"def feature():\n    return 1\n"
PROJECT = SHOP | {".gitignore": "data/\n", "wipe.sh": "git clean -fdxq\n", "idle.sh": "true\n"}
PREDICTED, UNPREDICTED = "git clean -fdx", "sh wipe.sh"
either_way = pytest.mark.parametrize("command", [PREDICTED, UNPREDICTED])


@pytest.fixture
def agent(world, monkeypatch):
    """An agent whose hooks have the time to copy, however busy the machine is."""
    monkeypatch.setattr(copies, "_SECONDS_IF_PREDICTED", 60)
    monkeypatch.setattr(copies, "_SECONDS_IF_NOT", 60)
    world.start(PROJECT)
    return Claude(world)


def run(agent, command):
    """Run a command, sending it again if it is held. Return each answer."""
    first = agent.shell(command)
    return [first, agent.shell(command)] if first.verdict == "hold" else [first]


def kept(world):
    with closing(Database(world.home / schema.FILE, schema.MIGRATIONS)) as database:
        backups, found = Backups(database), {}
        for backup in backups.of(locate(world.repo)):
            with backups.open(backup) as file:
                found[backup.path] = file.read()
    return found


def on_disk(world):
    return [file.read_bytes() for file in (world.home / "copies").rglob("*") if file.is_file()]


def noise(size):
    return random.Random(size).randbytes(size)


@either_way
def test_source_has_its_copy_behind_a_crowd_of_build_output(world, agent, command):
    for number in range(1_200):
        world.put(f"build/part{number}.js", f"var part = {number};\n")
    world.put("src/feature.py", FEATURE)
    assert "src/feature.py" in run(agent, command)[0].notice
    assert not (world.repo / "src").exists()
    assert kept(world)["src/feature.py"] == FEATURE


@either_way
@pytest.mark.parametrize("name", ["model.bin", "data/model.bin"])
def test_a_large_file_has_a_copy(world, agent, command, name):
    world.put(name, data := noise(6_000_000))
    answers = run(agent, command)
    assert name in answers[0].notice and "no copy" not in str(answers)
    assert kept(world) == {name: data}


@pytest.mark.parametrize("host", [Claude, Codex])
def test_pending_copies_go_when_the_agent_stops(world, agent, host):
    agent = host(world)
    world.put("src/feature.py", FEATURE)
    assert agent.shell("sh idle.sh").verdict == "pass"
    assert on_disk(world) == [FEATURE]
    agent.finish()
    assert (on_disk(world), kept(world)) == ([], {})


def test_a_held_command_that_is_not_sent_again_leaves_no_copy(world, agent):
    world.put("src/feature.py", FEATURE)
    assert agent.shell(PREDICTED).verdict == "hold"
    agent.finish()
    assert (on_disk(world), kept(world)) == ([], {})


def test_a_large_pending_copy_stays_until_the_session_ends(world, agent):
    world.put("data/model.bin", data := noise(2_000_000))
    agent.shell("sh idle.sh")
    agent.finish()
    assert on_disk(world) == [data]
    agent.fire("SessionEnd", reason="other")
    assert on_disk(world) == []


def test_only_its_age_ends_a_backup(world, agent, monkeypatch):
    def collect_after(days):
        monkeypatch.setattr(time, "time", lambda: now() + days * DAY)
        world.restart()
        agent.prompt()
        monkeypatch.setattr(time, "time", lambda: now() + days * DAY + 3600)
        world.service.idle()

    now = time.time
    monkeypatch.setattr(limits, "STATE_BYTES", 1)
    world.put("src/feature.py", FEATURE)
    run(agent, PREDICTED)
    for days in (2, 29):
        collect_after(days)
        assert kept(world) == {"src/feature.py": FEATURE}
    collect_after(31)
    assert (on_disk(world), kept(world)) == ([], {})


@pytest.mark.parametrize("command", ["git add -A", "git commit -qam mine"])
def test_a_staged_version_that_is_staged_over_has_a_copy(world, agent, command):
    world.run("echo staged > app.py && git add app.py && echo later > app.py")
    run(agent, command)
    assert kept(world) == {"app.py": b"staged\n"}


def test_a_file_that_is_overwritten_and_then_moved_has_a_copy(world, agent):
    world.put("drafts/feature.py", FEATURE)
    world.put("blank.sh", "echo 1 > drafts/feature.py\n")
    run(agent, "sh blank.sh; mv drafts src")
    assert list(kept(world).values()) == [FEATURE]


def test_work_that_the_agent_commits_and_then_resets_away_has_a_copy(world):
    world.start(PROJECT)
    world.put("app.py", FEATURE)
    agent = Claude(world)
    run(agent, "git commit -qam mine")
    run(agent, "git reset --hard HEAD~1")
    assert kept(world) == {"app.py": FEATURE}


def test_a_save_while_the_call_waits_for_permission_is_copied_and_told(world, agent):
    world.put("feature.py", FEATURE)
    assert agent.shell("rm feature.py").verdict == "hold"

    def act():
        world.run("echo 'LATER = 1' >> feature.py")
        assert world.service.idle()
        return world.run("rm feature.py")

    answer = agent.use(tool("Bash", command="rm feature.py"), act)
    assert kept(world)["feature.py"] == FEATURE + b"LATER = 1\n"
    assert "feature.py changed between the check" in answer.warning
    assert not world.service.idle()


def test_another_agents_stop_after_a_restart_spares_a_running_calls_copies(world, agent):
    other = Claude(world)
    world.put("feature.py", FEATURE)

    def act():
        world.restart()
        other.finish()
        return world.run(UNPREDICTED)

    agent.use(tool("Bash", command=UNPREDICTED), act)
    assert kept(world) == {"feature.py": FEATURE}


def test_a_deleted_inner_repository_is_copied_or_said_to_have_no_copy(world, agent):
    world.put("inner/feature.py", FEATURE)
    world.run("git -C inner init -q")
    answers = run(agent, "rm -rf inner")
    assert FEATURE in kept(world).values() or "no copy of inner" in answers[-1].notice


BULK = {f"assets/clip{n}.bin": noise(900_000 + n) for n in range(6)}
SOURCE = {"src/feature.py": FEATURE, "src/schema.sql": b"-- A remark.\n" * 3_000}


def destroy_on_a_small_disk(root, command, free):
    """Runs in a mount namespace, with the state folder on a disk that has `free` bytes left."""
    world = World(Path(root))
    world.run(f"mount -t tmpfs -o size=8m,mode=700 none {world.home}")
    copies._SECONDS_IF_PREDICTED = copies._SECONDS_IF_NOT = 60
    world.start(PROJECT)
    agent = Claude(world)
    for name, data in (BULK | SOURCE).items():
        world.put(name, data)
    with suppress(OSError):
        (world.home / "filler").write_bytes(bytes(shutil.disk_usage(world.home).free - int(free)))
    answers = run(agent, command)
    (world.home / "filler").unlink()
    exact = [name for name, data in kept(world).items() if data == (BULK | SOURCE)[name]]
    print(json.dumps([list(map(asdict, answers)), exact]))
    world.service.close()


@pytest.fixture
def small_disk(tmp_path):
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    probe = [*unshare, "mount", "-t", "tmpfs", "none", tmp_path]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")

    def destroy(command, free):
        done = subprocess.run(
            [*unshare, sys.executable, "-m", "tests.guard.test_backups", tmp_path, command, free],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"HOME": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        answers, exact = json.loads(done.stdout)
        return [Answer(**answer) for answer in answers], set(exact)

    return lambda command, free: destroy(command, str(free))


def named_as_lacking(text):
    sentence = text.partition("There is no copy of ")[2].partition(": room")[0]
    return {name for name in BULK | SOURCE if name in sentence}


@either_way
def test_with_little_room_source_comes_first_and_the_rest_is_named(small_disk, command):
    answers, exact = small_disk(command, free=3_000_000)
    lacking = {*BULK, *SOURCE} - exact
    assert set() < lacking < set(BULK)
    assert len(answers) == (2 if command == PREDICTED else 1)
    for text in [*(answer.notice for answer in answers), answers[-1].warning]:
        assert named_as_lacking(text) == lacking


@either_way
def test_with_no_room_every_file_is_named(small_disk, command):
    answers, exact = small_disk(command, free=0)
    assert exact == set()
    for text in [*(answer.notice for answer in answers), answers[-1].warning]:
        assert named_as_lacking(text) == {*BULK, *SOURCE}


if __name__ == "__main__":
    destroy_on_a_small_disk(*sys.argv[1:])
