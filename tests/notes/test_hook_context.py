"""What hooks bring of the memory, and what a session leaves, on both hosts."""

import pytest

from memex_v1.daemon.traces import SessionTracer
from memex_v1.guard.handlers import pauses
from memex_v1.repo.location import locate
from memex_v1.repo.mode import Mode, set_mode
from tests.support.mcp_client import ids
from tests.support.sessions import Claude, Codex

RELAY = "The mail relay drops attachments over 10 MB without an error"
TILL = "Each till reboots at midnight and loses its open basket"


@pytest.fixture(params=[Claude, Codex])
def start(request, shop):
    return lambda **fields: request.param(shop, **fields)


def test_only_a_new_session_gets_the_last_handoff(tools, start):
    earlier = start()
    [old] = ids(tools.memory_summarize_session(conclusion="The mail is half migrated"))
    last = tools.memory_summarize_session(conclusion="Bounces are left", observations=["DNS lags"])
    tools.memory_get(point_id=old)
    agent = start()
    assert ids(agent.greeting.notice) == ids(last) and "| - DNS lags" in agent.greeting.notice
    quiet = agent.resume(), agent.compact(), agent.subagent().greeting, earlier.resume()
    assert [answer.notice for answer in quiet] == [""] * 4 and old in agent.greeting.notice
    assert (
        ids(start(source="resume").greeting.notice)
        == ids(start(source="fork").greeting.notice)
        == []
    )
    assert ids(agent.clear().greeting.notice) == ids(last)
    tools.memory_delete(point_id=ids(last)[0])
    assert ids(start().greeting.notice) == []


def test_a_long_handoff_is_cut(tools, start):
    tools.memory_summarize_session(observations=[f"Mailbox {n} is moved" for n in range(900)])
    assert 1_000 < len(start().greeting.notice.encode()) < 2_000


def test_a_new_topic_brings_what_matches_well_once_and_after_a_pause(tools, start, monkeypatch):
    relay, till, agent = tools.note(RELAY), tools.note(TILL), start()
    assert ids(agent.prompt("Why are attachments missing from our mail?").notice) == [relay]
    assert agent.prompt("Now, why does the till lose the basket?").notice == ""
    monkeypatch.setattr(pauses, "_COOLDOWN", 0)
    assert ids(agent.prompt("Now, why does the till lose the basket?").notice) == [till]
    agent.compact()
    assert agent.prompt("Back to the relay and the attachments").notice == ""
    assert ids(start().prompt("Back to the relay and the attachments").notice) == [relay]


@pytest.mark.parametrize(
    "prompt",
    ["Go on.", "mail", "Please fix the error and try again", "Open a pull request about the docs"],
)
def test_a_weak_match_brings_nothing(tools, start, prompt):
    tools.note(RELAY)
    tools.note(TILL)
    assert start().prompt(prompt).notice == ""


def test_a_prompt_is_not_stored_and_shadow_mode_is_silent(shop, tools, start):
    tools.note(RELAY)
    assert start().prompt("The relay drops attachments, says zebediah").notice
    assert all(b"zebediah" not in file.read_bytes() for file in shop.home.glob("*.db*"))
    set_mode(locate(shop.repo), Mode.SHADOW)
    assert start().prompt("The relay drops attachments").notice == ""


def test_a_note_that_was_brought_and_then_superseded_holds_an_edit(tools, start):
    old, agent = tools.note("`price` caps each item for the old till"), start()
    assert ids(agent.prompt("Which cap does the old till need?").notice) == [old]
    agent.read("lib.py")
    new = tools.note("`price` needs no bound now that invoices are mailed")
    tools.memory_relate(source_id=new, target_id=old, relation="supersedes")
    held = agent.edit("lib.py", "cost, limit", "cost, 9")
    assert held.verdict == "hold" and ids(held.notice) == [old, new]
    assert agent.edit("lib.py", "cost, limit", "cost, 9").verdict == "pass"


def test_the_last_handoff_is_the_last_however_many_were_looked_up(tools, start):
    for number in range(25):
        [last] = ids(tools.memory_summarize_session(conclusion=f"Mailbox {number} is moved"))
    tools.memory_search(query=" ".join(map(str, range(24))), top_k=50, max_tokens=9_000)
    assert ids(start().greeting.notice) == [last]


def test_a_superseded_handoff_or_note_about_a_file_holds_nothing(tools, start):
    [handoff] = ids(tools.memory_summarize_session(conclusion="`price` is half rewritten"))
    note, agent = tools.note("Imports in lib.py are sorted by hand"), start()
    assert ids(agent.prompt("Are imports sorted by hand?").notice) == [note]
    agent.read("lib.py")
    new = tools.note("The rewrite has been merged")
    for old in (handoff, note):
        tools.memory_relate(source_id=new, target_id=old, relation="supersedes")
    assert agent.edit("lib.py", "cost, limit", "cost, 9").verdict == "pass"


def test_a_session_leaves_a_trace_of_names_only_if_asked_to(shop, manager, project, tools, start):
    def work(name):
        agent = start()
        agent.prompt("Make it quicker, says zebediah")
        agent.read("lib.py")
        agent.edit("lib.py", "def refund", f"def {name}():\n    return 4242\n\n\ndef refund")
        agent.subagent().write(f"web/{name}.py", "def view():\n    pass\n")
        agent.write(".env", f"KEY={name}")
        SessionTracer(shop.home).trace(manager, project)
        assert "has 0 notes" in tools.memory_stats()
        agent.fire("SessionEnd", reason="other")
        for _ in range(2):
            SessionTracer(shop.home).trace(manager, project)

    work("unseen")
    manager.registry.set(project.id, "session-trace", project.view().now)
    work("discount")
    [id] = ids(tools.memory_search(query="session changed"))
    text = tools.memory_get(point_id=id)
    assert "| - lib.py: discount\n| - web/discount.py: view\n\n" in text
    assert not any(word in text for word in ("zebediah", "4242", "unseen", ".env"))
