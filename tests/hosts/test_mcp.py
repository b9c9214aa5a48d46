"""Calls of other MCP servers' tools, as each adapter reports them."""

import json

import pytest

from memex_v1.guard.events import Call, CallEnded, CallProposed, OutputLine, Target
from memex_v1.hosts.claude.hooks import ClaudeAdapter
from memex_v1.hosts.codex.hooks import CodexAdapter
from memex_v1.hosts.common.mcp import is_foreign, mcp_call, mcp_shown
from memex_v1.hosts.common.payload import ToolCall
from memex_v1.hosts.gemini.hooks import GeminiAdapter
from tests.hosts.drafts import MemoryDraft, write_files

FILES = {"a b.py": "one\n  two\n"}
PATH = {"path": "a b.py"}


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path, FILES)
    return tmp_path


def tool(name, given):
    return ToolCall(tool_name=f"mcp__files__{name}", tool_input=given)


@pytest.mark.parametrize("name", ["mcp__memex__note", "mcp__plugin_memex_memex__a", "mcp_memex_a"])
def test_memex_is_not_foreign(name):
    assert not is_foreign(ToolCall(tool_name=name))


@pytest.mark.parametrize("name", ["read_text_file", "getFileInfo", "list-directory"])
def test_a_reader_is_not_observed(name, root):
    assert mcp_call(tool(name, PATH), "1", root) == Call("1")


@pytest.mark.parametrize(
    ("name", "given", "names"),
    [
        ("move_file", {"source": "a", "destination": "b"}, ["a", "b"]),
        ("find_and_replace", {"jobs": [{"relative_path": "a"}, {"filePaths": ["b"]}]}, ["a", "b"]),
        ("create_or_update_file", {"owner": "me", "repo": "r", "path": "a"}, []),
        ("delete", {"uri": "db://a"}, []),
        ("edit_file", {"path": "a", "dryRun": True}, []),
        ("run_tests", {"path": "a"}, []),
    ],
)
def test_targets(name, given, names, root):
    call = mcp_call(tool(name, given), "1", root)
    assert call.targets == [Target(root / each) for each in names]
    assert (call.opaque, call.edit, call.command) == (True, None, f"mcp__files__{name}")


@pytest.mark.parametrize(
    ("name", "given", "text"),
    [
        ("write_file", {"content": "x\r\n"}, "x\n"),
        ("write_file", {"content": "x", "mode": "append"}, None),
        ("append_file", {"content": "x"}, None),
        ("edit_block", {"old_string": "one", "new_string": "1"}, "1\n  two\n"),
        ("edit_file", {"edits": [{"oldText": "one\n", "newText": ""}]}, "  two\n"),
        ("edit_file", {"edits": [{"oldText": old, "newText": ""} for old in ("one", "x")]}, None),
    ],
)
def test_predicted_edits(name, given, text, root):
    call, draft = mcp_call(tool(name, PATH | given), "1", root), MemoryDraft(root, FILES)
    if call.edit:
        call.edit(draft)
    assert draft.texts == ({"a b.py": text} if text else FILES)


@pytest.mark.parametrize(
    ("output", "numbers"),
    [
        ("one\n  two\n", [None, None]),
        (json.dumps({"result": {"content": "one\n  two\n"}}), [None, None]),
        ("1 | one\n2 |   two", [1, 2]),
    ],
)
def test_a_result_shows_lines(output, numbers, root):
    call = tool("read", {"uri": (root / "a b.py").as_uri()})
    excerpt = mcp_shown(call, root, output)[-1]
    assert excerpt.paths == [root / "a b.py"]
    assert excerpt.lines == list(map(OutputLine, ["one", "  two"], numbers))


CALL = {"tool_name": "mcp__files__inspect", "tool_input": PATH, "tool_use_id": "1"}
BLOCKS = [{"type": "text", "text": "one"}]
GEMINI_CALL = {"tool_name": "mcp_files_inspect", "tool_input": PATH}
HOOKS = {
    ClaudeAdapter: {
        "PreToolUse": CALL,
        "PostToolBatch": {"tool_calls": [CALL | {"tool_response": BLOCKS}]},
    },
    CodexAdapter: {
        "PreToolUse": CALL,
        "PostToolUse": CALL | {"tool_response": {"content": BLOCKS}},
    },
    GeminiAdapter: {
        "BeforeTool": GEMINI_CALL,
        "AfterTool": GEMINI_CALL | {"tool_response": {"llmContent": [{"text": "one"}]}},
    },
}


@pytest.mark.parametrize("host", HOOKS)
def test_each_host_reports_the_same_call_twice(host, root):
    adapter, events = host(), []
    for name, fields in HOOKS[host].items():
        fields = fields | {"hook_event_name": name, "session_id": "s", "cwd": str(root)}
        events += adapter.events(adapter.parse(fields))
    proposed, ended = (each for each in events if isinstance(each, CallProposed | CallEnded))
    assert proposed.call == ended.call and ended.call.id and ended.call.opaque
    assert [each.lines for each in ended.shown] == [[OutputLine("one")]]
