"""Run the checks on an effect, predicted or observed. A new one is added here."""

from collections.abc import Iterator, Sequence

from memex_v1.code.lines import removed
from memex_v1.guard.checks import file_diff
from memex_v1.guard.checks.breaks import breaks_in_edit
from memex_v1.guard.checks.completeness import mark_matched, missing_members
from memex_v1.guard.checks.dependencies import upgraded_packages
from memex_v1.guard.checks.new_callers import unseen_callers
from memex_v1.guard.checks.new_definitions import duplicate_definitions
from memex_v1.guard.checks.ownership import Ownership, mark_own
from memex_v1.guard.checks.replaced import replaced_symbols
from memex_v1.guard.checks.scripted import unseen_changes
from memex_v1.guard.checks.series import taken_here
from memex_v1.guard.checks.uncommitted_work import foreign_work, is_only_named
from memex_v1.guard.checks.undone_news import news_undone
from memex_v1.guard.checks.up_to_date import is_still_clean, note_clean, scope_to_check
from memex_v1.guard.checks.uses import changed_uses_in
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.effect import Effect
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import CodeFinding, Finding


def check_effect(context: CheckContext, ownership: Ownership, effect: Effect) -> Iterator[Finding]:
    """Yield all that an effect rests on and that has changed, and the work that it takes away.

    `context` has the files as they were before the effect.
    """
    yield from foreign_work(context, ownership, effect)
    for write in (grounding.write for grounding in effect.groundings):
        if write.destroys and (write.after or not is_only_named(context, write.path)):
            found = file_diff.overwritten(context, write.path)
            # A text that the agent wrote from memory would undo what its own commands did, too.
            is_from_memory = write.after and context.seen_rows(write.path, write.before)
            yield from found if is_from_memory else mark_own(context, ownership, found)
            yield from news_undone(context, ownership, write)
        elif write.by_number:
            yield from file_diff.shifted(context, write)
    for path in effect.replaced:
        if not is_only_named(context, path):
            yield from mark_own(context, ownership, file_diff.overwritten(context, path))
    for path in effect.scripted:
        yield from unseen_changes(context, ownership, path)
    if groundings := effect.groundings:
        stale = list(mark_matched(context, groundings, _stale_code(context, effect)))
        stale += missing_members(context, groundings, ownership)
        if not stale:
            note_clean(context, groundings)
        yield from mark_own(context, ownership, stale)
        yield from breaks_in_edit(context, ownership, groundings)
        yield from taken_here(context, ownership, groundings)


def check_again(
    context: CheckContext,
    ownership: Ownership,
    groundings: Sequence[Grounding],
    raced: Sequence[Grounding],
) -> Iterator[CodeFinding]:
    """Check an edit that has been made. Someone else has also written the files of `raced`."""
    if is_still_clean(context, groundings):
        return iter(())
    scope = scope_to_check(context, groundings)
    found = [*changed_uses_in(context, scope), *replaced_symbols(context, raced)]
    for grounding in scope.groundings:
        found += unseen_callers(context, grounding.write)
    return mark_own(context, ownership, mark_matched(context, groundings, found))


def _stale_code(context: CheckContext, effect: Effect) -> Iterator[CodeFinding]:
    scope = scope_to_check(context, effect.groundings)
    if not (groundings := scope.groundings):
        return
    rewritten = {path: context.now(path).rows for path in effect.scripted}
    rewritten |= {g.write.path: removed(g.write.hunks) for g in effect.groundings}
    for grounding in groundings:
        yield from duplicate_definitions(context, grounding)
        for caller in unseen_callers(context, grounding.write):
            if caller.new.rows & ~rewritten.get(caller.path, 0):  # or the same call mends it
                yield caller
        yield from upgraded_packages(context, grounding)
    yield from replaced_symbols(context, groundings)
    yield from changed_uses_in(context, scope)
