from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import HERE, DryRun, Repo
from memex_v1.cli._support.projects import open_project
from memex_v1.cli._support.terminal import progress_bar, say
from memex_v1.code import quoting
from memex_v1.code.quoting import counted, sanitized
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.clusters.clusterings import Clustering
    from memex_v1.knowledge.clusters.layout import Cluster, ClusterLayout

Rerun = Annotated[bool, typer.Option("--rerun", help="Cluster again, from the latest commit.")]

_NAME_WIDTH = 36


def cluster(rerun: Rerun = False, dry_run: DryRun = False, repo: Repo = HERE) -> None:
    """Show the project's clusters: files that belong together.

    They go by folders, and with the extra `clusters` by imports and calls too. They are made if
    there are none. To name your own, list their files in .memex/clusters.yaml, as in
    `billing: [src/billing/, src/tax.py]`.
    """
    from memex_v1.knowledge.clusters import clusterings
    from memex_v1.knowledge.clusters.layout import layout_of
    from memex_v1.knowledge.clusters.overrides import read_overrides

    with open_project(repo) as (_, project):
        if problem := read_overrides(project.worktree.disk).problem:
            raise MemexError(problem)
        with progress_bar() as progress:
            view = project.view(progress=progress)
        last = clusterings.load(project.store, project.id)
        new = clusterings.compute_latest(project.store, project.id) if rerun or not last else None
        if new and not dry_run:
            clusterings.save(project.store, project.id, new)
        layout = layout_of(view, new)
    if not layout.root.parts:
        say("There is no source file to cluster.")
        return
    say("\n".join([_heading(layout), "", *_table(layout), "", *_notes(layout)]))
    if new:
        say(f"{_difference(last, new)}{'Nothing was stored.' if dry_run else 'Stored.'}")


def _heading(layout: ClusterLayout) -> str:
    from memex_v1.knowledge.clusters.partition import LEIDEN

    root, commit = layout.root, layout.clustering.commit
    how = "Leiden" if layout.clustering.method == LEIDEN else "folders"
    size = f"{counted(len(root.parts), 'cluster')} of {counted(len(root.paths), 'file')}"
    return f"{size}, by {how} at commit {commit[:9]}." if commit else f"{size}, by {how}."


def _table(layout: ClusterLayout) -> Iterator[str]:
    from memex_v1.knowledge.clusters.folders import main_folders

    rows = [("NAME", "ID", "CODE", "TESTS", "WHERE")]
    for depth, each in _descendants(layout.root):
        counts = f"{len(each.code):,}", f"{len(each.tests):,}"
        where = ", ".join(main_folders(each.code or each.tests, layout.clustering, 3))
        rows.append(("  " * depth + sanitized(each.name), each.id, *counts, where))
    names, ids = (min(max(len(row[at]) for row in rows), _NAME_WIDTH) for at in (0, 1))
    return (f"{n:{names}}  {id:{ids}} {c:>6} {t:>6}  {where}" for n, id, c, t, where in rows)


def _descendants(parent: Cluster, depth: int = 0) -> Iterator[tuple[int, Cluster]]:
    for part in parent.parts:
        yield depth, part
        yield from _descendants(part, depth + 1)


def _notes(layout: ClusterLayout) -> Iterator[str]:
    from memex_v1.knowledge.clusters.overrides import FILE
    from memex_v1.knowledge.clusters.partition import LEIDEN, best_method

    if best_method() != LEIDEN:
        yield (
            "Without graspologic-native, new clusters are folders. For clusters by imports and "
            "calls, install the extra `memex-v1[clusters]` and run `memex cluster --rerun`."
        )
    elif not layout.clustering.commit:
        yield "Clusters are folders until the code is committed."
    for name in layout.overrides.names:
        if not any(part.name == name for part in layout.root.parts):
            yield f"In {FILE}, {quoting.name(name)} gets no source file."


def _difference(last: Clustering | None, new: Clustering) -> str:
    if not last:
        return ""
    kept = len(last.parents.keys() & new.parents.keys())
    moved = sum(last.homes.get(path, id) != id for path, id in new.homes.items())
    return (
        f"Ids: {kept:,} kept, {len(new.parents) - kept:,} new, {len(last.parents) - kept:,} gone. "
        f"{counted(moved, 'file')} moved. "
    )
