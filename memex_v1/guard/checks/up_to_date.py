"""Tell how much of a large edit could rest on what has changed behind the agent's back."""

from collections.abc import Sequence

from memex_v1.code import lockfiles
from memex_v1.code.languages import MANIFESTS, language_of
from memex_v1.code.lines import non_blank
from memex_v1.code.source import Source
from memex_v1.guard.checks.changed_words import Scope, narrowed
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import CleanCheck, Grounding
from memex_v1.repo.content import NO_VIEW

_BYTES_PER_READ = 1_000  # of edited files, whose parse costs several times as much as one read
_LARGE_BYTES = 50_000


def scope_to_check(context: CheckContext, groundings: Sequence[Grounding]) -> Scope:
    """Return what the checks of code may find something in: all, where to tell would cost more."""
    size = _size(groundings)
    older = _older_versions(context, size // _BYTES_PER_READ) if size >= _LARGE_BYTES else None
    if older is None:
        return Scope(groundings)
    return narrowed(context, groundings, older) if older else Scope((), frozenset())


def _older_versions(context: CheckContext, reads: int) -> dict[str, list[Source]] | None:
    """Return, by path, the past versions that the agent may have in mind, if `reads` are enough.

    A file has none if the agent has seen the whole of it as it is.
    """
    if len(context.seen) > reads or context.view is NO_VIEW:
        return None
    views = {reading.view for seen in context.seen.values() for reading in seen.readings}
    suspects = [
        (view, path)
        for view in map(context.content.view, sorted({context.start.id, *views}))
        for path in context.changed_since(view)
        if _bears_on_code(path)
    ]
    if len(paths := {path for _, path in suspects}) > reads:
        return None
    older: dict[str, dict[str, Source]] = {}
    for path, seen in context.seen.items():
        if not seen.is_one_version or context.peek(path).version != seen.latest.version:
            versions = (rows.version for rows in (seen.latest, seen.believed, *seen.stale.values()))
            older[path] = {version: context.content.source(version) for version in versions}
    known = {path for path in paths if path not in older and _is_wholly_seen(context, path)}
    for view, path in (suspect for suspect in suspects if suspect[1] not in known):
        source = context.worktree.source(view, path)
        if source.version != context.peek(path).version:
            older.setdefault(path, {})[source.version] = source
    return {path: list(sources.values()) for path, sources in older.items()}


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
    changed = context.changed_since(clean.view)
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
