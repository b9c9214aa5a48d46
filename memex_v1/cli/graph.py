import os
from pathlib import Path
from typing import Annotated

import typer

from memex_v1.cli._support.options import HERE, Repo, locate_repo
from memex_v1.cli._support.projects import open_projects
from memex_v1.cli._support.terminal import complain, progress_bar, say
from memex_v1.code.quoting import counted
from memex_v1.util.errors import MemexError

Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")]


def graph(output: Output = Path("graph.html"), repo: Repo = HERE) -> None:
    """Write the graph as one web page that works offline.

    It shows clusters, files, symbols and facts. It has paths, signatures and the text of facts, so
    share it as you would the code.
    """
    from memex_v1.knowledge.background.jobs import refresh
    from memex_v1.knowledge.clusters.overrides import read_overrides
    from memex_v1.repo.config import read_config
    from memex_v1.serve.page.data import page_data
    from memex_v1.serve.page.document import render

    location, output = locate_repo(repo), output.expanduser()
    if output.is_dir():
        raise MemexError(f"{output} is a folder. Give --output a file: {output / 'graph.html'}")
    _check_replaceable(output)
    with open_projects() as manager:
        disk = manager.project(location).worktree.disk
        if problem := read_config(disk).problem:
            raise MemexError(f"{problem}. No page was written: it might show excluded files.")
        if problem := read_overrides(disk).problem:
            complain(problem)
        with progress_bar() as progress:
            data = page_data(refresh(manager, location, progress), progress)
    page = render(data).encode()
    _check_replaceable(output)  # indexing may have taken minutes
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(page)
    except OSError as error:
        raise MemexError(f"{output} cannot be written: {error.strerror}.") from error
    counts = ", ".join(counted(len(data[f"{noun}s"]), noun) for noun in ("cluster", "file", "fact"))
    say(f"Wrote {output} ({max(len(page) / 1e6, 0.1):.1f} MB): {counts}. Open it in a browser.")


def _check_replaceable(output: Path) -> None:
    from memex_v1.serve.page.document import is_page

    if os.path.lexists(output) and not is_page(output):
        raise MemexError(
            f"{output} exists, and is not a page that memex wrote. Give --output another name, or "
            "delete that file first."
        )
