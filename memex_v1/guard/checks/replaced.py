"""Find changes in the symbols and lines that an edit replaces."""

from collections.abc import Iterator, Sequence
from functools import partial

from memex_v1.code.changes import Change
from memex_v1.code.lines import Hunk, Rows, diff, join, map_rows, removed
from memex_v1.code.outline import Kind
from memex_v1.code.source import Source
from memex_v1.guard.checks import file_diff
from memex_v1.guard.checks.holders import Ignored, is_among_members, sets_lost_member
from memex_v1.guard.checks.independence import TwoChanges, is_among
from memex_v1.guard.grounding.compare import compare_symbol
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import seen_definition
from memex_v1.guard.verdict.finding import CodeFinding, Role, Trait


def replaced_symbols(
    context: CheckContext, groundings: Sequence[Grounding]
) -> Iterator[CodeFinding]:
    for grounding in groundings:
        write, path = grounding.write, grounding.write.origin.path
        file, now = context.seen.get(path), context.now(path)
        is_current = file and file.is_one_version and file.latest.version == now.version
        if is_current or not (file and write.after):
            continue
        for name in sorted(grounding.written):
            seen = seen_definition(context, path, name)
            if seen is None or seen.symbol.kind is Kind.IMPORT:
                continue
            if finding := compare_symbol(context, Role.REPLACED, path, seen):
                yield _with_independence(finding, write)
        if now.version == write.base.version:
            narrow = partial(_rested_on, context, write)
            yield from file_diff.changed_lines(context, Role.REPLACED, path, narrow)


def _with_independence(finding: CodeFinding, write: Write) -> CodeFinding:
    is_gone = finding.change in (Change.REMOVED, Change.RENAMED, Change.MOVED)
    if is_gone or finding.new.source.version != write.base.version:
        return finding
    # The members that the edit replaces or uses have their own findings.
    if is_among_members(finding, Ignored.DATA | Ignored.PARAMETERS):
        return finding.with_trait(Trait.HARMLESS, not sets_lost_member(finding, write))
    both = TwoChanges(finding, write)
    if both.is_harmless():
        return finding.with_trait(Trait.HARMLESS, True)
    return finding.with_trait(
        Trait.FAR_APART, finding.change is Change.BODY and both.is_far_apart()
    )


def _rested_on(context: CheckContext, write: Write, hunks: list[Hunk]) -> list[Hunk]:
    """Keep the hunks in the lines that an edit replaces, or that declare the names that it uses.

    As with symbols, a name is looked up twice: for what it meant, and for what it will get.
    """
    meant = got = 0
    if write.base.language:
        old = context.believed(write.origin.path)
        meant = _declarations(old, _believed_result(old, write))
        got = _declarations(write.base, write.after)
    replaced = removed(write.hunks)
    return [h for h in hunks if is_among(h, replaced) or h.removed & meant or h.added & got]


def _declarations(source: Source, edited: Source) -> Rows:
    """Return the rows of `source` that declare the local names in the new lines of `edited`."""
    back = diff(edited.lines, source.lines)
    return map_rows(edited.declarations(removed(back)), back)


def _believed_result(old: Source, write: Write) -> Source:
    """Return the edited file as if nothing else had changed. Unlike a merge's, hunks may adjoin."""
    lines, before, after = list(write.base.lines), old.lines, write.after.lines
    splices = [(a, b, after[c:d]) for a, b, c, d in write.hunks]
    splices += [
        (a, b, before[c:d])
        for a, b, c, d in diff(lines, before)
        if not any(own.start < b and a < own.end for own in write.hunks)
    ]
    for start, end, text in sorted(splices, reverse=True):
        lines[start:end] = text
    return Source(old.format, join(lines))
