"""Choose the store that a project is kept in: the SQLite file, or a Neo4j server.

A flag comes first, then NEO4J_URI, then what `init` or `install` stored. A stored `none` outranks
the environment, where the variable may be meant for another program. No file of a repository is
read for any of this, and a stored password goes only to the address that it was given for.
"""

import io
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from memex_v1.knowledge.storage.registry import Registry
from memex_v1.knowledge.storage.setting import StoredSetting
from memex_v1.knowledge.storage.sqlite.schema import FILE
from memex_v1.util.errors import MemexError
from memex_v1.util.text import decode

ALL_PROJECTS = ""  # in place of a project: the default for those without a config of their own
OPT_OUT_HINT = "If NEO4J_URI is for another program, run `memex init --neo4j-uri none`."
_URI = re.compile(
    r"(?:neo4j|bolt)(?:\+s|\+ssc)?://(?:[\w.-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?/?(?:\?[\w=&.-]+)?",
    re.ASCII | re.IGNORECASE,
)
_STORED = "uri", "user", "database", "env_file"  # as a list; for SQLite, the first alone
_MAX_BYTES = 100_000  # of an env file
_READ_FROM_FILE = "in the env file"  # stored in place of a password, as permission to read it


@dataclass(frozen=True)
class StoreConfig:
    uri: str
    user: str = "neo4j"
    password: str = field(default="", repr=False)
    database: str = ""  # the server's default, if none
    env_file: str = field(default="", compare=False)  # the source of all fields but the URI
    trouble: str = ""  # why it cannot be used

    @property
    def address(self) -> tuple[str, str]:
        return self.uri, self.database

    @property
    def title(self) -> str:
        return "SQLite" if self == SQLITE else f"Neo4j at {self.uri}"


SQLITE = StoreConfig("none")


class StoreConfigs(StoredSetting[StoreConfig]):
    name, suffix = "store", ".neo4j"

    def __init__(self, home: Path, registry: Registry, from_flags: StoreConfig | None = None):
        super().__init__(home, registry)
        self._from_flags = from_flags

    def _parse(self, stored: Any) -> StoreConfig:
        return StoreConfig(**dict(zip(_STORED, stored, strict=False)))

    def _target(self, value: StoreConfig) -> list[str]:
        return [getattr(value, name) for name in _STORED]

    def _dump(self, value: StoreConfig) -> list[str]:
        return [value.uri] if value == SQLITE else self._target(value)

    @property
    def shared(self) -> StoreConfig:
        """The store of this process, by its flags or environment, whatever projects have stored."""
        return self._override(ALL_PROJECTS) or SQLITE

    @property
    def shared_location(self) -> str:
        """Where the shared store is. It is printed so that a forgotten flag shows."""
        return str(self._home / FILE) if self.shared == SQLITE else self.shared.title

    def of(self, project: str) -> StoreConfig:
        """Return the config in effect. An override without a password may use the stored one."""
        if (config := self._override(project)) is None:
            return self.stored(project)
        saved = self._saved(project)
        is_same = saved and saved.uri == config.uri
        return self.stored(project) if is_same and not config.password else config

    def stored(self, project: str) -> StoreConfig:
        """Return the project's stored config or else the default one, with its password."""
        own = self.get(project)
        if (config := own or self.get(ALL_PROJECTS) or SQLITE) == SQLITE:
            return SQLITE
        password = self.secret(project if own else ALL_PROJECTS, config)
        if password == _READ_FROM_FILE and config.env_file:
            try:
                return _config(config.uri, _read_env_file(Path(config.env_file)), config.env_file)
            except MemexError as error:
                return replace(config, trouble=str(error))
        return replace(config, password=password)

    def is_stored(self, project: str) -> bool:
        """Tell whether the daemon, which ignores flags and the environment, uses the same store."""
        return self.stored(project).address == self.of(project).address

    def warning(self, project: str) -> str:
        """Return a warning if NEO4J_URI alone has taken the project out of its usual store."""
        if self._from_flags or self.is_stored(project) or (config := self.of(project)).trouble:
            return ""
        return (
            f"NEO4J_URI keeps this project's graph and new facts in {config.title}. What "
            f"{self.stored(project).title} has is not shown until `memex init` copies it there. "
            f"{OPT_OUT_HINT}"
        )

    def using_default(self, projects: Iterable[str]) -> list[str]:
        return [project for project in projects if project == ALL_PROJECTS or not self.get(project)]

    def copy_config(self, old: str, new: str) -> None:
        """Keep a project in its store when it gets another id."""
        if old and self.get(old) and self.using_default([new]):
            self.save(new, self.stored(old))

    def save(self, project: str, config: StoreConfig) -> None:
        """Store a config. An env file's password is not copied, so that it can be changed there."""
        password = _READ_FROM_FILE if config.env_file else config.password
        self.put(project, config, None if config == SQLITE else password)

    def _override(self, project: str) -> StoreConfig | None:
        has_opted_out = self._saved(project) == SQLITE
        return self._from_flags or (None if has_opted_out else _from_environment())

    def _saved(self, project: str) -> StoreConfig | None:
        return self.get(project) or self.get(ALL_PROJECTS)


def config_from_flags(uri: str | None, env_file: Path | None) -> StoreConfig | None:
    """Build a config from --neo4j-uri and --env-file. Return None if neither is given."""
    if uri is None and env_file is None:
        return None
    file = os.path.abspath(os.path.expanduser(env_file)) if env_file else ""
    variables = _read_env_file(Path(file)) if file else os.environ
    uri = uri or variables.get("NEO4J_URI") or os.environ.get("NEO4J_URI")
    if not uri:
        raise MemexError("Give the server's address as --neo4j-uri, or NEO4J_URI in --env-file.")
    is_lasting = os.path.isfile(file) and not file.startswith(("/dev/", "/proc/"))  # not a pipe
    return _config(uri, variables, file if is_lasting else "")


def _from_environment() -> StoreConfig | None:
    """A bad URI does not raise here, so that it fails only what would use it."""
    uri = os.environ.get("NEO4J_URI", "").strip()
    try:
        return _config(uri, os.environ) if uri else None
    except MemexError as error:
        return StoreConfig("$NEO4J_URI", trouble=f"{error} {OPT_OUT_HINT}")


def _config(uri: str, variables: Mapping[str, str], env_file: str = "") -> StoreConfig:
    """A bad URI is not quoted in the error, since it may hold a password."""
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


def _read_env_file(file: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        with file.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise MemexError(
            f"The env file {file} cannot be read ({error.strerror}). Put it back, or name another "
            "with --env-file."
        ) from error
    if len(data) > _MAX_BYTES or (text := decode(data)) is None:
        raise MemexError(f"{file} is no env file: one is text, of {_MAX_BYTES:,} bytes at most.")
    values = dotenv_values(stream=io.StringIO(text, None), interpolate=False)
    return {name: value for name, value in values.items() if value}
