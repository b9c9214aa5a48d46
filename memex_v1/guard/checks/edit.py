"""Run the checks of code on an edit. A new one is added here."""

from collections.abc import Iterator, Sequence

from memex_v1.guard.checks import file_diff
from memex_v1.guard.checks.dependencies import upgraded_packages
from memex_v1.guard.checks.new_callers import unseen_callers
from memex_v1.guard.checks.new_definitions import duplicate_definitions
from memex_v1.guard.checks.replaced import replaced_symbols
from memex_v1.guard.checks.uses import changed_uses
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import CodeFinding


def check_before(context: CheckContext, groundings: Sequence[Grounding]) -> Iterator[CodeFinding]:
    """Yield all that an edit rests on and that has changed, before the edit is made."""
    for grounding in groundings:
        write = grounding.write
        if write.destroys:
            yield from file_diff.overwritten(context, write.path)
        elif write.by_number:
            yield from file_diff.shifted(context, write)
        yield from duplicate_definitions(context, grounding)
        yield from unseen_callers(context, write)
        yield from upgraded_packages(context, grounding)
    yield from replaced_symbols(context, groundings)
    yield from changed_uses(context, groundings)


def check_after(
    context: CheckContext, groundings: Sequence[Grounding], raced: Sequence[Grounding]
) -> Iterator[CodeFinding]:
    """Check an edit that has been made. Someone else has also written the files of `raced`."""
    yield from changed_uses(context, groundings)
    yield from replaced_symbols(context, raced)
    for grounding in groundings:
        yield from unseen_callers(context, grounding.write)
