"""A team server's API keys: who is asking, in which role, and for which projects."""

import hashlib
import re
from collections.abc import Collection
from datetime import UTC, datetime
from enum import StrEnum
from secrets import token_hex
from typing import Any, NamedTuple

_PREFIX = "mxk_"  # by which `code.secrets` knows one
SECRET = re.compile(f"{_PREFIX}[0-9a-f]{{48}}")


class KeyRole(StrEnum):
    """A key's rights. Each role includes those before it."""

    VIEWER = "viewer"
    CONTRIBUTOR = "contributor"
    ADMIN = "admin"


class ApiKey(NamedTuple):
    name: str
    role: KeyRole
    projects: tuple[str, ...]  # ids, or prefixes with a star. Empty means all projects.
    digest: str  # of its secret, which is not stored
    created: float
    revoked: float = 0

    def has_role(self, role: KeyRole) -> bool:
        return list(KeyRole).index(self.role) >= list(KeyRole).index(role)

    def sees(self, project: str) -> bool:
        return not self.projects or any(
            project.startswith(each[:-1]) if each.endswith("*") else project == each
            for each in self.projects
        )

    def covers(self, projects: Collection[str]) -> bool:
        """Tell whether this key sees every project, present or future, of the given scope."""
        stems = tuple(each[:-1] for each in self.projects or "*" if each.endswith("*"))
        return all(
            each[:-1].startswith(stems) if each.endswith("*") else self.sees(each)
            for each in projects or "*"
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "role": self.role,
            "projects": self.projects,
            "created": _iso(self.created),
            "revoked": _iso(self.revoked) if self.revoked else None,
        }

    def author_name(self, author: str) -> str:
        """Return the author to record for a write. It begins with the key's name, always."""
        is_needless = author.casefold() in ("", "an agent", self.name.casefold())
        return self.name if is_needless else f"{self.name} as {author}"


OWNER = ApiKey("owner", KeyRole.CONTRIBUTOR, (), "", 0)  # whoever can read the server's own token
ANYONE = ApiKey("", KeyRole.VIEWER, ("",), "", 0)


def secret_digest(secret: str) -> str | None:
    """Hash a secret, or return None if it is none. With 192 random bits, a fast hash will do."""
    return hashlib.sha256(secret.encode()).hexdigest() if SECRET.fullmatch(secret) else None


def new_secret() -> str:
    return _PREFIX + token_hex(24)


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(int(moment), UTC).isoformat()
