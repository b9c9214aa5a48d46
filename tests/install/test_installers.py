"""Each way to install gives a `memex` that works outside the checkout. These need a registry."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from memex_v1.code.languages import LANGUAGES

CHECKOUT = Path(__file__).parents[2]
GIT_URL = f"git+{CHECKOUT.as_uri()}"


@pytest.fixture
def run(tmp_path):
    places = {
        "MEMEX_HOME": "state",
        "PIPX_HOME": "pipx",
        "PIPX_BIN_DIR": "bin",
        "PIPX_MAN_DIR": "man",
        "UV_TOOL_DIR": "uv",
        "UV_TOOL_BIN_DIR": "bin",
    }
    env = os.environ | {name: str(tmp_path / folder) for name, folder in places.items()}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize(
    "command",
    [
        ["pipx", "install", "--python", sys.executable, GIT_URL],
        ["uv", "tool", "install", "--python", sys.executable, GIT_URL],
    ],
    ids=["pipx", "uv"],
)
def test_a_tool_installer_takes_a_git_url(run, command):
    run(sys.executable, "-m", *command)
    assert "edit to app.py held" in run("bin/memex", "v1", "demo")


def test_pip_takes_a_wheel_with_every_language_in_it(run, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", "dist", CHECKOUT)
    run(sys.executable, "-m", "venv", ".")
    run("bin/pip", "install", *tmp_path.glob("dist/*.whl"))
    assert "edit to app.py held" in run("bin/memex", "v1", "demo")
    parse = "import sys; from memex_v1.code.source import Source; Source(sys.argv[1], 'x').outline"
    for language in LANGUAGES:
        run("bin/python", "-c", parse, language)
