"""A restore under the real daemon and its worker."""

import sys
from contextlib import closing

from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from tests.daemon.conftest import machine  # noqa: F401


def test_the_worker_goes_on_from_the_restored_graph(machine):  # noqa: F811
    def memex(*arguments):
        machine.run(sys.executable, "-m", "memex_v1", *arguments)

    def steps():
        with closing(SqliteStore.open(machine.home)) as store:
            return store.steps(store.projects()[0])

    memex("init")
    memex("backup", file := machine.root / "backup.db")
    machine.new_session()
    machine.change_lib()
    machine.run("git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qam", "x")
    machine.wait_until(lambda: len(steps()) == 2)
    first, second = steps()
    memex("restore", file, "--yes")
    machine.wait_until(lambda: len(steps()) == 2)
    assert steps()[0] == first and steps()[1].recorded > second.recorded
