"""Build the keys that Neo4j's indexes hold.

A key is a digest for each of its parts, end to end, the project's first. So it is short whatever
it stands for, and one index finds a place, all the places of a file, and all of a project.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from hashlib import blake2b

_PATH = 1_000  # characters, of 4 bytes at most
_CLAUSES = 500  # Lucene takes 1,024 in one query


def key(*parts: str) -> str:
    """Join the digests of the parts. With the project alone, that is the project's `scope`."""
    return "".join(map(_digest, parts))


@lru_cache(maxsize=4_096)
def _digest(part: str) -> str:
    return blake2b(part.encode(errors="surrogatepass"), digest_size=10).hexdigest()


def leaf_key(project: str, leaf: str) -> str:
    """Build the key of a name's last part. Only ASCII letters lose their case, as in SQLite."""
    return key(project, leaf.encode(errors="replace").lower().decode())


def path_key(project: str, path: str) -> str:
    """Build a path's key, which starts with the key of each folder around it."""
    return key(project) + path[:_PATH]


def any_of(project: str, terms: Collection[str]) -> list[str]:
    """Build full-text queries that together find what has any of these terms, in this project."""
    quoted = ['"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", term)) for term in terms if term.strip()]
    groups = (quoted[start : start + _CLAUSES] for start in range(0, len(quoted), _CLAUSES))
    return [f'+scope:"{key(project)}"^0 +terms:({" ".join(group)})' for group in groups]
