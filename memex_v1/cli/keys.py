from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import AsJson, EnvFile, Neo4jUri
from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import complain, say, say_json
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.storage.protocol import Store

Name = Annotated[
    str, typer.Argument(metavar="NAME", help="Whose key it is, and so the author of its writes.")
]
Role = Annotated[
    KeyRole,
    typer.Option("--role", help="A viewer reads, a contributor writes too, an admin manages keys."),
]
KeyScope = Annotated[
    list[str] | None,
    typer.Option(
        "--project",
        metavar="ID",
        help="Limit it to this project, or to those that begin as in 'github.com/acme/*'. "
        "May be repeated.",
    ),
]

keys = typer.Typer(help="Manage the keys to a team server.", no_args_is_help=True)


@keys.command()
def add(
    name: Name,
    role: Role = KeyRole.VIEWER,
    projects: KeyScope = None,
    neo4j_uri: Neo4jUri = None,
    env_file: EnvFile = None,
) -> None:
    """Make a key and print it, this once."""
    from memex_v1.knowledge.team.key_admin import issue_key, parse_scope

    scope = parse_scope(projects or ())
    with _store(neo4j_uri, env_file) as (store, where):
        known = store.projects()
        key, secret = issue_key(store, name, role, scope)
    say(secret)
    complain(f"added {name} ({role}) to {where}. The key cannot be shown again.")
    for each in scope:
        if not any(map(key._replace(projects=(each,)).sees, known)):
            complain(
                f"no project there is {each} yet. A key needs the whole id, as /stats lists it."
            )


@keys.command("list")
def list_(as_json: AsJson = False, neo4j_uri: Neo4jUri = None, env_file: EnvFile = None) -> None:
    """List the keys, revoked ones too."""
    with _store(neo4j_uri, env_file) as (store, where):
        rows = [key.to_json() for key in store.keys()]  # noqa: SIM118
    none = f"{where} has no keys. Make one with `memex keys add NAME`."
    complain(f"the keys in {where}:" if rows else none)
    if as_json:
        say_json({"keys": rows})
        return
    width = max((len(row["name"]) for row in rows), default=0)
    for row in rows:
        event = "revoked" if row["revoked"] else "created"
        scope = ", ".join(row["projects"]) or "all projects"
        say(f"{row['name']:{width}}  {row['role']:11}  {event} {row[event][:10]}  {scope}")


@keys.command()
def revoke(name: Name, neo4j_uri: Neo4jUri = None, env_file: EnvFile = None) -> None:
    """End a key at once, on every server. What it wrote stays."""
    from memex_v1.knowledge.team.key_admin import revoke_key

    with _store(neo4j_uri, env_file) as (store, where):
        revoke_key(store, name)
    say(f"Revoked {name} in {where}.")


@contextmanager
def _store(uri: str | None, env_file: Path | None) -> Iterator[tuple[Store, str]]:
    from memex_v1.knowledge.storage.config import config_from_flags
    from memex_v1.knowledge.storage.protocol import Unavailable

    with open_projects(config=config_from_flags(uri, env_file)) as manager:
        where = manager.store_configs.shared_location
        try:
            yield manager.shared, where
        except Unavailable:
            raise
        except MemexError as error:
            raise MemexError(f"{error} The store is {where}.") from None
