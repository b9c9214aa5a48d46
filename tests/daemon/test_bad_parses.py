"""A file on which a grammar crashes or hangs costs only itself, in every process that parses."""

import json
import sys
import uuid

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.support.command import run_memex

# By name: a head that has the line to be edited, and a tail that the grammar cannot survive.
BAD = {
    "Screen.kt": ("val size = 10\n", "val a = 1\n\n@Composable\n"),
    "deep.yaml": ("size: 10\n", "list:\n" + "- " * 260 + "a\n"),
}
ODD = {
    "nested.yaml": ("size: 10\n", "".join(f"{' ' * depth}a:\n" for depth in range(260))),
    "field.rs": ("const SIZE: u8 = 10;\n", "struct A { a: , }\n"),
    "parameter.rs": ("const SIZE: u8 = 10;\n", "fn main(a: ) {}\n"),
}
# Notes each request that a child does not survive.
NOTING_FAILURES = """
    def parse(self, request, parse=_Child.parse):
        if (outcome := parse(self, request)) is not Outcome.PARSED:
            with open(os.path.join(os.environ["HOME"], "failed"), "a") as file:
                print(outcome.name, file=file)
        return outcome
    _Child.parse = parse
"""


def put(machine, files):
    for name, parts in files.items():
        (machine.repo / name).write_text("".join(parts))


def holds_edit(machine, session, name, old):
    edit = {"file_path": str(machine.repo / name), "old_string": old, "new_string": f"{old}5"}
    call = {"tool_name": "Edit", "tool_input": edit, "tool_use_id": uuid.uuid4().hex}
    reply = machine.hook(machine.payload("PreToolUse", session, **call)) or {}
    return reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def memex(machine, *arguments):
    return run_memex(*arguments, cwd=machine.repo, env=machine.env, text=True)


def named_by_doctor(machine):
    findings = json.loads(memex(machine, "v1", "doctor", "--json").stdout)["findings"]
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
    assert machine.pid == daemon and not machine.failures()
    assert [line.partition(":")[0] for line in named_by_doctor(machine)] == [name] * (name in BAD)


def test_a_new_daemon_does_not_try_again(machine):
    machine.install_with("util/trials.py", NOTING_FAILURES)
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
    commit = "git -c user.name=Teammate -c user.email=t@example.com commit -qm more"
    machine.run("sh", "-c", f"git add . && {commit}")
    done = memex(machine, "init")
    assert done.returncode == 0, done.stdout + done.stderr
    assert named_by_doctor(machine) == [
        "Screen.kt: the grammar did not finish",
        "deep.yaml: the grammar crashed",
    ]
    remembered = "".join(file.read_text() for file in (machine.home / "unparsed").iterdir())
    assert "size" not in remembered
    put(machine, {"Screen.kt": "val size = 10\n"})
    assert named_by_doctor(machine) == ["deep.yaml: the grammar crashed"]


def test_serve_answers_about_the_other_files(machine):
    put(machine, BAD | ODD)
    arguments = ["-m", "memex_v1", "serve"]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=machine.env, cwd=machine.repo
    )

    async def ask(*names):
        async with Client(server) as client:
            asked = ({"symbol_name": name} for name in names)
            results = [await client.call_tool("get_symbol_context", each) for each in asked]
        return [result.content[0].text for result in results]

    price, size = anyio.run(ask, "price", "SIZE")
    assert "lib.py" in price and "field.rs" in size and "parameter.rs" in size
    assert len(named_by_doctor(machine)) == len(BAD)
