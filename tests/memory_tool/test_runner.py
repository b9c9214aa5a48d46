"""The classes, through the SDK's own tool runner and a mock of the Messages API."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import anyio
import httpx2
import pytest
from anthropic import Anthropic, AsyncAnthropic
from anthropic.tools import ToolError
from anthropic.types.beta import BetaMemoryTool20250818ViewCommand as View
from filelock import FileLock

from memex_v1.memory_tool import MemexAsyncMemoryTool, MemexMemoryTool
from memex_v1.util.errors import MemexError
from tests.llm.mock import Mock, Raw
from tests.memory_tool.client import S

PLAN = f"{S}/plan.md"
CREATE = {"command": "create", "path": PLAN, "file_text": "Add a currency.\n"}
# What the model asks for, whether that is an error, and some of what it is told.
TURNS = [
    ({"command": "view", "path": "/memories"}, False, "/memories/briefing.md"),
    ({"command": "view", "path": "/memories/code/lib.py"}, False, "| def price(item):"),
    (CREATE | {"path": "/memories/plan.md"}, True, f"Only {S}/ can be written"),
    (CREATE, False, "File created successfully"),
    ({"command": "str_replace", "path": PLAN, "old_str": " a"}, False, "1\tAdd currency."),
    ({"command": "insert", "path": PLAN, "insert_line": "1", "insert_text": "税"}, False, "edited"),
    ({"command": "rename", "old_path": PLAN, "new_path": f"{S}/done"}, False, "renamed"),
    ({"command": "view", "path": f"{S}/done", "view_range": [2, -1]}, False, "2\t税"),
    ({"command": "view", "path": f"{S}/../../x"}, True, "has `..` in it"),
    ({"command": "view", "path": ["x"], "view_range": "all"}, True, "`path` of view"),
    ({"command": "create"}, True, "`file_text` of create: Field required"),
    ({"command": "search"}, True, "`command` is view, create"),
    ({}, True, "`command` is view, create"),
    ({"command": "delete", "path": f"{S}/done"}, False, "Successfully deleted"),
]
TASK = {"model": "mock", "max_tokens": 100, "messages": [{"role": "user", "content": "Go on."}]}


def reply(turn):
    block, stop = {"type": "text", "text": "Done."}, "end_turn"
    if turn < len(TURNS):
        stop = "tool_use"
        block = {"type": stop, "id": f"toolu_{turn}", "name": "memory", "input": TURNS[turn][0]}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "mock"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return Raw(200, json.dumps(message | {"content": [block], "stop_reason": stop, "usage": usage}))


@pytest.fixture
def api():
    with closing(Mock()) as mock:
        mock.answer = lambda _: reply(len(mock.requests) - 1)
        yield mock


def run(shop, api):
    client = Anthropic(api_key="k", base_url=api.url, http_client=httpx2.Client(trust_env=False))
    with client, MemexMemoryTool(repo_root=shop.repo) as tool:
        return client.beta.messages.tool_runner(tools=[tool], **TASK).until_done()


def run_async(shop, api):
    async def main():
        http = httpx2.AsyncClient(trust_env=False)
        client = AsyncAnthropic(api_key="k", base_url=api.url, http_client=http)
        async with client, MemexAsyncMemoryTool(repo_root=str(shop.repo)) as tool:
            return await client.beta.messages.tool_runner(tools=[tool], **TASK).until_done()

    return anyio.run(main)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("way", [run, run_async])
def test_a_conversation_goes_on_through_results_and_errors(shop, api, way, caplog):
    assert way(shop, api).content[0].text == "Done."
    first, *later = (json.loads(request.text) for request in api.requests)
    assert first["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    results = [sent["messages"][-1]["content"][0] for sent in later]
    for result, (_, is_error, text) in zip(results, TURNS, strict=True):
        assert (result.get("is_error", False), text in result["content"]) == (is_error, True), (
            result
        )
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []
    assert shop.run("git status --porcelain --ignored") == ""


def test_the_area_outlives_the_tool_and_a_closed_tool_says_so(shop):
    with MemexMemoryTool(shop.repo / "lib.py", cache_control={"type": "ephemeral"}) as tool:
        assert tool.to_dict()["cache_control"] == {"type": "ephemeral"}
        tool.call(CREATE)
    tool.close()
    with pytest.raises(ToolError, match="has been closed"):
        tool.call(CREATE)
    with MemexMemoryTool(shop.repo) as tool:
        assert tool.view(View(command="view", path=PLAN)).endswith("1\tAdd a currency.")
        tool.clear_all_memory()
        assert tool.execute(View(command="view", path=S)).endswith("is empty.")


def test_two_processes_and_their_threads_lose_no_edit(shop):
    with MemexMemoryTool(shop.repo) as one, MemexMemoryTool(shop.repo) as other:
        one.call(CREATE)

        def insert(number):
            fields = {"path": PLAN, "insert_line": 0, "insert_text": f"step {number}"}
            (one, other)[number % 2].call({"command": "insert", **fields})

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(insert, range(80)))
        assert other.call({"command": "view", "path": PLAN}).count("\tstep ") == 80


def test_a_killed_process_is_replaced(shop):
    with MemexMemoryTool(shop.repo) as tool:
        tool.call(CREATE)
        child = tool._child._process._popen
        child.send_signal(signal.SIGKILL)
        child.wait()
        assert "currency" in tool.call({"command": "view", "path": PLAN})


def test_the_loop_runs_during_a_command_and_a_cancelled_one_mixes_up_no_results(shop):
    async def main():
        async with MemexAsyncMemoryTool(shop.repo) as tool:
            await tool.call(CREATE)
            with FileLock(next(shop.home.glob("facts-*.lock"))), anyio.move_on_after(0.2) as scope:
                await tool.call(CREATE | {"path": f"{S}/late"})
            assert scope.cancelled_caught
            return await tool.call({"command": "view", "path": PLAN})

    assert anyio.run(main).endswith("1\tAdd a currency.")


def test_a_folder_or_a_store_that_cannot_be_used(shop, tmp_path):
    for folder in (tmp_path, shop.repo / "none"):
        with pytest.raises(MemexError, match="is in no git repository"):
            MemexMemoryTool(folder)
    (shop.home / "knowledge.db").write_text("This is no database. " * 100)
    with MemexMemoryTool(shop.repo) as tool:
        with pytest.raises(ToolError, match="is damaged"):
            tool.call(CREATE)
        (shop.home / "knowledge.db").unlink()
        assert tool.call(CREATE).startswith("File created")


def test_a_script_without_a_main_guard_runs_once_while_many_files_are_indexed(shop, tmp_path):
    for number in range(310):
        shop.put(f"many/m{number}.py", f"x{number} = 1\n")
    shop.put("typer.py", "raise SystemExit('the repository was imported')\n")
    shop.run("git add -A && git commit -qm many")
    (script := tmp_path / "script.py").write_text(
        "from memex_v1.memory_tool import MemexMemoryTool\n"
        "print('started', flush=True)\n"
        "print(MemexMemoryTool().call({'command': 'view', 'path': '/memories/symbols/x309'}))\n"
    )
    done = subprocess.run([sys.executable, script], cwd=shop.repo, capture_output=True, text=True)
    assert (done.stdout.count("started"), done.stderr) == (1, "")
    assert "| x309 = 1" in done.stdout
