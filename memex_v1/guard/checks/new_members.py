"""Find what was added amid the lines that the agent saw, where that makes them mean something else.

A new function is no news: nothing rests on it. But a list of cases is now longer than the agent
believes, an interface asks for more, and a decorator may register a route or a fixture.
"""

import re
from collections.abc import Iterator

from memex_v1.code.changes import Change
from memex_v1.code.completeness.sets import is_required
from memex_v1.code.lines import added, diff, pick
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import Source
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.snapshot.believed_text import touches
from memex_v1.guard.verdict.finding import CodeFinding, Extent, Region, Role

_DECORATOR = re.compile(r"\s*(?:@|#?\[)")
_TEST = re.compile(r"\btest|Test\b|\[(?:Fact|Theory)\b")


def added_members(context: CheckContext, path: str) -> Iterator[CodeFinding]:
    seen, old, now = context.seen[path], context.believed(path), context.now(path)
    hunks = [h for h in diff(old.lines, now.lines) if touches(h, seen.believed.rows)]
    rows, known = added(hunks), old.outline.symbols
    if not rows or old.is_unparsed or old.outline.damage:
        return
    # What was there at the first read, beyond the lines that it showed, is unread but not new.
    first = context.content.source(seen.readings[0].version) if seen.readings else old
    for symbol in now.outline.at(rows):
        if symbol.name in first.outline.symbols:
            continue
        is_new = symbol.name not in known and not symbol.signature & ~rows and not symbol.damaged
        is_outermost = symbol.parent in known or symbol.parent not in now.outline.symbols
        if is_new and is_outermost and _is_news(old, now, symbol):
            new = Region(path, now, now.outline.own_rows(symbol), symbol).interface
            nothing = new._replace(source=old, rows=0)
            yield CodeFinding(Role.SEEN, nothing, new, Change.EXTENDED, Extent.BODY, remark="added")


def _is_news(old: Source, now: Source, symbol: Symbol) -> bool:
    owner, signature = now.outline.symbols.get(symbol.parent), _signature(now, symbol)
    if symbol.kind in (Kind.FUNCTION, Kind.CLASS):
        if owner and is_required(now, symbol):
            return True
        return not owner and bool(_DECORATOR.match(signature)) and not _TEST.search(signature)
    if symbol.kind is Kind.FIELD or (owner and owner.kind is Kind.CLASS):
        return True
    # Where a language has no enums, a run of constants stands for one.
    beside = now.outline.at((symbol.rows << 1 | symbol.rows >> 1) & ~symbol.rows)
    is_in_run = any(s.kind is Kind.VARIABLE and s.name in old.outline.symbols for s in beside)
    return symbol.kind is Kind.VARIABLE and is_in_run


def _signature(source: Source, symbol: Symbol) -> str:
    return "\n".join(pick(source.lines, symbol.signature))
