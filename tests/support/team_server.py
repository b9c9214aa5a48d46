"""A real team server in a process of its own, outside any checkout, and ways to call it."""

import os
import re
import time
from contextlib import ExitStack, closing

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.team.key_admin import issue_key
from tests.support.command import MemexProcess, run_memex
from tests.support.mcp_client import Tools


class TeamServer:
    def __init__(self, home, *flags, environment=None, folder=None):
        """The server uses Neo4j if `environment` has NEO4J_URI and the credentials."""
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.folder, self.port = home, folder or home, 0
        own = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
        self.environment = own | {"MEMEX_HOME": str(home)} | (environment or {})
        self._flags, self._log = flags, home.with_name(f"{home.name}-{id(self)}.log")
        self._stack = ExitStack()
        self.http = self._stack.enter_context(httpx2.Client(trust_env=False, timeout=60))
        self.start()

    def start(self):
        """Starts the server and waits until it serves. A restart keeps the port."""
        arguments = ["serve", "--transport", "http", "--port", self.port, *self._flags]
        self._log.touch()
        before = len(self.output)
        self.process = MemexProcess(
            arguments, self.folder, self.environment, os.devnull, self._log, self._log
        )
        self.port = int(self.said(r"serving http://\S+:(\d+)/mcp", before)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        try:
            self._stack.close()
        finally:
            self.kill()

    @property
    def output(self):
        return self._log.read_text()

    def said(self, pattern, after=0):
        deadline = time.monotonic() + 60
        while not (found := re.search(pattern, self.output[after:])):
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.02)
        return found

    def memex(self, *arguments):
        """Runs a command as the server's operator would."""
        return run_memex(*arguments, cwd=self.folder, env=self.environment, text=True)

    def manager(self):
        """A `ProjectManager` on the server's store, as a context manager."""
        given = [self.environment.get(f"NEO4J_{each}") for each in ("URI", "USER", "PASSWORD")]
        return closing(
            ProjectManager(self.home, store_config=StoreConfig(*given) if given[0] else None)
        )

    def key(self, name, role="contributor", *projects):
        with self.manager() as manager:
            return issue_key(manager.shared, name, KeyRole(role), projects)[1]

    def get(self, path, key=None, **query):
        return self.http.get(self.url + path, headers=bearer(key), params=query)

    def post(self, path, key=None, json=None, **query):
        return self.http.post(self.url + path, headers=bearer(key), params=query, json=json)

    def tools(self, key, project=None, **options):
        url = httpx2.URL(f"{self.url}/mcp", params={"project": project} if project else {})
        return self._stack.enter_context(closing(RemoteTools(str(url), key, **options)))


class RemoteTools(Tools):
    def __init__(self, url, key, name="claude-code", headers=None, **options):
        self._stack = ExitStack()
        self.portal = self._stack.enter_context(start_blocking_portal())
        http = httpx2.AsyncClient(
            headers=bearer(key) | (headers or {}), trust_env=False, timeout=60
        )
        transport = streamable_http_client(url, http_client=http)
        client = Client(transport, client_info=Implementation(name=name, version="1"), **options)
        try:
            for each in (http, client):
                self._stack.enter_context(self.portal.wrap_async_context_manager(each))
        except BaseException:
            self._stack.close()
            raise
        self.client = client


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}
