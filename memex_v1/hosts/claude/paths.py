"""Resolve the paths that the model or the person typed, as Claude Code does."""

import os
from pathlib import Path

from memex_v1.hosts.common.payload import ToolCall


def path_of(name: str, cwd: Path) -> Path:
    name = name.strip()
    if name.startswith("~/"):
        cwd, name = Path.home(), name[2:]
    return Path(os.path.normpath(cwd / name))


def target_of(call: ToolCall, cwd: Path) -> Path:
    name = call.given("file_path") or call.given("notebook_path") or call.given("path")
    return path_of(name, cwd)
