"""Agents that send each host's real payloads to the service, in a real repository."""

import json
import math
import os
import re
import subprocess
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from memex_v1.guard.handlers.news import WITH_WRITE
from memex_v1.hosts.service import HookService

_ids = count(1)
GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "maintenance.auto",  # two more processes after each commit
    "GIT_CONFIG_VALUE_0": "false",
    "GIT_AUTHOR_NAME": "Teammate",
    "GIT_AUTHOR_EMAIL": "teammate@example.com",
    "GIT_COMMITTER_NAME": "Teammate",
    "GIT_COMMITTER_EMAIL": "teammate@example.com",
}


class World:
    """A scratch repository, a state folder, and the daemon's service running in this process."""

    def __init__(self, root):
        self.repo, self.home, self.failures = root.resolve() / "repo", root / "state", []
        self.repo.mkdir()
        self.home.mkdir()
        self.service = HookService(self.home, self.failures.append)

    def start(self, files):
        for name, text in files.items():
            self.put(name, text)
        self.run("git init -qb main && git add -A && git commit -qm start --allow-empty")

    def put(self, name, text):
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def text(self, name):
        return (self.repo / name).read_text("utf-8-sig", "replace")

    def run(self, command, check=True, cwd=None):
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=cwd or self.repo,
            env=os.environ | GIT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert not (check and done.returncode), done.stdout
        return done.stdout.decode(errors="replace")

    def restart(self):
        self.service.close()
        self.service = HookService(self.home, self.failures.append)


@dataclass
class Answer:
    """What the agent and its user are told by one hook, or by several added together."""

    notice: str = ""
    reason: str = ""
    warning: str = ""

    @property
    def verdict(self):
        """The verdict on the call itself. News of other code is none."""
        notices = filter(None, re.split(r"^memex: ", self.notice, flags=re.MULTILINE))
        has_advice = not all(notice.startswith(WITH_WRITE) for notice in notices)
        return "hold" if self.reason else "advise" if has_advice else "pass"

    @property
    def has_news(self):
        return f"memex: {WITH_WRITE}" in self.notice

    def __add__(self, other):
        notice = "\n\n".join(filter(None, [self.notice, other.notice]))
        return Answer(notice, self.reason or other.reason, self.warning + other.warning)


class Session:
    """An agent's session. A subclass gives one host's payloads."""

    host = ""

    def __init__(self, world, *, id=None, cwd=None, source="startup", **fields):
        self.world, self.id, self.cwd = world, id or f"session-{next(_ids)}", cwd or world.repo
        self.fields = fields
        event = "SubagentStart" if "agent_id" in fields else "SessionStart"
        self.greeting = self.fire(event, **({} if "agent_id" in fields else {"source": source}))

    def fire(self, event, deadline=math.inf, missed_since=None, **fields):
        payload = {"session_id": self.id, "cwd": str(self.cwd), "hook_event_name": event}
        payload = json.loads(json.dumps(payload | self.fields | fields))
        output = self.world.service.respond(self.host, payload, deadline, missed_since) or {}
        specific = output.get("hookSpecificOutput", {})
        assert specific.get("permissionDecision", "deny") == "deny"
        return Answer(
            specific.get("additionalContext") or output.get("reason", ""),
            specific.get("permissionDecisionReason", ""),
            output.get("systemMessage", ""),
        )

    def subagent(self, kind="general-purpose", **fields):
        named = {"agent_id": f"agent-{next(_ids)}", "agent_type": kind}
        return type(self)(self.world, id=self.id, **named, **fields)

    def prompt(self, text="Go on."):
        return self.fire("UserPromptSubmit", prompt=text)

    def resume(self):
        return self.fire("SessionStart", source="resume")

    def compact(self):
        return self.fire("SessionStart", source="compact")

    def clear(self):
        """Clears the conversation, and returns the session that takes over."""
        if self.host == "claude":
            self.fire("SessionEnd", reason="clear")
        return type(self)(self.world, cwd=self.cwd, source="clear")

    def finish(self, again=False):
        return self.fire("Stop", stop_hook_active=again)

    def use(self, call, act):
        """Sends the hooks around one tool call. `act` runs the call and returns its output."""
        answer = self.fire("PreToolUse", **call)
        return answer + self.end(call, None if answer.reason else act())

    def shell(self, command):
        call = tool("Bash", command=command)
        return self.use(call, lambda: self.world.run(command, check=False, cwd=self.cwd))

    def edit(self, name, old, new):
        def act():
            text = self.world.text(self.cwd / name)
            assert old in text, f"{name} lacks the lines that the edit replaces"
            self.world.put(self.cwd / name, text.replace(old, new, 1))
            return "Done."

        return self.use(self.edit_call(name, old, new), act)

    def write(self, name, text):
        call = self.write_call(name, text)
        return self.use(call, lambda: self.world.put(self.cwd / name, text) or "Done.")


def tool(name, **given):
    return {"tool_name": name, "tool_input": given, "tool_use_id": f"call-{next(_ids)}"}


class Claude(Session):
    host = "claude"

    def end(self, call, output):
        answer = Answer()
        if output is not None and call["tool_name"] != "Bash":
            answer = self.fire("PostToolUse", **call, tool_response={})
        return answer + self.batch(
            (call, "PreToolUse:Edit hook error" if output is None else output)
        )

    def take_back(self, subagent):
        """The subagent returns, and the call that started it ends."""
        subagent.fire("SubagentStop")
        return self.batch()

    def batch(self, *results):
        calls = [call | {"tool_response": output} for call, output in results]
        return self.fire("PostToolBatch", tool_calls=calls)

    def reading(self, name, first=None, last=None):
        """A Read call and its result, as they are now."""
        lines = list(enumerate(self.world.text(self.cwd / name).split("\n"), 1))
        given = {"offset": first, "limit": last - first + 1} if first else {}
        shown = lines[first - 1 : last] if first else lines
        output = "\n".join(f"{number}\t{line}" for number, line in shown)
        return tool("Read", file_path=str(self.cwd / name), **given), output

    def read(self, name, first=None, last=None):
        return self.batch(self.reading(name, first, last))

    def edit_call(self, name, old, new):
        return tool("Edit", file_path=str(self.cwd / name), old_string=old, new_string=new)

    def write_call(self, name, text):
        return tool("Write", file_path=str(self.cwd / name), content=text)


class Codex(Session):
    host = "codex"

    def end(self, call, output):
        return (
            Answer() if output is None else self.fire("PostToolUse", **call, tool_response=output)
        )

    def take_back(self, subagent):
        subagent.fire("SubagentStop")
        return self.end(tool("collaborationwait_agent"), "{}")

    def read(self, name, first=None, last=None):
        quoted = "'{}'".format(str(Path(name)).replace("'", "'\\''"))
        return self.shell(
            f"nl -ba {quoted} | sed -n '{first},{last}p'" if first else f"cat {quoted}"
        )

    def edit_call(self, name, old, new):
        """An `apply_patch` call. It replaces whole lines, so `old` is widened to those."""
        text = self.world.text(self.cwd / name) if (self.cwd / name).exists() else ""
        if (at := text.find(old)) >= 0 and not old.endswith("\n"):
            before = text[:at].rpartition("\n")[2]
            after = text[at + len(old) :].partition("\n")[0]
            old, new = before + old + after, before + new + after
        return _patch(f"*** Update File: {name}\n@@\n{_signed('-', old)}{_signed('+', new)}")

    def write_call(self, name, text):
        return _patch(f"*** Add File: {name}\n{_signed('+', text)}")


def _signed(sign, text):
    return (
        "".join(f"{sign}{line}\n" for line in text.removesuffix("\n").split("\n")) if text else ""
    )


def _patch(body):
    return tool("apply_patch", command=f"*** Begin Patch\n{body}*** End Patch")
