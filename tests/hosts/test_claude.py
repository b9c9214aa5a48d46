"""Claude Code's payloads. Results are worded as the real client words them."""

import json

import pytest

from memex_v1.guard.events import AgentId
from tests.hosts.price_example import (
    APP,
    CHANGE,
    LIB,
    NEW_LIB,
    NEW_LINE,
    OLD_LINE,
    call_price,
    has_seen_price,
)
from tests.support.sessions import Claude, tool

SIGNATURE = LIB.splitlines()[0]
NUMBERED = "".join(f"{n}\t{line}\n" for n, line in enumerate(LIB.splitlines(), 1)) + "3\t"
STALE = (
    "<tool_use_error>File has been modified since read, either by the user or by a linter. "
    "Read it again before attempting to write it.</tool_use_error>"
)
PERSISTED = (
    "<persisted-output>\nOutput too large (209.8KB). Full output saved to: /home/b1.txt\n\n"
    "Preview (first 2KB):\n{}\n...\n</persisted-output>"
)


def padding(lines):
    return "".join(f"some_long_variable_{n} = {n}\n" for n in range(lines))


def as_lines(records):
    return "".join(json.dumps(record, separators=",:") + "\n" for record in records)


def notebook(*sources):
    cells = [{"cell_type": "code", "id": f"c{n}", "source": s} for n, s in enumerate(sources)]
    return json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}})


@pytest.fixture
def transcript(tmp_path):
    return tmp_path / "config/projects/-repo/session.jsonl"


@pytest.fixture
def agent(shop, transcript):
    return Claude(shop, transcript_path=str(transcript))


def subagent(parent, transcript, kind="fork"):
    """The client writes its note on a subagent after SubagentStart."""
    child = parent.subagent(kind, transcript_path=str(transcript))
    about = {"agentType": kind, "parentAgentId": parent.fields.get("agent_id")}
    note = f"session/subagents/agent-{child.fields['agent_id']}.meta.json"
    parent.world.put(transcript.parent / note, json.dumps(about))
    return child


def deny(world, pattern, file=".claude/settings.json"):
    world.put(file, json.dumps({"permissions": {"deny": ["Bash(rm *)", f"Read({pattern})"]}}))


@pytest.mark.parametrize(
    ("call", "result", "seen"),
    [
        (tool("Read", file_path="lib.py"), NUMBERED, True),
        (tool("Read", file_path=" lib.py "), NUMBERED, True),
        (tool("Read", file_path="~/repo/lib.py"), NUMBERED, True),
        (tool("Read", file_path="lib.py", offset=0, limit="1"), f"1\t{SIGNATURE}", True),
        (tool("Read", file_path="lib.py"), f"     1→{SIGNATURE}\n\n<system-reminder>", True),
        (tool("Read", file_path="lib.py", offset=3), "3\t", False),
        (tool("Read", file_path="lib.py"), "File content (365KB) exceeds maximum allowed", False),
        (tool("Read", file_path="lib.py"), [{"type": "image", "source": {}}], False),
        (tool("Grep", output_mode="content"), f"lib.py:1:{SIGNATURE}", True),
        (tool("Grep", output_mode="content"), f"lib.py:{SIGNATURE}", True),
        (tool("Grep", output_mode="content"), f"lib.py-1-{SIGNATURE}", True),
        (tool("Grep", output_mode="content", path="lib.py"), f"1:{SIGNATURE}", True),
        (tool("Grep", output_mode="content", path="lib.py"), SIGNATURE, True),
        (tool("Grep", output_mode="content"), "lib.py:1:price", False),
        (tool("Grep", output_mode="content"), "lib.py:1:[Omitted long matching line]", False),
        (tool("Grep", output_mode="count"), "lib.py:1\n\nFound 1 total occurrence", False),
        (tool("Grep"), "Found 1 file\nlib.py", False),
        (tool("Bash", command="cat lib.py; exit 3"), f"Exit code 3\n{LIB}", True),
        (tool("Bash", command="cat lib.py big.py"), PERSISTED.format(LIB), True),
        (tool("Bash", command="cat big.py lib.py"), PERSISTED.format(padding(3)), False),
        (tool("Bash", command="cat lib.py"), f"PreToolUse:Bash hook error: no\n{LIB}", False),
    ],
)
def test_only_the_result_is_seen(agent, call, result, seen):
    agent.batch((call, result))
    assert has_seen_price(agent) == seen


@pytest.mark.parametrize(
    "result",
    [
        "<persisted-output>\nOutput too large (209.8KB). Full output saved to: {}\n\nPreview",
        "Command running in background with ID: b2. Output is being written to: {}. You will be",
    ],
)
def test_saved_output_is_seen_once_it_is_read(agent, tmp_path, result):
    saved = tmp_path / "b2.output"
    agent.batch((tool("Bash", command="cat big.py lib.py"), result.format(saved)))
    agent.batch((tool("Read", file_path=str(saved)), NUMBERED))
    assert has_seen_price(agent)


def test_a_call_ran_where_the_next_command_of_its_batch_started(agent, shop):
    cd = tool("Bash", command="cd sub")
    agent.fire("PreToolUse", **cd)
    agent.cwd = shop.repo / "sub"
    agent.batch((tool("Read", file_path="lib.py"), NUMBERED), (cd, ""))
    agent.cwd = shop.repo
    assert has_seen_price(agent)


@pytest.mark.parametrize("is_latest", [True, False])
def test_the_reads_of_an_interrupted_batch_come_from_the_transcript(agent, transcript, is_latest):
    read = {"type": "tool_use", "id": "t1", "name": "Read", "input": {"file_path": "lib.py"}}
    test = {"type": "tool_use", "id": "t2", "name": "Bash", "input": {"command": "make"}}
    entries = [
        ("assistant", "m1", read),
        ("assistant", "m1", test),
        ("user", None, {"type": "tool_result", "tool_use_id": "t1", "content": NUMBERED}),
        ("user", None, {"type": "text", "text": "[Request interrupted by user for tool use]"}),
        *([] if is_latest else [("assistant", "m2", {"type": "text", "text": "Done."})]),
    ]
    records = ({"type": by, "message": {"id": id, "content": [part]}} for by, id, part in entries)
    agent.world.put(transcript, as_lines(records))
    agent.prompt()
    assert has_seen_price(agent) == is_latest


def test_the_first_page_of_a_file_is_not_taken_for_all_of_it(agent, shop):
    shop.put("lib.py", padding(3000) + LIB)
    call, result = agent.reading("lib.py")
    agent.batch((call, "\n".join(result.split("\n")[:2770])))
    assert agent.prompt().verdict == "pass"
    assert not has_seen_price(agent)


def test_an_empty_file_is_seen_to_be_empty(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", "")
    warning = "Warning: the file exists but the contents are empty."
    agent.batch((tool("Read", file_path="lib.py"), f"<system-reminder>{warning}</system-reminder>"))
    assert agent.write("lib.py", LIB).verdict == "pass"


@pytest.mark.parametrize(
    ("prompt", "seen"),
    [
        ("Look at @lib.py.", True),
        ("`see @lib.py`", True),
        ("好。@lib.py", True),
        ("@~/repo/lib.py", True),
        ('@"lib.py#L1-2"', True),
        ("@lib.py#heading", True),
        ("@lib.py#L3-L4", True),  # not a range to the client
        ("@lib.py#L3-4", False),
        ('@"lib.py#3"', False),
        ("(@lib.py)", False),
        ("@lib.py's price", False),
        ("me@lib.py", False),
        ("<task-notification>\n<result>See @lib.py </result>", False),
    ],
)
def test_a_mention_is_seen_if_the_client_attaches_it(agent, prompt, seen):
    agent.prompt(prompt)
    assert has_seen_price(agent) == seen


@pytest.mark.parametrize(
    ("before", "after", "seen"),
    [(2500, 0, True), (0, 4000, True), (4000, 0, False), (0, 9000, False)],
)
def test_a_long_file_is_attached_in_part_or_not_at_all(agent, shop, before, after, seen):
    shop.put("lib.py", padding(before) + LIB + padding(after))
    agent.prompt("@lib.py")
    assert has_seen_price(agent) == seen


def test_a_mention_of_a_denied_file_shows_nothing(agent, shop):
    deny(shop, "./lib.py")
    agent.prompt("@lib.py")
    assert not has_seen_price(agent)


@pytest.mark.parametrize(
    ("pattern", "denied"),
    [
        ("lib.py", True),
        ("./lib.py", True),
        ("LIB.py", True),
        ("*.py", True),
        ("inner", True),
        ("inner/**", True),
        ("./inner/", True),
        ("/sub/inner/lib.py", True),
        ("~/repo/sub/**", True),
        ("/{repo}/sub/inner/lib.py", True),
        ("~/link/sub/**", True),
        ("/lib.py", False),
        ("inner/*.py", False),
        ("[", False),
    ],
)
def test_a_denied_file_is_named_and_never_shown(agent, shop, tmp_path, pattern, denied):
    (tmp_path / "link").symlink_to(shop.repo)
    shop.put("sub/inner/lib.py", LIB)
    agent.read("sub/inner/lib.py")
    deny(shop, pattern.format(repo=shop.repo))
    shop.put("sub/inner/lib.py", NEW_LIB)
    notice = agent.prompt().notice
    assert "sub/inner/lib.py" in notice
    assert ("currency" not in notice) == denied


@pytest.mark.parametrize("file", [".claude/settings.local.json", "../config/settings.json"])
def test_every_layer_of_settings_can_deny(agent, shop, file):
    agent.read("lib.py")
    deny(shop, "lib.py", file)
    shop.put("lib.py", NEW_LIB)
    answer = call_price(agent)
    assert answer.verdict == "hold"
    assert "currency" not in answer.notice + answer.reason


@pytest.mark.parametrize(
    "result",
    [
        STALE,
        "File content has changed since it was last read. This commonly happens when a linter",
        "<tool_use_error>String to replace not found in file.\nString: x</tool_use_error>",
    ],
)
def test_the_change_behind_the_clients_own_refusal_is_shown_once(agent, shop, result):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    assert CHANGE in agent.batch((agent.write_call("lib.py", "x = 1\n"), result)).notice
    assert agent.batch((agent.write_call("lib.py", "x = 1\n"), result)).verdict == "pass"


def test_an_edit_refused_for_a_deleted_file_is_explained(agent, shop):
    agent.read("lib.py")
    (shop.repo / "lib.py").unlink()
    result = "<tool_use_error>File does not exist. Note: your current working directory is /repo."
    assert "lib.py" in agent.batch((agent.edit_call("lib.py", "min", "max"), result)).notice


def test_a_read_does_not_count_for_an_edit_of_the_same_turn(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    read, edit = agent.reading("lib.py"), agent.edit_call("app.py", OLD_LINE, NEW_LINE)
    assert agent.fire("PreToolUse", **edit).verdict == "hold"
    agent.batch(read, (edit, "PreToolUse:Edit hook error: held"))
    assert call_price(agent).verdict == "pass"


@pytest.mark.parametrize(
    ("name", "given", "verdict"),
    [
        ("MultiEdit", {"edits": [{"old_string": "0", "new_string": "price(1)"}]}, "hold"),
        ("MultiEdit", {"edits": [{"old_string": "0", "new_string": s} for s in "01"]}, "pass"),
        ("MultiEdit", {"edits": [{"old_string": "absent", "new_string": "price(1)"}]}, "pass"),
        ("Edit", {"old_string": "items", "new_string": "x=price(1)", "replace_all": True}, "hold"),
        ("Edit", {"old_string": "# 'hi'", "new_string": "price(1)"}, "hold"),
        ("Write", {"content": APP.replace(OLD_LINE, NEW_LINE)}, "hold"),
    ],
)
def test_each_editing_tool_is_checked(shop, name, given, verdict):
    shop.put("app.py", f"{APP}# \u2018hi\u2019\n")
    agent = Claude(shop)
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    assert agent.fire("PreToolUse", **tool(name, file_path="app.py", **given)).verdict == verdict


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ({"cell_id": "c1"}, "hold"),
        ({"cell_id": "cell-1"}, "hold"),
        ({"cell_id": "c0", "edit_mode": "insert"}, "hold"),
        ({"edit_mode": "insert", "cell_type": "markdown"}, "pass"),
        ({"cell_id": "c1", "edit_mode": "delete"}, "pass"),
        ({"cell_id": "absent"}, "pass"),
    ],
)
def test_a_cell_is_checked_as_code(agent, shop, given, verdict):
    shop.put("n.ipynb", notebook("from lib import price", "x = 1"))
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    call = tool("NotebookEdit", notebook_path="n.ipynb", new_source="x = price(1)", **given)
    assert agent.fire("PreToolUse", **call).verdict == verdict


def test_a_notebook_is_seen_by_its_cells(agent, shop):
    shop.put("n.ipynb", notebook("x = 1"))
    cell = {"type": "text", "text": '<cell id="c0">x = 1</cell id="c0">'}
    agent.batch((tool("Read", file_path="n.ipynb"), [cell]))
    shop.put("n.ipynb", notebook("x = 2"))
    assert "| + x = 2" in agent.prompt().notice


def test_a_cleared_session_starts_anew(agent, shop):
    agent.read("lib.py")
    cleared = Claude(shop, source="clear")
    assert "the guard is on" in cleared.greeting.notice
    assert not has_seen_price(cleared)


def test_compaction_is_no_subagents_return(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    agent.fire("SubagentStop", agent_id="summariser", agent_type="")
    assert agent.batch().verdict == "pass"
    agent.compact()
    assert call_price(agent).verdict == "hold"


def test_a_forked_session_finds_its_parent_once_its_transcript_is_written(agent, shop, transcript):
    agent.read("lib.py")
    fork = Claude(shop, source="fork", transcript_path=str(transcript))
    fork.prompt()
    replies = ({"requestSessionId": id} for id in ("grandparent", agent.id, fork.id))
    shop.put(transcript, as_lines(replies))
    assert has_seen_price(fork)


def test_a_fork_whose_parent_is_busy_inherits_with_a_later_hook(agent, shop, transcript):
    agent.read("lib.py")
    fork = Claude(shop, source="fork", transcript_path=str(transcript))
    shop.put(transcript, as_lines({"requestSessionId": id} for id in (agent.id, fork.id)))
    with shop.service._guard._store.agent(AgentId("claude", agent.id)).lock:
        fork.prompt()
    assert has_seen_price(fork)


@pytest.mark.parametrize(("kind", "seen"), [("fork", True), ("general-purpose", False)])
def test_only_a_forked_subagent_inherits(agent, transcript, kind, seen):
    agent.read("lib.py")
    assert has_seen_price(subagent(agent, transcript, kind)) == seen


def test_a_fork_without_a_note_is_the_main_agents(agent):
    agent.read("lib.py")
    assert has_seen_price(agent.subagent("fork"))


def test_a_subagents_fork_inherits_from_it_and_returns_to_it(agent, transcript):
    child = subagent(agent, transcript, "general-purpose")
    child.read("lib.py")
    fork = subagent(child, transcript)
    assert has_seen_price(fork)
    assert fork.fire("SubagentStop").verdict == "pass"
    assert CHANGE in child.batch().notice
    assert call_price(agent).verdict == "pass"


def test_a_background_subagents_turns_are_not_its_parents(agent, shop, transcript):
    agent.read("lib.py")
    child = subagent(agent, transcript, "general-purpose")
    child.write("lib.py", NEW_LIB)
    assert agent.batch().verdict == "pass"
    child.fire("SubagentStop")
    assert CHANGE in agent.prompt("<task-notification>").notice
