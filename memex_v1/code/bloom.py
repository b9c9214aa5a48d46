"""Index the words of files in Bloom filters: a kilobyte each, which rules most out of a search."""

import re
import threading
from itertools import compress
from zlib import crc32

WordFilter = int
_BITS = 8192
_BYTES = _BITS // 8
_STRIDE = _BYTES + 1  # at a power of two, one byte of every filter would fight for one cache line
_WORD = re.compile(r"\w+")
_BIT_OF_BYTE = [bytes(byte >> bit & 1 for byte in range(256)) for bit in range(8)]


def word_filter(text: str) -> WordFilter:
    bits = bytearray(_BYTES)
    for bit in _bits(text):
        bits[bit >> 3] |= 1 << (bit & 7)
    return int.from_bytes(bits, "little")


def _bits(text: str) -> list[int]:
    # Splitting is ten times faster than the pattern, and leaves it few distinct pieces.
    found = set(_WORD.findall(" ".join(set(text.split()))))
    codes = [crc32(word.encode(errors="replace")) for word in found]
    return [(code >> shift) % _BITS for shift in (0, 9, 19) for code in codes]


class WordIndex:
    """Holds the filters of many files end to end, so that one slice tests a bit in them all."""

    def __init__(self) -> None:
        self._starts: dict[str, int] = {}
        self._paths: list[str] = []
        self._filters = bytearray()
        self._lock = threading.Lock()

    def add(self, path: str, words: WordFilter, *, replace: bool = False) -> None:
        with self._lock:
            start = self._starts.setdefault(path, len(self._filters))
            if start == len(self._filters):
                self._paths.append(path)
            elif not replace:
                words |= int.from_bytes(self._filters[start : start + _STRIDE], "little")
            self._filters[start : start + _STRIDE] = words.to_bytes(_STRIDE, "little")

    def paths_with(self, word: str) -> set[str]:
        """Return the paths that may hold `word`."""
        with self._lock:
            count = len(self._paths)
            columns = [(self._filters[bit >> 3 :: _STRIDE], bit & 7) for bit in _bits(word)]
        hits = int.from_bytes(b"\1" * count)
        for column, bit in columns:
            hits &= int.from_bytes(column.translate(_BIT_OF_BYTE[bit]))
        return set(compress(self._paths, hits.to_bytes(count)))
