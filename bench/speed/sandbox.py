"""A scratch home and repository, in which the benchmarks run the real `memex` command."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bench.speed import processes
from bench.tools import GIT_AUTHOR, BenchError, run
from memex_v1.daemon import control
from memex_v1.util.json_types import Json

MEMEX = Path(sys.executable).with_name("memex")
_GIT = (*GIT_AUTHOR, "-c", "gc.auto=0")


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


def replace(path: Path, text: str) -> None:
    """Write a file in one step, as the hosts do, so that nobody reads half of it."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)
