from __future__ import annotations

import posixpath
import re
from functools import lru_cache

from memex_v1.code import lockfiles, secrets
from memex_v1.code.languages import language_of

_TEST_MARK = re.compile(r"^test_|[_-](?:test|spec)s?$|(?<=[a-z])(?:Tests?|Spec)$")
_STANDS_FOR_FOLDER = ("init", "index", "mod")


def module_name(path: str) -> str:
    """The name that a file goes by, or that of the file that it tests."""
    folder, file = posixpath.split(path)
    name = _TEST_MARK.sub("", file.partition(".")[0]).strip("_")
    return posixpath.basename(folder) if name in _STANDS_FOR_FOLDER else name


_VENDORED = re.compile(r"(?:^|/)(?:node_modules|vendor|dist|site-packages)/|[.-]min\.js$")


def is_indexed(path: str) -> bool:
    is_known = language_of(path) or lockfiles.format_of(path)
    if not is_known or _VENDORED.search(path) or secrets.is_secret_file(path):
        return False
    return is_storable(path)


def is_storable(path: str) -> bool:
    """A name that is not valid Unicode cannot go into a store, or to a client."""
    return path.isascii() or not any("\ud800" <= char <= "\udfff" for char in path)


_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|testdata|testing)/|(?:^|/)test_|[._-](?:test|spec)s?\.|Tests?\."
)


@lru_cache(maxsize=50_000)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))
