"""How `init` and `install` put a project in another store."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from memex_v1.cli.knowledge import opened
from memex_v1.cli.terminal import complain, say
from memex_v1.repo.location import Location

if TYPE_CHECKING:
    from memex_v1.knowledge.choice import Login
    from memex_v1.knowledge.library import Library


def is_asked(uri: str | None, env_file: Path | None) -> bool:
    return uri is not None or env_file is not None or bool(os.environ.get("NEO4J_URI", "").strip())


def settle(location: Location | None, login: Login | None, strictly: bool = False) -> None:
    """Store what the flags or the environment choose, since the daemon has neither.

    With no location it is for every project. A server that is down is an error only `strictly`.
    """
    from memex_v1.knowledge.choice import EVERY, SQLITE
    from memex_v1.knowledge.store import Unavailable
    from memex_v1.repo import identity
    from memex_v1.repo.git import Git

    project = identity.establish(location, Git(location)) if location else EVERY
    with opened(login=login) as library:
        logins = library.logins
        old, new = logins.stored(project), logins.of(project)
        moving = [project] if location else logins.undecided(library.local.projects())
        if strictly:
            library.store_at(new).check()
        logins.keep(project, new)
        whose = f"The knowledge of {project}" if location else "By default, knowledge"
        say(f"{whose} is kept in {new.title}.")
        try:
            library.store_at(new).check()
            if old.place != new.place:
                _carry(library, moving, old, new)
        except Unavailable as error:
            complain(f"{error} Edits are guarded all the same.")
            if old.place not in (new.place, SQLITE.place):
                complain(f"What is in {old.title} stays there. `memex export` can fetch it later.")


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
