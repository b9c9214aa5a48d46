"""Find the agent that another came from. No payload says, but the client's own files do."""

import re
import time
from pathlib import Path

from memex_v1.guard.events import AgentId
from memex_v1.hosts.common.files import read_file
from memex_v1.hosts.common.parsing import parse_table, text_in
from memex_v1.hosts.common.payload import Payload

_COPIED_FROM = re.compile(rb'"requestSessionId":"([\w-]+)"')
_FLUSH_TIMEOUT = 0.6


def parent_of(payload: Payload) -> AgentId | None:
    """Find a fork's parent. The files are written just after it starts, so its first call waits."""
    event = payload.hook_event_name
    is_starting = event in ("SessionStart", "SubagentStart", "UserPromptSubmit")
    deadline = time.monotonic() + (0 if is_starting else _FLUSH_TIMEOUT)
    find = parent_of_subagent if payload.agent_id else _forked_from
    while (parent := find(payload)) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    if parent is None and payload.agent_id and not is_starting:
        return AgentId("claude", payload.session_id)
    if parent is None and event in ("PostToolBatch", "Stop"):
        return AgentId("claude", "")
    return parent


def parent_of_subagent(payload: Payload) -> AgentId | None:
    """Find the agent that started a subagent: the main agent, or another subagent."""
    folder = Path(payload.transcript_path.removesuffix(".jsonl"), "subagents")
    if about := parse_table(read_file(folder / f"agent-{payload.agent_id}.meta.json")):
        return AgentId("claude", payload.session_id, text_in(about, "parentAgentId"))
    return None


def _forked_from(payload: Payload) -> AgentId | None:
    """Find the last other session that a reply names: copied replies keep their origin's id."""
    sessions = map(bytes.decode, _COPIED_FROM.findall(read_file(payload.transcript)))
    others = [session for session in sessions if session != payload.session_id]
    return AgentId("claude", others[-1]) if others else None
