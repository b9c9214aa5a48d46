"""`doctor`'s checks of the knowledge stores. They only warn: edits are guarded without those."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.cli._support.projects import project_id_of
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError
from memex_v1.util.home import make_private
from memex_v1.util.threads import call_with_timeout, run_detached

if TYPE_CHECKING:
    from memex_v1.knowledge.model.rows import HistoryStep
    from memex_v1.knowledge.projects.manager import ProjectManager

_PAGES_TIMEOUT = 0.2  # for knowledge.db, whose graph alone can take seconds to read
_NEO4J_TIMEOUT = 2.1


def start(
    location: Location, home: Path, warn: Callable[[Diagnostic], None]
) -> Callable[[], list[Diagnostic]]:
    """Start the checks, and return a function that waits for their results.

    Those that use the network run in another thread, which calls `warn` with each warning at once.
    """
    from memex_v1.knowledge.storage.sqlite.schema import FILE

    if not ((home / FILE).exists() or os.environ.get("NEO4J_URI")):
        return list
    id = project_id_of(location)
    if (local := _check_file(home / FILE, id)).status != "ok":
        return lambda: [local]

    def warn_early(diagnostic: Diagnostic) -> Diagnostic:
        if diagnostic.status != "ok":
            warn(diagnostic)
        return diagnostic

    remote = run_detached(lambda: [*map(warn_early, _check_remote(home, id))])
    return lambda: [local, *remote.result()]


def _check_remote(home: Path, id: str) -> Iterator[Diagnostic]:
    from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors
    from memex_v1.knowledge.team.membership import diagnose

    with friendly_errors(home), closing(ProjectManager(home)) as manager:
        if found := diagnose(manager, id):
            yield Diagnostic("team", "ok" if found[0] else "warn", found[1])
        try:
            yield from _check_neo4j(manager, id)
        except MemexError as error:
            yield Diagnostic("neo4j", "warn", str(error))


def _check_neo4j(manager: ProjectManager, id: str) -> Iterator[Diagnostic]:
    from memex_v1.knowledge.storage.config import OPT_OUT_HINT, SQLITE

    if (config := manager.store_configs.of(id)) == SQLITE:
        return
    if not (manager.store_configs.is_stored(id) or config.trouble):
        yield Diagnostic(
            "neo4j",
            "warn",
            f"NEO4J_URI makes the tools use {config.title}, and the daemon, which has no such "
            f"variable, uses {manager.store_configs.stored(id).title}.",
            f"`memex init` moves the project there. {OPT_OUT_HINT}",
        )
    store = manager.store_of(id)
    try:
        call_with_timeout(store.check, _NEO4J_TIMEOUT)
    except TimeoutError:
        yield Diagnostic("neo4j", "warn", f"{config.title} does not answer.", "Check the network.")
    else:
        message = f"{config.title} answers, and there {_graph_state(store.tip(id))}."
        yield Diagnostic("neo4j", "ok", message)


def _check_file(file: Path, id: str) -> Diagnostic:
    from memex_v1.knowledge.storage.config import SQLITE, StoreConfigs
    from memex_v1.knowledge.storage.registry import Registry
    from memex_v1.knowledge.storage.sqlite.store import SqliteStore, explain_sqlite_error
    from memex_v1.repo.database import bad_rows_as_corruption

    try:
        with bad_rows_as_corruption():
            is_whole = not file.exists() or _check_pages(file)
            with closing(SqliteStore.open(make_private(file.parent), timeout=1)) as store:
                tip = store.tip(id)
                config = StoreConfigs(file.parent, Registry(store.database)).stored(id)
    except MemexError as error:  # a newer memex wrote it
        return Diagnostic("knowledge", "warn", str(error))
    except sqlite3.DatabaseError as error:
        problem = f"{file} cannot be read, and has been left as it is."
        fix = str(explain_sqlite_error(file.parent, error))
        return Diagnostic("knowledge", "warn", problem, fix)
    state = "is sound" if is_whole else "is sound as far as a quick check reads"
    project = f"The project is {id}" if id else "This repository has no project yet"
    graph = _graph_state(tip) if config == SQLITE else f"it is kept in {config.title}"
    return Diagnostic("knowledge", "ok", f"{file.name} {state}. {project}, and {graph}.")


def _graph_state(tip: HistoryStep | None) -> str:
    if tip is None:
        return "its graph is not built; `memex init` or the first tool call builds it"
    return f"its graph is at commit {tip.commit[:9]}"


def _check_pages(file: Path) -> bool:
    """Raise on damage; False if time ran out. Fact events are irreplaceable, so they go first."""
    deadline = time.monotonic() + _PAGES_TIMEOUT
    with read_only(file) as database:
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


def read_only(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", 1, uri=True))
