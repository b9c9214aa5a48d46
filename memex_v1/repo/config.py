"""Read a project's config, `.memex/config.toml`, which can only make the guard quieter."""

import tomllib
from functools import lru_cache
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from memex_v1.repo.disk import WorktreeDisk
from memex_v1.util.text import decode

FILE = ".memex/config.toml"
_KEYS = ("exclude", "advise")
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
        exclude, advise = (GitIgnoreSpec.from_lines(table.get(key, [])) for key in _KEYS)
        return ProjectConfig(exclude, advise)
    except (ValueError, RecursionError) as error:
        return ProjectConfig(problem=f"{FILE} is ignored until it is mended: {error}")
