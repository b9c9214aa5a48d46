"""Read a project's config, `.memex/config.toml`, which can only make the guard quieter."""

import re
import tomllib
from functools import lru_cache
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from memex_v1.repo.disk import WorktreeDisk
from memex_v1.util.text import decode

FILE = ".memex/config.toml"
_KEYS = ("exclude", "advise")
_SEPARATOR = re.compile(
    r"(?<=[^\\])\\+(?![ \[\]#!?])|^\\(?=\w)"
)  # a backslash that escapes nothing
_NO_PATTERNS = GitIgnoreSpec.from_lines([])


class ProjectConfig(NamedTuple):
    exclude: GitIgnoreSpec = _NO_PATTERNS
    advise: GitIgnoreSpec = _NO_PATTERNS
    problem: str = ""  # why the file is being ignored


def read_config(disk: WorktreeDisk) -> ProjectConfig:
    return parse(disk.read(FILE) or b"")


@lru_cache(maxsize=64)
def parse(data: bytes) -> ProjectConfig:
    try:
        text = decode(data)
        if text is None:
            raise ValueError("it is not text")
        table = tomllib.loads(text)
        for key, value in table.items():
            if key not in _KEYS:
                raise ValueError(f"{key!r} is not a setting; there are {' and '.join(_KEYS)}")
            if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
                raise ValueError(f'{key} must be a list of patterns, such as ["docs/"]')
        patterns = (map(_as_in_gitignore, table.get(key, [])) for key in _KEYS)
        exclude, advise = map(GitIgnoreSpec.from_lines, patterns)
        return ProjectConfig(exclude, advise)
    except (ValueError, RecursionError) as error:
        return ProjectConfig(problem=f"{FILE} is ignored until it is mended: {error}")


def _as_in_gitignore(pattern: str) -> str:
    """Take `./vendor/` and `vendor\\lib` as they are meant. To git, they would match nothing."""
    if re.search("[\0-\x1f]", pattern):
        raise ValueError(
            f"the pattern {pattern!r} has a backslash that TOML took for an escape. Use /"
        )
    pattern = _SEPARATOR.sub("/", pattern)
    if re.match(r"!?(?:\.\./|~/|[A-Za-z]:/)", pattern):
        raise ValueError(f"the pattern {pattern!r} must be relative to the repository's root")
    return re.sub(r"^(!?)(?:\./)+", r"\1/", pattern)
