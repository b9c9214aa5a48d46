"""The real Codex, through `codex exec`, against the Responses API."""

import json
from uuid import uuid4

from tests.clients import file_server
from tests.clients.agent import Agent, Client
from tests.clients.project import client_binary

DIRECT_MODEL = "gpt-5.5"  # calls tools itself, where the newer models call them from JavaScript
_CONTEXT_TOKENS = 100_000  # past this, Codex compacts the history

_CONFIG = """\
model_provider = "mock"
model_auto_compact_token_limit = {tokens}
check_for_update_on_startup = false
allow_login_shell = false
analytics.enabled = false
feedback.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects."{repo}"]
trust_level = "trusted"
"""


def tool(name, given, namespace=None):
    call = {"call_id": f"call_{uuid4().hex}", "name": name, "namespace": namespace}
    if isinstance(given, str):
        return call | {"type": "custom_tool_call", "input": given}
    return call | {"type": "function_call", "arguments": json.dumps(given)}


def javascript(name, given):
    return f"await tools.{name}({json.dumps(given)})"


def patch(name, old, new):
    return f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"


class CodexAgent(Agent):
    def read(self, name):
        return self.shell(f"sed -n '1,200p' {name}")

    def edit(self, name, old, new):
        return self.use("apply_patch", patch(name, old, new))

    def shell(self, command, **given):
        return self.use("exec_command", {"cmd": command, **given})

    def use_files(self, name, **given):
        """Call one of the file server's tools."""
        return self.use(f"mcp__{file_server.NAME}__{name}", given)

    def ask(self, name, **given):
        """Call one of memex's tools."""
        return self.use(f"mcp__memex__{name}", given)

    def use(self, name, given):
        if self._request.body["model"] == DIRECT_MODEL:
            return self.call(tool(name, given))
        return self.script(f"text({javascript(name, given)});")

    def script(self, source):
        return self.call(tool("exec", source))

    def subagent(self, inherits=False):
        task = {"task_name": f"part_{uuid4().hex}", "message": "Do a part."}
        task["fork_turns"] = "all" if inherits else "none"
        self.call(tool("spawn_agent", task, "collaboration"))
        child = CodexAgent(self.client, self.process)
        child.listen()
        return child

    def join(self, child):
        self.answer(tool("wait_agent", {}, "collaboration"))
        child.answer("Done.")
        return self.listen()

    def finish(self):
        self.answer("Done.")
        self.process.wait()

    def prompt(self, text="Go on."):
        return self.launch("resume", self.session, text)

    def compact(self):
        self.answer(tool("exec", "text('');"), tokens=2 * _CONTEXT_TOKENS)
        self.listen()
        return self.call("A summary.")

    quit, resume = finish, prompt  # each prompt has a process of its own

    def fork(self):
        fork = CodexAgent(self.client, history=self)
        fork.launch("fork", self.session, "Go on.")
        return fork

    def launch(self, *arguments):
        client = self.client
        command = [client.binary, "exec", "--json", *client.options, *arguments]
        self.process = client.spawn(command, {})
        self.process.stdin.close()
        self.session = self.process.event("thread.started")["thread_id"]
        return self.listen()

    @staticmethod
    def texts_of(request):
        items = (item for item in request["input"] if item.get("role") != "assistant")
        return [_text(item.get("output") or item.get("content") or "") for item in items]

    @staticmethod
    def events_of(parts, tokens=0):
        response = {"id": f"resp_{uuid4().hex}"}
        usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
        return [
            {"type": "response.created", "response": response},
            *({"type": "response.output_item.done", "item": _item(part)} for part in parts),
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]


class Codex(Client):
    agent = CodexAgent
    name, subagent_header = "codex", "x-openai-subagent"

    def __init__(self, project):
        super().__init__(project)
        self.binary = client_binary("@openai/codex-linux-*/vendor/*/bin/codex")
        # In place of the user's review of the hooks, and of a sandbox inside the tests' own.
        self.options = ["--dangerously-bypass-hook-trust", "--sandbox=danger-full-access"]
        config = _CONFIG.format(tokens=_CONTEXT_TOKENS, url=self.model.url, repo=project.repo)
        project.write(project.home / ".codex/config.toml", config)

    def add_file_server(self):
        entry = file_server.ENTRY | {"required": True, "default_tools_approval_mode": "approve"}
        pairs = "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
        with (self.project.home / ".codex/config.toml").open("a") as config:
            config.write(f"\n[mcp_servers.{file_server.NAME}]\n{pairs}")

    def allow_server(self):
        """Under a sandbox, Codex goes by each tool's annotations, and `exec` can ask no one."""
        self.options[-1] = "--sandbox=workspace-write"

    def add_plugin(self, folder):
        self.project.run(self.binary, "plugin", "marketplace", "add", folder)
        self.project.run(self.binary, "plugin", "add", "memex@memex-v1")
        self.options.insert(0, "--config=mcp_optional_startup_grace_ms=10000")  # no plugin can


def _item(part):
    if isinstance(part, str):
        content = [{"type": "output_text", "text": part}]
        return {"type": "message", "role": "assistant", "content": content}
    return part


def _text(given):
    return given if isinstance(given, str) else "\n".join(part.get("text", "") for part in given)
