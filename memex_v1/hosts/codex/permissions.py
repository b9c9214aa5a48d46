"""The paths that Codex's permission profiles deny the model."""

import glob
import tomllib
from collections.abc import Iterator
from pathlib import Path

from memex_v1.hosts.codex.transcript import turn_settings
from memex_v1.hosts.common.deny_rules import DenyRule
from memex_v1.hosts.common.files import in_and_above, read_file
from memex_v1.hosts.common.parsing import table_in, tables_in, text_in
from memex_v1.repo.location import locate
from memex_v1.util.json_types import Json
from memex_v1.util.text import to_text

_DENIED = ("deny", "none")


def deny_rules(cwd: Path, transcript: Path) -> Iterator[DenyRule]:
    """Yield the rules in force by the transcript and, as that may be unreadable, all configured."""
    yield from _in_force(turn_settings(transcript))
    location = locate(cwd)
    # The daemon has no CODEX_HOME, but transcripts are kept below it.
    homes = [Path.home() / ".codex", *transcript.parents[4:5]]
    for folder in (*homes, *in_and_above(cwd, ".codex")):
        profiles = table_in(_config(folder), "permissions")
        yield from _configured(profiles, location.root if location else cwd)


def _in_force(settings: Json) -> Iterator[DenyRule]:
    file_system = table_in(table_in(settings, "permission_profile"), "file_system")
    for entry in tables_in(file_system, "entries"):
        place = table_in(entry, "path")
        pattern = text_in(place, "pattern") or glob.escape(text_in(place, "path"))
        if pattern and entry.get("access") in _DENIED:
            yield Path("/"), pattern


def _config(folder: Path) -> Json:
    try:
        return tomllib.loads(to_text(read_file(folder / "config.toml")))
    except (ValueError, RecursionError):
        return {}


def _configured(table: Json, folder: Path) -> Iterator[DenyRule]:
    """Yield every profile's rules. A key is a path, or a name such as `:workspace_roots`."""
    for key, access in table.items():
        is_path, base = key.startswith(("/", "~/")), folder
        if is_path:
            base = Path("/") if key.startswith("/") else Path.home()
        name = key.removeprefix("~/").removeprefix("./").lstrip("/")
        if access in _DENIED:
            yield base, f"/{name}"
        yield from _configured(table_in(table, key), base / name if is_path else folder)
