"""A Claude Code session that fires the installed hooks in a sandbox, and times them."""

import json
import re
import subprocess
import time
import uuid
from contextlib import chdir

from bench.agent import tool_call
from bench.speed import processes
from bench.speed.sandbox import Sandbox, replace
from bench.tools import BenchError
from memex_v1.daemon import client
from memex_v1.knowledge.model.fact import ID_PATTERN
from memex_v1.knowledge.storage.sqlite import schema
from memex_v1.util.json_types import Json

_WORKER_TIMEOUT = 120
_IDLE = 0.05  # of a core


class Session:
    """Fires hooks as Claude Code does. Each method gives the seconds that its hooks took."""

    def __init__(self, sandbox: Sandbox, *, direct: bool = False) -> None:
        """`direct` posts to the daemon from this process, which leaves out the hook's start."""
        self.sandbox, self.direct, self.id = sandbox, direct, str(uuid.uuid4())
        self.notice, self.held = "", False  # of the last event
        self.events, self.slowest = 0, 0.0
        self.warnings: list[str] = []
        self.facts: set[str] = set()  # the ids of those that it was given

    def fire(self, event: str, subject: str = "", **fields: object) -> float:
        common = {"session_id": self.id, "cwd": str(self.sandbox.repo), "hook_event_name": event}
        payload, seconds, printed = json.dumps(common | fields).encode(), 0.0, b""
        for group in self.sandbox.hooks.get(event, ()):
            if re.fullmatch(group.get("matcher", ".*"), subject):
                start = time.perf_counter()
                printed = self._call(group["hooks"][0]["command"], payload)
                seconds += time.perf_counter() - start
                self.events += 1
        reply = json.loads(printed or b"{}")
        specific = reply.get("hookSpecificOutput", {})
        self.notice = specific.get("additionalContext", "")
        self.facts.update(re.findall(ID_PATTERN, self.notice))
        self.held = specific.get("permissionDecision") == "deny"
        self.warnings += filter(None, [reply.get("systemMessage")])
        self.slowest = max(self.slowest, seconds)
        return seconds

    def _call(self, command: str, payload: bytes) -> bytes:
        if not self.direct:
            shell, sandbox = ["/bin/sh", "-c", command], self.sandbox
            return subprocess.check_output(shell, input=payload, cwd=sandbox.repo, env=sandbox.env)
        with chdir(self.sandbox.state):
            status, body = client.send(str(self.sandbox.state), "claude", payload, time.time())
        if status != client.OK:
            raise BenchError(f"The daemon answered {status}: {body.decode(errors='replace')}")
        return body

    def start(self) -> float:
        return self.fire("SessionStart", source="startup")

    def use(self, call: Json, output: str) -> float:
        """Fire all the hooks of a turn with one call that goes through."""
        seconds = self.fire("PreToolUse", call["tool_name"], **call)
        seconds += self.fire("PostToolUse", call["tool_name"], **call, tool_response={})
        return seconds + self.end_turn(call, output)

    def end_turn(self, call: Json, output: str) -> float:
        return self.fire("PostToolBatch", tool_calls=[call | {"tool_response": output}])

    def read(self, name: str) -> float:
        path = self.sandbox.repo / name
        lines = enumerate(path.read_text(errors="replace").split("\n")[:2000], 1)
        shown = "\n".join(f"{number}\t{line}" for number, line in lines)
        return self.use(tool_call("Read", file_path=str(path)), shown)

    def propose(self, name: str, old: str, new: str, *, apply: bool = False) -> tuple[float, bool]:
        """Propose an edit. Return the seconds of the check alone, and whether it held."""
        path = self.sandbox.repo / name
        call = tool_call("Edit", file_path=str(path), old_string=old, new_string=new)
        seconds, held = self.fire("PreToolUse", "Edit", **call), self.held
        if apply and not held:
            replace(path, path.read_text().replace(old, new, 1))
            self.fire("PostToolUse", "Edit", **call, tool_response={})
        self.end_turn(call, "PreToolUse:Edit hook error" if held else "Done.")
        return seconds, held

    def check(self, name: str, old: str, new: str, *, holds: bool) -> float:
        """Time a check, and raise if its verdict is wrong: that has no speed worth reporting."""
        seconds, held = self.propose(name, old, new)
        if held != holds or self.warnings:
            raise BenchError(f"The edit to {name} got the wrong verdict. {self.warnings}")
        return seconds


def warm_session(sandbox: Sandbox, *, direct: bool = False) -> Session:
    """Start a session once the daemon is up and knows the repository, however long that takes."""
    for _ in range(20):
        Session(sandbox).start()
        session = Session(sandbox)
        session.start()
        if session.notice:
            if (sandbox.state / schema.FILE).exists():  # without a graph, there is no worker
                _await_worker(sandbox)
            session.direct = direct
            return session
    raise BenchError(f"The daemon does not answer. {session.warnings}")


def _await_worker(sandbox: Sandbox) -> None:
    """Wait until the worker has started and gone idle, as its start is not being measured."""
    used = -1.0
    for _ in range(_WORKER_TIMEOUT):
        time.sleep(1)
        if worker := sandbox.worker():
            before, used = used, sum(process.seconds for process in processes.process_tree(worker))
            if used - before < _IDLE:
                return
    raise BenchError("The daemon's worker does not start, or does not come to rest.")
