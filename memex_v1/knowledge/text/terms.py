"""Split prose and code alike into the stemmed terms that search and comparison go by.

Stores index terms, never text, so that they all agree on what matches.
"""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain, filterfalse

import Stemmer

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts that do not mark where a word ends.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(r"[\w\u0300-\u036f\u0900-\u0eff\u1000-\u109f\u1780-\u17ff]+")
_ONLY_WORDS = bytes(byte if _WORD.match(chr(byte)) else ord(" ") for byte in range(256))
_RUN = re.compile(f"([{UNSPACED}]+)")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST = 48  # a longer word is data
_STOP = frozenset(
    """a an and are as at be been but by can def did do does for from had has have how i if in into
    is it its of on or our self so than that the their then there these they this to us was we were
    what when where which while who why will with would you""".split()  # noqa: SIM905
)
_local = threading.local()  # a stemmer belongs to the thread that made it


def terms(text: str) -> list[str]:
    """Return the terms in order. `parseURLs` gives its parts and itself, to favour exact names."""
    return list(chain.from_iterable(map(_of_word, _words(text))))


def distinct_terms(text: str) -> list[str]:
    """Return the terms without repeats, which is several times faster on code."""
    words = dict.fromkeys(_words(text))
    return list(dict.fromkeys(chain.from_iterable(map(_of_word, words))))


def _words(text: str) -> list[str]:
    """Split into words. ASCII goes by a table, which is several times faster than the pattern."""
    if text.isascii():
        return text.encode().translate(_ONLY_WORDS).decode().split()
    return _WORD.findall(text)


@lru_cache(maxsize=25_000)
def _of_word(word: str) -> tuple[str, ...]:
    if not word.isascii():
        runs = _RUN.split(unicodedata.normalize("NFKC", word))
        if len(runs) > 1:
            spaced = chain.from_iterable(map(_of_word, filter(None, runs[::2])))
            return (*spaced, *chain.from_iterable(map(_pairs, runs[1::2])))
        word = _ACCENT.sub("", unicodedata.normalize("NFKD", word))
    if len(word) > _LONGEST:
        return ()
    pieces = word.split("_") if word.islower() else _HUMP.split(word)
    parts = [piece.casefold() for piece in pieces if piece]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return (*map(_stem, filterfalse(_STOP.__contains__, parts)), *whole)


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(len(run) - 1, 1))]


@lru_cache(maxsize=10_000)
def _stem(word: str) -> str:
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(word))
