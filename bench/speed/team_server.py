"""Run a team server and its Neo4j on this machine."""

import re
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bench.speed.sandbox import MEMEX, Sandbox
from bench.tools import BenchError, run

_ROOT = Path(__file__).parents[2]
_RATE = "1000000"  # one key does the work of a whole team


class TeamServer:
    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self._folder, self._env = folder, env
        add = "keys", "add", "bench", "--role", "contributor"
        self.key, self.url = run(MEMEX, *add, cwd=folder, env=env).stdout.strip(), ""

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Run a new server outside any checkout, and yield its pid."""
        command = [str(MEMEX), "serve", "--transport", "http", "--port", "0", "--rate", _RATE]
        log = self._folder / "server.log"
        with (
            log.open("w") as out,
            subprocess.Popen(
                command, cwd=self._folder, env=self._env, stdout=out, stderr=out
            ) as server,
        ):
            try:
                while not (found := re.search(r"serving (http://\S+)/mcp", log.read_text())):
                    if server.poll() is not None:
                        raise BenchError(f"The server did not start:\n{log.read_text()}")
                    time.sleep(0.05)
                self.url = found[1]
                yield server.pid
            finally:
                server.terminate()

    @asynccontextmanager
    async def client(self) -> AsyncIterator[Client]:
        headers = {"Authorization": f"Bearer {self.key}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{self.url}/mcp", http_client=http)) as client,
        ):
            yield client


@contextmanager
def team_server_beside(sandbox: Sandbox) -> Iterator[TeamServer]:
    """Start the tests' Neo4j in a folder next to the sandbox's repository."""
    folder = sandbox.repo.with_name("team-server")
    command = [sys.executable, "-m", "tests.neo4j.launcher", str(folder / "neo4j")]
    with subprocess.Popen(command, cwd=_ROOT, stdout=subprocess.PIPE, text=True) as neo4j:
        try:
            said = [neo4j.stdout.readline().strip() for _ in range(3) if neo4j.stdout]
            if not all(said):
                raise BenchError("Neo4j did not start. `make test-neo4j` sets it up.")
            store_config = dict(line.split("=", 1) for line in said)
            yield TeamServer(
                folder, sandbox.env | store_config | {"MEMEX_HOME": str(folder / "state")}
            )
        finally:
            neo4j.terminate()
