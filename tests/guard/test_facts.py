"""The guard and the project's facts, on both hosts, with the real tools' answers."""

import json

import pytest

from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.repo.location import locate
from memex_v1.repo.mode import Mode, set_mode
from tests.support.mcp_client import ids
from tests.support.sessions import Claude, Codex, tool
from tests.support.shop import BROKEN, CALL, LIB, SHOP

OLD, NEW = "Prices come from the item's cost", "Prices come from the price list"
PRICE = "lib.py", "item.cost", "item.cost + 1"
AGAIN = "lib.py", "cost + 1", "cost + 2"
ELSEWHERE = "app.py", "return 0", "return 1"


@pytest.fixture(params=[Claude, Codex])
def start(request, world):
    world.start(SHOP)
    return lambda **fields: request.param(world, **fields)


def ask(agent, tools, name, prefix="mcp__memex__", **arguments):
    """The agent calls a tool, and its host reports the answer."""
    text = getattr(tools, name)(**arguments)
    blocks = [{"type": "text", "text": text}]
    call = tool(prefix + name, **arguments)
    if agent.host == "claude":
        agent.batch((call, blocks))
    else:
        agent.fire("PostToolUse", **call, tool_response={"content": blocks})
    return text


def test_a_new_session_gets_a_working_set_of_what_is_vouched_for(world, tools, start):
    world.run("git commit -q --allow-empty -m 'Tidy' -m 'Decision: mined ones wait'")
    decision = tools.decide(OLD, symbol="price")
    [problem] = ids(tools.record_problem(text="Totals are always zero"))
    world.put("draft.py", "")
    world.put(".env", "KEY=1")
    agent = start()
    assert "the branch is main; uncommitted: draft.py." in agent.greeting.notice
    assert ids(agent.greeting.notice) == [decision, problem]
    assert agent.resume().notice == agent.subagent().greeting.notice == ""
    assert agent.edit(*PRICE).verdict == "pass"


def test_the_working_set_stays_short(tools, start):
    for number in range(30):
        tools.decide(f"Rule {number}: " + "word " * 300, rationale="why " * 300, force=True)
        tools.record_problem(text=f"Fault {number}: " + "word " * 300, force=True)
    notice = start().greeting.notice
    assert len(ids(notice)) >= 2 and len(notice.encode()) < 1_800


def test_with_no_graph_nothing_is_created(world, start):
    assert "the branch is main, with nothing uncommitted." in start().greeting.notice
    assert not (world.home / "knowledge.db").exists() and not (world.repo / ".git/memex").exists()


@pytest.mark.parametrize("anchor", [{"symbol": "price"}, {"module": "lib.py"}])
def test_an_edit_brings_the_decisions_about_its_symbol_once(world, tools, start, anchor):
    agent = start()
    id = tools.decide(OLD, rationale="No price list yet", **anchor)
    assert agent.edit(*ELSEWHERE).verdict == "pass"
    answer = agent.edit(*PRICE)
    assert (answer.verdict, ids(answer.notice)) == ("advise", [id])
    assert f"| {OLD}\n| Why: No price list yet" in answer.notice
    world.restart()
    assert agent.edit(*AGAIN).verdict == "pass"


def test_a_mined_decision_comes_only_once_it_is_validated(world, tools, manager, start):

    world.put("lib.py", LIB.replace("return", "return 1 *"))
    world.run("git commit -qam Scale -m 'Decision: prices are scaled here'")
    [id] = ids(tools.get_recent_decisions())
    agent = start()
    assert agent.edit(*PRICE).verdict == "pass"
    FactRecorder(manager.project(locate(world.repo)).view(), "Ann", FactOrigin.PERSON).validate(id)
    assert ids(agent.edit(*AGAIN).notice) == [id]


def test_a_decision_comes_with_an_edit_to_its_renamed_symbol(world, tools, start):
    agent = start()
    id = tools.decide(OLD, symbol="price")
    world.run("sed -i s/price/quote/ lib.py")
    tools.get_project_context()  # as the worker does
    assert ids(agent.edit(*PRICE).notice) == [id]


@pytest.mark.parametrize("edit", [PRICE, CALL])
@pytest.mark.parametrize("prefix", ["mcp__memex__", "mcp__plugin_memex_memex__"])
def test_a_fact_that_was_given_and_superseded_holds_once(world, tools, start, edit, prefix):
    agent, other = start(), start()
    old = tools.decide(OLD, symbol="price")
    ask(agent, tools, "get_symbol_context", prefix, symbol_name="price")
    new = tools.decide(NEW, supersedes=old)
    world.restart()
    assert agent.edit("app.py", "total(item)", "total(item, more=0)").verdict == "pass"
    held = agent.edit(*edit)
    assert (held.verdict, ids(held.notice)) == ("hold", [old, new])
    assert f"| {NEW}" in held.notice and held.reason.endswith(f"the fact {old} no longer holds")
    assert agent.edit(*edit).verdict == "pass"
    assert not other.edit("lib.py", "def price(item):", "def price(item, tax=0):").reason


def test_a_further_reversal_holds_again(tools, start):
    old = tools.decide(OLD, symbol="price")
    agent = start()
    new = tools.decide(NEW, supersedes=old)
    assert agent.edit(*PRICE).verdict == "hold"
    tools.invalidate_edge(edge_id=new, reason="The list is dropped")
    assert "| Invalidated: The list is dropped" in agent.edit(*PRICE).notice
    assert agent.edit(*PRICE).verdict == "pass"


def test_more_reversals_than_a_notice_has_room_for_still_hold_once(tools, start):
    agent = start()
    old = [
        tools.decide(f"Rule {number} of prices", symbol="price", force=True) for number in range(40)
    ]
    for id in old:
        ask(agent, tools, "search_context", query=id, top_k=1)
    for id in old:
        tools.invalidate_edge(edge_id=id, reason="All wrong")
    assert [agent.edit(*PRICE).verdict for _ in range(2)] == ["hold", "pass"]


def test_after_compaction_a_decision_comes_again_and_still_holds(tools, start):
    kept, old = tools.decide("Never round", symbol="price"), tools.decide(OLD, symbol="total")
    agent = start()
    agent.compact()
    assert ids(agent.edit(*PRICE).notice) == [kept]
    tools.decide(NEW, supersedes=old)
    assert agent.edit(*ELSEWHERE).verdict == "hold"


def test_two_edits_of_one_turn_are_both_held(world, tools):
    world.start(SHOP)
    old = tools.decide(OLD, symbol="price")
    agent = Claude(world)
    tools.decide(NEW, supersedes=old)
    answers = [agent.fire("PreToolUse", **agent.edit_call(*edit)) for edit in (PRICE, CALL)]
    assert [answer.verdict for answer in answers] == ["hold", "hold"]


def test_a_pause_tells_of_it_and_so_lifts_the_hold(tools, start):
    old = tools.decide(OLD, symbol="price")
    agent = start()
    middle = tools.decide(NEW, supersedes=old)
    latest = tools.decide("Prices are negotiated", supersedes=middle)
    assert ids(agent.prompt().notice) == [old, latest]
    assert agent.prompt().verdict == agent.edit(*PRICE).verdict == "pass"


def test_what_an_agent_ends_itself_does_not_hold_it(tools, start):
    old, wrong = tools.decide(OLD, symbol="price"), tools.decide("Never round", symbol="price")
    [problem] = ids(tools.record_problem(text="Ignores tax", module="lib.py"))
    agent = start()
    ask(agent, tools, "record_decision", text=NEW, supersedes=old)
    ask(agent, tools, "invalidate_edge", edge_id=wrong, reason="We do round")
    tools.resolve_problem(problem_id=problem, resolution_text="Tax is added later")
    assert agent.edit(*PRICE).verdict == "pass"


def rivals(tools):
    return [tools.decide(text, symbol="price", force=True) for text in (OLD, NEW)]


def relating(old, new):
    return {"source_id": new, "relation": "supersedes", "target_id": old}


@pytest.mark.parametrize("way", ["start", "edit", "tool", "start and compaction"])
def test_having_been_given_the_successor_earlier_spares_no_hold(world, tools, start, way):
    agent = start()
    old, new = rivals(tools)
    if way == "edit":
        assert {*ids(agent.edit("lib.py", "return", "return 1 *").notice)} == {old, new}
    elif way == "tool":
        ask(agent, tools, "get_recent_decisions")
    else:
        agent = start()
    if "compaction" in way:
        agent.compact()
    tools.memory_relate(**relating(old, new))
    world.restart()
    held = agent.edit(*PRICE)
    assert (held.verdict, ids(held.notice)[:2]) == ("hold", [old, new])
    assert agent.edit(*PRICE).verdict == "pass"


def test_a_pause_tells_which_of_two_given_facts_has_won(tools, start):
    old, new = rivals(tools)
    agent = start()
    tools.memory_relate(**relating(old, new))
    assert ids(agent.prompt().notice) == [old, new]
    assert agent.edit(*PRICE).verdict == "pass"


def test_an_agent_that_settles_two_facts_itself_is_not_held(tools, start):
    old, new = rivals(tools)
    agent = start()
    ask(agent, tools, "memory_relate", **relating(old, new))
    assert agent.edit(*PRICE).verdict == agent.prompt().verdict == "pass"


def test_nor_is_one_that_does_so_with_the_command(world, tools):
    world.start(SHOP)
    old, new = rivals(tools)
    agent = Claude(world)
    call = tool("Bash", command=f"memex note relate {new} supersedes {old}")
    agent.batch((call, tools.memory_relate(**relating(old, new))))
    assert agent.edit(*PRICE).verdict == "pass"


@pytest.mark.parametrize("way", ["tool", "edit"])
def test_a_successor_that_was_shown_as_such_spares_the_hold(tools, start, way):
    old = tools.decide(OLD, symbol="price")
    agent = start()
    new = tools.decide(NEW, symbol="total", supersedes=old)
    if way == "tool":
        shown = ask(agent, tools, "get_recent_decisions")
    else:
        shown = agent.edit(*ELSEWHERE).notice
    assert ids(shown) == [new] and f"supersedes {old}" in shown
    assert agent.edit(*PRICE).verdict == agent.prompt().verdict == "pass"


def test_a_signature_that_a_tool_showed_is_in_the_snapshot(world, tools, start):
    asker, blind = start(), start()
    ask(asker, tools, "get_symbol_context", symbol_name="price")
    world.put("lib.py", LIB.replace("cost", "value"))
    assert asker.prompt().verdict == "pass"  # it saw no body
    world.put("lib.py", BROKEN)
    assert "+ def price(item, currency):" in asker.edit(*CALL).notice
    assert blind.edit(*CALL).verdict == "pass"


def test_a_resource_counts_like_a_tool(world, tools):
    world.start(SHOP)
    agent = Claude(world)
    tools.decide(OLD, symbol="price")
    contents = json.dumps({"contents": [{"text": tools.get_context_briefing()}]})
    agent.batch((tool("ReadMcpResourceTool", server="memex", uri="memex://briefing"), contents))
    assert agent.edit(*PRICE).verdict == "pass"


def test_a_clone_that_was_never_indexed_has_its_projects_facts(world, tools, start):
    world.run("git remote add origin https://example.com/acme/shop && git clone -q . ../clone")
    world.run("git -C ../clone remote set-url origin git@example.com:acme/shop.git")
    id = tools.decide(OLD, symbol="price")
    assert ids(start(cwd=world.repo.parent / "clone").greeting.notice) == [id]


def test_shadow_mode_says_nothing_of_facts(world, tools, start):
    set_mode(locate(world.repo), Mode.SHADOW)
    tools.decide(OLD, symbol="price")
    agent = start()
    assert agent.greeting.notice == agent.edit(*PRICE).notice == ""


def test_damaged_facts_do_not_cost_the_guard(world, start):
    (world.home / "knowledge.db").write_bytes(b"not a database" * 100)
    agent = start()
    assert "without the project's facts" in agent.greeting.warning
    agent.read("lib.py")
    world.put("lib.py", BROKEN)
    answer = agent.edit(*CALL)
    assert (answer.verdict, answer.warning) == ("hold", "")
    assert not list(world.home.glob("*.damaged-*"))
