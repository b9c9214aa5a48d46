"""Claude Code's hook payloads, as events.

Reads come from PostToolBatch alone: it holds the very text that the model gets, it also covers
calls that failed or that the client refused, and it marks the end of the model's turn.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from memex_v1.guard import events
from memex_v1.guard.events import AgentId, Call, Context, Event, Excerpt, Line
from memex_v1.hosts.claude import edits
from memex_v1.hosts.claude.setup import layers
from memex_v1.hosts.denial import Rule, denier
from memex_v1.hosts.payload import Hooks, Payload, ToolCall, instruction_files, script_of
from memex_v1.hosts.shell import search_hits
from memex_v1.repo.location import locate

_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_NUMBERED = re.compile(r" *(\d{1,9})[\t→](.*)", re.DOTALL)
_MENTION = re.compile(r'(?<!\S)@(?:"([^"]+)"|([^\s#]+))(?:#L(\d{1,9})(?:-L?(\d{1,9}))?)?')
_MENTION_BYTES = 256 * 1024  # the client attaches no more
_STALE = re.compile("modified since read|content has changed since|String to replace not found")
_COPIED_FROM = re.compile(rb'"requestSessionId":"([\w-]+)"')
_FLUSH_SECONDS = 0.6


def _context(payload: Payload) -> Context:
    return Context(
        payload.agent("claude"),
        Path(payload.cwd),
        is_denied=denier(partial(_deny_rules, payload)),
        parent=cache(partial(_parent, payload)),
    )


def _events(payload: Payload) -> Iterator[Event]:
    cwd = Path(payload.cwd)
    match payload.hook_event_name:
        case "SessionStart" | "SubagentStart":
            if "fork" in (payload.source, payload.agent_type):
                yield events.Forked()
            compacted = payload.source == "compact"
            yield events.SessionStarted(compacted, instruction_files(cwd, *_INSTRUCTIONS))
        case "UserPromptSubmit":
            yield events.Prompted(list(_mentions(payload.prompt, cwd)))
        case "SubagentStop" if payload.agent_type:  # compaction ends with one that has no type
            yield events.SubagentReturned()
        case "PreToolUse":
            yield events.CallProposed(_call(payload, cwd))
        case "PostToolUse" if payload.tool_name in edits.TOOLS:
            yield events.CallEnded(_call(payload, cwd), outcome="done")
        case "PostToolBatch":
            for call in payload.tool_calls if isinstance(payload.tool_calls, list) else ():
                if isinstance(call, dict):
                    yield _ended(ToolCall.model_validate(call), cwd)
            yield events.TurnEnded(pause=True)
        case "Stop":
            yield events.TurnEnded()


def _call(call: ToolCall, cwd: Path) -> Call:
    if call.tool_name != "Bash":
        return Call(call.tool_use_id, edits.edit_of(call, cwd))
    script = script_of(call, cwd)
    return Call(call.tool_use_id, script.edit, script.opaque, script.moves_tree)


def _ended(call: ToolCall, cwd: Path) -> events.CallEnded:
    ended, output = partial(events.CallEnded, _call(call, cwd), in_batch=True), call.output
    if call.tool_name in edits.TOOLS:  # one that succeeded has had its PostToolUse
        is_stale = _STALE.search(output[:200])
        return ended(outcome="failed", refused=[edits.target_of(call, cwd)] if is_stale else [])
    if output.startswith("PreToolUse:"):
        return ended(outcome="failed")
    match call.tool_name:
        case "Read":
            return ended(_read(call, cwd))
        case "Bash":
            return ended(script_of(call, cwd).shown(output))
        case "Grep":
            searched = cwd / call.given("path")
            return ended(search_hits(output, cwd, searched if _is_file(searched) else None))
    return ended()


def _read(call: ToolCall, cwd: Path) -> list[Excerpt]:
    path, output = cwd / call.given("file_path"), call.output
    if path.suffix == ".ipynb":
        return [Excerpt([path], whole=True)] if "<cell id=" in output else []
    matches = list(map(_NUMBERED.fullmatch, output.split("\n")))
    lines = [Line(match[2], int(match[1])) for match in matches if match]
    is_range = call.tool_input.get("offset") or call.tool_input.get("limit")
    whole = all(matches) and not is_range
    return [Excerpt([path], lines, whole=whole)] if lines else []


def _mentions(prompt: str, cwd: Path) -> Iterator[Excerpt]:
    """An @file reaches the model with no tool call. A subagent's report is not expanded."""
    if prompt.startswith("<task-notification>"):
        return
    for quoted, bare, first, last in _MENTION.findall(prompt)[:100]:
        names = [quoted] if quoted else [bare, bare.rstrip(".,;:!?)]}'\"`")]
        for path in filter(_is_file, (cwd / name for name in names)):
            if first:
                yield Excerpt([path], vouched=range(int(first), int(last or first) + 1))
            elif path.stat().st_size <= _MENTION_BYTES:
                yield Excerpt([path], whole=True)
            break


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def _parent(payload: Payload) -> AgentId | None:
    """A forked session is named only in its transcript, which is written after it starts."""
    if payload.agent_id:
        return AgentId("claude", payload.session_id)
    event = payload.hook_event_name
    patience = 0 if event in ("SessionStart", "UserPromptSubmit") else _FLUSH_SECONDS
    until = time.monotonic() + patience
    while True:
        with suppress(OSError):
            path = Path(payload.transcript_path)
            sessions = _COPIED_FROM.findall(path.read_bytes()) if _is_file(path) else []
            if others := [
                name for name in map(bytes.decode, sessions) if name != payload.session_id
            ]:
                return AgentId("claude", others[-1])
        if time.monotonic() >= until:
            return AgentId("claude", "") if event in ("PostToolBatch", "Stop") else None
        time.sleep(0.02)


def _deny_rules(payload: Payload) -> Iterator[Rule]:
    """Where the client would choose between two folders for a rule, both count."""
    cwd, transcript = Path(payload.cwd), Path(payload.transcript_path)
    location = locate(cwd)
    if location is None:
        return
    # The daemon has no CLAUDE_CONFIG_DIR, but transcripts are kept below it.
    more = [folder / "settings.json" for folder in list(transcript.parents)[2:3]]
    more += instruction_files(cwd, ".claude/settings.json", ".claude/settings.local.json")
    for settings in layers(location, more):
        permissions = settings.data.get("permissions")
        denied = permissions.get("deny") if isinstance(permissions, dict) else None
        for rule in denied if isinstance(denied, list) else ():
            if match := re.fullmatch(r"Read(?:\((.*)\))?", str(rule).strip()):
                pattern = match[1] or "**"
                if pattern.startswith(("//", "~/")):
                    yield Path.home() if pattern[0] == "~" else Path("/"), pattern[1:]
                    continue
                for folder in {cwd, location.root, settings.path.parent.parent}:
                    yield folder, pattern.removeprefix(".") if pattern.startswith("./") else pattern


HOOKS = Hooks(lambda payload: "turn_id" not in payload, _context, _events)
