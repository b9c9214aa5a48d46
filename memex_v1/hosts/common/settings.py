from __future__ import annotations

import codecs
from collections.abc import Sequence
from typing import Any, NamedTuple


class TextEncoding(NamedTuple):
    title: str
    codec: str
    bom: bytes = b""

    @property
    def errors(self) -> str:
        """The handler that carries bytes that are not text through unchanged."""
        return "surrogateescape" if self.codec == "utf-8" else "surrogatepass"


UTF8 = TextEncoding("UTF-8", "utf-8")
UTF8_BOM = TextEncoding("UTF-8 with a byte-order mark", "utf-8", codecs.BOM_UTF8)
UTF16 = TextEncoding("UTF-16", "utf-16-le", codecs.BOM_UTF16_LE)
UTF16_BE = TextEncoding("big-endian UTF-16", "utf-16-be", codecs.BOM_UTF16_BE)


def encoding_of(content: bytes) -> TextEncoding:
    return next(e for e in (UTF8_BOM, UTF16, UTF16_BE, UTF8) if content.startswith(e.bom))


def dig(value: object, keys: Sequence[str]) -> Any:
    """What the keys lead to, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
