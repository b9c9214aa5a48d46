"""A scratch machine on which hooks run as a host runs them: through the entry, in a shell."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import memex_v1
from memex_v1.daemon import control, failures, process
from memex_v1.daemon.launcher import write_launcher
from memex_v1.guard.notices.wording import GREETING
from memex_v1.hosts.install.entry import shell_command

PACKAGE = Path(memex_v1.__file__).parent
HOOK_SECONDS = 6  # the promise is 3; the rest is for a busy machine
LIB = "def price(item):\n    return 1\n"
APP = "from lib import price\n\n\ndef total(item):\n    return price(item)\n"


class Machine:
    def __init__(self, root, state="state"):
        self.root, self.home, self.repo = root, root / state, root / "repo"
        for folder in ("user", "tmp", "bin", "repo"):
            (root / folder).mkdir()
        self.env = {
            "HOME": str(root / "user"),
            "TMPDIR": str(root / "tmp"),
            "MEMEX_HOME": str(self.home),
            "PATH": f"{root / 'bin'}:/usr/bin:/bin",
        }
        self.children = []
        (self.repo / "lib.py").write_text(LIB)
        (self.repo / "app.py").write_text(APP)
        commit = "git -c user.name=Teammate -c user.email=t@example.com commit -qm start"
        self.run("sh", "-c", f"git init -q && git add . && {commit}")
        write_launcher(self.home)

    def run(self, *command, cwd=None):
        return subprocess.run(command, cwd=cwd or self.repo, env=self.env, check=True)

    def spawn(self, *command, cwd=None, **options):
        child = subprocess.Popen(command, cwd=cwd or self.repo, env=self.env, **options)
        self.children.append(child)
        return child

    def payload(self, event="SessionStart", session=None, **fields):
        common = {"session_id": session or str(uuid.uuid4()), "cwd": str(self.repo)}
        common |= {"hook_event_name": event, "transcript_path": str(self.root / "user/log.jsonl")}
        return json.dumps(common | (fields or {"source": "startup"})).encode()

    def begin_hook(self, host="claude", shell="sh", **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return self.spawn(shell, "-c", shell_command(host), **pipes | options)

    @staticmethod
    def send(hook, payload):
        hook.stdin.write(payload)
        hook.stdin.close()
        hook.stdin = None

    def finish_hook(self, hook, payload=None):
        """Returns a hook's reply or None, and checks that it ended in time and without error."""
        printed, errors = hook.communicate(payload, timeout=HOOK_SECONDS)
        assert (hook.returncode, errors) == (0, b"")
        assert not printed or isinstance(json.loads(printed), dict)
        return json.loads(printed) if printed else None

    def hook(self, payload=None, **options):
        payload = self.payload() if payload is None else payload
        return self.finish_hook(self.begin_hook(**options), payload)

    def hooks_at_once(self, calls):
        hooks = []
        for number, (host, payload) in enumerate(calls):
            (source := self.root / f"payload-{number}").write_bytes(payload)
            with source.open() as stdin:
                hooks.append(self.begin_hook(host, stdin=stdin))
        return [self.finish_hook(hook) for hook in hooks]

    def greets(self, **options):
        """Whether a new session is guarded, from its first hook unless the machine is busy."""
        return self.is_greeting(self.first_answer(**options))

    def first_answer(self, **options):
        """Returns the first reply to a new session, retrying while the daemon is slow to start."""
        for _ in range(10):
            reply = self.hook(**options)
            if reply and not re.search("slow to start|too long", reply.get("systemMessage", "")):
                break
        return reply

    def is_greeting(self, reply):
        return self.notice_of(reply).startswith(GREETING)

    def told_once(self, payload=None, **options):
        """Returns the warning of a session's first hook, and checks that its second is silent."""
        payload = payload or self.payload()
        message = self.hook(payload, **options)["systemMessage"]
        assert message.startswith("memex: ")
        assert self.hook(payload, **options) is None
        return message

    @staticmethod
    def notice_of(reply):
        return (reply or {}).get("hookSpecificOutput", {}).get("additionalContext", "")

    def read(self, session, name, **options):
        path = self.repo / name
        lines = path.read_text().split("\n")
        call = {"tool_name": "Read", "tool_input": {"file_path": str(path)}, "tool_use_id": name}
        call["tool_response"] = "\n".join(f"{n}\t{line}" for n, line in enumerate(lines, 1))
        return self.hook(self.payload("PostToolBatch", session, tool_calls=[call]), **options)

    def new_session(self, **options):
        assert self.greets(**options)
        session = str(uuid.uuid4())
        self.hook(self.payload(session=session), **options)
        return session

    def change_lib(self):
        lib = self.repo / "lib.py"
        lib.write_text(lib.read_text().replace("(item", f"(item, extra_{uuid.uuid4().hex}"))

    def stale_session(self, **options):
        """A session that has read code which then changed."""
        session = self.new_session(**options)
        self.read(session, "lib.py", **options)
        self.read(session, "app.py", **options)
        self.change_lib()
        return session

    def holds(self, session, **options):
        edit = {"file_path": str(self.repo / "app.py"), "old_string": "return price(item)"}
        edit["new_string"] = "return 2 * price(item)"
        call = {"tool_name": "Edit", "tool_input": edit, "tool_use_id": uuid.uuid4().hex}
        reply = self.hook(self.payload("PreToolUse", session, **call), **options) or {}
        return reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"

    def start_daemon(self, *options):
        command = (sys.executable, "-m", "memex_v1.daemon", str(self.home), *options)
        daemon = self.spawn(*command, cwd=PACKAGE.parent, start_new_session=True)
        self.wait_until(lambda: self.pid)
        return daemon

    def install_copy(self, name="copy"):
        """Installs a copy of memex, to upgrade to or to break, and points the launcher at it."""
        package = self.root / name / "memex_v1"
        shutil.copytree(PACKAGE, package)
        code = "from memex_v1.util import home; from memex_v1.daemon import launcher; "
        code += "launcher.write_launcher(home.state_folder())"
        self.run(sys.executable, "-c", code, cwd=package.parent)
        return package

    def install_with(self, module, code):
        """Installs a copy of memex in which one module ends with some more code."""
        with (self.install_copy() / module).open("a") as file:
            file.write(textwrap.dedent(code))

    def put_on_path(self, script, name="memex"):
        (command := self.root / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        command.chmod(0o755)

    @property
    def pid(self):
        return process.pid(str(self.home))

    def kill_daemon(self):
        os.kill(self.pid, signal.SIGKILL)
        self.wait_until(lambda: self.pid is None)

    def processes(self):
        """The pids of all live processes with this machine's HOME. Linux only."""
        mark, found = f"HOME={self.env['HOME']}".encode(), set()
        for environ in Path("/proc").glob("[0-9]*/environ"):
            try:
                if mark in environ.read_bytes().split(b"\0"):
                    found.add(int(environ.parent.name))
            except OSError:
                continue
        return found

    def failures(self):
        return "\n".join(failure.text for failure in failures.recent(self.home))

    @staticmethod
    def wait_until(condition):
        until = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < until, "waited in vain"
            time.sleep(0.02)

    def close(self):
        control.stop(self.home)
        for child in self.children:
            with child:
                child.kill()
        self.wait_until(lambda: not self.processes())
