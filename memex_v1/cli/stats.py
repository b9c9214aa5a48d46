from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import HERE, AsJson, locate_repo
from memex_v1.cli._support.projects import open_projects, project_id_of
from memex_v1.cli._support.terminal import complain_once, say, say_json
from memex_v1.repo.location import Location, first_line, locate
from memex_v1.util.home import state_folder
from memex_v1.util.json_types import Json

if TYPE_CHECKING:
    from memex_v1.guard.history.verdict_log import DailyCount
    from memex_v1.knowledge.storage.registry import Checkout

Scope = Annotated[
    Path | None,
    typer.Option(
        "--repo",
        metavar="PATH",
        help="Any path inside the repository. By default this one, or all projects outside any.",
    ),
]

_PERIODS = "today", "7 days", "30 days", "lifetime"
_project_id = cache(project_id_of)


def stats(as_json: AsJson = False, repo: Scope = None) -> None:
    """Show the tools' use, the holds, and the decisions' health.

    Tokens saved is an estimate: the size of the files that an answer drew on, minus the answer.
    """
    location = locate(HERE) if repo is None else locate_repo(repo)
    report = _report(location, date.today())
    if as_json:
        say_json(report)
    else:
        say("\n".join(_lines(report, location)))


def _report(location: Location | None, today: date) -> Json:
    from memex_v1.cli._support.guard_db import open_guard_db
    from memex_v1.guard.history import verdict_log
    from memex_v1.knowledge.answers.stats import by_period

    report, checkouts = _knowledge(location, today)
    with open_guard_db() as database:
        holds = [row for row in verdict_log.daily(database) if row.verdict == "hold"]
    if location:
        roots = _own_roots({row.worktree for row in holds}, location, checkouts)
        holds = [row for row in holds if row.worktree in roots]
    return report | {"holds": by_period(holds, today, _held, "host")}


def _knowledge(location: Location | None, today: date) -> tuple[Json, list[Checkout]]:
    from memex_v1.knowledge.answers.stats import report
    from memex_v1.knowledge.projects.published import view_without_indexing
    from memex_v1.knowledge.storage.sqlite import schema
    from memex_v1.repo.content import ContentStore
    from memex_v1.repo.worktree import Worktree

    if not (state_folder() / schema.FILE).exists() and not os.environ.get("NEO4J_URI"):
        return report([], today), []
    with open_projects() as manager, ExitStack() as stack:
        checkouts = manager.registry.checkouts()
        places = {_project_id(location): location} if location else _checked_out(checkouts)
        worktrees = {
            id: stack.enter_context(closing(Worktree(place, ContentStore(), watch=False)))
            for id, place in places.items()
        }
        stores = manager.stores(places) if location else manager.stores(missed=complain_once)
        views = [view_without_indexing(stores[id], id, worktrees.get(id)) for id in stores]
        return report(views, today), checkouts


def _checked_out(checkouts: Sequence[Checkout]) -> dict[str, Location]:
    found = ((each.project, _worktree_at(each.root)) for each in reversed(checkouts))
    return {id: place for id, place in found if place and _project_id(place) == id}


def _own_roots(roots: set[Path], location: Location, checkouts: Sequence[Checkout]) -> set[Path]:
    """Select the worktree roots that belong, or once belonged, to the project at `location`."""
    id, owners = _project_id(location), {each.root: each.project for each in checkouts}
    clones = [location, *(_worktree_at(root) for root in owners if owners[root] == id)]
    unpruned = {root for clone in clones if clone for root in _linked_roots(clone)}

    def is_own(root: Path) -> bool:
        if not _worktree_at(root) and (root in unpruned or root in owners):
            return root in unpruned or owners[root] == id
        around = locate(root)  # itself, or the checkout that it was deleted from
        if around and around.common_dir == location.common_dir:
            return True
        return bool(around and id and _project_id(around.main) == id)

    return set(filter(is_own, roots))


def _linked_roots(location: Location) -> Iterator[Path]:
    """Yield the roots of the linked worktrees, even deleted ones that git has not pruned."""
    for pointer in location.common_dir.glob("worktrees/*/gitdir"):
        yield Path(os.path.normpath(pointer.parent / first_line(str(pointer)))).parent


def _worktree_at(root: Path) -> Location | None:
    return found if (found := locate(root)) and found.root == root else None


def _held(rows: Sequence[DailyCount]) -> Json:
    return {mode: sum(r.times for r in rows if r.mode == mode) for mode in ("live", "shadow")}


def _lines(report: Json, location: Location | None) -> Iterator[str]:
    projects = report["projects"]
    if location:
        yield next(iter(projects), str(location.root))
    else:
        yield f"All projects ({len(projects)})"
    yield ""
    yield _row("", _PERIODS)
    yield from _usage(list(report["usage"].values()))
    yield from _holds(list(report["holds"].values()))
    yield ""
    yield from _decisions(report["decisions"])
    if report["usage"]["lifetime"]["calls"]:
        yield "\n* An estimate: the size of the files that an answer drew on, minus the answer."


def _usage(periods: Sequence[Json]) -> Iterator[str]:
    if not periods[-1]["calls"]:
        yield _counts("Tool calls", periods, "calls")
        return
    for title, key in (("Tool calls", "calls"), ("Tokens saved*", "tokens_saved_estimate")):
        yield _counts(title, periods, key)
        yield from _parts(periods, "by_tool", key)
        yield from _parts(periods, "by_client", key, "from ")
        yield ""
    yield _counts("Tokens returned", periods, "tokens_returned")
    yield ""


def _holds(periods: Sequence[Json]) -> Iterator[str]:
    yield _counts("Edits held", periods, "live")
    yield from _parts(periods, "by_host", "live", "in ")
    if periods[-1]["shadow"]:
        yield _counts("Would be held (shadow mode)", periods, "shadow")
        yield from _parts(periods, "by_host", "shadow", "in ")


def _parts(periods: Sequence[Json], by: str, key: str, word: str = "") -> Iterator[str]:
    from memex_v1.hosts.registry import HOSTS

    ever = {name: part[key] for name, part in periods[-1][by].items() if part[key]}
    for name in sorted(ever, key=lambda name: -ever[name]):
        title = HOSTS[name].title if by == "by_host" and name in HOSTS else name
        yield _counts(f"  {word}{title}", [period[by].get(name, {}) for period in periods], key)


def _decisions(health: Json) -> Iterator[str]:
    def line(title: str, key: str) -> str:
        mined = health["mined"].get("live" if key == "unvalidated" else key)
        return _counts(title, [health], key) + (f"  ({mined:,} mined)" if mined else "")

    yield line("Live decisions", "live")
    if health["live"]:
        for key in ("validated", "unvalidated", "stale", "code_changed", "possible_conflicts"):
            yield line(f"  {key.replace('_', ' ')}", key)
    yield line("Ended decisions", "ended")
    last = health["last_review"] and datetime.fromisoformat(health["last_review"]).astimezone()
    is_due = any(health[key] for key in ("unvalidated", "code_changed", "possible_conflicts"))
    advice = "  (run `memex review`)" if is_due else ""
    yield _row("Last review", [f"{last:%Y-%m-%d}" if last else "never"]) + advice


def _counts(title: str, columns: Iterable[Json], key: str) -> str:
    return _row(title, [f"{column.get(key, 0):,}" for column in columns])


def _row(title: str, cells: Iterable[str]) -> str:
    title = title if len(title) <= 28 else f"{title[:27]}…"
    return f"{title:28}" + "".join(f" {cell:>11}" for cell in cells)
