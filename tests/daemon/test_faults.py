"""After each fault the hook ends in time, the user is told once, and the next hook works."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from memex_v1.daemon import client, control, markers


@pytest.fixture
def impostor(machine):
    """A listener at the daemon's address."""
    with socket.socket(socket.AF_UNIX) as listener:
        with contextlib.chdir(machine.home):
            listener.bind(client.SOCKET)
        listener.listen()
        listener.settimeout(30)
        yield listener


@pytest.fixture
def mounted(machine):
    """Puts the state folder on a small file system of its own, in a private mount namespace.

    Permissions would not do: root ignores them. Gives a function that runs a script in there.
    """
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    setup = 'cp "$MEMEX_HOME/hook.sh" .. && mount -t tmpfs -o size=8m,mode=700 none "$MEMEX_HOME"'
    setup += ' && cp ../hook.sh "$MEMEX_HOME" && echo && exec sleep 600'
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("needs unshare and nsenter")
    keeper = machine.spawn(*unshare, "sh", "-c", setup, stdout=subprocess.PIPE)
    if not keeper.stdout.readline():
        pytest.skip("this machine allows no mount namespace")
    enter = f"exec nsenter -t {keeper.pid} --user --mount --preserve-credentials sh"
    (shell := machine.root / "bin/inside").write_text(f'#!/bin/sh\n{enter} "$@"\n')
    shell.chmod(0o755)
    yield lambda script: machine.run(shell, "-c", script)
    control.stop(Path(f"/proc/{keeper.pid}/root{machine.home}"))


def test_a_killed_daemon_is_replaced_with_nothing_lost(machine):
    session = machine.stale_session()
    machine.kill_daemon()
    assert (machine.home / client.SOCKET).is_socket()
    assert machine.greets()
    assert machine.holds(session)


def test_a_daemon_killed_among_writes_loses_nothing_stored(machine):
    session = machine.stale_session()
    hooks = [machine.begin_hook() for _ in range(8)]
    for hook in hooks:
        hook.stdin.write(machine.payload())
        hook.stdin.close()
        hook.stdin = None
    machine.finish_hook(hooks[0])
    os.kill(machine.pid, signal.SIGKILL)
    for hook in hooks[1:]:
        reply = machine.finish_hook(hook)
        assert machine.is_greeting(reply) or "systemMessage" in reply
    assert machine.greets()
    assert machine.holds(session)


def test_a_frozen_daemon_is_replaced(machine):
    session, frozen = machine.stale_session(), machine.pid
    os.kill(frozen, signal.SIGSTOP)
    assert "did not answer" in machine.hook()["systemMessage"]
    assert "did not answer" in machine.failures()
    assert machine.greets()
    assert machine.pid != frozen
    assert machine.holds(session)


def test_every_session_that_a_frozen_daemon_fails_is_told(machine):
    assert machine.greets()
    os.kill(machine.pid, signal.SIGSTOP)
    replies = machine.hooks_at_once(("claude", machine.payload()) for _ in range(4))
    assert all(reply["systemMessage"].startswith("memex: ") for reply in replies)
    assert machine.greets()


def test_a_daemon_that_is_only_slow_to_start_is_spared(machine):
    server = machine.install_copy() / "daemon/server.py"
    server.write_text(f"import time; time.sleep(4)\n{server.read_text()}")
    assert "slow to start" in machine.hook()["systemMessage"]
    starting = machine.pid
    assert control.health(machine.home).pid == starting
    assert machine.greets()


def test_a_listener_that_never_answers_is_replaced(machine, impostor):
    assert "did not answer" in machine.hook()["systemMessage"]
    assert machine.greets()


@pytest.mark.parametrize("reply", [b"", b'HTTP/1.1 200 OK\r\ncontent-length: 50\r\n\r\n{"hookSp'])
def test_a_reply_that_is_cut_short_is_not_printed(machine, impostor, reply):
    hook, payload = machine.begin_hook(), machine.payload()
    hook.stdin.write(payload)
    hook.stdin.close()
    hook.stdin = None
    with impostor, impostor.accept()[0] as connection:
        assert connection.recv(65536).endswith(payload)
        connection.sendall(reply)
    assert "the daemon died" in machine.finish_hook(hook)["systemMessage"]
    assert machine.greets()


def test_a_stdin_that_never_ends_does_not_hold_the_hook(machine):
    assert machine.begin_hook().wait(6) == 0


def test_a_payload_that_comes_too_late_is_not_blamed_on_the_daemon(machine):
    assert machine.greets()
    daemon, hook = machine.pid, machine.begin_hook()
    time.sleep(client.PATIENCE + 0.05)
    machine.finish_hook(hook, machine.payload())
    assert machine.pid == daemon


def test_a_daemon_that_cannot_start_is_not_tried_by_every_hook(machine):
    (machine.install_copy() / "daemon/server.py").write_text("import lost_dependency")
    assert "lost_dependency" in machine.told_once()
    assert "Reinstall" in machine.told_once()
    lines = machine.failures().splitlines()
    assert sum(line.startswith("the daemon could not start") for line in lines) == 1


@pytest.mark.parametrize(
    ("damage", "cause", "repair"),
    [
        ("mount -o remount,ro .", "Read-only", "mount -o remount,rw ."),
        ("cat /dev/zero >ballast 2>&- || true", "No space", "rm ballast"),
    ],
    ids=["read-only", "full"],
)
def test_an_unwritable_state_folder(machine, mounted, damage, cause, repair):
    mounted(f'cd "$MEMEX_HOME" && {damage}')
    assert cause in machine.told_once(shell="inside")
    assert cause in machine.failures()
    mounted(f'cd "$MEMEX_HOME" && {repair}')
    assert machine.greets(shell="inside")


def test_with_nowhere_to_write_the_user_is_told_only_at_the_keyboard(machine, mounted):
    machine.env["TMPDIR"] = str(machine.home)
    mounted('mount -o remount,ro "$MEMEX_HOME"')
    assert "Read-only" in machine.hook(shell="inside")["systemMessage"]
    assert machine.hook(machine.payload("PreToolUse"), shell="inside") is None


def test_a_missed_event_is_remembered_until_that_sessions_next(machine):
    def missed():
        return [path.stat().st_mtime for path in machine.home.glob("missed/*")]

    assert machine.greets()
    shutil.rmtree(machine.home / "missed", ignore_errors=True)
    whole, before = machine.payload(), time.time()
    machine.hook(whole[:-1])
    (first,) = missed()
    assert before - 1 < first < time.time()
    machine.hook(whole[:-2])
    assert machine.greets()
    assert missed() == [pytest.approx(first, abs=0.001)]
    assert machine.is_greeting(machine.hook(whole))
    assert missed() == []


def test_a_missed_event_is_not_forgotten_if_the_next_fails_too(machine):
    markers.mark_missed(machine.home, "session", 1000.0)
    with pytest.raises(KeyError), markers.missed_since(machine.home, "session"):
        raise KeyError
    with markers.missed_since(machine.home, "session") as moment:
        assert moment == 1000.0
    with markers.missed_since(machine.home, "session") as moment:
        assert moment is None
