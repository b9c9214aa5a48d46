"""The type of a JSON object, and safe access to one."""

from typing import Any

Json = dict[str, Any]  # a JSON object


def table_at(table: Json, *keys: str) -> Json:
    """Return the object under nested `keys`, or an empty one if there is none."""
    for key in keys:
        table = inner if isinstance(inner := table.get(key), dict) else {}
    return table
