"""Group findings into the entries of a notice, so that each change is told once, and quote them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from memex_v1.code import quoting
from memex_v1.code.changes import Change
from memex_v1.code.lines import Rows, union
from memex_v1.code.outline import Kind
from memex_v1.code.source import SECRET
from memex_v1.guard.notices.wording import headline, symbol_name
from memex_v1.guard.verdict.finding import (
    CodeFinding,
    FactFinding,
    Finding,
    Region,
    Role,
    Use,
    WorkFinding,
)

_GONE = Change.REMOVED, Change.RENAMED, Change.MOVED
_SIGNATURE_CONTEXT = 12  # lines
_QUOTED_USES, _NAMED_USES = 2, 6


@dataclass(eq=False)
class Entry:
    """One paragraph of a notice: a finding, and those that its lines show too."""

    finding: Finding
    parts: list[CodeFinding] = field(default_factory=list)  # which get a headline each
    implied: list[CodeFinding] = field(default_factory=list)  # which need none
    withheld: str = ""  # its headline, if its text may not be shown

    @property
    def findings(self) -> list[Finding]:
        return [self.finding, *self.parts, *self.implied]

    @property
    def subjects(self) -> list[Finding]:
        """The findings that get a headline. A class needs none if only these fields changed."""
        outer = self.finding
        if self.parts and isinstance(outer, CodeFinding) and outer.change not in _GONE:
            rest = _less(outer, self.parts)
            if _text(rest.old) == _text(rest.new):
                return [*self.parts]
        return [outer, *self.parts]

    def without(self, shown: Collection[Finding]) -> "Entry":
        """Return the entry less those of its parts that the agent has just been shown."""
        outer, known = self.finding, [part for part in self.parts if part in shown]
        if not known or not isinstance(outer, CodeFinding):
            return self
        parts = [part for part in self.parts if part not in known]
        return replace(self, finding=_less(outer, known), parts=parts)

    def title(self, author: str = "") -> str:
        if self.withheld:
            return self.withheld
        first, *others = map(headline, self.subjects)
        return "\n".join([f"{first} ({author})" if author else first, *others])


def group(findings: Sequence[Finding], is_denied: Callable[[str], bool]) -> list[Entry]:
    """Make entries of findings. Each stands where the first of its findings stood."""
    entries: dict[str, list[Entry]] = {}
    places: dict[Entry, int] = {}
    for place, finding in sorted(enumerate(findings), key=lambda pair: _outer_first(pair[1])):
        withheld = _withheld_headline(finding, is_denied)
        in_file = entries.setdefault(finding.path, [])
        entry = next((each for each in in_file if _joins(each, finding, withheld)), None)
        if entry is None:
            in_file.append(entry := Entry(finding, withheld=withheld))
        places[entry] = min(places.get(entry, place), place)
    return sorted(places, key=places.__getitem__)


def _outer_first(finding: Finding) -> tuple[int, bool, int]:
    if not isinstance(finding, CodeFinding):
        return 0, False, 0
    return finding.name.count("."), _is_import(finding.old), -finding.old.rows.bit_count()


def _joins(entry: Entry, inner: Finding, withheld: str) -> bool:
    """Add a finding to an entry, if that entry's lines show it or its headline implies it."""
    outer = entry.finding
    if not (isinstance(outer, CodeFinding) and isinstance(inner, CodeFinding)):
        return False
    if withheld or entry.withheld:
        joins = entry.implied if withheld == entry.withheld else None
    elif not (outer.name and inner.name) or outer.origin != inner.origin:
        joins = None
    elif _went_along(outer, inner):
        joins = entry.implied
    elif outer.role is not Role.ANNOTATED and _is_within(outer, inner):
        joins = (
            entry.implied if _is_import(inner.old) and not _is_import(outer.old) else entry.parts
        )
    else:
        joins = None
    if joins is not None:
        joins.append(inner)
    return joins is not None


def _went_along(owner: CodeFinding, member: CodeFinding) -> bool:
    """Whether a member was removed with its class, or went with it and is otherwise the same."""
    if owner.change not in _GONE or not member.name.startswith(f"{owner.name}."):
        return False
    if owner.new.symbol is None or member.new.symbol is None:
        return owner.new.symbol is member.new.symbol
    is_there = member.new.symbol.name.startswith(f"{owner.new.symbol.name}.")
    return is_there and _text(member.old) == _text(member.new)


def _is_within(outer: CodeFinding, inner: CodeFinding) -> bool:
    def has(whole: Region, part: Region) -> bool:
        return whole.source.version == part.source.version and not part.rows & ~whole.rows

    if not inner.old.rows or not has(outer.old, inner.old):
        return False
    return not inner.new.rows or has(outer.new, inner.new)


def _less(outer: CodeFinding, parts: Sequence[CodeFinding]) -> CodeFinding:
    old = outer.old._replace(rows=outer.old.rows & ~union(part.old.rows for part in parts))
    new = outer.new._replace(rows=outer.new.rows & ~union(part.new.rows for part in parts))
    return replace(outer, old=old, new=new)


def _text(region: Region) -> list[str]:
    return " ".join(region.lines).split()


def _is_import(region: Region) -> bool:
    return region.symbol is not None and region.symbol.kind is Kind.IMPORT


def _withheld_headline(finding: Finding, is_denied: Callable[[str], bool]) -> str:
    """Return the headline of a change whose text may not be shown, or nothing if it may."""
    if isinstance(finding, WorkFinding) and finding.quotes and finding.path:
        is_closed = finding.new.source.format == SECRET or is_denied(finding.path)
        return headline(finding) if is_closed else ""
    if not isinstance(finding, CodeFinding):
        return ""  # none of a file's text is shown anyway
    if SECRET in (finding.old.source.format, finding.new.source.format):
        why = "it may hold secrets"
    elif is_denied(finding.path) or is_denied(finding.new.path):
        why = "reading it is denied"
    else:
        return ""
    subject = quoting.name(finding.path)
    if finding.name and finding.old.rows and finding.role is not Role.SEEN:  # a name that it knows
        subject += f" {symbol_name(finding.path, finding.name)}"
    return f"{subject}: changed; not shown, because {why}"


def quoted_lines(finding: Finding, bare: bool = False) -> tuple[list[str], bool]:
    """Return the lines below a finding's headline, and whether they are all of it.

    If they are to be `bare`, no unchanged line is among them.
    """
    if isinstance(finding, FactFinding):
        return "\n".join(item.text for item in finding.items).split("\n")[1:], True
    old, new = finding.old, finding.new
    if isinstance(finding, WorkFinding):
        shown = quotable(new)[: quoting.MOST_LINES] if finding.quotes else []
        return list(map(quoting.quote, shown)), True
    if not (old.symbol or new.source):
        return [], True
    is_signature = new.symbol is not None and new.rows == new.symbol.signature
    context = _SIGNATURE_CONTEXT if is_signature else 1
    lines, is_whole = quoting.quote_diff(quotable(old), quotable(new), 0 if bare else context)
    if new.symbol and finding.change is not Change.BODY:
        # Below a changed signature, the first line of an unchanged body is only noise.
        below = new.source.lines[new.symbol.spans[0].body :][:1]
        if below and lines[-1:] == [quoting.quote(f"  {below[0]}")]:
            lines.pop()
    return lines, is_whole


def affected_lines(
    entry: Entry, quoted: set[Use], is_denied: Callable[[str], bool]
) -> Iterator[str]:
    """Name the lines of the edit that an entry matters to. Each is quoted once in a notice."""
    uses: dict[tuple[str, int], Use] = {}
    for finding in entry.findings:
        for use in finding.uses if isinstance(finding, CodeFinding) else ():
            if isinstance(finding, CodeFinding) and finding.change in _GONE:
                use = use._replace(problem="")  # the headline says it
            if use.problem or use[:2] not in uses:
                uses[use[:2]] = use
    ordered = sorted(uses.values(), key=lambda use: (not use.problem, use))
    first, others = ordered[:_QUOTED_USES], ordered[_QUOTED_USES:]
    for use in first:
        problem = f", which {quoting.sanitized(use.problem)}" if use.problem else ""
        line = use._replace(scope="", problem="")
        if line in quoted or is_denied(use.path):
            yield f"Affects {_line_of(use)}{problem}."
        else:
            quoted.add(line)
            yield f"Affects {_line_of(use)}{problem}:\n{quoting.quote_briefly(use.text)}"
    if others:
        yield f"Also {quoting.listed(list(map(_line_of, others)), _NAMED_USES)}."


def _line_of(use: Use) -> str:
    return f"{quoting.name(use.path)}:{use.line}"


def where_to_read(finding: Finding) -> str:
    if isinstance(finding, FactFinding):
        return "Not shown in full: give its id to search_context."
    if not finding.new.rows or not finding.updates_snapshot:
        return "Not shown in full."
    return f"Not shown in full: read {place(finding.new.path, finding.new.rows)}."


def place(path: str, rows: Rows) -> str:
    lines = f" lines {(rows & -rows).bit_length()}-{rows.bit_length()}" if rows else ""
    return quoting.name(path) + lines


def quotable(region: Region) -> list[str]:
    return quoting.quotable(region.source.lines, region.rows)
