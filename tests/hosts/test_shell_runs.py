from pathlib import Path

import pytest

from memex_v1.hosts.shell import parse_command


def run_in(command):
    run = parse_command(command, Path("/repo")).call("id").run
    return run.command if run else ""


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


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("-Ddb.pass=made-up PGPASS=made-up -x", "-Ddb.pass=… PGPASS=… -x"),
        ("--token made-up --user me:made-up", "--token … --user …"),
        ("-H 'Authorization: Basic made-up' db://me:made-up@host", "-H … …"),
        ("--keyword price", "--keyword price"),
    ],
)
def test_only_what_is_known_to_be_harmless_is_kept(given, kept):
    assert run_in(f"make test {given}") == f"make test {kept}"
