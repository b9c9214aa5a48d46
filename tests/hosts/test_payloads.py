"""Hosts add events, tools and fields, and change types. None of that may fail or hold a call."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.hosts.price_example import LIB, NEW_LINE, OLD_LINE, has_seen_price
from tests.hosts.rollout import Rollout
from tests.support.sessions import Claude, Codex

fuzz = settings(
    max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)

AWKWARD = ["", "\0", "\ud800", "/", "~", "..", "x" * 5000, "a\nb", "lib.py", "app.py", "n.ipynb"]
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(AWKWARD) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=3,
)


def mostly(*likely):
    usual = st.sampled_from(likely) if likely and isinstance(likely[0], str) else st.one_of(likely)
    return st.integers(0, 4).flatmap(lambda n: usual if n else anything)


def table(**fields):
    return st.fixed_dictionaries(fields, optional={"unknown": anything})


paths = mostly(*AWKWARD)
replacement = {"old_string": mostly("", OLD_LINE), "new_string": mostly("", NEW_LINE)}
call = {
    "tool_name": mostly("Read", "Grep", "Bash", "Edit", "MultiEdit", "NotebookEdit", "apply_patch"),
    "tool_use_id": anything,
    "tool_response": mostly(LIB, "1\tdef price", "File has been modified", "<cell id=", *AWKWARD),
    "tool_input": mostly(
        table(file_path=paths, offset=anything, edits=st.lists(table(**replacement), max_size=2)),
        table(file_path=paths, **replacement),
        table(path=paths, output_mode=mostly("content")),
        table(notebook_path=paths, cell_id=mostly("cell-0"), edit_mode=mostly("insert", "delete")),
        table(command=paths.map("cat {}".format) | anything),
        table(command=paths.map("*** Begin Patch\n*** Delete File: {}\n*** End Patch".format)),
    ),
}
payloads = table(
    hook_event_name=mostly(
        *("SessionStart", "SubagentStart", "SubagentStop", "UserPromptSubmit", "SessionEnd"),
        *("PreToolUse", "PostToolUse", "PostToolBatch", "Stop", "FileChanged"),
    ),
    agent_id=st.just("") | anything,
    agent_type=anything,
    source=mostly("resume", "compact", "clear"),
    prompt=paths.map("@{}#L1".format) | anything,
    transcript_path=paths,
    tool_calls=mostly(st.lists(table(**call), max_size=2)),
    **call,
)


@pytest.mark.parametrize("host", [Claude, Codex])
def test_no_payload_fails_or_holds(shop, host):
    shop.put("n.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": "x = 1"}, 7]}))
    agent = host(shop)

    @fuzz
    @given(payloads)
    def fire(payload):
        assert agent.fire(payload["hook_event_name"], **payload).verdict != "hold"

    fire()
    assert not shop.failures


@pytest.mark.parametrize("host", ["claude", "codex", "plugin"])
def test_no_session_or_folder_fails(shop, host):
    @settings(fuzz, max_examples=50)
    @given(session=anything, cwd=anything | paths.map("/absent/{}".format), transcript=anything)
    def start(session, cwd, transcript):
        payload = {"session_id": session, "cwd": cwd, "transcript_path": transcript}
        payload["hook_event_name"] = "SessionStart"
        assert "hookSpecificOutput" not in (shop.service.respond(host, payload, 1e99, None) or {})

    start()


def test_no_record_of_a_transcript_stops_the_guard(shop):
    agent = Rollout(shop)
    kinds = mostly("function_call", "function_call_output", "custom_tool_call_output")

    @settings(fuzz, max_examples=50)
    @given(mostly("response_item"), table(type=kinds, call_id=mostly("a", "b"), output=anything))
    def record(kind, item):
        agent.record(kind, **item)
        agent.begin("cat sub/notes.txt")

    record()
    agent.read("lib.py")
    assert has_seen_price(agent)
