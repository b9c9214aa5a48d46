"""Find locked packages that an edit imports, and whose version changed during the session."""

import posixpath
from collections.abc import Iterator

from memex_v1.code import lockfiles
from memex_v1.code.changes import Change
from memex_v1.code.languages import language_named, language_of
from memex_v1.code.lines import rows_of
from memex_v1.code.lockfiles import LockfileFormat, Pin
from memex_v1.code.outline import MODULE, Chain, Kind, Outline, Reference, qualify
from memex_v1.code.source import Source
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import CodeFinding, Extent, Region, Role


def upgraded_packages(context: CheckContext, grounding: Grounding) -> Iterator[CodeFinding]:
    """Yield the upgrades. Nothing is parsed or resolved unless a lock file has changed."""
    path, outline = grounding.write.path, grounding.outline
    language = language_named(language_of(path) or "")
    ecosystem = lockfiles.ecosystem_of(language.name) if language else None
    if language is None or ecosystem is None:
        return
    imports = sorted({found for r in grounding.used if (found := _imported(outline, r, ecosystem))})
    if not imports:
        return
    settled: set[str] = set()  # the nearest lock that pins a package speaks for it
    for lock, format in _changed_locks(context, path, ecosystem):
        pins = lockfiles.pins(format, context.now(lock).text)
        for specifier, *members in imports:
            providers = lockfiles.providers(ecosystem, specifier, members)
            package = next((name for name in providers if name in pins), None)
            if not package or package in settled:
                continue
            if language.locate(specifier, path, context.resolver.files) is None:  # it is not ours
                settled.add(package)
                yield from _upgrade(context, lock, format, package)


def _imported(outline: Outline, reference: Reference, ecosystem: str) -> Chain:
    """Return the module that a reference starts from, and the names that follow."""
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
) -> Iterator[tuple[str, LockfileFormat]]:
    """Yield the changed lock files in the folders above a file, the nearest first."""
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
                first = context.at_start(lock)
                if first and worktree.tracker.outdated({lock: first.version}):
                    yield lock, format


def _upgrade(
    context: CheckContext, lock: str, format: LockfileFormat, package: str
) -> Iterator[CodeFinding]:
    """Compare with the version that the agent last saw, or else that its session began with."""

    def pins_in(source: Source) -> list[Pin]:
        return lockfiles.pins(format, source.text).get(package, [])

    old, new = context.at_start(lock), context.now(lock)
    if seen := context.seen.get(lock):
        last = context.last_seen(lock)
        old = last if any(seen.latest.rows >> pin.row & 1 for pin in pins_in(last)) else old
    gone, come = _lacking(pins_in(old), pins_in(new)), _lacking(pins_in(new), pins_in(old))
    if gone and come:
        before = Region(lock, old, rows_of(pin.row for pin in gone))
        after = Region(lock, new, rows_of(pin.row for pin in come))
        remark = f"{package} went from {_versions(gone)} to {_versions(come)}"
        yield CodeFinding(Role.DEPENDENCY, before, after, Change.BODY, Extent.USE, remark=remark)


def _lacking(pins: list[Pin], others: list[Pin]) -> list[Pin]:
    versions = {pin.version for pin in others}
    return [pin for pin in pins if pin.version not in versions]


def _versions(pins: list[Pin]) -> str:
    return " and ".join(dict.fromkeys(pin.version[:60] for pin in pins[:3]))
