"""Test and build runs, whose results expire when someone else changes the source."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from memex_v1.code import quoting
from memex_v1.code.changes import is_cosmetic
from memex_v1.code.languages import language_of
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.checks.ownership import foreign_lines, own_steps
from memex_v1.guard.session.recorder import Recorder
from memex_v1.guard.snapshot.snapshot import Snapshot
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_KEPT = 3  # runs
_NAMED = 5  # files
_COMPARED = 60


def note(snapshot: Snapshot, command: str, view: str) -> None:
    earlier = [(other, at) for other, at in snapshot.runs.items() if other != command]
    snapshot.runs = dict([*earlier, (command, view)][-_KEPT:])


def expire(recorder: Recorder, worktree: Worktree, now: View) -> str:
    """Forget the runs that have expired, and return the notice that says so."""
    snapshot, commands = recorder.agent.snapshot(worktree), []
    paths: dict[str, None] = {}
    for command, view in list(snapshot.runs.items()):
        changed = _changed_by_others(recorder, worktree, worktree.content.view(view), now)
        if some := dict.fromkeys(islice(changed, _NAMED + 1)):
            commands.append(quoting.quote(command))
            paths |= some
            del snapshot.runs[command]
    if not commands:
        return ""
    listed = ", ".join(map(quoting.name, list(paths)[:_NAMED]))
    more = " and more" if len(paths) > _NAMED else ""  # they are not all looked for
    opening = f"memex: besides your own edits, {listed}{more} changed after you ran:"
    return "\n".join([opening, *commands, "Run it again before you rely on its result."])


def _changed_by_others(
    recorder: Recorder, worktree: Worktree, then: View, now: View
) -> Iterator[str]:
    excluded = recorder.places.config(worktree).exclude.match_file
    changed = sorted(worktree.changed(then, now))
    sources = (p for p in changed if language_of(p) and not is_generated(p) and not excluded(p))
    for path in islice(sources, _COMPARED):
        old, new = worktree.source(then, path), worktree.source(now, path)
        own = own_steps(recorder, worktree, path, whole_session=True)
        if foreign_lines(old, new, own) and not is_cosmetic(old, new):
            yield path
