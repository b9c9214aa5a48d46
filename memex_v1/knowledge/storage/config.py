"""Which store a project's knowledge is kept in: the SQLite file, or a Neo4j server.

A flag comes first, then NEO4J_URI, then what `init` or `install` stored. A stored `none` outranks
the environment, where the variable may be meant for another program. No file of a repository is
read for any of this, and a stored password goes only to the address that it was given for.
"""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from memex_v1.knowledge.storage.keyring import SecretFile
from memex_v1.knowledge.storage.registry import Registry
from memex_v1.knowledge.storage.sqlite.schema import FILE
from memex_v1.util.errors import MemexError
from memex_v1.util.text import decode

ALL_PROJECTS = ""  # in place of a project: all that have no choice of their own
OPT_OUT_HINT = "If NEO4J_URI is for another program, run `memex init --neo4j-uri none`."
_SETTING = "store"
_URI = re.compile(
    r"(?:neo4j|bolt)(?:\+s|\+ssc)?://(?:[\w.-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?/?(?:\?[\w=&.-]+)?",
    re.ASCII | re.IGNORECASE,
)
_LARGEST = 100_000  # bytes of an env file
_IN_FILE = "in the env file"  # in place of a password: the leave to read it there


@dataclass(frozen=True)
class StoreConfig:
    uri: str
    user: str = "neo4j"
    password: str = field(default="", repr=False)
    database: str = ""  # the server's default, if none
    env_file: str = field(default="", compare=False)  # that all but the URI come from
    trouble: str = ""  # why it cannot be used

    @property
    def address(self) -> tuple[str, str]:
        return self.uri, self.database

    @property
    def title(self) -> str:
        return "SQLite" if self == SQLITE else f"Neo4j at {self.uri}"


SQLITE = StoreConfig("none")


class StoreConfigs:
    def __init__(self, home: Path, registry: Registry, given: StoreConfig | None = None) -> None:
        self._home, self._registry, self._given = home, registry, given

    @property
    def shared(self) -> StoreConfig:
        """The process's own, whatever any one project has stored."""
        return self._asked(ALL_PROJECTS) or SQLITE

    @property
    def shared_location(self) -> str:
        """Of the process's own, so that a forgotten flag shows."""
        return str(self._home / FILE) if self.shared == SQLITE else self.shared.title

    def of(self, project: str) -> StoreConfig:
        if (login := self._asked(project)) is None:
            return self.stored(project)
        is_stored = self._choice(project)[1][:1] == [login.uri]
        return self.stored(project) if is_stored and not login.password else login

    def stored(self, project: str) -> StoreConfig:
        owner, choice = self._choice(project)
        if choice in ([], [SQLITE.uri]):
            return SQLITE
        login = StoreConfig(choice[0], choice[1], "", *choice[2:])
        password = self._secret(owner).get(choice)
        if password == _IN_FILE and login.env_file:
            try:
                return _login(login.uri, _variables(Path(login.env_file)), login.env_file)
            except MemexError as error:
                return replace(login, trouble=str(error))
        return replace(login, password=password)

    def is_stored(self, project: str) -> bool:
        """Whether the daemon, which takes nothing from the environment, uses the same store."""
        return self.stored(project).address == self.of(project).address

    def warning(self, project: str) -> str:
        """Nothing, unless the variable alone has taken the project out of its store."""
        if self._given or self.is_stored(project) or (login := self.of(project)).trouble:
            return ""
        return (
            f"NEO4J_URI keeps this project's graph and new facts in {login.title}. What "
            f"{self.stored(project).title} has is not shown until `memex init` copies it there. "
            f"{OPT_OUT_HINT}"
        )

    def using_default(self, projects: Iterable[str]) -> list[str]:
        return [project for project in projects if self._choice(project)[0] == ALL_PROJECTS]

    def copy_config(self, old: str, new: str) -> None:
        """A project that gets another id stays in its store."""
        if old and not self.using_default([old]) and self.using_default([new]):
            self.save(new, self.stored(old))

    def save(self, project: str, login: StoreConfig) -> None:
        """The password of an env file is not copied, so that it can be changed there."""
        if login == SQLITE:
            self._secret(project).drop()
            self._registry.set(project, _SETTING, [login.uri])
            return
        choice = [login.uri, login.user, login.database, login.env_file]
        self._secret(project).put(choice, _IN_FILE if login.env_file else login.password)
        self._registry.set(project, _SETTING, choice)

    def _asked(self, project: str) -> StoreConfig | None:
        is_declined = self._choice(project)[1] == [SQLITE.uri]
        return self._given or (None if is_declined else _of_environment())

    def _choice(self, project: str) -> tuple[str, list[str]]:
        own = self._registry.setting(project, _SETTING)
        return (
            (project, own)
            if own
            else (ALL_PROJECTS, self._registry.setting(ALL_PROJECTS, _SETTING) or [])
        )

    def _secret(self, project: str) -> SecretFile:
        return SecretFile(self._home, project, ".neo4j")


def config_from_flags(uri: str | None, env_file: Path | None) -> StoreConfig | None:
    """What the flags say. None if there are none."""
    if uri is None and env_file is None:
        return None
    file = os.path.abspath(os.path.expanduser(env_file)) if env_file else ""
    variables = _variables(Path(file)) if file else os.environ
    uri = uri or variables.get("NEO4J_URI") or os.environ.get("NEO4J_URI")
    if not uri:
        raise MemexError("Give the server's address as --neo4j-uri, or NEO4J_URI in --env-file.")
    is_lasting = os.path.isfile(file) and not file.startswith(("/dev/", "/proc/"))  # not a pipe
    return _login(uri, variables, file if is_lasting else "")


def _of_environment() -> StoreConfig | None:
    """A wrong one fails only what would use it."""
    uri = os.environ.get("NEO4J_URI", "").strip()
    try:
        return _login(uri, os.environ) if uri else None
    except MemexError as error:
        return StoreConfig("$NEO4J_URI", trouble=f"{error} {OPT_OUT_HINT}")


def _login(uri: str, variables: Mapping[str, str], env_file: str = "") -> StoreConfig:
    """A wrong URI is not repeated, since it may hold a password."""
    if (uri := uri.strip()).lower() == SQLITE.uri:
        return SQLITE
    if "@" in uri:
        raise MemexError(
            "The Neo4j URI must have no user or password in it. Give those as NEO4J_USER and "
            "NEO4J_PASSWORD, in the environment or in --env-file."
        )
    if not (match := _URI.fullmatch(uri)) or not 0 < int(match[1] or 1) < 65_536:
        raise MemexError(
            "--neo4j-uri or NEO4J_URI is no address of Neo4j. Give one such as "
            "bolt://localhost:7687 or neo4j+s://graph.example.com, or `none` for SQLite."
        )
    user = variables.get("NEO4J_USER") or variables.get("NEO4J_USERNAME") or "neo4j"
    password, database = variables.get("NEO4J_PASSWORD", ""), variables.get("NEO4J_DATABASE", "")
    return StoreConfig(uri.rstrip("/"), user, password, database, env_file)


def _variables(file: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        with file.open("rb") as stream:
            data = stream.read(_LARGEST + 1)
    except OSError as error:
        raise MemexError(
            f"The env file {file} cannot be read ({error.strerror}). Put it back, or name another "
            "with --env-file."
        ) from error
    if len(data) > _LARGEST or (text := decode(data)) is None:
        raise MemexError(f"{file} is no env file: one is text, of {_LARGEST:,} bytes at most.")
    values = dotenv_values(stream=io.StringIO(text, None), interpolate=False)
    return {name: value for name, value in values.items() if value}
