"""A file on which a grammar crashes or hangs costs only itself, in every process that parses."""

import json
import uuid
from contextlib import closing

import anyio
import pytest
from mcp import Client, StdioServerParameters

from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from tests.support.command import MEMEX, run_memex

# By name: a head that has the line to be edited, and a tail that the grammar cannot survive.
BAD = {
    "Screen.kt": ("val size = 10\n", "val a = 1\n\n@Composable\n"),
    "deep.yaml": ("size: 10\n", "list:\n" + "- " * 260 + "a\n"),
}
# Those that keep their symbols.
ODD = {
    "nested.yaml": ("size: 10\n", "".join(f"{' ' * depth}a:\n" for depth in range(260))),
    "field.rs": ("const SIZE: u8 = 10;\n", "struct A { a: , }\n"),
    "parameter.rs": ("const SIZE: u8 = 10;\n", "fn main(a: ) {}\n"),
}
# Takes away the line end that keeps Kotlin's grammar from looping, and notes each failed trial.
LOOPING_KOTLIN = """
    import os
    from memex_v1.util.trials import Outcome, _Child
    Kotlin.prepare = lambda self, text: text.rstrip()
    def parse(self, request, parse=_Child.parse):
        if (outcome := parse(self, request)) is not Outcome.PARSED:
            open(os.path.join(os.environ["HOME"], "failed"), "a").close()
        return outcome
    _Child.parse = parse
"""


@pytest.fixture
def machine(machine):
    machine.install_with("code/languages/kotlin.py", LOOPING_KOTLIN)
    machine.env["PYTHONPATH"] = str(machine.root / "copy")
    return machine


def put(machine, files):
    for name, parts in files.items():
        (machine.repo / name).write_text("".join(parts))


def commit(machine):
    command = "git -c user.name=Teammate -c user.email=t@example.com commit -qm more"
    machine.run("sh", "-c", f"git add . && {command}")


def holds_edit(machine, session, name, old):
    edit = {"file_path": str(machine.repo / name), "old_string": old, "new_string": f"{old}5"}
    for _ in range(5):  # on a busy machine, the first hooks may end before the trials do
        call = {"tool_name": "Edit", "tool_input": edit, "tool_use_id": uuid.uuid4().hex}
        reply = machine.hook(machine.payload("PreToolUse", session, **call)) or {}
        if "hookSpecificOutput" in reply:
            break
    return reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def named_by_doctor(machine):
    done = run_memex("v1", "doctor", "--json", cwd=machine.repo, env=machine.env)
    findings = json.loads(done.stdout)["findings"]
    messages = [finding["message"] for finding in findings if finding["check"] == "parsing"]
    return [line for message in messages for line in message.split("\n")[1:]]


@pytest.mark.parametrize("name", BAD | ODD)
def test_the_daemon_holds_a_stale_edit_and_keeps_answering(machine, name):
    head, tail = (BAD | ODD)[name]
    put(machine, {name: (head, tail)})
    other, session = machine.stale_session(), machine.new_session()
    daemon = machine.pid
    machine.read(session, name)
    put(machine, {name: (head.replace("10", "20"), tail)})
    assert holds_edit(machine, session, name, "20")
    assert machine.holds(other)
    assert machine.pid == daemon
    assert [line.partition(":")[0] for line in named_by_doctor(machine)] == [name] * (name in BAD)


def test_a_new_daemon_does_not_try_again(machine):
    noted, (head, tail) = machine.root / "user/failed", BAD["Screen.kt"]

    def meet_the_file():
        put(machine, {"Screen.kt": (head, tail)})
        session = machine.new_session()
        machine.read(session, "Screen.kt")
        put(machine, {"Screen.kt": (head.replace("10", "20"), tail)})
        assert holds_edit(machine, session, "Screen.kt", "20")
        machine.kill_daemon()

    meet_the_file()
    noted.unlink()
    meet_the_file()
    assert not noted.exists()


def test_init_finishes_and_doctor_names_the_files_until_they_change(machine):
    put(machine, BAD | ODD)
    commit(machine)
    machine.run(*MEMEX, "init")
    assert named_by_doctor(machine) == [
        "Screen.kt: the grammar did not finish",
        "deep.yaml: the grammar crashed",
    ]
    remembered = "".join(file.read_text() for file in (machine.home / "unparsed").iterdir())
    assert "size" not in remembered
    put(machine, {"Screen.kt": "val size = 10\n"})
    assert named_by_doctor(machine) == ["deep.yaml: the grammar crashed"]


def test_the_worker_indexes_a_commit_that_has_such_files(machine):
    def steps():
        with closing(SqliteStore.open(machine.home)) as store:
            return len(store.steps(store.projects()[0]))

    machine.run(*MEMEX, "init")
    machine.new_session()
    put(machine, BAD | ODD)
    commit(machine)
    machine.wait_until(lambda: steps() == 2)
    assert len(named_by_doctor(machine)) == len(BAD)


def test_serve_answers_about_the_other_files(machine):
    put(machine, BAD | ODD)
    python, *arguments = *MEMEX, "serve"
    server = StdioServerParameters(
        command=python, args=arguments, env=machine.env, cwd=machine.repo
    )

    async def ask(*names):
        async with Client(server) as client:
            asked = ({"symbol_name": name} for name in names)
            results = [await client.call_tool("get_symbol_context", each) for each in asked]
        return [result.content[0].text for result in results]

    price, size = anyio.run(ask, "price", "SIZE")
    assert "lib.py" in price and "field.rs" in size and "parameter.rs" in size
    assert len(named_by_doctor(machine)) == len(BAD)
