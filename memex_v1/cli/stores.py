"""How `init` and `install` put a project in another store."""

from __future__ import annotations

import os
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from memex_v1.cli.knowledge import opened
from memex_v1.cli.terminal import complain, say
from memex_v1.errors import MemexError
from memex_v1.repo.location import Location

if TYPE_CHECKING:
    from memex_v1.knowledge.choice import Login
    from memex_v1.knowledge.library import Library
    from memex_v1.knowledge.store import KeyStore


def is_asked(login: Login | None) -> bool:
    return login is not None or bool(os.environ.get("NEO4J_URI", "").strip())


def require(location: Location, login: Login | None, new_id: str | None) -> None:
    """Raises if the project cannot be put there now, before anything has been changed."""
    from memex_v1.knowledge.choice import WAY_OUT
    from memex_v1.knowledge.store import Unavailable

    old_id = _project(location)
    with opened(login=login) as library:
        id = new_id if new_id and not library.logins.undecided([new_id]) else old_id
        store = library.store_at(_chosen(library, id))
        try:
            store.check()
        except Unavailable as error:
            raise error if login else Unavailable(f"{error} {WAY_OUT}") from None


def settle(location: Location | None, login: Login | None, dry_run: bool = False) -> None:
    """Store what the flags or the environment choose, since the daemon has neither.

    With no location it is for every project. Trouble is only a warning.
    """
    from memex_v1.knowledge.choice import EVERY

    if dry_run:
        where = login.title if login else "the Neo4j of NEO4J_URI, unless `none` is stored"
        say(f"Would copy the facts to {where}, and keep the knowledge there.")
        return
    try:
        with opened(login=login) as library:
            _move(library, _project(location) if location else EVERY, by_variable=login is None)
    except MemexError as error:
        complain(f"{error} Edits are guarded all the same.")


def _project(location: Location) -> str:
    from memex_v1.repo import identity
    from memex_v1.repo.git import Git

    return identity.establish(location, Git(location))


def _chosen(library: Library, project: str) -> Login:
    from memex_v1.knowledge.choice import SQLITE
    from memex_v1.knowledge.team.channels import Team

    new = library.logins.of(project)
    if new != SQLITE and (team := Team.of(library, project)):
        raise MemexError(
            f"{project} is shared through {team.link.url}. To keep it in Neo4j instead, first run "
            "`memex team leave`."
        )
    return new


def _move(library: Library, project: str, by_variable: bool) -> None:
    from memex_v1.knowledge.choice import EVERY, SQLITE, WAY_OUT
    from memex_v1.knowledge.store import Unavailable

    logins = library.logins
    old, new = logins.stored(project), _chosen(library, project)
    target = library.store_at(new)  # which refuses what is no address, so that is never stored
    known = {*library.local.projects(), *(each.project for each in library.registry.checkouts())}
    moving = logins.undecided(known) if project == EVERY else [project]
    logins.keep(project, new)
    whose = "By default, knowledge" if project == EVERY else f"The knowledge of {project}"
    say(f"{whose} is kept in {new.title}.")
    if by_variable and old.place != new.place:
        say(f"NEO4J_URI chose that, so the graph and all facts go there. {WAY_OUT}")
    try:
        target.check()
        if new != SQLITE:
            warn_of_keys(target, new)
        if old.place != new.place:
            _carry(library, moving, old, new)
    except Unavailable:
        if old.place not in (new.place, SQLITE.place):
            complain(f"What is in {old.title} stays there. `memex export` can fetch it later.")
        raise


def warn_of_keys(store: KeyStore, login: Login) -> None:
    if not all(key.revoked for key in store.keys()):  # noqa: SIM118
        complain(
            f"{login.title} has a team server's keys. Their holders can read all that is kept "
            "there directly, also handoffs, the text of comments and signatures. To keep those "
            "here, run `memex init --neo4j-uri none` and `memex team join URL` instead."
        )


def _carry(library: Library, projects: list[str], old: Login, new: Login) -> None:
    """All but the graph, which is derived again. The old store keeps its copy."""
    from memex_v1.code.quoting import counted
    from memex_v1.knowledge.transfer import exporting, importing, lines

    source, target = library.store_at(old), library.store_at(new)
    stores = dict.fromkeys(set(projects) & set(source.projects()), source)
    with TemporaryFile(dir=library.home) as file:
        exporting.export(stores, False, file)
        file.seek(0)
        outcomes = importing.merge(lambda _: target, library.home, lines.read(file))
    if facts := sum(outcome.facts for outcome in outcomes):
        say(f"Copied {counted(facts, 'fact')} there from {old.title}.")
