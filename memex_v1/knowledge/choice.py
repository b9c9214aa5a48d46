"""Which store a project's knowledge is kept in."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Login:
    uri: str
    user: str = "neo4j"
    password: str = field(default="", repr=False)
    database: str = ""  # the server's default, if none
