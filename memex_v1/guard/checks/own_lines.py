"""At the end of a turn: does the code that the agent wrote in it still fit what it uses?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.code.lines import Rows, added, diff, map_rows
from memex_v1.guard.checks.edit import check_each_use
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.history.write_log import WriteKind, WriteRecord
from memex_v1.guard.verdict.finding import Finding, Role

_NAMED = 5


class ChangedUse(NamedTuple):
    path: str
    scope: str  # the agent's symbol
    finding: Finding


def words(uses: Sequence[ChangedUse]) -> tuple[str, str]:
    """How the notice opens and closes."""
    named = dict.fromkeys(
        " in ".join(map(quoting.name, filter(None, (use.scope, use.path)))) for use in uses
    )
    listed = quoting.listed(list(named), _NAMED)
    return (
        f"before you finish: what you wrote in {listed} uses code that has changed since.",
        "Bring it up to date, or tell the user why it can stay.",
    )


def changed_uses(context: CheckContext, records: Sequence[WriteRecord]) -> Iterator[ChangedUse]:
    for path, rows in _standing(context, records).items():
        now, place = context.now(path), WorktreeFile(context.worktree, path)
        uses = [(Role.USED, reference) for reference in now.references(rows)]
        scopes = {reference.scope for _, reference in uses}
        standing = Grounding(Write(place, now, place, now, now), now.outline, scopes, uses)
        for reference, finding in check_each_use(context, [standing]):
            if finding.change.breaks:
                yield ChangedUse(path, reference.scope, finding)


def _standing(context: CheckContext, records: Sequence[WriteRecord]) -> dict[str, Rows]:
    """The rows that the agent wrote, as far as nobody has rewritten them since."""
    written: dict[str, tuple[list[str], Rows]] = {}
    for writing in (w for w in records if w.root == str(context.worktree.root)):
        if writing.kind is WriteKind.EDIT or writing.path in written:
            before, after = (
                context.content.source(v).lines for v in (writing.before, writing.after)
            )
            last, rows = written.get(writing.path, (before, 0))
            rows, hunks = map_rows(rows, diff(last, before)), diff(before, after)
            # Its lines stay its own when its formatter rewrites them.
            own = (hunk for hunk in hunks if writing.kind is WriteKind.EDIT or hunk.removed & rows)
            written[writing.path] = after, map_rows(rows, hunks) | added(own)
    return {
        path: map_rows(rows, diff(last, context.now(path).lines))
        for path, (last, rows) in written.items()
    }
