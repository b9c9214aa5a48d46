"""Judge a change against the very uses that an edit makes of it."""

from dataclasses import replace

from memex_v1.code.changes import Change
from memex_v1.code.outline import Reference
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import CodeFinding, Role, Use


def with_uses(
    grounding: Grounding, role: Role, reference: Reference, finding: CodeFinding
) -> CodeFinding:
    """Add to a finding the uses of a name, in one scope, that its change may matter to."""
    path, lines = grounding.write.path, grounding.write.after.lines
    is_gone = finding.change in (Change.REMOVED, Change.RENAMED, Change.MOVED)
    problem = "is gone" if is_gone and role is not Role.GUESSED else ""
    uses = (
        Use(path, use.start + 1, use.scope, lines[use.start], problem)
        for use in grounding.unfit_uses(role, reference, finding)
    )
    return replace(finding, uses=tuple(uses))
