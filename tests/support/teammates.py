"""Teammates, each with a home, a clone and a real daemon, and a proxy to put before a server."""

import gzip
import json
import threading
import uuid
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from tests.support.command import run_memex
from tests.support.machine import Machine
from tests.support.mcp_client import Tools

PROJECT = "example.com/acme/shop"
OLD, NEW = "Prices are kept in whole cents.", "Prices are kept as decimals, with four places."


class Teammate(Machine):
    def __init__(self, root):
        root.mkdir()
        super().__init__(root)
        self.git("remote", "add", "origin", f"https://{PROJECT}.git")  # which only gives the id

    def git(self, *arguments):
        self.run("git", "-c", "user.name=Teammate", "-c", "user.email=t@example.com", *arguments)

    def commit(self, message, **files):
        for name, text in files.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def pull(self, other):
        self.git("fetch", "-q", str(other.repo))
        self.git("reset", "-q", "--hard", "FETCH_HEAD")

    def memex(self, *arguments, code=0, input=b"", **variables):
        done = run_memex(*arguments, cwd=self.repo, env=self.env | variables, input=input)
        said = (done.stdout + done.stderr).decode()
        assert done.returncode == code and "Traceback" not in said, said
        return json.loads(said) if "--json" in arguments else said

    def join(self, url, key, *flags, **options):
        return self.memex("team", "join", url, *flags, input=key.encode(), **options)

    def sync(self, code=0):
        return self.memex("team", "sync", code=code)

    @property
    def status(self):
        return self.memex("team", "status", "--json")

    @cached_property
    def tools(self):
        return Tools(self.home, self.repo)

    def store(self):
        """The store that this teammate's hooks read, as a context manager."""
        return closing(SqliteStore.open(self.home))

    def fact(self, id):
        with self.store() as store:
            return next(iter(store.facts(PROJECT, FactFilter(ids=[id], ended=True))), None)

    def edit(self, session):
        """Proposes an edit to `price`. Returns the reason for a hold, if any, and the notice."""
        edit = {"file_path": str(self.repo / "lib.py"), "old_string": "1", "new_string": "2"}
        call = {"tool_name": "Edit", "tool_input": edit, "tool_use_id": uuid.uuid4().hex}
        said = (self.hook(self.payload("PreToolUse", session, **call)) or {}).get(
            "hookSpecificOutput", {}
        )
        call["tool_response"] = "PreToolUse:Edit hook error"
        self.hook(self.payload("PostToolBatch", session, tool_calls=[call]))
        return said.get("permissionDecisionReason", ""), said.get("additionalContext", "")

    def close(self):
        if "tools" in vars(self):
            self.tools.close()
        super().close()


@pytest.fixture
def teammate(tmp_path):
    """Makes a teammate by name. Each one's repository is a clone of the first one's."""
    with ExitStack() as stack:
        made = []

        def make(name):
            made.append(stack.enter_context(closing(Teammate(tmp_path / name))))
            if made[1:]:
                made[-1].pull(made[0])
            return made[-1]

        yield make


def check_that_a_reversal_holds(ana, ben):
    """Checks that Ben's edit is held once after Ana supersedes a decision that he has seen.

    Only his daemon's background sync brings him the new decision.
    """
    old = ana.tools.decide(OLD, symbol="price")
    ana.new_session()
    session = ben.new_session()
    ben.wait_until(lambda: ben.fact(old))
    ben.read(session, "lib.py")
    held, advice = ben.edit(session)
    assert not held and OLD in advice

    new = ana.tools.decide(NEW, supersedes=old)
    ben.wait_until(lambda: ben.fact(new))
    held, advice = ben.edit(session)
    assert old in held and NEW in advice
    assert not ben.edit(session)[0]
    return advice


class Proxy(ThreadingHTTPServer):
    """A reverse proxy that serves a team server under a path, and records every request."""

    PREFIX = "/tools/memex"

    def __init__(self, server, tls=None):
        super().__init__(("127.0.0.1", 0), _ProxyHandler)
        self.target, self.requests, self.released = server.url, [], threading.Event()
        self.hangs, self.loses_acknowledgements, self.answer = False, False, None
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}{self.PREFIX}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _ProxyHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        plain = gzip.decompress(body) if self.headers.get("Content-Encoding") else body
        proxy.requests.append(f"{self.requestline}\n{self.headers}{plain.decode()}")
        if proxy.hangs:
            proxy.released.wait()
            return
        status, headers, content = proxy.answer or self._relayed(body)
        if not (proxy.loses_acknowledgements and self.command == "POST"):
            with suppress(OSError):
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(content)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

    do_POST = do_GET

    def _relayed(self, body):
        if not self.path.startswith(Proxy.PREFIX):
            return 404, {}, b"<h1>Not found</h1>"
        url = self.server.target + self.path.removeprefix(Proxy.PREFIX)
        request = {"headers": dict(self.headers), "content": body, "verify": False}
        try:
            reply = httpx2.request(self.command, url, trust_env=False, timeout=60, **request)
        except httpx2.TransportError:
            return 502, {}, b"<h1>Bad gateway</h1>"
        return reply.status_code, {}, reply.content

    def log_message(self, *_):
        pass
