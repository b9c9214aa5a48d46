"""Identify who is behind an MCP request: the author's name, the key and the agent."""

import os
import re
from typing import Any, NamedTuple

from mcp.server.mcpserver import Context

from memex_v1.guard.events import AgentId
from memex_v1.guard.notices.agent_names import host_title
from memex_v1.knowledge.model.fact import MEMEX
from memex_v1.knowledge.storage.api_keys import OWNER, ApiKey
from memex_v1.serve.service import QueryRequest

_HOSTS = {"claude-code": "claude", "codex-mcp-client": "codex", "gemini-cli-mcp-client": "gemini"}


class McpCaller(NamedTuple):
    author: str
    key: ApiKey | None  # none for the owner
    agent: AgentId | None  # as far as its host tells, if it works on this machine
    project: str | None  # the one that it means when it names none

    def request(self, tool: str, reads: bool = True, **where: str | None) -> QueryRequest:
        if not any((where.get(each) or "").strip() for each in ("repo", "project")):
            where["project"] = self.project
        return QueryRequest(tool, self.author, reads=reads, key=self.key, **where)


def caller_of(context: Context[Any, Any], title: str = "") -> McpCaller:
    http, name = context.request_context.request, _client_name(context)
    key, project = (http.auth, http.query_params.get("project")) if http else (OWNER, None)
    host = _HOSTS.get(name, "")
    author = title or host_title(host) or (name if name not in ("", MEMEX) else "an agent")
    if key is not OWNER:
        return McpCaller(key.author_name(author), key, None, project)
    meta = dict(context.request_context.meta or {})
    session = meta.get("sessionId") or os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    return McpCaller(author, None, AgentId(host, str(session)), project)


def _client_name(context: Context[Any, Any]) -> str:
    """Name the client. A stateless server forgets an older one's name, so try its User-Agent."""
    if given := context.session.client_params:
        return re.sub(r"[^\w. -]", "", given.client_info.name)[:40].strip()
    product = (context.headers or {}).get("user-agent", "").partition("/")[0]
    return product if product in _HOSTS else ""
