"""Codex's payloads and transcripts. Outputs are worded as the real client words them."""

import json

import pytest

from tests.hosts.price_example import (
    CHANGE,
    LIB,
    NEW_LIB,
    NEW_LINE,
    OLD_LINE,
    call_price,
    has_seen_price,
)
from tests.hosts.rollout import Rollout, as_json
from tests.support.sessions import Codex, tool

SCRIPT_RUNS = "Script running with cell ID 1\nWall time 10.0 seconds\nOutput:\n"
COMMAND_RUNS = "Chunk ID: 5fb1b1\nProcess running with session ID 51929\nOutput:\n"
CUT = "Warning: truncated output (original token count: 14989)\n\nx = …4989 tokens truncated…\n"
UPDATE = f"*** Update File: app.py\n@@\n-{OLD_LINE}\n+{NEW_LINE}\n"


def patch(body):
    return f"*** Begin Patch\n{body}*** End Patch"


def propose(agent, name, command, **fields):
    return agent.fire("PreToolUse", **tool(name, command=command), **fields)


@pytest.fixture
def agent(shop):
    return Rollout(shop)


@pytest.mark.parametrize(
    ("printing", "seen"),
    [
        (str, True),
        (as_json, True),
        (lambda output: json.dumps([as_json(output)]), True),
        (lambda output: "", False),
        (lambda output: str(len(output)), False),
        (lambda output: CUT, False),
    ],
)
def test_only_what_a_script_prints_is_seen(agent, shop, printing, seen):
    shop.put("lib.py", LIB.replace("5", '"é"'))
    with agent.script() as text:
        text(printing(agent.run("cat lib.py")))
    shop.put("lib.py", NEW_LIB)
    assert (call_price(agent).verdict == "hold") == seen


def test_the_middle_that_the_hook_lost_is_not_seen(shop):
    agent = Codex(shop)
    agent.fire("PostToolUse", **tool("Bash", command="cat lib.py"), tool_response=CUT)
    assert not has_seen_price(agent)


def test_a_read_does_not_count_within_its_script(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    with agent.script() as text:
        text(agent.run("cat lib.py"))
        assert propose(agent, "apply_patch", patch(UPDATE)).verdict == "hold"
        assert propose(agent, "apply_patch", patch(UPDATE)).verdict == "hold"
    assert call_price(agent).verdict == "pass"


@pytest.mark.parametrize("is_first_turn", [True, False])
def test_a_restart_ends_no_turn(agent, shop, is_first_turn):
    if not is_first_turn:
        agent.read("app.py")
    shop.put("lib.py", NEW_LIB)
    with agent.script():
        for _ in range(2):
            restore = tool("Bash", command="git restore .")
            assert agent.fire("PreToolUse", **restore).verdict == "hold"
            shop.restart()
    with agent.script():
        assert agent.shell("git restore .").verdict == "pass"


@pytest.mark.parametrize("prints", [True, False])
def test_only_what_a_script_printed_is_seen_after_a_restart_too(agent, shop, prints):
    with agent.script() as text:
        output = agent.run("cat lib.py")
        text(as_json(output if prints else ""))
    shop.restart()
    assert has_seen_price(agent) == prints


def test_a_turn_lasts_until_its_last_parallel_call_ends(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    first, second = agent.ask(), agent.ask()
    agent.give(first, agent.run("cat lib.py"))
    assert propose(agent, "apply_patch", patch(UPDATE)).verdict == "hold"
    agent.give(second, "Command blocked by PreToolUse hook")
    assert call_price(agent).verdict == "pass"


@pytest.mark.parametrize(
    "chunk", [COMMAND_RUNS + LIB, as_json(LIB, session_id=7), as_json(LIB + CUT)[:-2]]
)
def test_the_output_of_a_command_that_still_runs_is_seen(agent, chunk):
    with agent.script() as text:
        agent.begin("cat lib.py; make test")
        text(chunk)
    assert has_seen_price(agent)


def test_so_is_what_a_poll_brings(agent):
    with agent.script(COMMAND_RUNS):
        agent.begin("make; cat lib.py; make test")
    with agent.script(COMMAND_RUNS) as text:
        text(LIB)
    assert has_seen_price(agent)


def test_a_command_that_never_ran_claims_no_later_output(agent):
    with agent.script():
        agent.begin("cat lib.py")
    with agent.script() as text:
        agent.run("true")
        text(LIB)
    assert not has_seen_price(agent)


@pytest.mark.parametrize("prints", [True, False])
def test_a_script_that_outlasts_its_call_prints_later(agent, prints):
    with agent.script(SCRIPT_RUNS):
        output = agent.run("cat lib.py")
    with agent.script() as text:
        agent.run("true")
        text(as_json(output if prints else ""))
    assert has_seen_price(agent) == prints


@pytest.mark.parametrize("restarts", [False, True])
def test_a_read_in_an_interrupted_script_is_not_seen(agent, shop, restarts):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    agent.ask()
    agent.run("cat lib.py")
    if restarts:  # a new daemon knows the agent, and not its transcript
        agent.transcript = agent.transcript.rename(agent.transcript.with_name("rollout-moved"))
        agent.fields["transcript_path"] = str(agent.transcript)
        shop.restart()
    assert CHANGE in agent.resume().notice


def test_an_interrupted_call_does_not_keep_later_turns_open(agent):
    agent.ask()
    agent.read("lib.py")
    assert has_seen_price(agent)


def test_a_record_that_is_half_written_waits(agent):
    id = agent.ask()
    output = agent.run("cat lib.py")
    before = agent.transcript.read_text()
    agent.give(id, output)
    whole = agent.transcript.read_text()
    agent.transcript.write_text(whole[: len(before) + 120])
    agent.run("true")
    agent.transcript.write_text(whole)
    assert has_seen_price(agent)


@pytest.mark.parametrize("path", [None, "/absent/rollout.jsonl", "/"])
def test_without_a_transcript_reads_count_at_once(shop, path):
    agent = Codex(shop, transcript_path=path)
    agent.read("lib.py")
    assert has_seen_price(agent)


def test_a_command_runs_in_its_workdir(agent, shop):
    agent.cwd = shop.repo / "sub"
    agent.read("../lib.py")
    agent.cwd = shop.repo
    assert has_seen_price(agent)


@pytest.mark.parametrize(
    ("name", "command", "fields", "verdict"),
    [
        ("apply_patch", patch(UPDATE), {}, "hold"),
        ("apply_patch", patch(UPDATE), {"tool_target_is_remote": True}, "pass"),
        ("apply_patch", patch(UPDATE.replace("@@", "*** Move to: b.py\n@@")), {}, "hold"),
        ("apply_patch", patch(f"*** Add File: b.txt\n+b\n{UPDATE}"), {}, "hold"),
        ("apply_patch", patch("*** Add File: lib.py\n+x = 1\n"), {}, "hold"),
        ("apply_patch", patch("*** Delete File: lib.py\n"), {}, "hold"),
        ("apply_patch", patch(UPDATE.replace("return 0", "absent")), {}, "pass"),
        ("apply_patch", UPDATE, {}, "pass"),
        ("Bash", f"apply_patch <<'EOF'\n{patch(UPDATE)}\nEOF", {}, "pass"),  # it fires again
        ("Bash", f"echo; apply_patch <<'EOF'\n{patch(UPDATE)}\nEOF", {}, "hold"),
        ("mcp__demo__apply", patch(UPDATE), {}, "pass"),
    ],
)
def test_each_way_to_patch_is_checked_once(agent, shop, name, command, fields, verdict):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    assert propose(agent, name, command, **fields).verdict == verdict


def test_a_patch_that_no_longer_matches_is_shown_why(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    body = f"*** Update File: lib.py\n@@\n-{LIB.splitlines()[0]}\n+def price(item):\n"
    assert CHANGE in propose(agent, "apply_patch", patch(body)).notice


def test_a_fork_is_told_at_once_what_changed_since_its_parent_read(agent, shop):
    agent.read("lib.py")
    agent.finish()
    shop.put("lib.py", NEW_LIB)
    assert CHANGE in Rollout(shop, source="fork", forked_from=agent.thread).greeting.notice


@pytest.mark.parametrize("inherits", [True, False])
def test_a_subagent_knows_its_parents_reads_if_it_has_its_history(agent, inherits):
    agent.read("lib.py")
    assert has_seen_price(agent.spawn(inherits)) == inherits


def test_a_subagents_subagent_inherits_from_it_and_returns_to_it(agent):
    child = agent.spawn()
    child.read("lib.py")
    grandchild = child.spawn()
    assert has_seen_price(grandchild)
    assert CHANGE in child.join(grandchild).notice
    assert call_price(agent).verdict == "pass"


@pytest.mark.parametrize(
    ("file", "table", "entry", "denied"),
    [
        ("../codex/config.toml", '.":workspace_roots"', '"lib.py" = "deny"', True),
        ("../.codex/config.toml", "", '"~/repo/lib.py" = "none"', True),
        (".codex/config.toml", "", '"{repo}" = "deny"', True),
        (".codex/config.toml", '."{repo}"', '"**/l*.py" = "deny"', True),
        (".codex/config.toml", '.":workspace_roots"', '"lib.py" = "read"', False),
        (".codex/config.toml", "", "malformed", False),
    ],
)
def test_a_file_that_a_profile_closes_is_never_shown(agent, shop, file, table, entry, denied):
    agent.read("lib.py")
    shop.put(file, f"[permissions.p.filesystem{table}]\n{entry}\n".format(repo=shop.repo))
    shop.put("lib.py", NEW_LIB)
    notice = call_price(agent).notice
    assert "lib.py" in notice
    assert ("currency" not in notice) == denied


@pytest.mark.parametrize(("key", "name"), [("path", "lib.py"), ("pattern", "**/l*.py")])
def test_nor_is_one_that_only_the_transcript_says_is_closed(agent, shop, key, name):
    entries = [{"path": {key: f"{shop.repo}/{name}"}, "access": "deny"}]
    agent.record("turn_context", permission_profile={"file_system": {"entries": entries}})
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    notice = call_price(agent).notice
    assert "lib.py" in notice
    assert "currency" not in notice
