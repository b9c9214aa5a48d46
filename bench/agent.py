"""A scripted agent that sends Claude Code's hook payloads to memex, in this process."""

import math
import os
import shlex
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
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


@dataclass(frozen=True)
class Call:
    fields: Json  # as the hooks get them
    perform: Callable[[], str]  # carries the call out, and returns what the model sees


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
    """One session."""

    def __init__(self, service: HookService, tree: Tree) -> None:
        self._service, self._tree, self._id = service, tree, str(uuid.uuid4())
        self.greeting = self._fire("SessionStart", source="startup").notice

    def read(self, path: str) -> None:
        self.turn([read_call(self._tree, path)])

    def prompt(self) -> str:
        return self._fire("UserPromptSubmit", prompt="Go on.").notice

    def stop(self) -> str:
        """End the answer. If a notice sends the agent back to work, it ends it again."""
        notices = [self._fire("Stop", stop_hook_active=False).notice]
        if notices[0]:
            notices.append(self._fire("Stop", stop_hook_active=True).notice)
        return _joined(notices)

    def make(self, edit: Edit) -> Answer:
        """Propose the edit, and apply it unless it is held."""
        return self.turn([edit_call(self._tree, edit)])[0]

    def turn(self, calls: Sequence[Call]) -> list[Answer]:
        """Make the calls in one model turn, up to the first that is held, and answer for each.

        What memex says at the end of the turn goes with the last answer.
        """
        answers: list[Answer] = []
        results: list[Json] = []
        for call in calls:
            fields = call.fields | {"tool_use_id": _new_id()}  # a call that is sent again is new
            answer, output = self._use(fields, call.perform)
            answers.append(answer)
            results.append(fields | {"tool_response": output})
            if answer.held:
                break
        ending = self._fire("PostToolBatch", tool_calls=results)
        last = answers.pop()
        return [*answers, Answer(last.held, _joined([last.notice, ending.notice]))]

    def _use(self, fields: Json, perform: Callable[[], str]) -> tuple[Answer, str]:
        """Fire the hooks that are installed for the tool, around its work."""
        tool = fields["tool_name"]
        if tool == "Read":
            return Answer(), perform()
        answer = self._fire("PreToolUse", **fields)
        if answer.held:
            return answer, f"PreToolUse:{tool} hook error: {answer.notice}"
        output, notices = perform(), [answer.notice]
        if tool != "Bash":
            notices.append(self._fire("PostToolUse", **fields, tool_response={}).notice)
        return Answer(notice=_joined(notices)), output

    def _fire(self, event: str, **fields: object) -> Answer:
        payload = {"session_id": self._id, "cwd": str(self._tree.root), "hook_event_name": event}
        output = self._service.respond("claude", payload | fields, math.inf, None) or {}
        said = output.get("hookSpecificOutput", {})
        parts = said.get("permissionDecisionReason"), said.get("additionalContext")
        # Where a notice is both the reason and the context, it counts once.
        notice = _joined(dict.fromkeys([*parts, output.get("reason")]))
        return Answer(said.get("permissionDecision") == "deny", notice)


def read_call(tree: Tree, path: str, rows: range | None = None) -> Call:
    """Build a call of the Read tool, for the whole file or for some lines, counted from 1."""
    given: Json = {"file_path": str(tree.root / path)}
    if rows is not None:
        given |= {"offset": rows.start, "limit": len(rows)}

    def perform() -> str:
        lines = enumerate(tree.text(path).split("\n"), 1)
        return "\n".join(f"{n}\t{line}" for n, line in lines if rows is None or n in rows)

    return Call(tool_call("Read", **given), perform)


def edit_call(tree: Tree, edit: Edit) -> Call:
    """Build the plainest call for an edit: Edit, Write for a new file, or `rm`."""
    file = str(tree.root / edit.path)
    if edit.after is None:
        fields = tool_call("Bash", command=f"rm {shlex.quote(file)}")
    elif not edit.before:
        fields = tool_call("Write", file_path=file, content=edit.after)
    else:
        fields = tool_call("Edit", file_path=file, old_string=edit.old, new_string=edit.new)

    def perform() -> str:
        tree.put(edit.path, edit.after)
        return "Done."

    return Call(fields, perform)


def write_call(tree: Tree, path: str, text: str) -> Call:
    """Build a call of the Write tool. An absolute `path` may lie outside the tree."""
    return edit_call(tree, Edit(path, None, text))


def tool_call(name: str, **given: object) -> Json:
    return {"tool_name": name, "tool_input": given, "tool_use_id": _new_id()}


def _new_id() -> str:
    return f"toolu_{uuid.uuid4().hex}"


def _joined(notices: Iterable[str | None]) -> str:
    return "\n\n".join(filter(None, notices))
