"""Tell, with no parse, that nothing an edit could rest on has changed behind the agent's back."""

from collections.abc import Sequence

from memex_v1.code import lockfiles
from memex_v1.code.languages import MANIFESTS, language_of
from memex_v1.code.lines import non_blank
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import CleanCheck, Grounding
from memex_v1.repo.content import NO_VIEW

_BYTES_PER_READ = 1_000  # of edited files, whose parse costs several times as much as one read
_LARGE_BYTES = 50_000


def can_skip_checks(context: CheckContext, groundings: Sequence[Grounding]) -> bool:
    """Whether the checks of code would find nothing. It is asked only where they would cost more.

    All that the agent saw must be on the disk as it saw it, and it must have seen the whole of
    each file that has changed since the session began.
    """
    size = _size(groundings)
    reads = size // _BYTES_PER_READ
    if size < _LARGE_BYTES or len(context.seen) > reads or context.view is NO_VIEW:
        return False
    if not all(seen.is_one_version for seen in context.seen.values()):
        return False
    views = {reading.view for seen in context.seen.values() for reading in seen.readings}
    suspects = [
        (view, path)
        for view in map(context.content.view, sorted({context.start.id, *views}))
        for path in context.worktree.changed(view, context.view)
        if _bears_on_code(path)
    ]
    if len({path for _, path in suspects}) > reads:
        return False
    if any(context.peek(path).version != s.latest.version for path, s in context.seen.items()):
        return False
    known = {path for path in {path for _, path in suspects} if _is_wholly_seen(context, path)}
    return all(
        context.worktree.source(view, path).version == context.peek(path).version
        for view, path in suspects
        if path not in known
    )


def note_clean(context: CheckContext, groundings: Sequence[Grounding]) -> None:
    """Note what the checks of a large edit have read, and found nothing in."""
    if _size(groundings) >= _LARGE_BYTES and context.view is not NO_VIEW:
        clean = CleanCheck(context.view, context.versions_read)
        for grounding in groundings:
            grounding.clean_check = clean


def is_still_clean(context: CheckContext, groundings: Sequence[Grounding]) -> bool:
    """Whether an edit's checks found nothing, and the edit is all that has happened since."""
    clean = groundings[0].clean_check if groundings else None
    if clean is None or any(g.clean_check is not clean for g in groundings):
        return False
    written = {g.write.path: g.write.after.version for g in groundings}
    changed = context.worktree.changed(clean.view, context.view)
    if context.view is NO_VIEW or any(p not in written and _bears_on_code(p) for p in changed):
        return False
    expected = {**clean.versions, **written}
    return all(context.peek(path).version == version for path, version in expected.items())


def _size(groundings: Sequence[Grounding]) -> int:
    return sum(len(g.write.after.text) for g in groundings if g.write.after.language)


def _bears_on_code(path: str) -> bool:
    is_manifest = path.rpartition("/")[2] in MANIFESTS
    return bool(language_of(path) or is_manifest or lockfiles.format_of(path))


def _is_wholly_seen(context: CheckContext, path: str) -> bool:
    if path not in context.seen:
        return False
    source, rows = context.last_seen(path), context.seen[path].latest.rows
    return bool(source) and not non_blank(source.lines, source.rows & ~rows)
