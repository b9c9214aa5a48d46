"""The paths that Codex's permission profiles close to the model."""

import glob
import tomllib
from collections.abc import Iterator
from pathlib import Path

from memex_v1.hosts.codex.transcript import turn_settings
from memex_v1.hosts.common.deny_rules import DenyRule
from memex_v1.hosts.common.parsing import Json, read_file, table_in, tables_in, text_in
from memex_v1.hosts.common.payload import Payload, in_and_above
from memex_v1.repo.location import locate

_CLOSED = ("deny", "none")


def deny_rules(payload: Payload) -> Iterator[DenyRule]:
    """The transcript has the profile in force, from whatever source, but it may be unreadable."""
    yield from _in_force(turn_settings(payload.transcript_path))
    cwd = Path(payload.cwd)
    location = locate(cwd)
    # The daemon has no CODEX_HOME, but transcripts are kept below it.
    homes = [Path.home() / ".codex", *Path(payload.transcript_path).parents[4:5]]
    for folder in (*homes, *in_and_above(cwd, ".codex")):
        profiles = table_in(_config(folder), "permissions")
        yield from _configured(profiles, location.root if location else cwd)


def _in_force(settings: Json) -> Iterator[DenyRule]:
    file_system = table_in(table_in(settings, "permission_profile"), "file_system")
    for entry in tables_in(file_system, "entries"):
        place = table_in(entry, "path")
        pattern = text_in(place, "pattern") or glob.escape(text_in(place, "path"))
        if pattern and entry.get("access") in _CLOSED:
            yield Path("/"), pattern


def _config(folder: Path) -> Json:
    try:
        return tomllib.loads(read_file(folder / "config.toml").decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return {}


def _configured(table: Json, folder: Path) -> Iterator[DenyRule]:
    """Of every profile. Keys are paths, or else names such as `:workspace_roots` that hold some."""
    for key, access in table.items():
        base = Path("/") if key.startswith("/") else Path.home() if key[:2] == "~/" else folder
        name = key.removeprefix("~/").removeprefix("./").lstrip("/")
        if access in _CLOSED:
            yield base, f"/{name}"
        is_path = key.startswith(("/", "~/"))
        yield from _configured(table_in(table, key), base / name if is_path else folder)
