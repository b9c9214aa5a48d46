"""Take the values out of rows and events that an earlier memex made.

The files are not at hand, so a node keeps only the terms of its path and name. The next indexing
gives the present nodes all of theirs again.
"""

from collections.abc import Mapping
from typing import Any

from memex_v1.code import secrets
from memex_v1.knowledge.model import node_text
from memex_v1.knowledge.model.node_text import is_stored
from memex_v1.knowledge.text import values


def scrubbed_row(row_type: str, row: dict[str, Any]) -> dict[str, Any] | None:
    """Return a graph row without values, or None if it is about a symbol that is named by one."""
    match row_type:
        case "commit":
            return row | {"subject": values.subject(row["subject"])}
        case "module":
            lines = {name: at for name, at in row["lines"].items() if is_stored(row["path"], name)}
            return row | {"lines": lines}
        case "node":
            symbol = row["path"], row["name"], row["kind"]
            if not is_stored(row["path"], row["name"]):
                return None
            signature = node_text.signature(*symbol, row["signature"])
            return row | {"signature": signature, "terms": node_text.terms(*symbol)}
        case "edge":
            if not (
                is_stored(row["path"], row["name"]) and is_stored(row["to_path"], row["to_name"])
            ):
                return None
            return row if row["to_path"] else row | {"to_name": values.address(row["to_name"])}
    return row


def scrubbed_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a fact's statement, without what a note would lose today."""
    texts = [key for key in ("text", "rationale") if isinstance(fields.get(key), str)]
    return {**fields, **{key: secrets.redact(fields[key]) for key in texts}}
