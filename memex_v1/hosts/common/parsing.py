"""Readers for what a host sends or keeps on disk, none of which raises.

Hosts add fields and change their types. One that is not what we know is taken to be absent.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def as_tables(value: object) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def text_in(table: Json, key: str) -> str:
    return as_text(table.get(key)).replace("\r\n", "\n")


def table_in(table: Json, key: str) -> Json:
    return as_table(table.get(key))


def tables_in(table: Json, key: str) -> list[Json]:
    return as_tables(table.get(key))


def text_of(result: object) -> str:
    """A tool's result, whether it is a string, a list of blocks, or an MCP result that has one."""
    blocks = as_tables(result) or tables_in(as_table(result), "content")
    return as_text(result) or "\n".join(text_in(block, "text") for block in blocks)


def parse_table(text: str | bytes) -> Json:
    try:
        return as_table(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def read_file(path: Path, start: int = 0, size: int = -1) -> bytes:
    """Of a regular file only, since a pipe would never answer."""
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                file.seek(start)
                return file.read(size)
    return b""


def last_lines(path: Path, size: int) -> list[bytes]:
    """Those in the last `size` bytes. The first and the last may be incomplete."""
    return read_file(path, max(size_of(path) - size, 0)).split(b"\n")


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except (OSError, ValueError):
        return 0
