"""At the end of a turn: does the code that the agent wrote in it still fit what it uses?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.code.lines import Rows, added, carry, diff
from memex_v1.guard import grounding
from memex_v1.guard.draft import Place, Write
from memex_v1.guard.findings import Finding
from memex_v1.guard.grounding import Grounding
from memex_v1.guard.ledger import Way, Writing
from memex_v1.guard.policy import Role
from memex_v1.guard.scene import Scene

_NAMED = 5


class BrokenUse(NamedTuple):
    path: str
    scope: str  # the agent's symbol
    finding: Finding


def words(uses: Sequence[BrokenUse]) -> tuple[str, str]:
    """How the notice opens and closes."""
    named = dict.fromkeys(
        " in ".join(map(quoting.name, filter(None, (use.scope, use.path)))) for use in uses
    )
    listed = quoting.listed(list(named), _NAMED)
    return (
        f"before you finish: what you wrote in {listed} uses code that has changed since.",
        "Bring it up to date, or tell the user why it can stay.",
    )


def undermined(scene: Scene, writings: Sequence[Writing]) -> Iterator[BrokenUse]:
    for path, rows in _standing(scene, writings).items():
        now, place = scene.now(path), Place(scene.worktree, path)
        uses = [(Role.USED, reference) for reference in now.references(rows)]
        scopes = {reference.scope for _, reference in uses}
        standing = Grounding(Write(place, now, place, now, now), now.outline, scopes, uses)
        for reference, finding in grounding.check_each_use(scene, [standing]):
            if finding.change.breaks:
                yield BrokenUse(path, reference.scope, finding)


def _standing(scene: Scene, writings: Sequence[Writing]) -> dict[str, Rows]:
    """The rows that the agent wrote, as far as nobody has rewritten them since."""
    written: dict[str, tuple[list[str], Rows]] = {}
    for writing in (w for w in writings if w.root == str(scene.worktree.root)):
        if writing.way is Way.EDIT or writing.path in written:
            before, after = (scene.content.source(v).lines for v in (writing.before, writing.after))
            last, rows = written.get(writing.path, (before, 0))
            rows, hunks = carry(rows, diff(last, before)), diff(before, after)
            # Its lines stay its own when its formatter rewrites them.
            own = (hunk for hunk in hunks if writing.way is Way.EDIT or hunk.removed & rows)
            written[writing.path] = after, carry(rows, hunks) | added(own)
    return {
        path: carry(rows, diff(last, scene.now(path).lines))
        for path, (last, rows) in written.items()
    }
