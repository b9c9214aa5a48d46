"""Codex's hook payloads, as events. It reads through the shell, and writes patches."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from memex_v1.guard import events
from memex_v1.guard.events import AgentId, Call, Context, Event
from memex_v1.hosts.codex.transcript import Transcript, forked_from
from memex_v1.hosts.denial import Rule, denier
from memex_v1.hosts.patch import parse_patch
from memex_v1.hosts.payload import Hooks, Json, Payload, instruction_files, script_of
from memex_v1.repo.cache import Cache
from memex_v1.repo.location import locate

_INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md")
_transcripts: Cache[tuple[AgentId, str], Transcript] = Cache(256)


def _recognises(payload: Json) -> bool:
    transcript = payload.get("transcript_path")
    return (
        "turn_id" in payload or not transcript or Path(str(transcript)).name.startswith("rollout-")
    )


def _context(payload: Payload) -> Context:
    return Context(
        payload.agent("codex"),
        Path(payload.cwd),
        is_denied=denier(partial(_deny_rules, payload)),
        parent=partial(_parent, payload),
    )


def _events(payload: Payload) -> Iterator[Event]:
    key = payload.agent("codex"), payload.transcript_path
    transcript = _transcripts.get(key) or _transcripts.add(key, Transcript(payload.transcript_path))
    if reached := transcript.catch_up():
        yield events.TurnEnded(reached)
    if payload.hook_event_name in ("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop"):
        transcript.reset()
    yield from _own_events(payload, Path(payload.cwd))
    if not transcript.in_turn:
        yield events.TurnEnded()


def _own_events(payload: Payload, cwd: Path) -> Iterator[Event]:
    match payload.hook_event_name:
        case "SessionStart" | "SubagentStart":
            if payload.source == "fork" or (payload.agent_id and not payload.source):
                yield events.Forked()
            compacted = payload.source == "compact"
            yield events.SessionStarted(compacted, instruction_files(cwd, *_INSTRUCTIONS))
        case "UserPromptSubmit":
            yield events.Prompted()
        case "SubagentStop":
            yield events.SubagentReturned()
        case "PreToolUse":
            yield events.CallProposed(_call(payload, cwd))
        case "PostToolUse" if payload.tool_name == "Bash":
            yield events.CallEnded(
                _call(payload, cwd), script_of(payload, cwd).shown(payload.output)
            )
        case "PostToolUse":  # there is none for a patch that failed
            yield events.CallEnded(_call(payload, cwd), outcome="done")


def _call(payload: Payload, cwd: Path) -> Call:
    if payload.tool_target_is_remote is not True:
        if payload.tool_name == "apply_patch":
            return Call(
                payload.tool_use_id, parse_patch(str(payload.tool_input.get("command")), cwd)
            )
        if payload.tool_name == "Bash" and not (script := script_of(payload, cwd)).only_patches:
            return Call(payload.tool_use_id, script.edit, script.opaque, script.moves_tree)
    return Call(payload.tool_use_id)


def _parent(payload: Payload) -> AgentId:
    """A subagent that was started without its parent's history has none."""
    thread = forked_from(payload.transcript_path)
    if payload.agent_id and thread and thread != payload.session_id:
        return AgentId("codex", payload.session_id, thread)
    return AgentId("codex", thread)


def _deny_rules(payload: Payload) -> Iterator[Rule]:
    """The paths that any permission profile closes, whichever profile is in use."""
    cwd = Path(payload.cwd)
    location = locate(cwd)
    # The daemon has no CODEX_HOME, but transcripts are kept below it.
    homes = [Path.home() / ".codex", *list(Path(payload.transcript_path).parents)[4:5]]
    for file in [
        *(home / "config.toml" for home in homes),
        *instruction_files(cwd, ".codex/config.toml"),
    ]:
        with suppress(OSError, ValueError, RecursionError):
            config = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
            yield from _closed(config.get("permissions"), location.root if location else cwd)


def _closed(table: object, folder: Path) -> Iterator[Rule]:
    for key, value in table.items() if isinstance(table, dict) else ():
        base, pattern = folder, key.removeprefix("./")
        if key.startswith(("/", "~/")):
            base, pattern = Path.home() if key[0] == "~" else Path("/"), key.removeprefix("~")
        if value in ("none", "deny"):
            yield base, pattern
        yield from _closed(value, base / pattern.lstrip("/") if base != folder else folder)


HOOKS = Hooks(_recognises, _context, _events)
