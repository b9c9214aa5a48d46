import os
from contextlib import ExitStack, closing
from itertools import count

import pytest

from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from tests.support.command import run_memex


@pytest.fixture
def new_store(tmp_path):
    """Opens a store, by default in a new state folder."""
    homes = (tmp_path / f"home {number}" for number in count())
    with ExitStack() as stack:

        def opened(home=None):
            (home := home or next(homes)).mkdir(exist_ok=True)
            return stack.enter_context(closing(SqliteStore.open(home)))

        yield opened


@pytest.fixture
def store(world, new_store):
    return new_store(world.home)


@pytest.fixture
def run(world):
    """Runs a command and returns its standard output, or its error output if it is to fail."""

    def run(*arguments, home=world.home, given=b"", fails=0):
        env = os.environ | {"MEMEX_HOME": str(home)}
        done = run_memex(*arguments, cwd=world.repo, env=env, input=given)
        assert done.returncode == fails and b"Traceback" not in done.stderr, done.stderr
        return (done.stderr if fails else done.stdout).decode()

    return run
