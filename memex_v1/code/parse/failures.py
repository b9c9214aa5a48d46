"""Remember the texts that could not be parsed, so that none is tried twice.

A text is known by a hash that takes in the versions of memex, tree-sitter and the grammar, so an
upgrade of any of them tries it again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import blake2b
from traceback import walk_tb

import tree_sitter

from memex_v1 import __version__
from memex_v1.util import unparsed
from memex_v1.util.cache import Cache

_WHEELS = {"csharp": "c-sharp"}  # those that are not named as the language is
_WHEELS |= dict.fromkeys(("javascript", "tsx", "vue", "svelte", "astro"), "typescript")

# By language and a quick hash. A check asks hundreds of times, and the disk is asked once.
_failed: Cache[tuple[str, int], str] = Cache(1_000)
_looked_up: Cache[tuple[str, int], bool] = Cache(10_000)


class ParseFailure(Exception):
    """A grammar crashed or hung on a text."""


@contextmanager
def surviving(language: str, text: str) -> Iterator[None]:
    """End the block quietly if work on the tree of a file's `text` fails, and remember the text."""
    try:
        yield
    except Exception as error:
        why = _failed.add((language, hash(text)), _describe(error))
        if not isinstance(error, MemoryError | OSError):  # those are the machine's, and pass
            unparsed.add(_name(language, text), why)


def has_failed(language: str, text: str) -> bool:
    """Whether a file's text is known not to parse, so that only its lines are guarded."""
    return reason(language, text) is not None


def reason(language: str, text: str) -> str | None:
    """Say why a file's text did not parse. None if it is not known to have failed."""
    key = language, hash(text)
    if (why := _failed.get(key)) or _looked_up.get(key):
        return why
    if not unparsed.is_empty() and (why := unparsed.reason(_name(language, text))):
        return _failed.add(key, why)
    _looked_up.add(key, True)
    return None


def failed_languages() -> set[str]:
    """Return the languages in which any text is remembered."""
    return {name.partition("-")[0] for name in unparsed.names()}


def _describe(error: Exception) -> str:
    """Name an error and its place. Its message is left out, as that may quote the text."""
    if isinstance(error, ParseFailure):
        return str(error) or "the grammar failed"
    *_, (frame, line) = walk_tb(error.__traceback__)
    return f"{type(error).__name__} in {frame.f_globals.get('__name__')}, line {line}"


def _name(language: str, text: str) -> str:
    content = f"{_versions(language)}\0{text}".encode(errors="replace")
    return f"{language}-{blake2b(content, digest_size=16).hexdigest()}"


@cache
def _versions(language: str) -> str:
    from importlib import metadata  # slow to import, and only needed once a text has failed

    try:
        grammar = metadata.version(f"tree-sitter-{_WHEELS.get(language, language)}")
    except metadata.PackageNotFoundError:  # the language is read without a grammar
        grammar = ""
    return f"{__version__} {tree_sitter.__version__} {grammar}"
