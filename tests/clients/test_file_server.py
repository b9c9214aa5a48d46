"""Another MCP server's file tools, as each real client reports them to memex's hooks."""

import json
from collections import Counter

from tests.clients.price_example import not_on_gemini
from tests.hosts.price_example import LIB

# A launcher that keeps each payload in a file of its own, and asks no daemon.
RECORDER = 'cat > "$(mktemp "$HOME/../hook-XXXXXX")"\n'
EVENTS = {
    "claude": ["PreToolUse", "PostToolBatch"],
    "codex": ["PreToolUse", "PostToolUse"],
    "gemini": ["BeforeTool", "AfterTool"],
}


def start_recording(client, project):
    project.write(project.home / ".local/share/memex/hook.sh", RECORDER)
    client.add_file_server()
    client.allow_server()
    return client.start()


def fired(project, tool):
    """Count the hooks that each event has run for a tool."""
    events = Counter()
    for file in project.root.glob("hook-*"):
        payload = json.loads(file.read_bytes())
        for call in payload.get("tool_calls", [payload]):
            if call.get("tool_name", "").endswith(f"_{tool}"):
                events[payload["hook_event_name"]] += 1
    return events


def assert_each_tool_fires(agent, project, events):
    path = str(project.repo / "lib.py")
    assert "def price" in agent.use_files("read_text_file", path=path)
    agent.use_files("write_file", path=path, content=f"{LIB}A = 1\n")
    agent.use_files("edit_file", path=path, edits=[{"oldText": "A = 1", "newText": "A = 2"}])
    assert project.text("lib.py") == f"{LIB}A = 2\n"
    for tool in ("read_text_file", "write_file", "edit_file"):
        assert fired(project, tool) == Counter(events), tool


def test_each_event_fires_once(client, project):
    agent = start_recording(client, project)
    assert_each_tool_fires(agent, project, EVENTS[client.name])

    agent.ask("get_symbol_context", symbol_name="price")
    before, after = EVENTS[client.name]
    own = [before, after] if client.name == "codex" else [after]  # its entries have no matcher
    assert fired(project, "get_symbol_context") == Counter(own)


def test_each_event_fires_once_from_a_global_install(bare_client, project):
    project.memex("install", bare_client.name, "--global")
    agent = start_recording(bare_client, project)
    assert_each_tool_fires(agent, project, EVENTS[bare_client.name])


@not_on_gemini
def test_each_event_fires_once_from_the_plugin(bare_client, project, plugin):
    bare_client.add_plugin(plugin)
    agent = start_recording(bare_client, project)
    events = {*EVENTS[bare_client.name], "PostToolUse"}  # the two clients share its entries
    assert_each_tool_fires(agent, project, events)

    agent.ask("get_symbol_context", symbol_name="price")
    assert fired(project, "get_symbol_context") == Counter(events - {"PreToolUse"})
