"""The real Gemini CLI, headless or on a terminal, against the Gemini API."""

import json
import shutil
import time
from uuid import uuid4

from tests.clients import file_server
from tests.clients.agent import Agent, Client
from tests.clients.process import Terminal
from tests.clients.project import client_binary

_CONTEXT_TOKENS = 600_000  # past half of its million, Gemini CLI compresses the history
_CHATTER = " ".join(map(str, range(2_000)))  # repeated words would be taken for a loop
_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},  # or it asks a model which model to ask
}


def tool(tool_name, **given):
    return {"functionCall": {"id": f"call_{uuid4().hex}", "name": tool_name, "args": given}}


def replace(name, old, new, **given):
    given |= {"old_string": old, "new_string": new}
    return tool("replace", file_path=name, instruction="Edit.", **given)


def delegation(task="Do a part."):
    return tool("invoke_agent", agent_name="generalist", prompt=task)


class GeminiAgent(Agent):
    def read(self, name, **given):
        return self.call(tool("read_file", file_path=name, **given))

    def edit(self, name, old, new):
        return self.call(replace(name, old, new))

    def shell(self, command, **given):
        return self.call(tool("run_shell_command", command=command, **given))

    def use_files(self, name, **given):
        """Call one of the file server's tools."""
        return self.call(tool(f"mcp_{file_server.NAME}_{name}", **given))

    def ask(self, name, **given):
        """Call one of memex's tools."""
        return self.call(tool(f"mcp_memex_{name}", **given))

    def subagent(self):
        self.answer(delegation())
        child = GeminiAgent(self.client, self.process)
        child.listen()
        return child

    def join(self, child):
        child.answer(tool("complete_task", result={"response": "Done."}))
        return self.listen()

    def finish(self, text="Done."):
        self.answer(text)
        self.process.wait()

    def prompt(self, text="Go on."):
        return self.launch(text, "--resume", self.session)

    quit, resume = finish, prompt  # each prompt has a process of its own

    def compact(self):
        """It sums up what came before a prompt, if that is most of the history."""
        self.finish(_CHATTER)
        self.prompt()
        self.answer(tool("glob", pattern="*.md"), tokens=_CONTEXT_TOKENS)
        assert "<state_snapshot>" in self.listen()
        return self.shell("true")

    def launch(self, prompt, *options):
        client = self.client
        command = [*client.command, "--output-format=stream-json", f"--prompt={prompt}", *options]
        self.process = client.spawn(command, client.env)
        self.process.stdin.close()
        self.session = self.process.event("init")["session_id"]
        return self.listen()

    @staticmethod
    def texts_of(request):
        given = (content for content in request["contents"] if content["role"] != "model")
        return [_text(part) for content in given for part in content["parts"]]

    @staticmethod
    def events_of(parts, tokens=10):
        parts = [{"text": part} if isinstance(part, str) else part for part in parts]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        usage = {"promptTokenCount": tokens, "totalTokenCount": tokens}
        return [{"candidates": [candidate], "usageMetadata": usage}]


class TerminalAgent(GeminiAgent):
    """Only here do prompts follow one another in one process, and slash commands work."""

    def launch(self, prompt, *options):
        self.process = self.client.spawn(
            [*self.client.command, *options], self.client.env, Terminal
        )
        self.process.shows("Type your message")
        return self.prompt(prompt)

    def finish(self, text="Done."):
        self.process.shows("Ready", lambda: self.answer(text, tokens=50_000))

    def prompt(self, text="Go on."):
        self.enter(text)
        return self.listen()

    def enter(self, text, then=""):
        self.process.shows(text, lambda: self.process.type(text))
        time.sleep(0.2)  # a return that follows at once is taken for part of a paste
        self.process.shows(then, lambda: self.process.type("\r"))

    def compact(self):
        self.finish(_CHATTER)
        self.enter("/compress", then="compressed from")
        return self.prompt()

    def clear(self):
        self.finish()
        self.enter("/clear", then="Tips for getting started")
        self._given.clear()
        return self.prompt()


class Gemini(Client):
    agent, name = GeminiAgent, "gemini"

    def __init__(self, project):
        super().__init__(project)
        bundle = client_binary("@google/gemini-cli/bundle/gemini.js")
        self.command = [shutil.which("node"), bundle, "--approval-mode=yolo"]
        self.env = {
            "GEMINI_API_KEY": "none",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",  # which it does for a larger heap
        }
        project.write(project.home / ".gemini/settings.json", json.dumps(_SETTINGS))
        trust = {str(project.root): "TRUST_FOLDER"}
        project.write(project.home / ".gemini/trustedFolders.json", json.dumps(trust))

    def add_file_server(self):
        file = self.project.home / ".gemini/settings.json"
        settings = json.loads(file.read_bytes())
        settings.setdefault("mcpServers", {})[file_server.NAME] = file_server.ENTRY
        file.write_text(json.dumps(settings))

    def allow_server(self):
        """It runs every tool without asking already."""

    def is_turn(self, request):
        return ":streamGenerateContent" in request.path

    def is_subagent(self, request):
        return '"name": "complete_task"' in json.dumps(request.body["tools"])

    def aside(self, request):
        """A summary, of a history to compress or of a past session."""
        if ":generateContent" in request.path:
            return GeminiAgent.events_of(["<state_snapshot>Some work.</state_snapshot>"])[0]
        return None


def _text(part):
    response = part.get("functionResponse", {}).get("response", {})
    return "\n".join(map(str, response.values())) or part.get("text", "")
