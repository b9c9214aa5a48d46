"""Read a host's JSON settings as the host does. Hooks need that too, not only the installer."""

import codecs
import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from memex_v1.hosts.common.files import read_file
from memex_v1.util.json_types import Json

_STRING_OR_COMMENT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)


class TextEncoding(NamedTuple):
    title: str
    codec: str
    bom: bytes = b""
    errors: str = "surrogateescape"  # the handler that carries invalid bytes through unchanged

    def decode(self, content: bytes) -> str:
        return content.removeprefix(self.bom).decode(self.codec, self.errors)


UTF8 = TextEncoding("UTF-8", "utf-8")
UTF8_BOM = TextEncoding("UTF-8 with a byte-order mark", "utf-8", codecs.BOM_UTF8)
UTF16 = TextEncoding("UTF-16", "utf-16-le", codecs.BOM_UTF16_LE, "surrogatepass")
UTF16_BE = TextEncoding("big-endian UTF-16", "utf-16-be", codecs.BOM_UTF16_BE, "surrogatepass")


def encoding_of(content: bytes) -> TextEncoding:
    return next(e for e in (UTF8_BOM, UTF16, UTF16_BE, UTF8) if content.startswith(e.bom))


def load_settings(path: Path, comments: bool = False) -> Json:
    """Parse a settings file. A missing or malformed one is empty, since hosts skip it too."""
    content = read_file(path)
    try:
        text = encoding_of(content).decode(content)
        data: Json = json.loads(blank_comments(text) if comments else text)
    except (ValueError, RecursionError):
        return {}
    return {} if shape_problem(data) else data


@lru_cache(maxsize=4)
def blank_comments(text: str) -> str:
    """Replace the comments in JSON text with spaces, so that every position stays the same."""
    return _STRING_OR_COMMENT.sub(lambda m: re.sub(r"[^\r\n]", " ", m[0]) if m[1] else m[0], text)


def shape_problem(data: object) -> str | None:
    """Say why a host would reject this JSON value as its settings."""
    if not isinstance(data, dict):
        return "it should hold one JSON object"
    if not isinstance(hooks := data.get("hooks", {}), dict):
        return '"hooks" should be an object'
    # Other keys are left to their owners: hosts keep switches and notes beside the events.
    odd = (name for name in hooks if name[:1].isupper() and not isinstance(hooks[name], list))
    return next((f'"hooks.{event}" should be a list' for event in odd), None)


def dig(value: object, keys: Sequence[str]) -> Any:
    """Follow keys through nested tables, and give None if one is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
