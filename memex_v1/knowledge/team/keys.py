"""Who is asking a team server, and what they may do."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    CONTRIBUTOR = "contributor"
    ADMIN = "admin"


class Key(NamedTuple):
    name: str
    role: Role
    projects: tuple[str, ...]  # ids, or their beginnings with a star. With none, it sees all.
    digest: str  # of its secret, which is kept nowhere
    created: float
    revoked: float = 0

    def may(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)

    def sees(self, project: str) -> bool:
        return not self.projects or any(
            project.startswith(each[:-1]) if each.endswith("*") else project == each
            for each in self.projects
        )

    def signed(self, author: str) -> str:
        """The author of a write. Only the key's own name in it is beyond its holder's say."""
        is_needless = author.casefold() in ("", "an agent", self.name.casefold())
        return self.name if is_needless else f"{self.name} as {author}"
