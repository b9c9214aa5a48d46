"""The words of a text as a Bloom filter: a kilobyte that rules most files out of a search."""

import re
from zlib import crc32

Words = int
_BITS = 8192
_WORD = re.compile(r"\w+")


def of(text: str) -> Words:
    bits = bytearray(_BITS // 8)
    for word in set(_WORD.findall(text)):
        code = crc32(word.encode(errors="replace"))
        for bit in (code % _BITS, (code >> 9) % _BITS, (code >> 19) % _BITS):
            bits[bit >> 3] |= 1 << (bit & 7)
    return int.from_bytes(bits, "little")
