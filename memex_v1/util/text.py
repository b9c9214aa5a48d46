"""Turn the bytes of a file into text, however a person saved it."""

import codecs
import logging

from bs4.dammit import UnicodeDammit

_TEXT_PER_NUL = 20  # code may have a few in its strings; binary data that is valid UTF-8 has many

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns that an empty file is damaged


def to_text(data: bytes, legacy: str = "latin-1") -> str:
    """Decode `data` by its BOM, which is dropped, or else as UTF-8, or else as `legacy`."""
    return _unicode(data, legacy).unicode_markup or ""


def is_legacy(data: bytes) -> bool:
    """Whether `data` is in no Unicode encoding, so that `to_text` reads it a byte at a time."""
    return _unicode(data, "latin-1").original_encoding == "latin-1"


def decode(data: bytes, legacy: str = "latin-1") -> str | None:
    """Return the text of a file with LF line ends, or None if the file is binary."""
    text = to_text(data, legacy)
    if "\0" in text and (is_legacy(data) or text.count("\0") * _TEXT_PER_NUL > len(text)):
        return None
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def as_decoded(text: str) -> str:
    """Return text as `decode` gives it once it is saved: with LF line ends and no BOM."""
    return text.replace("\r\n", "\n").removeprefix("\ufeff")


def _unicode(data: bytes, legacy: str) -> UnicodeDammit:
    """Latin-1 reads any bytes, each as a character of its own: nothing is guessed or replaced."""
    if data in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        data = b""  # the library only knows these in front of some text
    return UnicodeDammit(data, user_encodings=["utf-8", legacy, "latin-1"])
