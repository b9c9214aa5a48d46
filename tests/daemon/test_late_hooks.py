"""A hook that the daemon cannot answer in time ends all the same, and its work is not lost."""

import json
import os
import signal
import sys
import uuid

import pytest

from memex_v1.daemon import client, control

# A request waits for as long as the file `gate` exists, or keeps the GIL until a FIFO is written.
SLOW_SERVICE = """
    import ctypes, os, time
    def respond(self, host, fields, *more, respond=HookService.respond):
        while fields.get("slow") == "wait" and os.path.exists("gate"):
            time.sleep(0.02)
        if fields.get("slow") == "compute":
            os.mkfifo("gate")
            gate, libc = os.open("gate", os.O_RDONLY | os.O_NONBLOCK), ctypes.PyDLL(None)
            poll = iter(partial(libc.read, gate, ctypes.create_string_buffer(1), 1), 1)
            deque(poll, maxlen=0)  # a loop in C, which never gives up the GIL
        with open("order", "a") as order:
            order.write(fields.get("label", ""))
        return respond(self, host, fields, *more)
    from collections import deque
    from functools import partial
    HookService.respond = respond
"""
SLOW_START = "import os, time\nwhile os.path.exists('gate'): time.sleep(0.02)\n"
OLD, NEW = "return price(item)", "return 2 * price(item)"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inspects processes in /proc")


@pytest.fixture
def gate(machine):
    machine.install_with("hosts/service.py", SLOW_SERVICE)
    gate = machine.home / "gate"
    yield gate
    gate.unlink(missing_ok=True)


def open_gate(machine):
    (machine.home / "gate").unlink()
    machine.wait_until(lambda: not list(machine.home.glob("tickets/*")))


def edit_call(machine):
    edit = {"file_path": str(machine.repo / "app.py"), "old_string": OLD, "new_string": NEW}
    return {"tool_name": "Edit", "tool_input": edit, "tool_use_id": "edit"}


def prompt(machine, session, **fields):
    return machine.hook(machine.payload("UserPromptSubmit", session, prompt="PRIVATE", **fields))


def test_a_late_check_advises_with_the_next_hook_and_disturbs_nobody(machine, gate):
    session, other, daemon = machine.stale_session(), machine.stale_session(), machine.pid
    call, app = edit_call(machine), machine.repo / "app.py"
    gate.touch()
    reply = machine.hook(machine.payload("PreToolUse", session, slow="wait", label="a", **call))
    assert list(reply) == ["systemMessage"] and "a call went ahead" in reply["systemMessage"]
    assert machine.holds(other)
    app.write_text(app.read_text().replace(OLD, NEW))
    assert machine.hook(machine.payload("PostToolUse", session, label="b", **call)) is None
    open_gate(machine)
    assert (machine.home / "order").read_text() == "ab"
    assert machine.pid == daemon

    control.stop(machine.home)
    assert machine.greets()
    notice = machine.notice_of(prompt(machine, session))
    assert "the edit to app.py went ahead" in notice and "price: signature changed" in notice
    assert "\napp.py:" not in notice and "does not know" not in notice
    assert prompt(machine, session) is None


def test_a_subagent_does_not_queue_behind_its_parent(machine, gate):
    session = machine.new_session()
    gate.touch()
    assert prompt(machine, session, slow="wait") is None
    machine.hook(machine.payload("SubagentStart", session, agent_id="sub", label="sub"))
    machine.wait_until(lambda: (machine.home / "order").read_text() == "sub")
    open_gate(machine)


@linux_only
def test_a_daemon_that_computes_without_a_word_is_not_replaced(machine, gate):
    session, daemon = machine.stale_session(), machine.pid
    assert prompt(machine, session, slow="compute") is None
    for _ in range(3):  # which take longer than a stopped daemon is given
        assert machine.hook() is None
    gate.write_text("x")
    open_gate(machine)
    assert machine.pid == daemon
    assert "price: signature changed" in machine.notice_of(prompt(machine, session))


@pytest.mark.parametrize("transport", ["unix", "tcp"])
def test_no_event_is_lost_to_a_slow_start(machine, gate, transport):
    if transport == "tcp":
        (machine.home / client.SOCKET).mkdir()
    server = machine.root / "copy/memex_v1/daemon/server.py"
    server.write_text(SLOW_START + server.read_text())
    session = str(uuid.uuid4())
    gate.touch()
    large = machine.payload(session=session, source="startup", label="a", pad="PRIVATE" * 10**6)
    assert machine.hook(large) is None
    assert prompt(machine, session, label="b") is None
    assert machine.read(session, "lib.py") is None
    starting = machine.pid
    files = [path for path in machine.home.rglob("*") if path.is_file()]
    assert not any(b"PRIVATE" in path.read_bytes() for path in files)

    open_gate(machine)
    assert (machine.home / "order").read_text() == "ab"
    assert (machine.pid, control.health(machine.home).transport) == (starting, transport)
    reply = machine.read(session, "app.py")
    assert machine.is_greeting(reply) and "does not know" not in json.dumps(reply)
    assert machine.failures() == ""
    machine.change_lib()
    assert machine.holds(session)


@linux_only
@pytest.mark.parametrize(("event", "is_gap"), [("PostToolBatch", True), ("SessionStart", False)])
def test_a_lost_hook_is_a_gap_only_if_it_could_have_carried_a_read(machine, gate, event, is_gap):
    session = machine.new_session()
    gate.touch()
    assert machine.hook(machine.payload(event, session, slow="wait")) is None
    for sender in machine.processes():
        if os.getsid(sender) != machine.pid:
            os.kill(sender, signal.SIGKILL)
    machine.wait_until(lambda: {machine.pid} == machine.processes())
    assert ("does not know what you read" in machine.notice_of(prompt(machine, session))) == is_gap
