"""Read the JSON that a host sends or keeps, without ever raising.

Hosts add fields and change their types. One that is not what we know is taken to be absent.
"""

import json

from memex_v1.util.json_types import Json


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
    """Get a tool result's text, from a string, a list of blocks, or an MCP result that has one."""
    blocks = as_tables(result) or tables_in(as_table(result), "content")
    return as_text(result) or "\n".join(text_in(block, "text") for block in blocks)


def parse_table(text: str | bytes) -> Json:
    try:
        return as_table(json.loads(text))
    except (ValueError, RecursionError):
        return {}
