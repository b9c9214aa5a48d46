"""Runs the `memex` command in a real process, without paying for its imports each time.

Imports are most of what a command costs, so the process is forked from a server that has done them
(see `preload`). It has its own environment, folder, streams and exit code, but it shares the
server's hash seed and locale, and its streams are files. A test of those, or of what a command
imports, starts `MEMEX` with `subprocess`.
"""

import multiprocessing
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MEMEX = [sys.executable, "-m", "memex_v1"]

_context = multiprocessing.get_context("forkserver")
# multiprocessing runs the main script again in each child, and that script imports pytest.
_context.set_forkserver_preload(["pytest", "tests.support.preload", __name__])


def run_memex(*arguments, cwd, env, input=b"", text=False):
    """Runs the command to its end, like `subprocess.run` with `capture_output`."""
    env = {"CI": "1", **env}  # or each `install` would leave a daemon running
    data = input.encode() if isinstance(input, str) else input
    if shutil.which("git", path=env.get("PATH")):
        done = _run_forked(arguments, cwd, env, data)
    else:  # GitPython looks for git while it is imported
        command = [*MEMEX, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, env=env, input=data, capture_output=True)
    if text:
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def _run_forked(arguments, cwd, env, data):
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, name) for name in ("stdin", "stdout", "stderr"))
        stdin.write_bytes(data)
        process = MemexProcess(arguments, cwd, env, stdin, stdout, stderr)
        try:
            code = process.wait()
        finally:
            process.kill()
        printed = stdout.read_bytes(), stderr.read_bytes()
    return subprocess.CompletedProcess(arguments, code, *printed)


class MemexProcess:
    """A running command, with the methods of `subprocess.Popen`. Its streams are given as paths."""

    def __init__(self, arguments, cwd, env, stdin, stdout, stderr):
        given = [*map(str, arguments)], cwd, dict(env), stdin, stdout, stderr
        self._process = _context.Process(target=_become_command, args=given)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("memex", timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


def _become_command(arguments, cwd, env, stdin, stdout, stderr):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.stdin = _redirect(0, stdin, "r", errors="surrogateescape")
    sys.stdout = _redirect(1, stdout, "a")
    sys.stderr = _redirect(2, stderr, "a", errors="backslashreplace", buffering=1)
    sys.argv[1:] = arguments
    runpy.run_module("memex_v1", run_name="__main__", alter_sys=True)


def _redirect(descriptor, path, mode, **options):
    with open(path, f"{mode}b") as file:
        os.dup2(file.fileno(), descriptor)
    return open(descriptor, mode, encoding="utf-8", closefd=False, **options)
