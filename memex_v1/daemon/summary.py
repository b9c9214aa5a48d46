"""The little that is read from a payload outside the hosts' adapters, for late and lost hooks."""

import json
import re
import zlib
from contextlib import suppress
from typing import NamedTuple

_SESSION_ID = re.compile(rb'"session_id"\s*:\s*"([^"]{0,200})')
_CALLS = ("PreToolUse", "BeforeTool")
_PROMPTS = ("UserPromptSubmit", "BeforeAgent")
_RESULTS = ("PostToolUse", "PostToolBatch", "AfterTool")


class HookSummary(NamedTuple):
    session: str  # this and the next are digests
    agent: str
    may_read: bool  # it may tell of something that the agent has read
    is_call: bool  # it comes before a tool call, which it could hold


def of(payload: bytes) -> HookSummary:
    """Sum a payload up. One that cannot be decoded may have been anything."""
    session = session_of(payload)
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(payload), dict):
            event = fields.get("hook_event_name")
            names_files = event in _PROMPTS and "@" in str(fields.get("prompt"))
            agent = digest(ascii(fields.get("agent_id") or "").encode())
            return HookSummary(session, agent, event in _RESULTS or names_files, event in _CALLS)
    return HookSummary(session, "-", may_read=True, is_call=False)


def session_of(payload: bytes) -> str:
    """Return a file name for the payload's session. The payload need not be whole or valid."""
    found = _SESSION_ID.search(payload)
    return digest(found[1] if found else b"")


def digest(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"
