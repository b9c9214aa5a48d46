"""Locked packages that an edit imports, and whose version changed during the session."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from memex_v1.code import lockfiles
from memex_v1.code.changes import Change
from memex_v1.code.language import Language
from memex_v1.code.languages import language_named, language_of
from memex_v1.code.lines import rows_of
from memex_v1.code.outline import MODULE, Chain, Kind, Outline, Reference, qualify
from memex_v1.code.source import Source
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.verdict.finding import Extent, Finding, Region, Role
from memex_v1.guard.verdict.policy import judge


def upgraded(
    context: CheckContext, path: str, outline: Outline, references: Sequence[Reference]
) -> Iterator[Finding]:
    """No lock file is parsed, and no name is resolved, unless one of them has changed."""
    language = language_named(language_of(path) or "")
    ecosystem = lockfiles.ecosystem_of(language.name) if language else None
    if language is None or ecosystem is None:
        return
    imports = sorted({found for r in references if (found := _imported(outline, r, ecosystem))})
    settled: set[str] = set()  # the nearest lock that pins a package speaks for it
    for lock, format in _changed_locks(context, path, ecosystem) if imports else ():
        pins = lockfiles.pins(format, context.now(lock).text)
        for specifier, *members in imports:
            package = next(
                filter(pins.__contains__, lockfiles.providers(ecosystem, specifier, members)), None
            )
            if (
                package
                and package not in settled
                and _is_foreign(context, language, specifier, path)
            ):
                settled.add(package)
                yield from _upgrade(context, lock, format, package)


def _imported(outline: Outline, reference: Reference, ecosystem: str) -> Chain:
    """The module that a reference starts from, and the names that follow."""
    chain, scope = reference.chain, reference.scope
    while scope and qualify(scope, chain[0]) not in outline.symbols:
        scope = scope.rpartition(".")[0]
    if symbol := outline.symbols.get(qualify(scope, chain[0])):
        if symbol.kind is not Kind.IMPORT:
            return ()
        chain = (*symbol.type, *chain[1:])
    # Rust names a crate without importing it.
    is_module = chain[0].startswith(MODULE) or (ecosystem == "rust" and len(chain) > 1)
    specifier = chain[0].removeprefix(MODULE)
    return (specifier, *chain[1:]) if is_module and not specifier.startswith((".", "<")) else ()


def _changed_locks(
    context: CheckContext, path: str, ecosystem: str
) -> Iterator[tuple[str, lockfiles.LockfileFormat]]:
    """Those in the folders above a file, the nearest first."""
    worktree, folder = context.worktree, path
    while folder:
        folder = posixpath.dirname(folder)
        names = [*worktree.disk.entries(folder)]
        if "requirements" in names:
            below = worktree.disk.entries(posixpath.join(folder, "requirements"))
            names += (f"requirements/{name}" for name in below)
        for name in sorted(names, key=lambda name: name.endswith(".txt")):
            format, lock = lockfiles.format_of(name), posixpath.join(folder, name)
            if format and format.ecosystem == ecosystem:
                first = worktree.source(context.start, lock)
                if first and worktree.tracker.outdated({lock: first.version}):
                    yield lock, format


def _is_foreign(context: CheckContext, language: Language, specifier: str, path: str) -> bool:
    return language.locate(specifier, path, context.present.files) is None


def _upgrade(
    context: CheckContext, lock: str, format: lockfiles.LockfileFormat, package: str
) -> Iterator[Finding]:
    """From the version that the agent last saw, or else the one that its session began with."""

    def pins_in(source: Source) -> list[lockfiles.Pin]:
        return lockfiles.pins(format, source.text).get(package, [])

    old, new = context.worktree.source(context.start, lock), context.now(lock)
    if seen_file := context.seen_files.get(lock):
        last = context.content.source(seen_file.latest.version)
        old = last if any(seen_file.latest.seen >> pin.row & 1 for pin in pins_in(last)) else old
    gone, come = _lacking(pins_in(old), pins_in(new)), _lacking(pins_in(new), pins_in(old))
    if gone and come:
        before = Region(lock, old, rows_of(pin.row for pin in gone))
        after = Region(lock, new, rows_of(pin.row for pin in come))
        verdict = judge(Role.DEPENDENCY, Extent.USE, Change.BODY)
        remark = f"{package} went from {_versions(gone)} to {_versions(come)}"
        yield Finding(Role.DEPENDENCY, Extent.USE, Change.BODY, before, after, verdict, remark)


def _lacking(pins: list[lockfiles.Pin], others: list[lockfiles.Pin]) -> list[lockfiles.Pin]:
    versions = {pin.version for pin in others}
    return [pin for pin in pins if pin.version not in versions]


def _versions(pins: list[lockfiles.Pin]) -> str:
    return " and ".join(dict.fromkeys(pin.version[:60] for pin in pins[:3]))
