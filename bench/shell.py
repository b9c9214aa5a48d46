"""Calls of the Bash tool, whose commands really run."""

import os
import subprocess
import sys
import uuid
from functools import partial
from pathlib import Path

from bench.agent import Call, tool_call
from bench.tools import BenchError
from bench.tree import PLAIN_GIT, Tree

# Claude Code saves longer output to a file, and shows the model only its start.
_MOST_SHOWN = 30_000
_PREVIEW = 2_000


def bash_call(tree: Tree, command: str, may_fail: bool = False) -> Call:
    return Call(tool_call("Bash", command=command), partial(_run, tree, command, may_fail))


def _run(tree: Tree, command: str, may_fail: bool) -> str:
    """Run the command with this environment's `python3` and `ruff`, and return what is shown."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=tree.root,
        env={**os.environ, **PLAIN_GIT, "PATH": path, "PYTHONUTF8": "1", "LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output = done.stdout.decode("utf-8", "replace").removesuffix("\n")
    if done.returncode:
        if not may_fail:
            raise BenchError(f"This command failed:\n{command[:2000]}\n\n{output[-2000:]}")
        output = f"Exit code {done.returncode}\n{output}"
    if len(output) > _MOST_SHOWN:
        return _saved(tree, output)
    return output


def _saved(tree: Tree, output: str) -> str:
    file = tree.temp_folder / f"{uuid.uuid4().hex}.txt"
    file.write_text(output, "utf-8")
    return (
        f"<persisted-output>\nOutput too large ({len(output) // 1024}KB). "
        f"Full output saved to: {file}\n\n"
        f"Preview (first 2KB):\n{output[:_PREVIEW]}\n...\n</persisted-output>"
    )
