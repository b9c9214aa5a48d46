from __future__ import annotations

import codecs

_TEXT_PER_NUL = 20  # code may have a few in its strings; binary data that is valid UTF-8 has many
_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def decode(data: bytes) -> str | None:
    """Text with LF line ends and no BOM, however it was saved; None if it is binary."""
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if b"\0" in data:
            return None
        text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    if text.count("\0") * _TEXT_PER_NUL > len(text):
        return None
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
