"""What `doctor` finds of the knowledge. It only ever warns: edits are guarded without it."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.errors import MemexError
from memex_v1.home import make_private
from memex_v1.hosts.setup.finding import Finding
from memex_v1.knowledge.aside import aside
from memex_v1.repo.location import Location

if TYPE_CHECKING:
    from memex_v1.knowledge.graph.rows import Step
    from memex_v1.knowledge.library import Library

_CHECK_SECONDS = 0.2  # for knowledge.db, whose graph alone can take seconds to read
_NETWORK_SECONDS = 2.1


def begin(
    location: Location, home: Path, warn: Callable[[Finding], None]
) -> Callable[[], list[Finding]]:
    """Start the checks that may wait for a network. What this returns gives all findings.

    Their warnings also go to `warn` as they come, from another thread.
    """
    from memex_v1.knowledge.sqlite.schema import FILE
    from memex_v1.repo.git import Git
    from memex_v1.repo.identity import project_id

    if not ((home / FILE).exists() or os.environ.get("NEO4J_URI")):
        return list
    id = project_id(location, Git(location))
    if (local := _file(home / FILE, id)).status != "ok":
        return lambda: [local]

    def told(finding: Finding) -> Finding:
        if finding.status != "ok":
            warn(finding)
        return finding

    remote = aside(lambda: [*map(told, _remote(home, id))])
    return lambda: [local, *remote.result()]


def _remote(home: Path, id: str) -> Iterator[Finding]:
    from memex_v1.knowledge.library import Library, explained
    from memex_v1.knowledge.team.joining import diagnose

    with explained(home), closing(Library(home)) as library:
        if found := diagnose(library, id):
            yield Finding("team", "ok" if found[0] else "warn", found[1])
        try:
            yield from _neo4j(library, id)
        except MemexError as error:
            yield Finding("neo4j", "warn", str(error))


def _neo4j(library: Library, id: str) -> Iterator[Finding]:
    from memex_v1.knowledge.choice import SQLITE, WAY_OUT

    if (login := library.logins.of(id)) == SQLITE:
        return
    if not (library.logins.is_stored(id) or login.trouble):
        yield Finding(
            "neo4j",
            "warn",
            f"NEO4J_URI makes the tools use {login.title}, and the daemon, which has no such "
            f"variable, uses {library.logins.stored(id).title}.",
            f"`memex init` moves the project there. {WAY_OUT}",
        )
    store = library.store_of(id)
    try:
        aside(store.check).result(_NETWORK_SECONDS)
    except TimeoutError:
        yield Finding("neo4j", "warn", f"{login.title} does not answer.", "Check the network.")
    else:
        yield Finding("neo4j", "ok", f"{login.title} answers, and there {_graph(store.tip(id))}.")


def _file(file: Path, id: str) -> Finding:
    from memex_v1.knowledge.choice import SQLITE, Logins
    from memex_v1.knowledge.registry import Registry
    from memex_v1.knowledge.sqlite import SqliteStore, failure
    from memex_v1.repo.database import decoding

    try:
        with decoding():
            is_whole = not file.exists() or _check_pages(file)
            with closing(SqliteStore.open(make_private(file.parent), patience=1)) as store:
                tip, login = store.tip(id), Logins(file.parent, Registry(store.database)).stored(id)
    except MemexError as error:  # a newer memex wrote it
        return Finding("knowledge", "warn", str(error))
    except sqlite3.DatabaseError as error:
        problem = f"{file} cannot be read, and has been left as it is."
        return Finding("knowledge", "warn", problem, str(failure(file.parent, error)))
    state = "is sound" if is_whole else "is sound as far as a quick check reads"
    project = f"The project is {id}" if id else "This repository has no project yet"
    graph = _graph(tip) if login == SQLITE else f"it is kept in {login.title}"
    return Finding("knowledge", "ok", f"{file.name} {state}. {project}, and {graph}.")


def _graph(tip: Step | None) -> str:
    if tip is None:
        return "its graph is not built; `memex init` or the first tool call builds it"
    return f"its graph is at commit {tip.commit[:9]}"


def _check_pages(file: Path) -> bool:
    """Raises on damage. False if time ran out; the acts, which cannot be made again, come first."""
    deadline = time.monotonic() + _CHECK_SECONDS
    with reading(file) as database:
        sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
        tables = [name for (name,) in database.execute(f"{sql} ORDER BY name != 'acts', rowid")]
        database.set_progress_handler(lambda: time.monotonic() > deadline, 1_000)
        for table in sorted(tables, key=lambda name: name.startswith(("node", "edge", "module"))):
            try:
                found = database.execute("SELECT * FROM pragma_quick_check(?)", [table]).fetchone()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                    return False
                raise
            if found != ("ok",):
                raise ValueError(found)
    return True


def reading(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", 1, uri=True))
