"""What an edit rests on, and which of that has changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from memex_v1.code.changes import Change
from memex_v1.code.lines import Rows, added, filled, removed
from memex_v1.code.outline import Kind, Outline, Reference, Symbol
from memex_v1.guard import arrivals, callers, dependencies, differences, recall
from memex_v1.guard.draft import Write
from memex_v1.guard.findings import Finding, about_symbol
from memex_v1.guard.nearness import is_apart
from memex_v1.guard.policy import Role, Verdict, judge
from memex_v1.guard.scene import Scene
from memex_v1.guard.uses import Uses
from memex_v1.repo.worktree import Worktree


@dataclass
class Grounding:
    """The part of the question that depends on the edit alone."""

    write: Write
    outline: Outline  # of the file afterwards
    written: set[str]  # the symbols that get new lines, or lose some
    references: list[tuple[Role, Reference]]

    @classmethod
    def of(cls, write: Write) -> Grounding:
        outline, references = write.base.edited(write.after, write.hunks)
        rows = added(write.hunks)
        written = _owners(outline, filled(write.after.lines, rows))
        written |= _owners(write.base.outline, filled(write.base.lines, removed(write.hunks)))
        edited = {name for name in written if _is_function(outline.symbols.get(name))}
        roles = [(Role.USED if r.rows & rows else Role.NEARBY, r) for r in references]
        relevant = [(role, r) for role, r in roles if role is Role.USED or r.scope in edited]
        return cls(write, outline, written, sorted(relevant, key=lambda pair: pair[0]))

    @property
    def defined(self) -> list[Symbol]:
        """The functions and classes whose signatures it writes."""
        rows = added(self.write.hunks)
        symbols = filter(None, map(self.outline.symbols.get, sorted(self.written)))
        return [s for s in symbols if s.kind in (Kind.FUNCTION, Kind.CLASS) and s.signature & rows]

    def misfits(self, role: Role, reference: Reference, finding: Finding) -> list[Reference]:
        """A finding stands for each use of a name in one scope. These are the ones it may break."""
        around = self.outline.symbols.get(reference.scope)
        rows, question = around.rows if around else 0, _question(reference)
        uses = (use for r, use in self.references if r is role and _question(use) == question)
        return [use for use in uses if not finding.spares(self.write.after, use, use.rows | rows)]


def by_worktree(groundings: Iterable[Grounding]) -> Iterable[tuple[Worktree, list[Grounding]]]:
    groups: dict[Worktree, list[Grounding]] = {}
    for each in groundings:
        groups.setdefault(each.write.place.worktree, []).append(each)
    return groups.items()


def check(scene: Scene, groundings: Sequence[Grounding]) -> Iterator[Finding]:
    """Everything that an edit rests on and that has changed, before the edit is made."""
    for grounding in groundings:
        write = grounding.write
        if write.destroys:
            yield from differences.in_whole(scene, Role.OVERWRITTEN, write.path)
        elif write.by_number:
            yield from differences.in_numbering(scene, write)
        yield from arrivals.namesakes(scene, write, grounding.defined)
        yield from callers.newcomers(scene, write)
        used = [reference for role, reference in grounding.references if role is Role.USED]
        yield from dependencies.upgraded(scene, write.path, grounding.outline, used)
    yield from check_replaced(scene, groundings)
    yield from check_uses(scene, groundings)


def check_uses(scene: Scene, groundings: Sequence[Grounding]) -> Iterator[Finding]:
    return (finding for _, finding in check_each_use(scene, groundings))


def check_each_use(
    scene: Scene, groundings: Sequence[Grounding]
) -> Iterator[tuple[Reference, Finding]]:
    scene.edited = {grounding.write.path for grounding in groundings}
    uses = Uses(scene, groundings)
    for grounding in groundings:
        asked = set()
        for role, reference in grounding.references:
            if _question(reference) in asked:
                continue
            asked.add(_question(reference))
            for finding in uses.check(grounding, role, reference):
                if role is Role.NEARBY and not _spoils(scene, grounding, reference, finding):
                    finding.verdict = judge(role, finding.extent, Change.EXTENDED)
                if finding.verdict > Verdict.PASS:
                    yield reference, finding
        yield from uses.overridden(grounding)


def check_replaced(scene: Scene, groundings: Sequence[Grounding]) -> Iterator[Finding]:
    for grounding in groundings:
        write, path = grounding.write, grounding.write.origin.path
        sight, now = scene.sights.get(path), scene.now(path)
        if (
            sight is None
            or not write.after
            or (sight.settled and sight.latest.version == now.version)
        ):
            continue
        for name in sorted(grounding.written):
            belief = recall.definition_seen(scene, path, name)
            if belief is None or belief.symbol.kind is Kind.IMPORT:
                continue
            finding = about_symbol(scene, Role.REPLACED, path, belief)
            if finding and finding.change is Change.BODY and is_apart(finding, write):
                finding = about_symbol(scene, Role.NEARBY, path, belief)
            yield from filter(None, [finding])
        if now.version == write.base.version:
            yield from differences.in_loose_lines(scene, Role.REPLACED, path, write)


def _spoils(scene: Scene, grounding: Grounding, reference: Reference, finding: Finding) -> bool:
    """A use on a line that came after the agent's read was written knowing of the change."""
    write = grounding.write
    sight = scene.sights.get(write.path)
    pictured = scene.content.source(sight.picture.version) if sight else write.base
    lines, known = write.after.lines, {line.strip() for line in pictured.lines}
    misfits = grounding.misfits(Role.NEARBY, reference, finding)
    return any(lines[use.start].strip() in known for use in misfits)


def _question(reference: Reference) -> Reference:
    return reference._replace(start=0, end=0)


def _owners(outline: Outline, rows: Rows) -> set[str]:
    """To change one field, or to add a member, is not to replace the class around it."""
    return {
        symbol.name
        for symbol in outline.at(rows)
        if rows & (symbol.signature if outline.children(symbol.name) else symbol.rows)
    }


def _is_function(symbol: Symbol | None) -> bool:
    return symbol is not None and symbol.kind is Kind.FUNCTION
