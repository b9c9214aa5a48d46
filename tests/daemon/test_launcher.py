import shlex
import shutil
import sys

import pytest

from memex_v1.daemon.launcher import launcher_problem, windows_command, write_launcher
from memex_v1.util.errors import MemexError

RUN_HOOK = (
    "import sys; from memex_v1.util import home; from memex_v1.daemon import launcher; "
    "launcher.run_hook(home.state_folder(), sys.argv[3])"
)
SHELLS = [shell for shell in ("dash", "bash") if shutil.which(shell)]


def put_memex_on_path(machine):
    package = machine.install_copy("on-path")
    command = shlex.join([sys.executable, "-c", RUN_HOOK])
    machine.put_on_path(f'cd {shlex.quote(str(package.parent))} && exec {command} "$@"')


def move_interpreter(machine):
    launcher = machine.home / "hook.sh"
    launcher.write_text(launcher.read_text().replace(sys.executable, "/moved/python", 1))


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("machine", ['it\'s "$odd" `é` #\\\n*/' + "long" * 50], indirect=True)
def test_a_state_folder_with_an_odd_and_long_path_works(machine, shell):
    assert launcher_problem(machine.home) is None
    assert machine.greets(shell=shell)
    assert (machine.home / "daemon.sock").is_socket()


def test_writing_it_again_changes_nothing(machine):
    before = (machine.home / "hook.sh").stat()
    write_launcher(machine.home)
    assert (machine.home / "hook.sh").stat().st_ino == before.st_ino


def test_a_state_folder_that_cannot_be_made_is_named(machine):
    with pytest.raises(MemexError, match="MEMEX_HOME"):
        write_launcher(machine.repo / "lib.py" / "state")


def test_problems_are_named(machine):
    move_interpreter(machine)
    assert "/moved/python" in launcher_problem(machine.home)
    shutil.rmtree(machine.install_copy())
    assert "client" in launcher_problem(machine.home)
    write_launcher(machine.home)
    assert "another state folder" in launcher_problem(
        shutil.copytree(machine.home, machine.root / "copied")
    )
    (machine.home / "hook.sh").write_text("")
    assert "damaged" in launcher_problem(machine.home)
    (machine.home / "hook.sh").unlink()
    assert "missing" in launcher_problem(machine.home)


@pytest.mark.parametrize("shell", SHELLS)
def test_each_session_is_told_once_that_memex_is_uninstalled(machine, shell):
    shutil.rmtree(machine.install_copy())
    assert "uninstalled" in machine.told_once(shell=shell)
    assert "uninstalled" in machine.told_once(shell=shell)


@pytest.mark.parametrize("damage", [b"", b"def (", b"\0\xff", b"raise SystemExit(2)"])
def test_a_damaged_client_cannot_fail_the_hook(machine, damage):
    (machine.install_copy() / "daemon/client.py").write_bytes(damage)
    assert "damaged" in machine.told_once()


@pytest.mark.parametrize("script", ["echo 'No such command'; exit 2", "echo 'Usage: memex'"])
def test_another_program_named_memex_cannot_deny_or_print(machine, script):
    move_interpreter(machine)
    machine.put_on_path(script)
    assert "moved" in machine.told_once()


@pytest.mark.parametrize("damage", [move_interpreter, lambda machine: shutil.rmtree(machine.home)])
def test_memex_on_the_path_answers_and_mends_the_launcher(machine, damage):
    put_memex_on_path(machine)
    damage(machine)
    assert machine.greets()
    assert launcher_problem(machine.home) is None


def test_the_windows_command_needs_no_launcher(machine, monkeypatch):
    monkeypatch.setenv("MEMEX_HOME", str(machine.home))
    (machine.home / "hook.sh").write_text(windows_command("claude"))  # its quoting suits sh too
    assert machine.greets()
