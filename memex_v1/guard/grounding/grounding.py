"""What an edit rests on: the symbols that it replaces, and the names that it uses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memex_v1.code.lines import Rows, added, non_blank, pick, removed, row_numbers, rows_of
from memex_v1.code.outline import HOLDERS, Kind, Outline, Reference, Symbol
from memex_v1.code.parse.definitions import ParsedText
from memex_v1.code.resolve import Resolver
from memex_v1.guard.grounding.context import CheckContext, CurrentFiles
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import Role
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree


class ParsedWrite(NamedTuple):
    outline: Outline  # of the file afterwards
    written: set[str]  # the symbols that get new lines, or lose some
    references: list[tuple[Role, Reference]]  # USED in its own lines, or NEARBY
    tree: ParsedText | None = None  # of the edited definitions


class CleanCheck(NamedTuple):
    """How things stood when a check found nothing. It only saves work, and is not stored."""

    view: View
    versions: Mapping[str, str]  # of the files that it read


@dataclass(eq=False)
class Grounding:
    """The grounding of one write. It depends on the edit alone, and not on what the agent saw.

    Nothing is parsed until a check asks for it.
    """

    write: Write
    _parsed: ParsedWrite | None = None
    clean_check: CleanCheck | None = None
    earlier_rows: Rows = 0  # those that it stands for, if it is of lines that are already written

    @classmethod
    def of(cls, write: Write) -> Grounding:
        return cls(write)

    def _parse(self) -> ParsedWrite:
        if self._parsed is None:
            self._parsed = _parse_write(self.write)
        return self._parsed

    @property
    def is_parsed(self) -> bool:
        """Whether some check has had to look into it."""
        return self._parsed is not None

    @property
    def outline(self) -> Outline:
        return self._parse().outline

    @property
    def tree(self) -> ParsedText | None:
        return self._parse().tree

    @property
    def written(self) -> set[str]:
        return self._parse().written

    @property
    def references(self) -> list[tuple[Role, Reference]]:
        return self._parse().references

    @property
    def used(self) -> list[Reference]:
        """The references in the edit's own lines."""
        return [reference for role, reference in self.references if role is Role.USED]

    @cached_property
    def new_rows(self) -> Rows:
        """The rows that the edit writes, without those that it only moves or indents."""
        write = self.write
        if not write.hunks:
            return self.earlier_rows
        lines = write.after.lines
        moved = {line.strip() for line in pick(write.base.lines, removed(write.hunks))}
        return rows_of(r for r in row_numbers(added(write.hunks)) if lines[r].strip() not in moved)

    @property
    def defined(self) -> list[Symbol]:
        """The functions and classes whose signatures the edit writes."""
        rows = added(self.write.hunks)
        symbols = filter(None, map(self.outline.symbols.get, sorted(self.written)))
        return [s for s in symbols if s.kind in (Kind.FUNCTION, Kind.CLASS) and s.signature & rows]

    def rows_around(self, use: Reference) -> Rows:
        """Return the rows of the symbol that a use stands in, which may touch its result."""
        scope = self.outline.symbols.get(use.scope)
        return use.rows | (scope.rows if scope else 0)

    def uses_like(self, role: Role, reference: Reference) -> list[Reference]:
        """Return all the uses of a name in one scope that `reference` stands for."""
        return self._uses_by_name.get((role, without_rows(reference)), [reference])

    @cached_property
    def _uses_by_name(self) -> dict[tuple[Role, Reference], list[Reference]]:
        found: dict[tuple[Role, Reference], list[Reference]] = {}
        for role, use in self.references:
            found.setdefault((role, without_rows(use)), []).append(use)
        return found


def _parse_write(write: Write) -> ParsedWrite:
    if not write.after:  # a deletion rests on nothing that its lines name
        return ParsedWrite(write.after.outline, set(), [])
    outline, references, tree = write.base.edited(write.after, write.hunks)
    rows = added(write.hunks)
    written = _owners(outline, non_blank(write.after.lines, rows))
    written |= _owners(write.base.outline, non_blank(write.base.lines, removed(write.hunks)))
    symbols = filter(None, map(outline.symbols.get, written))
    edited = {symbol.name for symbol in symbols if symbol.kind is Kind.FUNCTION}
    used = [(Role.USED, r) for r in references if r.rows & rows]
    nearby = [(Role.NEARBY, r) for r in references if not r.rows & rows and r.scope in edited]
    return ParsedWrite(outline, written, used + nearby, tree)


def by_worktree(groundings: Iterable[Grounding]) -> Iterable[tuple[Worktree, list[Grounding]]]:
    groups: dict[Worktree, list[Grounding]] = {}
    for each in groundings:
        groups.setdefault(each.write.file.worktree, []).append(each)
    return groups.items()


def resolver_after(context: CheckContext, groundings: Iterable[Grounding]) -> Resolver:
    """Return a resolver for the files as the edit would leave them."""
    edited = {g.write.path: (g.write.after, g.outline) for g in groundings}
    return Resolver(CurrentFiles(context, edited))


def without_rows(reference: Reference) -> Reference:
    """Return what all uses of one name in one scope have in common."""
    return reference._replace(start=0, end=0, column=0)


def _owners(outline: Outline, rows: Rows) -> set[str]:
    """Return the symbols that these rows replace. A member's rows do not replace its class."""
    return {
        symbol.name
        for symbol in outline.at(rows)
        if symbol.kind in HOLDERS or not outline.children(symbol.name) or rows & symbol.signature
    }
