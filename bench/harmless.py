"""Replay the harmless changes of every repository, and the breaking edits beside them."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Annotated

import typer

from bench import case_files, replay, report
from bench.replay_cases import Case
from bench.repositories import HELD_OUT, TUNING, Clones, Repository
from bench.tree import scratch_copy


class Group(StrEnum):
    TUNING = "tuning"
    HELD_OUT = "held-out"


_REPOSITORIES = {Group.TUNING: TUNING, Group.HELD_OUT: HELD_OUT}
_COLUMNS = {
    "interface only": ("signature", "type"),
    "of which signatures": ("signature",),
    "changed body": ("body",),
    "breaking": ("hold",),
}


def main(
    clones: Clones = None,
    group: Annotated[Group | None, typer.Option(help="Only these repositories.")] = None,
    language: Annotated[str, typer.Option(help="Only this one, such as Go.")] = "",
    misses: report.Misses = False,
) -> None:
    """How many edits are held that use a changed definition, and work all the same?"""
    for each in [group] if group else Group:
        chosen = [r for r in _REPOSITORIES[each] if language.lower() in ("", r.language.lower())]
        read: dict[str, list[replay.Outcome]] = {}
        unread: dict[str, list[replay.Outcome]] = {}
        for repository in chosen:
            cases = list(_cases(repository))
            with scratch_copy(repository.clone(clones), repository.head) as tree:
                read.setdefault(repository.language, []).extend(replay.replay(tree, cases, False))
                unread.setdefault(repository.language, []).extend(replay.replay(tree, cases, True))
        for title, outcomes in (("definition read", read), ("unread", unread)):
            typer.echo(f"### Edits held: {each} repositories, {title}\n\n{summary(outcomes)}\n")
            listed = [o for o in _all(outcomes.values()) if misses or o.failure]
            typer.echo("\n".join([*replay.misses(listed), ""]))


def summary(by_language: dict[str, list[replay.Outcome]]) -> str:
    rows = [
        [title, *(replay.held_share(outcomes, *labels) for labels in _COLUMNS.values())]
        for title, outcomes in (by_language | {"all": _all(by_language.values())}).items()
    ]
    return report.table(("language", *_COLUMNS), *rows)


def _all(lists: Iterable[list[replay.Outcome]]) -> list[replay.Outcome]:
    return [outcome for outcomes in lists for outcome in outcomes]


def _cases(repository: Repository) -> Iterator[Case]:
    for file in (repository.cases("-harmless"), repository.cases()):
        if file.exists():
            yield from (case for case in case_files.load(file, Case) if case.label != "pass")
