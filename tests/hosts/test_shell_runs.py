from pathlib import Path

import pytest

from memex_v1.hosts.shell import parse_command


def run_in(command):
    return parse_command(command, Path("/repo")).call("id").run


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        ".venv/bin/pytest -q tests/test_a.py::test_b",
        "python3.12 -B -m unittest discover",
        "uv run --frozen pytest -k 'a or b'",
        "npm test",
        "pnpm --filter web run test:unit",
        "yarn build",
        "npx vitest run",
        "go test ./...",
        "cargo +nightly test --all",
        "mvn -q verify",
        "./gradlew test",
        "make -j2 test",
    ],
)
def test_a_run_is_kept_without_what_surrounds_it(command):
    assert run_in(f"cd app && CI=1 timeout 60 {command} 2>&1 | tail -5") == command


@pytest.mark.parametrize(
    "command",
    ["echo pytest", "pytest --version", "npm install", "go fmt", "make clean", "cat pytest.ini"],
)
def test_other_commands_are_no_runs(command):
    assert run_in(command) == ""


def test_secrets_are_taken_out():
    command = "mvn test -Ddb.password=made-up --token made-up -Durl=db://me:made-up@host -x"
    assert "made-up" not in run_in(command) and run_in(command).endswith("@host' -x")
