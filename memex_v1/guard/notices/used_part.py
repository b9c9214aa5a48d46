"""Cut a long change in a class down to the part that bears on the agent's code."""

import re
from dataclasses import replace

from memex_v1.code.lines import added, diff, removed, union
from memex_v1.code.outline import Kind, rows_of_symbols
from memex_v1.code.resolve import language_at
from memex_v1.guard.notices.entries import Entry
from memex_v1.guard.verdict.finding import CodeFinding, Finding, Region, Relevance, Role, Trait

_FEW_LINES = 6  # that changed, and are shown whether they are used or not


def used_part(entry: Entry) -> Finding:
    """Return the entry's finding, or a copy with fewer rows if the class is not constructed."""
    finding = entry.finding
    if not isinstance(finding, CodeFinding) or not (finding.old.symbol and finding.new.symbol):
        return finding
    hunks = diff(finding.old.lines, finding.new.lines)
    if removed(hunks).bit_count() + added(hunks).bit_count() <= _FEW_LINES:
        return finding
    if _is_unused_constructor(finding):
        old, new = finding.old.interface, finding.new.interface
    elif (
        _has_fields(finding.old)
        and _has_fields(finding.new)
        and (words := _words_of_readers(entry, finding))
    ):
        old, new = _named_fields(finding.old, words), _named_fields(finding.new, words)
        new = new._replace(rows=new.rows | union(part.new.rows for part in entry.parts))
        if old.lines == new.lines:
            return finding  # so it is something else that matters
    else:
        return finding
    is_all = (old.rows, new.rows) == (finding.old.rows, finding.new.rows)
    return finding if is_all else replace(finding, old=old, new=new)


def _has_fields(region: Region) -> bool:
    """Whether it is a class whose fields are symbols, as those of a union's members are not."""
    symbol, outline = region.symbol, region.source.outline
    return bool(symbol and symbol.kind is Kind.CLASS and outline.children(symbol.name))


def _is_unused_constructor(finding: CodeFinding) -> bool:
    if finding.role is Role.SEEN and finding.relevance >= Relevance.PUBLIC:
        symbol = finding.old.symbol
        return symbol is not None and language_at(finding.path).is_constructor(symbol)
    return finding.role is Role.ANNOTATED


def _words_of_readers(entry: Entry, finding: CodeFinding) -> set[str]:
    """Return the words of the lines that use a class, or none if one of them may construct it."""
    if finding.role not in (Role.USED, Role.NEARBY) or Trait.INDIRECT in finding.traits:
        return set()
    uses = [use for each in (finding, *entry.parts) for use in each.uses]
    leaf = re.escape(finding.name.rpartition(".")[2])
    text = "\n".join(use.text for use in uses)
    if re.search(rf"\b{leaf}\b\S*?\s*(?:\(|=?\s*\{{)", re.sub(r"\)\s*\{", "", text)):
        return set()
    return set(re.findall(r"\w+", text))


def _named_fields(region: Region, words: set[str]) -> Region:
    """Leave out of a class the fields that are not among `words`."""
    fields = region.source.outline.children(region.symbol.name) if region.symbol else []
    named = rows_of_symbols(field for field in fields if field.leaf in words)
    return region._replace(rows=region.rows & (~rows_of_symbols(fields) | named))
