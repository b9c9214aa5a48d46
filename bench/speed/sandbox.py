"""A scratch home with memex installed in one repository, and sessions that fire its hooks."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path

from bench.agent import tool_call
from bench.speed import processes
from bench.tools import GIT_AUTHOR, BenchError, run
from memex_v1.daemon import client, control
from memex_v1.knowledge.model.fact import ID_PATTERN
from memex_v1.knowledge.storage.sqlite import schema
from memex_v1.util.json_types import Json

MEMEX = Path(sys.executable).with_name("memex")
_GIT = (*GIT_AUTHOR, "-c", "gc.auto=0")
_WORKER_TIMEOUT = 120
_IDLE = 0.05  # of a core


class Sandbox:
    def __init__(self, root: Path) -> None:
        self.repo, self.state = root / "repo", root / "state"
        self.env = {"HOME": str(root), "MEMEX_HOME": str(self.state), "PATH": os.environ["PATH"]}
        self.hooks: Json = {}
        self.repo.mkdir()

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text)

    def git(self, *arguments: str) -> str:
        return run("git", *_GIT, *arguments, cwd=self.repo, env=self.env).stdout

    def commit(self, files: Mapping[str, str]) -> None:
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "work")

    def clone(self, repo: Path) -> list[str]:
        """Clone `repo` into the sandbox, and return its tracked files."""
        self.git("clone", "--quiet", str(repo.resolve()), ".")
        self._refresh_git_index()
        return self.git("ls-files", "-z").split("\0")[:-1]

    @contextmanager
    def indexing(self) -> Iterator[subprocess.Popen[bytes]]:
        """Run `memex init` during the block, and wait for it at the end."""
        command, quiet = [str(MEMEX), "init"], subprocess.DEVNULL
        with subprocess.Popen(command, cwd=self.repo, env=self.env, stdout=quiet) as process:
            yield process
        if process.returncode:
            raise BenchError("`memex init` failed.")

    def index(self) -> None:
        with self.indexing():
            pass

    def install(self) -> None:
        self._refresh_git_index()
        run(MEMEX, "v1", "install", "claude", cwd=self.repo, env=self.env)
        self.hooks = json.loads((self.repo / ".claude/settings.local.json").read_text())["hooks"]

    def _refresh_git_index(self) -> None:
        """git rereads each file that is as young as its index, until it has written a later one."""
        time.sleep(1)
        self.git("status")

    def worker(self) -> int | None:
        health = control.health(self.state)
        return processes.child(health.pid, "worker") if health else None

    def memory(self) -> str:
        return f"{self.megabytes():.0f} MB; {self.workers_memory()}"

    def workers_memory(self) -> str:
        if (worker := self.worker()) is None:
            raise BenchError("The daemon has no worker.")
        return f"its worker {processes.megabytes(worker):.0f} MB"

    def megabytes(self) -> float:
        health = control.health(self.state)
        if health is None or health.rss is None:
            raise BenchError("The daemon is not running, or does not know its size.")
        return health.rss / 1e6


@contextmanager
def scratch() -> Iterator[Sandbox]:
    root = Path(tempfile.mkdtemp(prefix="memex-speed-")).resolve()
    sandbox = Sandbox(root)
    try:
        yield sandbox
    finally:
        control.stop(sandbox.state)
        shutil.rmtree(root)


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


def replace(path: Path, text: str) -> None:
    """Write a file in one step, as the hosts do, so that nobody reads half of it."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)
