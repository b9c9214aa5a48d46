"""Find the lines that an agent has written, and the changes in what they use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memex_v1.code.lines import Rows, added, diff, map_rows
from memex_v1.guard.checks.breaks import as_written
from memex_v1.guard.checks.uses import changes_by_reference
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.history.write_log import SURELY_OWN, WriteRecord
from memex_v1.guard.verdict.finding import CodeFinding


class ChangedUse(NamedTuple):
    path: str
    scope: str  # the agent's symbol
    finding: CodeFinding


def uses_in_own_lines(
    context: CheckContext, records: Sequence[WriteRecord]
) -> Iterator[ChangedUse]:
    for path, rows in own_rows(context, records).items():
        grounding = as_written(context, path, rows)
        for reference, finding in changes_by_reference(context, [grounding]):
            yield ChangedUse(path, reference.scope, finding)


def own_rows(context: CheckContext, records: Sequence[WriteRecord]) -> dict[str, Rows]:
    """Return the rows that these writes added, as far as nobody has rewritten them since."""
    written: dict[str, tuple[list[str], Rows]] = {}
    for record in (record for record in records if record.root == str(context.worktree.root)):
        is_edit = record.kind in SURELY_OWN
        if is_edit or record.path in written:
            before, after = (context.content.source(v).lines for v in (record.before, record.after))
            last, rows = written.get(record.path, (before, 0))
            rows, hunks = map_rows(rows, diff(last, before)), diff(before, after)
            # Its lines stay its own when its formatter rewrites them.
            own = (hunk for hunk in hunks if is_edit or hunk.removed & rows)
            written[record.path] = after, map_rows(rows, hunks) | added(own)
    return {
        path: map_rows(rows, diff(last, context.now(path).lines))
        for path, (last, rows) in written.items()
    }
