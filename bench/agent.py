"""A scripted agent that sends Claude Code's hook payloads to memex, in this process."""

import math
import os
import shlex
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from bench.tree import Tree
from memex_v1.hosts.service import HookService
from memex_v1.util.json_types import Json


@dataclass(frozen=True)
class Edit:
    path: str
    before: str | None  # the whole file; None where there is none
    after: str | None
    old: str = ""  # the lines that are replaced, in a file that stays
    new: str = ""

    @classmethod
    def of(cls, path: str, lines: list[str], start: int, end: int, new: list[str]) -> "Edit":
        """Replace `lines[start:end]`, quoting more lines until the quote is unique."""
        before, first, last = "\n".join(lines), start, end
        while before.find(old := "\n".join(lines[first:last])) != before.rfind(old):
            first, last = (first - 1, last) if first else (first, last + 1)
        written = [*lines[first:start], *new, *lines[end:last]]
        after = "\n".join([*lines[:start], *new, *lines[end:]])
        return cls(path, before, after, old, "\n".join(written))


@dataclass(frozen=True)
class Answer:
    held: bool = False
    notice: str = ""


class GuardFailure(Exception):
    """memex reported a fault of its own."""


@contextmanager
def scratch_service() -> Iterator[HookService]:
    """Run memex in an empty home, so that the user's state and settings play no part."""

    def report(problem: str) -> None:
        raise GuardFailure(problem)

    with (
        tempfile.TemporaryDirectory(prefix="bench-home-") as home,
        patch.dict(os.environ, HOME=home),
        closing(HookService(Path(home), report)) as service,
    ):
        yield service


class Agent:
    """One session, in which each call is one model turn."""

    def __init__(self, service: HookService, tree: Tree) -> None:
        self._service, self._tree, self._id = service, tree, str(uuid.uuid4())
        self._fire("SessionStart", source="startup")

    def read(self, path: str) -> None:
        call = tool_call("Read", file_path=str(self._tree.root / path))
        lines = enumerate(self._tree.text(path).split("\n"), 1)
        self._end_turn(call, "\n".join(f"{number}\t{line}" for number, line in lines))

    def prompt(self) -> str:
        return self._fire("UserPromptSubmit", prompt="Go on.").notice

    def make(self, edit: Edit) -> Answer:
        """Propose the edit, and apply it unless it is held."""
        call = self._call(edit)
        answer = self._fire("PreToolUse", **call)
        if answer.held:
            self._end_turn(call, f"PreToolUse:{call['tool_name']} hook error: {answer.notice}")
            return answer
        self._tree.put(edit.path, edit.after)
        notices = [answer.notice]
        if call["tool_name"] != "Bash":
            notices.append(self._fire("PostToolUse", **call, tool_response={}).notice)
        notices.append(self._end_turn(call, "Done.").notice)
        return Answer(notice="\n\n".join(filter(None, notices)))

    def _call(self, edit: Edit) -> Json:
        file = str(self._tree.root / edit.path)
        if edit.after is None:
            return tool_call("Bash", command=f"rm {shlex.quote(file)}")
        if not edit.before:
            return tool_call("Write", file_path=file, content=edit.after)
        return tool_call("Edit", file_path=file, old_string=edit.old, new_string=edit.new)

    def _end_turn(self, call: Json, output: str) -> Answer:
        return self._fire("PostToolBatch", tool_calls=[call | {"tool_response": output}])

    def _fire(self, event: str, **fields: object) -> Answer:
        payload = {"session_id": self._id, "cwd": str(self._tree.root), "hook_event_name": event}
        output = self._service.respond("claude", payload | fields, math.inf, None) or {}
        said = output.get("hookSpecificOutput", {})
        parts = said.get("permissionDecisionReason"), said.get("additionalContext")
        # Where a notice is both the reason and the context, it counts once.
        notice = "\n\n".join(dict.fromkeys(filter(None, parts)))
        return Answer(said.get("permissionDecision") == "deny", notice)


def tool_call(name: str, **given: str) -> Json:
    return {"tool_name": name, "tool_input": given, "tool_use_id": f"toolu_{uuid.uuid4().hex}"}
