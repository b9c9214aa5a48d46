"""The counts of the benchmark of an agent alone, against a guard whose answers are fixed."""

import re

import pytest
from typer.testing import CliRunner

from bench.__main__ import app
from bench.solo.writes import Writer
from bench.tools import BenchError
from memex_v1.hosts.service import HookService


def module(step):
    bodies = [step, *range(8), step]
    return "\n\n".join(f"def f{n}():\n    return {body}\n" for n, body in enumerate(bodies))


@pytest.fixture
def solo(world):
    """Run the benchmark on seven commits, with a rename, a deletion, a link and a binary file."""
    world.start({"lib.py": module(0), "old.py": "x = 1\n", "gone.txt": "Bye.\n"})
    for step in range(1, 5):
        world.put("lib.py", module(step))
        world.run("git commit -qam step")
    for command in (
        "mkdir pkg && mv old.py pkg/new.py && rm gone.txt",
        r"printf 'a\0b' > logo.bin && printf 'a\r\n' > run.bat && ln -s lib.py link",
        "echo Hello > README && touch pkg/__init__.py",
    ):
        world.run(f"{command} && git add -A && git commit -qm more")

    def run(*options):
        arguments = ["solo", str(world.repo), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output

    return run


@pytest.fixture
def payloads(monkeypatch):
    """Stand in for a guard that holds each first `git add`, and speaks at each prompt."""
    sent, adds = [], []

    def respond(service, host, payload, deadline, missed_since):
        sent.append(payload)
        if payload["hook_event_name"] in ("SessionStart", "UserPromptSubmit"):
            return {"hookSpecificOutput": {"additionalContext": "Hello."}}
        if payload.get("tool_input", {}).get("command", "").startswith("git add"):
            adds.append(payload)
            if len(adds) % 2:
                said = {"permissionDecision": "deny", "permissionDecisionReason": "Wait."}
                return {"hookSpecificOutput": said}
        return None

    monkeypatch.setattr(HookService, "respond", respond)
    return sent


@pytest.mark.parametrize("seed", ["0", "1", "2"])
def test_each_call_hold_and_notice_counts_once(solo, payloads, seed):
    output = solo("--seed", seed, "--notices")
    results = [call["tool_response"] for sent in payloads for call in sent.get("tool_calls", [])]
    held = sum(result.endswith("hook error: Wait.") for result in results)
    counts = re.search(r"\| all +\| (\d+) +\| (\d+) +\| (\d+)", output).groups()
    assert "7 commits" in output
    assert tuple(map(int, counts)) == (len(results) - held, held, 7)
    assert len(re.findall(r"git add -A.*\n---\nWait\.", output)) == held >= 7


def test_a_seed_gives_the_same_calls_to_the_real_guard(solo):
    assert solo() == solo()


def test_a_change_that_was_not_made_stops_the_benchmark(solo, payloads, monkeypatch):
    monkeypatch.setattr(Writer, "steps", lambda writer: [])
    with pytest.raises(BenchError, match="as intended"):
        solo()


def test_a_guard_that_is_off_gets_no_score(solo, monkeypatch):
    monkeypatch.setattr(HookService, "respond", lambda *arguments: None)
    with pytest.raises(BenchError, match="not on"):
        solo()
