"""The `Read(...)` rules under `permissions.deny` in Claude Code's settings."""

import re
from collections.abc import Iterator
from pathlib import Path

from memex_v1.hosts.claude.settings import layers
from memex_v1.hosts.common.deny_rules import DenyRule
from memex_v1.hosts.common.files import in_and_above
from memex_v1.hosts.common.parsing import as_list, table_in
from memex_v1.repo.location import locate

_READ = re.compile(r"Read(?:\((.*)\))?")
_ONE_FOLDER = re.compile(r"[^/]+/\*\*")


def deny_rules(cwd: Path, transcript: Path) -> Iterator[DenyRule]:
    """Yield the rules. Where the client would choose between two folders for one, both count."""
    location = locate(cwd)
    if location is None:
        return
    # The daemon has no CLAUDE_CONFIG_DIR, but transcripts are kept below it.
    more = [home / "settings.json" for home in transcript.parents[2:3]]
    more += in_and_above(cwd, ".claude/settings.json", ".claude/settings.local.json")
    for path, settings in layers(location, more).items():
        folders = {cwd, location.root, path.parent, path.parent.parent}
        for rule in as_list(table_in(settings, "permissions").get("deny")):
            if match := _READ.fullmatch(str(rule).strip()):
                yield from _rules(match[1] or "**", folders)


def _rules(pattern: str, folders: set[Path]) -> list[DenyRule]:
    if pattern.startswith("//"):
        return [(Path("/"), pattern[1:])]
    if pattern.startswith("~/"):
        return [(Path.home(), pattern[1:])]
    # Unlike git, the client finds `./name` and `name/**` at any depth.
    pattern = pattern.removeprefix("./")
    if _ONE_FOLDER.fullmatch(pattern):
        pattern = f"**/{pattern}"
    return [(folder, pattern) for folder in folders]
