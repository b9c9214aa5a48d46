import json
import os
import subprocess
import sys
from functools import partial

import pytest

from memex_v1.daemon import control
from tests.cli.user import User


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path.resolve())
    yield user
    control.stop(user.state)


@pytest.fixture
def memex(world):
    """The command, run in the world's repository and on its state."""

    def run(*arguments, code=0, group=("v1",)):
        done = subprocess.run(
            [sys.executable, "-m", "memex_v1", *group, *map(str, arguments)],
            cwd=world.repo,
            env=os.environ | {"MEMEX_HOME": str(world.home)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run


@pytest.fixture
def command(memex):
    """The same for the commands that are not under `v1`."""
    return partial(memex, group=())
