"""Logs and dumps in the worktree cost a real daemon next to nothing."""

import json
import sqlite3
from contextlib import closing


def stored_bytes(machine):
    with closing(sqlite3.connect(machine.home / "guard.db")) as database:
        return database.execute("SELECT sum(length(data)) FROM content").fetchone()[0]


def rows(first, count):
    return "".join(
        json.dumps({"id": n**3 % 1_000_003, "total_tokens": n * 7919 % 100_003}) + "\n"
        for n in range(first, first + count)
    )


def run(machine, number, command, output=""):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"c{number}"}
    before = machine.hook(machine.payload("PreToolUse", "s", **call))
    with (machine.repo / "run.jsonl").open("a") as file:
        file.write(rows(70_000 + number * 10, 10))
    calls = [call | {"tool_response": output}]
    return before, machine.hook(machine.payload("PostToolBatch", "s", tool_calls=calls))


def test_a_log_that_grows_is_neither_stored_nor_taken_for_lost(machine):
    (machine.repo / "run.jsonl").write_text(rows(0, 70_000))
    assert machine.greets()
    machine.hook(machine.payload(session="s"))
    assert {run(machine, number, "sh job.sh") for number in range(5)} == {(None, None)}
    assert stored_bytes(machine) < 10_000
    assert [file for file in (machine.home / "copies").iterdir() if file.is_file()] == []


def test_one_that_the_agent_keeps_reading_is_stored_once(machine):
    (machine.repo / "run.jsonl").write_text(rows(0, 20_000))
    assert machine.greets()
    machine.hook(machine.payload(session="s"))
    run(machine, 0, "tail -n 5 run.jsonl", rows(70_005, 5))
    first = stored_bytes(machine)
    for number in range(1, 6):
        run(machine, number, "tail -n 5 run.jsonl", rows(70_005 + number * 10, 5))
    assert 100_000 < first < stored_bytes(machine) < first * 1.5
