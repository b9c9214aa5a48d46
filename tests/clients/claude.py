"""The real Claude Code, in print mode, against the Messages API."""

import json
from uuid import uuid4

from tests.clients import file_server
from tests.clients.agent import Agent, Client
from tests.clients.project import client_binary


def tool(name, **given):
    return {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": given}


class ClaudeAgent(Agent):
    def read(self, name, **given):
        return self.call(tool("Read", file_path=self._path(name), **given))

    def edit(self, name, old, new):
        return self.call(tool("Edit", file_path=self._path(name), old_string=old, new_string=new))

    def shell(self, command):
        return self.call(tool("Bash", command=command))

    def use_files(self, name, **given):
        """Call one of the file server's tools."""
        return self.call(tool(f"mcp__{file_server.NAME}__{name}", **given))

    def ask(self, name, **given):
        """Call one of memex's tools."""
        return self.call(tool(f"mcp__{self.client.server}__{name}", **given))

    def subagent(self, inherits=False, background=False):
        kind = "fork" if inherits else "general-purpose"
        task = {"description": "Part", "prompt": "Do a part.", "subagent_type": kind}
        self.answer(tool("Agent", **task, run_in_background=background))
        child = ClaudeAgent(self.client, self.process)
        child.listen()
        return child

    def join(self, child):
        child.answer("Done.")
        return self.listen()

    def finish(self, text="Done."):
        self.answer(text)
        self.session = self.process.event("result")["session_id"]

    def prompt(self, text="Go on."):
        self.type(text)
        return self.listen()

    def compact(self):
        self.finish()
        self.prompt("/compact")
        self.finish("<summary>Some work.</summary>")
        return self.prompt()

    def clear(self):
        self.finish()
        self.type("/clear")
        self.process.event("result")
        self._given.clear()
        return self.prompt()

    def quit(self):
        self.finish()
        self.process.wait()

    def resume(self):
        return self.launch("Go on.", "--resume", self.session)

    def fork(self):
        fork = ClaudeAgent(self.client, history=self)
        fork.launch("Go on.", "--resume", self.session, "--fork-session")
        return fork

    def launch(self, prompt, *options):
        client = self.client
        streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        command = [client.binary, "-p", *streams, *client.options, *options]
        self.process = client.spawn(command, client.env)
        return self.prompt(prompt)

    def type(self, text):
        self._send(type="user", message={"role": "user", "content": text})

    def interrupt(self):
        self._send(type="control_request", request_id="1", request={"subtype": "interrupt"})
        self.process.event("result")

    def _send(self, **line):
        print(json.dumps(line), file=self.process.stdin, flush=True)

    def _path(self, name):
        return str(self.client.project.repo / name)

    @staticmethod
    def texts_of(request):
        return _texts([m for m in request["messages"] if m["role"] != "assistant"])

    @staticmethod
    def events_of(parts):
        usage = {"input_tokens": 10, "output_tokens": 10}
        message = {"id": f"msg_{uuid4().hex}", "role": "assistant", "content": [], "usage": usage}
        events = [{"type": "message_start", "message": message | {"model": "mock"}}]
        for index, part in enumerate(parts):
            block, delta = _streamed(part)
            events += [
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        stop = {"stop_reason": "end_turn" if isinstance(parts[-1], str) else "tool_use"}
        ending = {"type": "message_delta", "delta": stop, "usage": usage}
        return [*events, ending, {"type": "message_stop"}]


class Claude(Client):
    agent = ClaudeAgent
    name, subagent_header = "claude", "x-claude-code-agent-id"

    def __init__(self, project):
        super().__init__(project)
        self.binary = client_binary("@anthropic-ai/claude-code-linux-*/claude")
        self.options = ["--permission-mode=acceptEdits", "--allowedTools=Bash,Grep"]
        self.server = "memex"
        self.env = {
            "ANTHROPIC_API_KEY": "none",
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": project.env["TMPDIR"],
        }

    def add_file_server(self):
        name, entry = file_server.NAME, json.dumps(file_server.ENTRY)
        self.project.run(self.binary, "mcp", "add-json", "--scope=user", name, entry)
        self.options.append(f"--allowedTools=mcp__{name}")

    def allow_server(self):
        """As the user does at the prompt for a tool."""
        self.options.append(f"--allowedTools=mcp__{self.server}")

    def add_plugin(self, folder):
        if not (self.project.repo / ".mcp.json").exists():
            self.server = "plugin_memex_memex"
        self.project.run(self.binary, "plugin", "marketplace", "add", folder)
        self.project.run(self.binary, "plugin", "install", "memex@memex-v1")


def _streamed(part):
    if isinstance(part, str):
        return {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(part["input"])}
    return part | {"input": {}}, delta


def _texts(content):
    if isinstance(content, str):
        return [content.strip()]
    return [text for part in content for text in _texts(part.get("text", part.get("content", [])))]
