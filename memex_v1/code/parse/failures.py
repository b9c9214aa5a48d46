"""Remember the texts that could not be parsed, so that none is tried twice."""

from collections.abc import Iterator
from contextlib import contextmanager


class ParseFailure(Exception):
    """A grammar crashed or hung on a text."""


@contextmanager
def surviving(language: str, text: str) -> Iterator[None]:
    """End the block quietly if work on the tree of a file's `text` fails, and remember the text."""
    try:
        yield
    except Exception:
        _failed.add(hash((language, text)))


def has_failed(language: str, text: str) -> bool:
    """Whether a file's text is known not to parse, so that only its lines are guarded."""
    return hash((language, text)) in _failed


_failed: set[int] = set()
