"""Add replay cases to an application's list, so many for each topic."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from bench import case_files, django_mining, service_mining
from bench.judges import judge_for
from bench.languages import GO, main_language
from bench.replay_cases import Case
from bench.replay_commit import Commit
from bench.replay_mining import RECENT_COMMITS, recent_commits
from bench.repositories import cases_of
from bench.tools import BenchError
from bench.tree import scratch_copy

_MOST_FILES = 60
_SOURCE = re.compile(r"\.(py|go|proto)$|templates/")


def main(
    clone: Annotated[Path, typer.Argument(exists=True, resolve_path=True)],
    slug: Annotated[str, typer.Argument(help="OWNER/NAME, which names the list in bench/cases.")],
    only: Annotated[
        list[str] | None,
        typer.Argument(help="Only these commits. FIRST-LAST lands several as one."),
    ] = None,
    hold: Annotated[int, typer.Option(help="Breaking edits for each topic.")] = 8,
    safe: Annotated[int, typer.Option(help="Safe edits for each topic.")] = 8,
    commits: Annotated[int, typer.Option(help="How far back.")] = RECENT_COMMITS,
    touching: Annotated[str, typer.Option(help="Only commits that change such paths.")] = "*",
) -> None:
    """Mine a Django project, whose tests it runs, or a Go service with protobuf."""
    file, wanted = cases_of(slug), {"hold": hold, "pass": safe}
    known = case_files.load(file, Case) if file.exists() else []
    counts = Counter((case.expect, case.topic) for case in known)
    with scratch_copy(clone) as tree, judge_for(language := main_language(tree)) as judge:
        find = service_mining.cases if language is GO else django_mining.cases
        fitting = set(tree.git("rev-list", "HEAD", "--", touching).split())
        fitting -= {case.commit for case in known}
        for span in only or filter(fitting.__contains__, recent_commits(tree, commits)):
            first, _, last = span.partition("-")
            parent, commit_id = tree.git("rev-parse", f"{first}^", last or first).split()
            files = list(filter(_SOURCE.search, tree.changed(parent, commit_id, "MD")))
            if not 0 < len(files) <= _MOST_FILES:
                continue
            commit = Commit(tree, judge, slug, parent, commit_id, files)
            try:
                found = list(find(commit, lambda kind, topic: counts[kind, topic] < wanted[kind]))
            except BenchError as error:  # a partial clone may lack a commit's files
                typer.echo(f"skipped {commit_id[:10]}: {error}")
                continue
            for case in found:
                counts[case.expect, case.topic] += 1
                case_files.append(case, file)
                typer.echo(f"{case.expect}, {case.topic}: {case}")
