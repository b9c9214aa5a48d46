"""Classify a repository's files by their paths alone."""

import posixpath
import re
from functools import lru_cache

from memex_v1.code import lockfiles, secrets
from memex_v1.code.languages import language_of

_VENDORED = re.compile(r"(?:^|/)(?:node_modules|vendor|dist|site-packages)/|[.-]min\.js$")
_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|testdata|testing)/|(?:^|/)test_|[._-](?:test|spec)s?\.|Tests?\."
)
_PROSE = re.compile(
    r"\.(?:md|mdx|rst|txt|adoc|org|tex|csv|tsv|patch|diff)$"
    r"|(?:^|/)(?:CHANGE\w*|HISTORY|NEWS|README|LICENSE|AUTHORS|\.\w+ignore)$"
)
_OUTPUT = re.compile(r"\.(?:po|log|lock|snap|svg|map)$")
_TEST_AFFIX = re.compile(r"^test_|[_-](?:test|spec)s?$|(?<=[a-z])(?:Tests?|Spec)$")


def is_indexed(path: str) -> bool:
    is_known = language_of(path) or lockfiles.format_of(path)
    if not is_known or _VENDORED.search(path) or secrets.is_secret_file(path):
        return False
    return is_storable(path)


def may_be_code(path: str) -> bool:
    """Whether a file may be the project's own code, in any language."""
    is_others = _OUTPUT.search(path) or _VENDORED.search(path)
    return not (is_prose(path) or is_others or secrets.is_secret_file(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def is_storable(path: str) -> bool:
    """Whether the path is valid Unicode, which stores and clients require."""
    return path.isascii() or not any("\ud800" <= char <= "\udfff" for char in path)


@lru_cache(maxsize=50_000)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def module_name(path: str) -> str:
    """Return the name that a file is imported by; for a test, that of the file that it tests."""
    folder, file = posixpath.split(path)
    name = _TEST_AFFIX.sub("", file.partition(".")[0]).strip("_")
    return posixpath.basename(folder) if name in ("init", "index", "mod") else name
