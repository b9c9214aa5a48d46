"""A real MCP client, connected in this process to the server of a world's repository."""

import re
from contextlib import ExitStack

from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.types import Implementation

from memex_v1.serve.mcp.server import build_server
from memex_v1.serve.service import QueryService


class ToolRefused(Exception):
    pass


class Tools:
    """An MCP client on which each tool is a method that returns the tool's text."""

    def __init__(self, home, folder, name="claude-code", **options):
        self._stack = ExitStack()
        self.service = QueryService(home, folder, **options)
        self._stack.callback(self.service.close)
        self.portal = self._stack.enter_context(start_blocking_portal())
        info = Implementation(name=name, version="1")
        client = Client(build_server(self.service), client_info=info)
        self.client = self._stack.enter_context(self.portal.wrap_async_context_manager(client))

    def __getattr__(self, tool):
        def call(**arguments):
            result = self.portal.call(self.client.call_tool, tool, arguments)
            if result.is_error:
                raise ToolRefused(result.content[0].text)
            return result.content[0].text

        return call

    def decide(self, text, **arguments):
        """Records a decision, and returns its id."""
        answer = self.record_decision(text=text, **arguments)
        assert answer.startswith("memex: recorded."), answer
        return ids(answer)[0]

    def note(self, content, **arguments):
        """Stores a note, and returns its id."""
        answer = self.memory_store(content=content, **arguments)
        assert answer.startswith("memex: stored"), answer
        return ids(answer)[0]

    def close(self):
        self._stack.close()


def ids(text):
    return re.findall(r"^\[(\w-\w+)\]", text, re.MULTILINE)


def section(text, title):
    """The first line of each item in the section with this title."""
    found = next((part for part in text.split("\n\n") if part.startswith(title)), "")
    return [line for line in found.split("\n")[1:] if not line.startswith("|")]
