"""The daemon comes with the first hooks that are installed, and goes with the last."""

import subprocess
import sys

import pytest

from tests.support.command import MEMEX, run_memex

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="inspects processes in /proc")


def memex(machine, *arguments, cwd=None):
    done = run_memex(*arguments, cwd=cwd or machine.repo, env=machine.env, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_install_starts_the_daemon_but_not_in_a_build_job(machine):
    install = [*MEMEX, "v1", "install", "claude"]
    machine.run("env", "CI=true", *install)
    assert machine.pid is None
    machine.run(*install)
    assert machine.pid is not None


def test_the_last_uninstall_stops_the_daemon_and_its_worker(machine):
    other = machine.root / "other"
    subprocess.run(["git", "clone", "-q", machine.repo, other], env=machine.env, check=True)
    for repo in (machine.repo, other):
        memex(machine, "v1", "install", "claude", cwd=repo)
    memex(machine, "init")
    assert machine.greets()
    machine.hook(machine.payload(cwd=str(other), source="startup"))
    machine.wait_until(lambda: len(machine.processes()) > 1)
    daemon = machine.pid

    memex(machine, "v1", "uninstall")
    memex(machine, "v1", "install", "codex", "--global")
    memex(machine, "v1", "uninstall", cwd=other)
    memex(machine, "v1", "uninstall", "--global", "--dry-run")
    assert machine.pid == daemon
    assert "Stopped the daemon" in memex(machine, "v1", "uninstall", "--global")
    machine.wait_until(lambda: not machine.processes())
