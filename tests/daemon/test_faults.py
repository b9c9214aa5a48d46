"""After each fault the hook ends in time, the user is told once, and the next hook works."""

import contextlib
import functools
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from memex_v1.daemon import client, control, fail_open

DYING_QUERY = """
    import os
    def query(self, sql, *values, query=Database.query):
        rows = query(self, sql, *values)
        if "INTO sights" in sql and os.path.exists("die"):
            os.unlink("die")
            self._connection.execute("PRAGMA cache_size = 1")  # so that part of it is on the disk
            self._connection.execute("INSERT INTO content VALUES ('', '', zeroblob(1000000))")
            os.kill(os.getpid(), 9)
        return rows
    Database.query = query
"""
UNRELIABLE_SERVICE = """
    def respond(self, host, fields, *more, respond=HookService.respond):
        if fields.get("fault") == "raise":
            raise ZeroDivisionError("PRIVATE")
        return respond(self, host, fields, *more)
    HookService.respond = respond
"""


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
    inside = functools.partial(machine.run, shell, "-c")
    inside.home = Path(f"/proc/{keeper.pid}/root{machine.home}")
    yield inside
    control.stop(inside.home)


def test_a_daemon_killed_in_mid_write_loses_nothing_stored(machine):
    machine.install_with("repo/database.py", DYING_QUERY)
    session = machine.stale_session()
    (machine.home / "die").touch()
    assert "the daemon died" in machine.read(session, "lib.py")["systemMessage"]
    assert (machine.home / client.SOCKET).is_socket()
    assert machine.greets()
    assert machine.holds(session)  # by its first read: none of the second was stored


def test_reads_that_the_daemon_missed_are_reported(machine):
    machine.install_with("repo/database.py", DYING_QUERY)
    session = machine.new_session()
    machine.read(session, "app.py")
    (machine.home / "die").touch()
    assert "a hook failed" in machine.read(session, "lib.py")["systemMessage"]
    assert machine.greets()
    assert machine.hook(machine.payload("Stop", session)) is None  # which can carry no notice
    machine.kill_daemon()
    assert machine.greets()
    assert "does not know what you read" in machine.notice_of(machine.read(session, "app.py"))
    assert machine.read(session, "lib.py") is None
    machine.change_lib()
    assert machine.holds(session)


def test_a_guard_that_raises_fails_that_hook_alone(machine):
    machine.install_with("hosts/service.py", UNRELIABLE_SERVICE)
    session, daemon = machine.stale_session(), machine.pid
    message = machine.told_once(machine.payload(fault="raise"))
    assert "ZeroDivisionError" in message and "PRIVATE" not in message + machine.failures()
    assert machine.holds(session)
    assert machine.pid == daemon


def test_an_agent_that_waits_for_git_delays_no_other(machine):
    gate, git = machine.root / "gate", shutil.which("git")
    wait = f"if [ -e {gate} ]; then touch {gate}.met; while [ -e {gate} ]; do sleep 0.1; done; fi"
    machine.put_on_path(f'case "$*" in *" status "*) {wait};; esac; exec {git} "$@"', "git")
    waiting, other = machine.new_session(), machine.new_session()
    gate.touch()
    prompt = machine.begin_hook()
    machine.send(prompt, machine.payload("UserPromptSubmit", waiting, prompt="Go on."))
    machine.wait_until(gate.with_suffix(".met").exists)
    assert machine.read(other, "app.py") is None
    machine.change_lib()
    assert machine.holds(other)
    gate.unlink()
    machine.finish_hook(prompt)


def test_a_frozen_daemon_is_replaced_and_the_read_that_met_it_counts(machine):
    session, frozen = machine.new_session(), machine.pid
    os.kill(frozen, signal.SIGSTOP)
    assert machine.read(session, "lib.py") is None
    machine.wait_until(lambda: not list(machine.home.glob("tickets/*")))
    assert "did not answer" in machine.failures()
    assert machine.pid != frozen
    assert machine.read(session, "app.py") is None
    machine.change_lib()
    assert machine.holds(session)


def test_every_session_whose_call_a_frozen_daemon_lets_pass_is_told(machine):
    assert machine.greets()
    os.kill(machine.pid, signal.SIGSTOP)
    replies = machine.hooks_at_once(("claude", machine.payload("PreToolUse")) for _ in range(4))
    assert all("a call went ahead" in reply["systemMessage"] for reply in replies)
    assert machine.greets()


def test_a_listener_that_never_answers_is_replaced(machine, impostor):
    assert machine.greets()
    assert "did not answer" in machine.failures()


@pytest.mark.parametrize("reply", [b"", b'HTTP/1.1 200 OK\r\ncontent-length: 50\r\n\r\n{"hookSp'])
def test_a_reply_that_is_cut_short_is_not_printed(machine, impostor, reply):
    hook, payload = machine.begin_hook(), machine.payload()
    machine.send(hook, payload)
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
    time.sleep(client.REPLY_TIMEOUT + 0.05)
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
        ("mount -o remount,bind,ro .", "Read-only", "mount -o remount,bind,rw ."),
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


def test_a_disk_that_fills_under_the_daemon_loses_nothing(machine, mounted):
    session = machine.new_session(shell="inside")
    mounted('cat /dev/zero >"$MEMEX_HOME/ballast" 2>&- || true')
    assert "disk is full" in machine.read(session, "lib.py", shell="inside")["systemMessage"]
    assert machine.read(session, "app.py", shell="inside") is None
    machine.change_lib()
    assert machine.holds(session, shell="inside")
    mounted('rm "$MEMEX_HOME/ballast"')
    assert machine.hook(machine.payload("Stop", session), shell="inside") is None
    assert control.stop(mounted.home)
    machine.change_lib()
    assert machine.greets(shell="inside")
    assert machine.holds(session, shell="inside")


def test_with_nowhere_to_write_the_user_is_told_only_at_the_keyboard(machine, mounted):
    machine.env["TMPDIR"] = str(machine.home)
    mounted('mount -o remount,bind,ro "$MEMEX_HOME"')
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
    fail_open.mark_missed(machine.home, "session", 1000.0)
    with pytest.raises(KeyError), fail_open.missed_since(machine.home, "session"):
        raise KeyError
    with fail_open.missed_since(machine.home, "session") as moment:
        assert moment == 1000.0
    with fail_open.missed_since(machine.home, "session") as moment:
        assert moment is None
