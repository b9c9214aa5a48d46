"""A scratch home and repository, with the `memex` command that is on PATH."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from tests.clients.model import WAIT_TIMEOUT

CHECKOUT = Path(__file__).parents[2]
SYSTEM_PATH = "/usr/bin:/bin"


class Project:
    def __init__(self, root):
        self.root, self.home, self.repo = root, root / "home", root / "repo"
        self.variables = {}
        self.command = root / "bin/memex"
        for folder in (self.home, self.repo, self.command.parent, root / "tmp"):
            folder.mkdir()
        self.command.symlink_to(shutil.which("memex"))
        self.write(self.home / ".gitconfig", "[user]\nname = Teammate\nemail = t@example.com\n")
        self.run("git", "init", "-b", "main")

    @property
    def env(self):
        """All that a program is given: no key, proxy or setting of the caller's gets through."""
        return {
            "HOME": str(self.home),
            "PATH": f"{self.command.parent}{os.pathsep}{SYSTEM_PATH}",
            "TMPDIR": str(self.root / "tmp"),  # Codex makes no helpers in a home below this
        } | self.variables

    def run(self, *command):
        done = subprocess.run(
            command,
            cwd=self.repo,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=WAIT_TIMEOUT,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def memex(self, *arguments):
        return self.run(shutil.which("memex"), "v1", *arguments)

    def write(self, name, text):
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def text(self, name):
        return (self.repo / name).read_text()

    def wait_for(self, pattern, text=""):
        for _ in range(WAIT_TIMEOUT * 20):
            if any(text.encode() in path.read_bytes() for path in self.root.glob(pattern)):
                return
            time.sleep(0.05)
        raise AssertionError(f"{pattern} was never written.")

    def commit(self, files):
        for name, text in files.items():
            self.write(name, text)
        self.run("git", "add", *files)
        self.run("git", "commit", "-m", "Work")


def client_binary(pattern):
    found = next((CHECKOUT / ".cache/clients/node_modules").glob(pattern), None)
    assert found, "The clients are not installed. Run these tests with tests/clients/run."
    return found
