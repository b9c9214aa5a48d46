"""The daemon's worker keeps followed graphs current, and ends with the daemon."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from memex_v1.daemon import process
from memex_v1.knowledge.storage.sqlite.store import SqliteStore


def workers(machine):
    """List the workers' ids. A child that one has forked shows its arguments until it runs git."""
    command = ["ps", "-eww", "-o", "pid=,ppid=,args="]
    rows = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    found = [row.split() for row in rows if "daemon.worker" in row and str(machine.home) in row]
    ids = {row[0] for row in found}
    return [id for id, parent, *_ in found if parent not in ids]


def steps(machine):
    with closing(SqliteStore.open(machine.home)) as store:
        return len(store.steps(store.projects()[0]))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_commit_reaches_the_store_with_no_further_hook(machine, ending):
    machine.run(sys.executable, "-m", "memex_v1", "init")
    machine.new_session()
    machine.change_lib()
    machine.run(
        "git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qam", "more"
    )
    machine.wait_until(lambda: steps(machine) == 2)
    assert len(workers(machine)) == 1
    assert all(hook.suffix == ".sample" for hook in machine.repo.glob(".git/hooks/*"))
    os.kill(process.pid(str(machine.home)), ending)
    machine.wait_until(lambda: not workers(machine))


def test_a_session_that_ends_leaves_a_trace_with_no_further_hook(machine):
    def note(*arguments):
        command = [sys.executable, "-m", "memex_v1", "note", *arguments]
        return subprocess.check_output(command, cwd=machine.repo, env=machine.env, text=True)

    note("traces", "on")
    session = machine.new_session()
    edit = {"file_path": str(machine.repo / "lib.py"), "old_string": "1", "new_string": "2"}
    call = {"tool_name": "Edit", "tool_input": edit, "tool_use_id": "1"}
    machine.hook(machine.payload("PreToolUse", session, **call))
    (machine.repo / "lib.py").write_text((machine.repo / "lib.py").read_text().replace("1", "2"))
    machine.hook(machine.payload("PostToolUse", session, **call))
    machine.hook(machine.payload("SessionEnd", session))
    machine.wait_until(lambda: "| - lib.py: price" in note("list"))


def test_there_is_no_worker_until_there_is_a_graph(machine):
    machine.read(machine.new_session(), "lib.py")
    assert workers(machine) == [] and not (machine.home / "knowledge.db").exists()
