"""Play an agent and its teammate in a scratch repository, through a real hook command.

`doctor` does so to prove the guard and `demo` to show it. Only the model and the host are stood in
for: the payloads have the host's shape, and everything behind the hook command is the real thing.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from memex_v1.hosts.install.specs import HookSpec
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_TIMEOUT = 10  # seconds, for one hook
_START_ATTEMPTS, _SLOW_START = 4, 2  # a start that fails after so many seconds is tried again

LIBRARY, CALLER = "lib.py", "app.py"
_PRICE = "def price({}):\n    return min(item.cost, limit)\n"
_TOTAL = "from lib import price\n\n\ndef total(items):\n    return 0\n"
_STUB = "    return 0"
STALE_LINE = "    return sum(price(item) for item in items)"
REVISED_LINE = '    return sum(price(item, "EUR") for item in items)'


@dataclass(frozen=True)
class HookResult:
    held: bool = False
    reason: str = ""  # for the person
    notice: str = ""  # for the model
    trouble: str = ""  # what memex or the shell said went wrong


@dataclass(frozen=True)
class ScriptedAgent:
    hooks: HookSpec
    command: str
    home: Path
    root: Path
    session: str = field(default_factory=lambda: str(uuid4()))

    def start(self, source: str = "startup") -> HookResult:
        return self._fire({"hook_event_name": "SessionStart", "source": source})

    def end(self) -> None:
        self._fire({"hook_event_name": "SessionEnd", "reason": "other"})

    def read(self) -> None:
        for path in (self.root / LIBRARY, self.root / CALLER):
            for payload in self.hooks.read(path, path.read_text("utf-8")):
                self._fire(payload)

    def propose(self, line: str) -> HookResult:
        """Propose to replace the caller's stub with a line. The edit is never applied."""
        call = self.hooks.propose(self.root / CALLER, _STUB, line)
        result = self._fire(call)
        if result.held:
            for payload in self.hooks.end_turn(call, result.reason):
                self._fire(payload)
        return result

    def teammate_commits(self, parameters: str) -> None:
        """Commit a version of `price` that has these parameters."""
        (self.root / LIBRARY).write_bytes(_PRICE.format(parameters).encode())
        _git(self.root, "add", ".")
        _git(self.root, "commit", "--message", f"Make it price({parameters})")

    def _fire(self, payload: Json) -> HookResult:
        transcript = str(self.root / self.hooks.transcript)
        common = {"session_id": self.session, "transcript_path": transcript, "cwd": str(self.root)}
        shell = shutil.which("sh")
        try:
            done = subprocess.run(
                [shell, "-c", self.command] if shell else self.command,
                shell=not shell,
                input=json.dumps(common | payload).encode(),
                capture_output=True,
                cwd=self.root,
                env=os.environ | {"MEMEX_HOME": str(self.home)},
                timeout=_TIMEOUT,
            )
        except subprocess.TimeoutExpired:
            return HookResult(trouble=f"The hook command did not end within {_TIMEOUT} seconds.")
        return _parse_result(done.stdout, done.stderr)


@contextmanager
def scripted_session(hooks: HookSpec, command: str, home: Path) -> Iterator[ScriptedAgent]:
    with tempfile.TemporaryDirectory(prefix="memex-", ignore_cleanup_errors=True) as folder:
        agent = ScriptedAgent(hooks, command, home, Path(folder).resolve())
        _git(agent.root, "-c", "init.defaultBranch=main", "init", "--template=")
        (agent.root / CALLER).write_bytes(_TOTAL.encode())
        agent.teammate_commits("item, limit=5")
        _await_daemon(agent)
        yield agent
        agent.end()


def _await_daemon(agent: ScriptedAgent) -> None:
    """Wait for the daemon, which a busy machine may start more slowly than one hook waits."""
    for _ in range(_START_ATTEMPTS):
        other, began = replace(agent, session=str(uuid4())), time.monotonic()
        is_up = bool(other.start().notice)
        is_slow = time.monotonic() - began > _SLOW_START
        if is_up:
            other.end()
        if is_up or not is_slow:
            return


def _parse_result(stdout: bytes, stderr: bytes) -> HookResult:
    try:
        reply = json.loads(stdout or "{}")
        output = reply.get("hookSpecificOutput", {})
    except (ValueError, AttributeError):
        return HookResult(trouble=f"The hook command printed {stdout[:200]!r}, which is no reply.")
    return HookResult(
        held=output.get("permissionDecision", reply.get("decision")) == "deny",
        reason=output.get("permissionDecisionReason", reply.get("reason", "")),
        notice=output.get("additionalContext", ""),
        trouble=reply.get("systemMessage") or stderr.decode(errors="replace").strip()[-300:],
    )


def _git(root: Path, *arguments: str) -> None:
    """Run git without the user's hooks, signing or templates, or another repository's GIT_DIR."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    settings = ["user.name=Teammate", "user.email=teammate@example.com", "core.excludesFile="]
    command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
    try:
        subprocess.run(command, cwd=root, env=env, capture_output=True, check=True)
    except FileNotFoundError as error:
        raise MemexError("git is not on PATH. Install git, then try again.") from error
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip()
        raise MemexError(f"git failed in the scratch repository {root}: {said}") from error
