"""What an edit rests on, and which of that has changed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from memex_v1.code.lines import Rows, added, non_blank, removed
from memex_v1.code.outline import Kind, Outline, Reference, Symbol
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import Finding, Role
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
        written = _owners(outline, non_blank(write.after.lines, rows))
        written |= _owners(write.base.outline, non_blank(write.base.lines, removed(write.hunks)))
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
        groups.setdefault(each.write.file.worktree, []).append(each)
    return groups.items()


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
