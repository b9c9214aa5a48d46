"""Gemini CLI's payloads. Those in gemini_payloads.json are as version 0.72.0 sent them."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given

from memex_v1.guard.edits import Mismatch
from memex_v1.hosts.common.payload import ToolCall
from memex_v1.hosts.denied_paths import denied_in
from memex_v1.hosts.gemini import edits, fuzzy_match, reads
from tests.hosts.drafts import MemoryDraft
from tests.hosts.gemini import Gemini, printed, tool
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
from tests.hosts.test_payloads import AWKWARD, anything, fuzz, mostly, paths, replacement, table

REAL = Path(__file__).with_name("gemini_payloads.json").read_text("utf-8")
FILLER = "".join(f"# Line {number} of a long preamble.\n" for number in range(2_500))


@pytest.fixture
def agent(shop):
    return Gemini(shop)


def replay(agent, name):
    payload = json.loads(REAL.replace("/repo", agent.world.repo.as_posix()))[name]
    if "tool_name" in payload:
        agent.turn(payload)
    return agent.fire(payload["hook_event_name"], **payload)


@pytest.mark.parametrize("name", ["read", "prompt with a file", "answer"])
def test_a_real_payload_that_shows_a_function_grounds_a_real_edit(agent, shop, name):
    assert replay(agent, name).verdict == "pass"
    shop.put("lib.py", NEW_LIB)
    held = replay(agent, "edit")
    assert CHANGE in held.notice and held.reason.startswith("memex: edit to app.py held")
    assert replay(agent, "edit").verdict == "pass"


@pytest.mark.parametrize("name", ["read of a range", "search", "command in a folder"])
def test_a_real_payload_counts_for_the_lines_that_it_shows(agent, shop, name):
    shop.put("sub/n.txt", "one\ntwo\n")
    replay(agent, name)
    shop.put("sub/n.txt", "one\nTwo\n")
    assert "+ Two" in agent.prompt().notice


def test_instructions_count_as_seen_under_any_name_and_when_found_later(shop):
    shop.put(".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}} // Ours.')
    for name in ("AGENTS.md", "sub/GEMINI.md"):
        shop.put(name, "sub rules\n")
    agent = Gemini(shop)
    replay(agent, "read of a range")
    shop.run("sed -i s/sub/new/ AGENTS.md sub/GEMINI.md")
    notice = agent.prompt().notice
    assert "AGENTS.md" in notice and "sub/GEMINI.md" in notice


def test_only_the_persons_words_are_the_prompt():
    prompt = json.loads(REAL)["prompt with a file"]["prompt"]
    assert reads.typed(prompt) == "Look @lib.py and @sub and @hid.py"


def test_a_refused_edit_gets_the_change_after_the_clients_error(agent, shop):
    agent.read("app.py")
    shop.put("app.py", APP.replace("return 0", "raise SystemExit"))
    notice = replay(agent, "refused edit").notice
    assert notice.startswith("Could not find an exact match") and "+     raise SystemExit" in notice


def test_a_parent_is_told_of_its_subagents_work(agent):
    agent.read("lib.py")
    agent.subagent().write("lib.py", NEW_LIB)
    assert CHANGE in replay(agent, "subagent returns").notice


def test_subagents_that_make_the_same_call_at_once_each_get_a_result(agent, shop):
    agent.turn(tool("invoke_agent"), tool("invoke_agent"))
    twins, (call, output) = [agent.subagent(), agent.subagent()], agent.reading("lib.py")
    for twin in twins:
        twin.turn(call)
    for twin in twins:
        twin.end(call, output)
    shop.put("lib.py", NEW_LIB)
    assert [call_price(twin).verdict for twin in twins] == ["hold", "hold"]
    assert call_price(agent).verdict == "pass"


def test_neither_a_read_nor_a_hold_counts_within_its_turn(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    (read, output), edit = agent.reading("lib.py"), agent.edit_call("app.py", OLD_LINE, NEW_LINE)
    agent.turn(read, edit, edit)
    agent.end(read, output)
    assert [agent.fire("BeforeTool", **edit).verdict for _ in range(2)] == ["hold", "hold"]
    assert call_price(agent).verdict == "pass"


def test_a_restart_ends_no_turn(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    edit = agent.edit_call("app.py", OLD_LINE, NEW_LINE)
    agent.turn(edit, edit)
    assert agent.fire("BeforeTool", **edit).verdict == "hold"
    shop.restart()
    assert agent.fire("BeforeTool", **edit).verdict == "hold"
    shop.restart()
    assert call_price(agent).verdict == "pass"


def test_a_command_is_the_agents_own_although_the_daemon_restarts_as_it_runs(agent, shop):
    command = "echo draft > new.txt; python3 -c 'pass'"
    call = tool("run_shell_command", command=command)
    agent.turn(call)
    agent.fire("BeforeTool", **call)
    shop.restart()
    agent.end(call, printed(shop.run(command)))
    assert agent.shell("git clean -f").verdict == "pass"


def test_without_a_transcript_all_counts_at_once(agent):
    agent.record = lambda **_: None
    agent.read("lib.py")
    assert has_seen_price(agent)
    assert call_price(agent).verdict == "pass"


def test_a_restarted_daemon_tells_of_a_compression_only_if_it_is_new(agent, shop):
    agent.read("lib.py")
    assert has_seen_price(agent)
    agent.compress()
    shop.restart()
    assert "currency" in agent.prompt().notice
    agent.shell("true")
    shop.restart()
    assert agent.prompt().verdict == "pass"


def test_a_start_says_nothing_until_the_prompt(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    assert agent.send("SessionStart", source="resume") == {}
    shop.restart()
    assert CHANGE in agent.prompt().notice


def test_a_notice_waits_for_a_result_that_can_carry_it(agent, shop):
    agent.read("lib.py")
    assert has_seen_price(agent)
    agent.compress()
    shop.put("long.py", FILLER)
    assert agent.read("long.py").verdict == "pass"
    call = tool("grep_search", pattern="(")
    agent.turn(call)
    assert agent.end(call, "", error={"message": "Invalid pattern."}).verdict == "pass"
    assert "currency" in agent.read("app.py").notice


ERROR = {"error": {"type": "execution_failed", "message": "It broke."}}


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    ("call", "output", "response"),
    [
        (tool("invoke_agent", prompt="Work."), "", ERROR),
        (tool("invoke_agent", prompt="Work."), "x\n" * 40_000, {}),
        (tool("run_shell_command", command="git pull"), "", ERROR),
    ],
    ids=["failed subagent", "long report", "failed pull"],
)
def test_news_that_a_result_cannot_carry_still_holds(agent, shop, call, output, response, restarts):
    agent.read("lib.py")
    agent.turn(call)
    agent.fire("BeforeTool", **call)
    shop.put("lib.py", NEW_LIB)
    assert agent.end(call, output, **response).verdict == "pass"
    if restarts:
        shop.restart()
    held = call_price(agent)
    assert held.verdict == "hold" and held.notice.count(CHANGE) == 1
    assert call_price(agent).verdict == "pass"


def test_news_comes_with_the_next_result_that_can_carry_it(agent, shop):
    agent.read("lib.py")
    agent.turn(call := tool("invoke_agent", prompt="Work."))
    shop.put("lib.py", NEW_LIB)
    agent.end(call, "", **ERROR)
    assert CHANGE in agent.read("app.py").notice


def test_a_word_on_a_failed_command_lifts_no_hold_while_it_waits(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", NEW_LIB)
    agent.turn(call := tool("run_shell_command", command="./generate"))
    agent.fire("BeforeTool", **call)
    shop.put("made.py", "from lib import price\n\nFIRST = price(1)\n")
    assert agent.end(call, "", **ERROR).verdict == "pass"
    held = call_price(agent)
    assert held.verdict == "hold" and "while your command ran" in held.notice


def test_context_explains_the_escapes_that_the_client_will_make(agent, shop):
    agent.read("lib.py")
    shop.put("lib.py", LIB.replace("5):", "5) -> int:"))
    context = agent.send("BeforeAgent", prompt="Go on.")["hookSpecificOutput"]["additionalContext"]
    assert "-> int" in context and context.endswith("greater-than signs.")


@pytest.mark.parametrize(
    ("before", "after", "by_command", "is_seen"),
    [
        ("", FILLER, False, True),
        (FILLER, "", False, False),
        (FILLER, "", True, True),
        (FILLER, FILLER, True, False),
    ],
    ids=["start of a read", "end of a read", "end of output", "middle of output"],
)
def test_what_the_client_cuts_from_a_result_is_not_seen(shop, before, after, by_command, is_seen):
    shop.put("lib.py", before + LIB + after)
    agent = Gemini(shop)
    agent.shell("cat lib.py") if by_command else agent.read("lib.py")
    assert has_seen_price(agent) == is_seen


@pytest.mark.parametrize("command", ["cat lib.py", "cat -n lib.py", "grep -n . lib.py"])
def test_tabs_that_a_terminal_made_spaces_are_seen(shop, command):
    shop.put("lib.py", LIB.replace("    ", "\t"))
    agent = Gemini(shop)
    agent.use(
        tool("run_shell_command", command=command), lambda: printed(shop.run(command).expandtabs())
    )
    shop.run("sed -i s/min/max/ lib.py")
    assert call_price(agent).verdict == "hold"


@pytest.mark.parametrize("name", ["notes.txt", "@sub/notes.txt", "./sub/../sub/notes.txt"])
def test_an_edit_finds_its_file_as_the_client_does(agent, shop, name):
    agent.read("sub/notes.txt")
    shop.put("sub/notes.txt", "Notes, and more.\n")
    call = tool("replace", file_path=name, old_string="Notes", new_string="Thoughts")
    assert agent.use(call, lambda: "").verdict == "hold"


@pytest.mark.parametrize(
    ("file", "rules", "is_shown"),
    [
        (".geminiignore", b"\xef\xbb\xbflib.py\r\n", False),
        (".geminiignore", b"/sub/\n\\\n*.py\n!app.py\n", False),
        (".geminiignore", b"*\n!lib.py\n", True),
        (".gitignore", b"lib.py\n", False),
    ],
)
def test_a_file_that_it_may_not_read_is_only_named(agent, shop, file, rules, is_shown):
    agent.shell("cat lib.py")
    shop.put(file, rules)
    shop.put("lib.py", NEW_LIB)
    held = call_price(agent)
    assert held.verdict == "hold" and ("currency" in held.notice) == is_shown
    assert denied_in(shop.repo)("lib.py") == (file == ".geminiignore" and not is_shown)


def replaced(text, old, new, **more):
    draft = MemoryDraft("/repo", {} if text is None else {"f": text})
    call = tool("replace", file_path="/repo/f", old_string=old, new_string=new, **more)
    edits.edit_of(ToolCall(**call), Path("/repo"))(draft)
    return draft.texts["f"]


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        ("a = 1\n", "1\n", "2", "a = 2\n"),
        ("a = 1", "1", "2\n", "a = 2"),
        ("a\nb\n", "a\r\nb", "c\r\nd", "c\nd\n"),
        ("a\na\n", "a", "b", "a\na\n"),
        ("if a:\n\tb\n\tc\n", "  b\n  c", "  d\n    e", "if a:\n\td\n\t  e\n"),
        ("x\n  a\n  b\ny\n", "a\nb", "", "x\ny\n"),
        ("  f(a,\n    b) # c\n", "f( a, b )", "g()", "  g() # c\n"),
        ("  total = price(item, 10)\n", "total = price(item, 11)", "total = 0", "  total = 0\n"),
        (None, "", "new\n", "new\n"),
        ("old\n", "", "new\n", "old\n"),
    ],
)
def test_replace_writes_what_the_client_writes(text, old, new, result):
    assert replaced(text, old, new) == result


def test_replace_takes_every_occurrence_only_if_asked():
    assert replaced("a\n a\n", "a", "b", allow_multiple=True) == "b\n b\n"


@pytest.mark.parametrize("text", [None, "total = cost(thing, 10)\n"])
def test_replace_finds_nothing_that_is_too_unlike(text):
    with pytest.raises(Mismatch):
        replaced(text, "total = price(item, 11)", "total = 0")


@pytest.mark.parametrize(("rows", "count"), [(150, 32), (1_500, 10), (1_500, 1)])
def test_a_fuzzy_match_finds_its_rows_in_a_table_by_measuring_few(rows, count, monkeypatch):
    number, distance, measured = random.Random(1).randrange, fuzzy_match._distance, []
    monkeypatch.setattr(fuzzy_match, "_distance", lambda a, b: measured.append(b) or distance(a, b))
    lines = [f'("user{number(1000):03}", {number(10**6):6}, {number(9)}.0),\n' for _ in range(rows)]
    before, old = "".join(lines[: -count - 1]), "".join(lines[-count - 1 : -1])
    assert replaced("".join(lines), old.replace("user", "usr", 1), "x") == f"{before}x\n{lines[-1]}"
    assert len(measured) < 10


def test_an_edit_with_too_much_to_measure_is_checked_at_its_likeliest_place():
    text = "header\n" + "ababababab\n" * 5_000
    assert replaced(text, "abbaabbaba", "x") == text.replace("ababababab", "x", 1)


@pytest.mark.parametrize(
    ("one", "other", "distance"),
    [("kitten", "sitting", 3), ("", "ab", 2), ("ab", "", 2), ("abc", "abc", 0), ("abc", "bca", 2)],
)
def test_a_fuzzy_match_counts_the_characters_to_change(one, other, distance):
    assert fuzzy_match._distance(one, other) == distance


def test_no_payload_fails_or_holds(agent, shop):
    events = "SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "BeforeModel"
    tools = "read_file", "grep_search", "run_shell_command", "replace", "write_file", "mcp_memex_x"
    results = mostly(LIB, "Found\n---\nFile: \0\nL0: x", printed("\ud800" * 70_000), *AWKWARD)
    attached = "\n--- Content from referenced files ---\nContent from @{}:\nx"
    given_to_it = table(
        file_path=paths, dir_path=paths, command=paths.map("cat {}".format), **replacement
    )

    @fuzz
    @given(
        table(
            hook_event_name=mostly(*events),
            session_id=mostly(agent.id, agent.id, "\0", "/absent"),
            transcript_path=paths | paths.map("/{}/a/b/c/d".format),
            prompt=paths.map(attached.format),
            tool_name=mostly(*tools),
            tool_input=mostly(given_to_it),
            tool_response=mostly(table(llmContent=results), table(error=table(type=anything))),
        )
    )
    def fire(payload):
        assert agent.fire(payload["hook_event_name"], **payload).verdict != "hold"

    fire()
    assert not shop.failures
