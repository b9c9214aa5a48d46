"""Describe a call of another MCP server's tool, from the words of its name and its arguments."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from os.path import isfile, normpath
from pathlib import Path
from urllib.parse import unquote

from memex_v1.guard.edits import Draft, Edit
from memex_v1.guard.events import Call, Excerpt, OutputLine, Target
from memex_v1.hosts.common.parsing import tables_in
from memex_v1.hosts.common.payload import ToolCall
from memex_v1.hosts.shell import numbered_readings
from memex_v1.util.json_types import Json
from memex_v1.util.text import as_decoded

OWN_TOOL = re.compile(r"mcp__\w*memex\w*__|mcp_memex_")  # a plugin's server has a longer name

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_READS = re.compile(r"read|get|view|list|search|find|grep|glob|show|cat|describe|fetch|tree")
_WRITES = re.compile(
    r"write|overwrite|create|save|edit|replace|insert|append|update|modify|patch|apply|delete"
    r"|remove|move|rename|copy|format|reformat|fix"
)
_CREATES = {"write", "overwrite", "create", "save"}
_PATH_KEY = re.compile(r"(?:path|file|filename|filepath|uri)s?|source|destination|src|dest|target")
_REMOTE_KEYS = {"owner", "repo", "repository", "url", "host", "hostname", "bucket", "projectid"}
_OLD_TEXT = re.compile(r"old(_?(?:[Tt]ext|[Ss]tring|[Ss]tr))")
_MAX_PATHS = 200
_MAX_PATH = 4_096


def is_foreign(call: ToolCall) -> bool:
    """Whether a tool is an MCP server's, and not memex's own."""
    return call.tool_name.startswith("mcp_") and not OWN_TOOL.match(call.tool_name)


def mcp_call(call: ToolCall, id: str, cwd: Path) -> Call:
    """Describe the call. The disk is not asked, so it is the same before and after."""
    name, given = call.tool_name, call.tool_input
    words = _words(name.split("__", 2)[-1] if "__" in name else name.split("_", 2)[-1])
    writes = any(map(_WRITES.fullmatch, words))
    if not writes and any(map(_READS.fullmatch, words)):
        return Call(id)
    keys = {"".join(_words(key)): value for key, value in given.items()}
    is_local = writes and _REMOTE_KEYS.isdisjoint(keys) and not keys.get("dryrun")
    paths = _paths(given, cwd) if is_local else []
    return Call(
        id,
        _edit(words, given, paths[0]) if len(paths) == 1 else None,
        opaque=True,
        command=name[:200],
        text="\n".join(text for _, text in _strings(given)),
        targets=[Target(path) for path in paths],
    )


def mcp_shown(call: ToolCall, cwd: Path, output: str) -> list[Excerpt]:
    """Find what a result may show of the files that the call names, as it is or inside JSON."""
    paths = [path for path in _paths(call.tool_input, cwd) if isfile(path)]
    if not paths or not output:
        return []
    texts = [output]
    with suppress(ValueError, RecursionError):
        texts.append("\n".join(text for _, text in _strings(json.loads(output))))
    shown = []
    for text in filter(None, texts):
        lines = [OutputLine(line) for line in as_decoded(text).removesuffix("\n").split("\n")]
        shown += [Excerpt(paths, lines, frozenset({1})), *numbered_readings(paths, lines)]
    return shown


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:200])]


def _strings(value: object) -> Iterator[tuple[str, str]]:
    """Yield the strings at any depth in order, each with the nearest key."""
    waiting = [("", value)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += [(key, item) for item in reversed(value)]


def _paths(given: Json, cwd: Path) -> list[Path]:
    names = []
    for key, text in _strings(given):
        words = _words(key)
        if (
            _PATH_KEY.fullmatch("".join(words[-1:]))
            or words[:1] == ["path"]
            or words == ["file", "name"]
        ):
            names.append(unquote(text[7:]) if text.startswith("file://") else text)
    names = [name for name in dict.fromkeys(names) if _is_path(name)]
    return [Path(normpath(cwd / name)) for name in names[:_MAX_PATHS]]


def _is_path(name: str) -> bool:
    return 0 < len(name) < _MAX_PATH and name.isprintable() and "://" not in name


def _edit(words: Sequence[str], given: Json, path: Path) -> Edit | None:
    content = given.get("content")
    if isinstance(content, str) and len(given) == 2 and not _CREATES.isdisjoint(words):
        return lambda draft: draft.overwrite(path, as_decoded(content))
    pairs = [_pair(step) for step in tables_in(given, "edits") or [given]]
    if not all(old for old, _ in pairs):
        return None
    count = -1 if given.get("replace_all") or given.get("replaceAll") else 1
    return partial(_replace, path, pairs, count)


def _pair(step: Json) -> tuple[str, str]:
    """Get the old and the new text of one replacement. The old is empty if there is none."""
    for key, old in step.items():
        match = _OLD_TEXT.fullmatch(key)
        new = step.get(f"new{match[1]}") if match else None
        if isinstance(old, str) and isinstance(new, str):
            return as_decoded(old), as_decoded(new)
    return "", ""


def _replace(path: Path, pairs: Sequence[tuple[str, str]], count: int, draft: Draft) -> None:
    text = draft.read(path) or ""
    for old, new in pairs:
        if old not in text:
            return  # The server may match more loosely, or refuse.
        text = text.replace(old, new, count)
    draft.edit(path, text)
