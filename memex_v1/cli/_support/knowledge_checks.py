"""What `doctor` finds of the knowledge. It only ever warns: edits are guarded without it."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from memex_v1.hosts.install.host import Diagnostic
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError
from memex_v1.util.home import make_private
from memex_v1.util.threads import run_detached

if TYPE_CHECKING:
    from memex_v1.knowledge.model.rows import HistoryStep
    from memex_v1.knowledge.projects.manager import ProjectManager

_CHECK_SECONDS = 0.2  # for knowledge.db, whose graph alone can take seconds to read
_NETWORK_SECONDS = 2.1


def start(
    location: Location, home: Path, warn: Callable[[Diagnostic], None]
) -> Callable[[], list[Diagnostic]]:
    """Start the checks that may wait for a network. What this returns gives all findings.

    Their warnings also go to `warn` as they come, from another thread.
    """
    from memex_v1.knowledge.storage.sqlite.schema import FILE
    from memex_v1.repo.git import Git
    from memex_v1.repo.identity import project_id

    if not ((home / FILE).exists() or os.environ.get("NEO4J_URI")):
        return list
    id = project_id(location, Git(location))
    if (local := _file(home / FILE, id)).status != "ok":
        return lambda: [local]

    def told(finding: Diagnostic) -> Diagnostic:
        if finding.status != "ok":
            warn(finding)
        return finding

    remote = run_detached(lambda: [*map(told, _remote(home, id))])
    return lambda: [local, *remote.result()]


def _remote(home: Path, id: str) -> Iterator[Diagnostic]:
    from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors
    from memex_v1.knowledge.team.membership import diagnose

    with friendly_errors(home), closing(ProjectManager(home)) as manager:
        if found := diagnose(manager, id):
            yield Diagnostic("team", "ok" if found[0] else "warn", found[1])
        try:
            yield from _neo4j(manager, id)
        except MemexError as error:
            yield Diagnostic("neo4j", "warn", str(error))


def _neo4j(manager: ProjectManager, id: str) -> Iterator[Diagnostic]:
    from memex_v1.knowledge.storage.config import OPT_OUT_HINT, SQLITE

    if (login := manager.store_configs.of(id)) == SQLITE:
        return
    if not (manager.store_configs.is_stored(id) or login.trouble):
        yield Diagnostic(
            "neo4j",
            "warn",
            f"NEO4J_URI makes the tools use {login.title}, and the daemon, which has no such "
            f"variable, uses {manager.store_configs.stored(id).title}.",
            f"`memex init` moves the project there. {OPT_OUT_HINT}",
        )
    store = manager.store_of(id)
    try:
        run_detached(store.check).result(_NETWORK_SECONDS)
    except TimeoutError:
        yield Diagnostic("neo4j", "warn", f"{login.title} does not answer.", "Check the network.")
    else:
        yield Diagnostic(
            "neo4j", "ok", f"{login.title} answers, and there {_graph(store.tip(id))}."
        )


def _file(file: Path, id: str) -> Diagnostic:
    from memex_v1.knowledge.storage.config import SQLITE, StoreConfigs
    from memex_v1.knowledge.storage.registry import Registry
    from memex_v1.knowledge.storage.sqlite.store import SqliteStore, explain_sqlite_error
    from memex_v1.repo.database import bad_rows_as_corruption

    try:
        with bad_rows_as_corruption():
            is_whole = not file.exists() or _check_pages(file)
            with closing(SqliteStore.open(make_private(file.parent), patience=1)) as store:
                tip, login = (
                    store.tip(id),
                    StoreConfigs(file.parent, Registry(store.database)).stored(id),
                )
    except MemexError as error:  # a newer memex wrote it
        return Diagnostic("knowledge", "warn", str(error))
    except sqlite3.DatabaseError as error:
        problem = f"{file} cannot be read, and has been left as it is."
        return Diagnostic(
            "knowledge", "warn", problem, str(explain_sqlite_error(file.parent, error))
        )
    state = "is sound" if is_whole else "is sound as far as a quick check reads"
    project = f"The project is {id}" if id else "This repository has no project yet"
    graph = _graph(tip) if login == SQLITE else f"it is kept in {login.title}"
    return Diagnostic("knowledge", "ok", f"{file.name} {state}. {project}, and {graph}.")


def _graph(tip: HistoryStep | None) -> str:
    if tip is None:
        return "its graph is not built; `memex init` or the first tool call builds it"
    return f"its graph is at commit {tip.commit[:9]}"


def _check_pages(file: Path) -> bool:
    """Raises on damage. False if time ran out; the acts, which cannot be made again, come first."""
    deadline = time.monotonic() + _CHECK_SECONDS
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
