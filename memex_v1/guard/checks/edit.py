from __future__ import annotations

from collections.abc import Iterator, Sequence

from memex_v1.code.changes import Change
from memex_v1.code.outline import Reference
from memex_v1.guard.checks import dependencies, file_diff, new_callers, new_definitions
from memex_v1.guard.checks.replaced import check_replaced
from memex_v1.guard.checks.uses import Uses
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding, _question
from memex_v1.guard.verdict.finding import Finding, Role
from memex_v1.guard.verdict.policy import Verdict, judge


def check(context: CheckContext, groundings: Sequence[Grounding]) -> Iterator[Finding]:
    """Everything that an edit rests on and that has changed, before the edit is made."""
    for grounding in groundings:
        write = grounding.write
        if write.destroys:
            yield from file_diff.in_whole(context, Role.OVERWRITTEN, write.path)
        elif write.by_number:
            yield from file_diff.in_numbering(context, write)
        yield from new_definitions.duplicate_definitions(context, write, grounding.defined)
        yield from new_callers.unseen_callers(context, write)
        used = [reference for role, reference in grounding.references if role is Role.USED]
        yield from dependencies.upgraded(context, write.path, grounding.outline, used)
    yield from check_replaced(context, groundings)
    yield from check_uses(context, groundings)


def check_uses(context: CheckContext, groundings: Sequence[Grounding]) -> Iterator[Finding]:
    return (finding for _, finding in check_each_use(context, groundings))


def check_each_use(
    context: CheckContext, groundings: Sequence[Grounding]
) -> Iterator[tuple[Reference, Finding]]:
    context.edited = {grounding.write.path for grounding in groundings}
    uses = Uses(context, groundings)
    for grounding in groundings:
        asked = set()
        for role, reference in grounding.references:
            if _question(reference) in asked:
                continue
            asked.add(_question(reference))
            for finding in uses.check(grounding, role, reference):
                if role is Role.NEARBY and not _spoils(context, grounding, reference, finding):
                    finding.verdict = judge(role, finding.extent, Change.EXTENDED)
                if finding.verdict > Verdict.PASS:
                    yield reference, finding
        yield from uses.overridden(grounding)


def _spoils(
    context: CheckContext, grounding: Grounding, reference: Reference, finding: Finding
) -> bool:
    """A use on a line that came after the agent's read was written knowing of the change."""
    write = grounding.write
    seen_file = context.seen_files.get(write.path)
    pictured = context.content.source(seen_file.believed.version) if seen_file else write.base
    lines, known = write.after.lines, {line.strip() for line in pictured.lines}
    misfits = grounding.misfits(Role.NEARBY, reference, finding)
    return any(lines[use.start].strip() in known for use in misfits)
