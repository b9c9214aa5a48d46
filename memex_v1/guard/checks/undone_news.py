"""Find someone's lines that a write from memory drops, though news has shown them in passing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from memex_v1.code.lines import diff
from memex_v1.guard.checks.ownership import Ownership, foreign_lines, rows_with
from memex_v1.guard.grounding.compare import line_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import ChangeOrigin, CodeFinding, Role


def news_undone(context: CheckContext, ownership: Ownership, write: Write) -> Iterator[CodeFinding]:
    """Yield the lines that a whole-file write drops, and that the agent knows only from news."""
    seen, now = context.seen.get(write.path), write.before
    if not (seen and seen.before_news and write.after):
        return
    old = context.content.source(seen.before_news)
    if (foreign := foreign_lines(old, now, ownership.writes(write.path))) is None:
        return
    dropped = rows_with(now, Counter(now.lines) - Counter(write.after.lines))
    lost = foreign.added & dropped & context.seen_rows(write.path, now)
    if hunks := [hunk for hunk in diff(old.lines, now.lines) if hunk.added & lost]:
        finding = line_finding(Role.OVERWRITTEN, write.path, old, now, hunks)
        # The snapshot has these lines already. With an origin, being named lifts the hold.
        origin = ChangeOrigin(str(context.worktree.root), context.start.commit, context.view.commit)
        yield replace(finding, origin=origin, remark="lines changed, as news has told")
