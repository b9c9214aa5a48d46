import json
import os
from functools import partial

import pytest

from memex_v1.daemon import control
from tests.cli.user import User
from tests.support.command import run_memex


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path.resolve())
    yield user
    control.stop(user.state)


@pytest.fixture
def memex(world):
    """Runs a `memex v1` command in the world's repository and on its state."""

    def run(*arguments, code=0, group=("v1",)):
        env = os.environ | {"MEMEX_HOME": str(world.home)}
        done = run_memex(*group, *arguments, cwd=world.repo, env=env, text=True)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run


@pytest.fixture
def command(memex):
    """Like `memex`, for the commands that are not under `v1`."""
    return partial(memex, group=())
