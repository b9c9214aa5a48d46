"""Where Claude Code keeps its settings, and which of them load in a worktree."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from memex_v1.hosts.common.settings import load_settings
from memex_v1.repo.location import Location
from memex_v1.util.json_types import Json

PERSONAL, SHARED = ".claude/settings.local.json", ".claude/settings.json"
_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
MANAGED = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"), "managed-settings.json")


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def user_file() -> Path:
    return user_folder() / "settings.json"


def layers(location: Location, more: Sequence[Path] = ()) -> dict[Path, Json]:
    """Load the settings that apply in a worktree, by file, the weakest first."""
    usual = user_file(), location.root / SHARED, location.main.root / PERSONAL, MANAGED
    return {path: load_settings(path) for path in dict.fromkeys([*usual, *more])}
