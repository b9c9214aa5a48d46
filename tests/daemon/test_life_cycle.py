import os
import select
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from memex_v1 import __version__
from memex_v1.daemon import control
from memex_v1.util.errors import MemexError

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inspects processes in /proc")


def test_the_first_hook_starts_the_daemon_and_later_ones_use_it(machine):
    assert machine.greets()
    health = control.health(machine.home)
    assert (health.pid, health.version, health.transport) == (machine.pid, __version__, "unix")
    assert health.started < time.time() and health.rss > 0
    assert machine.holds(machine.stale_session())
    assert machine.pid == health.pid


def test_asking_and_stopping_start_nothing(machine):
    for home in (machine.home, machine.root / "absent"):
        assert control.health(home) is None
        assert control.stop(home) is False
    assert not (machine.root / "absent").exists()


def test_all_state_is_owner_only(machine):
    machine.home.chmod(0o755)
    machine.stale_session()
    machine.hook(b"")
    paths = [machine.home, *machine.home.rglob("*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


@linux_only
def test_the_daemon_takes_nothing_from_the_hook_that_starts_it(machine):
    machine.env |= {"API_KEY": "secret", "GIT_DIR": "/nowhere", "PYTHONPATH": str(machine.repo)}
    machine.env["PATH"] += ":.:node_modules/.bin"
    for name in ("starlette", "client", "_socket", "memex_v1", "sitecustomize"):
        (machine.repo / f"{name}.py").write_text("raise SystemExit(2)")
    read_end, write_end = os.pipe()
    assert machine.greets(pass_fds=[write_end])
    os.close(write_end)
    assert select.select([read_end], [], [], 0)[0], "the daemon kept the pipe open"
    os.close(read_end)

    variables = Path(f"/proc/{machine.pid}/environ").read_text().strip("\0").split("\0")
    environment = dict(variable.split("=", 1) for variable in variables)
    assert set(environment) == {"HOME", "TMPDIR", "PATH", "MEMEX_HOME", "MALLOC_ARENA_MAX"}
    assert all(map(os.path.isabs, environment["PATH"].split(":")))
    assert os.getsid(machine.pid) == machine.pid
    assert Path(f"/proc/{machine.pid}/cwd").resolve() == machine.home.resolve()


@linux_only
def test_thirty_racing_hooks_start_one_daemon(machine):
    machine.hooks_at_once(("claude", machine.payload()) for _ in range(30))
    assert machine.greets()
    assert {os.getsid(pid) for pid in machine.processes()} == {machine.pid}


def test_a_second_daemon_leaves_the_first_alone(machine):
    assert machine.greets()
    first = machine.pid
    assert machine.start_daemon().wait(30) == 0
    assert machine.greets()
    assert machine.pid == first


@pytest.mark.parametrize("upgrade", ["in place", "elsewhere"])
def test_an_upgrade_replaces_the_daemon_within_one_hook(machine, upgrade):
    package = machine.install_copy()
    session, old = machine.stale_session(), machine.pid
    if upgrade == "in place":
        (package / "daemon/client.py").touch()
    else:
        machine.install_copy("newer")
    assert machine.greets()
    assert machine.pid != old
    assert machine.holds(session)


def test_an_idle_daemon_exits_and_leaves_no_child(machine):
    daemon = machine.start_daemon("--idle-seconds", "2")
    assert machine.greets()
    assert daemon.wait(30) == 0
    assert not (machine.home / "daemon.sock").exists()
    machine.wait_until(lambda: not machine.processes())
    assert machine.greets()


@pytest.mark.parametrize("name", ["daemon.sock", "daemon.lock"])
def test_the_daemon_exits_without_its_socket_or_lock(machine, name):
    daemon = machine.start_daemon()
    assert machine.greets()
    (machine.home / name).unlink()
    assert daemon.wait(30) == 0
    assert machine.greets()


def test_the_daemon_exits_without_its_state_folder(machine):
    daemon = machine.start_daemon()
    control.health(machine.home)
    shutil.rmtree(machine.home)
    assert daemon.wait(30) == 0
    assert not machine.home.exists()


def test_stop_is_graceful_and_reads_outlive_it(machine):
    daemon = machine.start_daemon()
    session = machine.stale_session()
    assert control.stop(machine.home) is True
    assert machine.pid is None
    assert daemon.wait(30) == 0
    assert machine.greets()
    assert machine.holds(session)


def test_stop_during_the_start_does_not_delay_the_next(machine):
    machine.start_daemon()
    assert control.stop(machine.home) is True
    assert machine.greets()


def test_a_frozen_daemon_is_reported_and_can_be_stopped(machine):
    assert machine.greets()
    os.kill(machine.pid, signal.SIGSTOP)
    with pytest.raises(MemexError, match="memex v1 stop"):
        control.health(machine.home)
    assert control.stop(machine.home) is True
    assert control.health(machine.home) is None


def test_a_pid_in_a_stale_lock_file_is_never_signalled(machine):
    bystander = machine.spawn("sleep", "60")
    (machine.home / "daemon.lock").write_text(f"  {bystander.pid}")
    assert control.stop(machine.home) is False
    assert machine.greets()
    assert bystander.poll() is None
