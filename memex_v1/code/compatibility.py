"""Decide whether one use, as it is written, survives a change that can break other uses."""

import re
from collections.abc import Set
from functools import lru_cache

from tree_sitter import Node

from memex_v1.code.changes import compare_shapes
from memex_v1.code.lines import Rows, pick
from memex_v1.code.nodes import code_children, select, text_of
from memex_v1.code.outline import Kind, Reference, Symbol
from memex_v1.code.parse.shapes import Interface, Shape
from memex_v1.code.parse.trees import parse
from memex_v1.code.source import Source, SymbolInSource

_KEYWORD = re.compile(r"(\w+)\s*[=:](?![=>:])")
_SPREAD = re.compile(r"^(\*|\.\.\.)|\.\.\.$")
_cached_parse = lru_cache(maxsize=1)(parse)


def still_fits(
    source: Source, use: Reference, around: Rows, before: SymbolInSource, after: SymbolInSource
) -> bool:
    """Whether `use` surely fits `after`. `around` is the code that may touch its result."""
    was, now = before.symbol, after.symbol
    old, new = (
        side.source.shapes([side.symbol.name]).get(side.symbol.name) for side in (before, after)
    )
    if old is None or new is None or was.kind is not now.kind:
        return False
    if was.kind is Kind.FUNCTION:
        if not use.called and use.chain[-1] == was.parent.rpartition(".")[2]:
            return True  # it only names the class whose constructor this is
        calls = _calls(source, use)
        needed = [_as_called(i, call, new) for i in old.interfaces for call in calls]
    elif was.kind is Kind.CLASS and not _may_construct(use, was, old):
        words = set(re.findall(r"\w+", " ".join(pick(source.lines, around))))
        unused = {slot.name for interface in old.interfaces for slot in interface.slots} - words
        needed = [_without(interface, unused) for interface in old.interfaces]
        new = new._replace(interfaces=tuple(_without(i, unused) for i in new.interfaces))
    else:
        return False
    change = compare_shapes(was, old._replace(interfaces=tuple(needed)), now, new)
    return bool(needed) and not (change and change.breaks)


def _may_construct(use: Reference, built: Symbol, shape: Shape) -> bool:
    """Whether `use` may fill the fields in order, without naming them."""
    ordered = any(slot.passing != "keyword" for i in shape.interfaces for slot in i.slots)
    return use.called and (ordered or use.chain[-1] == built.leaf)


def _without(interface: Interface, fields: Set[str]) -> Interface:
    return interface._replace(slots=tuple(s for s in interface.slots if s.name not in fields))


def _calls(source: Source, use: Reference) -> list[Node]:
    """Find the calls of the used name in the use's rows."""
    language = source.language
    if language is None or not use.called:
        return []
    calls, stack = [], [_cached_parse(language, source.text)]
    while stack:
        node = stack.pop()
        if node.start_point.row < use.end and node.end_point.row >= use.start:
            stack += node.named_children
            if node.type in language.calls:
                callee = select(node, language.calls[node.type])
                if callee and text_of(callee).endswith(use.chain[-1]):
                    calls.append(node)
    return calls


def _as_called(interface: Interface, call: Node, new: Shape) -> Interface:
    """Reduce an interface to what one call needs of it. If in doubt, keep all of it."""
    if call.parent and call.parent.type == "expression_statement":
        interface = interface._replace(type=frozenset())  # the result is dropped
    texts = _arguments(call)
    if texts is None:
        return interface
    keywords = {found[1] for text in texts if (found := _KEYWORD.match(text))}
    count, slots = len(texts) - len(keywords), interface.slots
    by_position = [s for s in slots if s.passing in ("position", "either")][:count]
    by_name = [s for s in slots if s.passing in ("keyword", "either") and s.name in keywords]
    options = [s for s in slots if s.passing == "options" and len(by_name) < len(keywords)]
    if len(by_position) < count or (len(by_name) < len(keywords) and not options):
        return interface
    skipped = {slot.name for slot in slots if slot not in by_position} - {""}
    if any(slot.name in skipped for offered in new.interfaces for slot in offered.slots[:count]):
        return interface  # an argument would land in another parameter
    filled = [
        *(slot._replace(passing="position", optional=False) for slot in by_position),
        *(slot._replace(passing="keyword", optional=False) for slot in by_name),
    ]
    return interface._replace(slots=(*filled, *options))


def _arguments(call: Node) -> list[str] | None:
    """List a call's arguments, or None if they cannot be counted: `f(*rows)`, `Base.save(self)`."""
    arguments = call.child_by_field_name("arguments")
    if arguments is None or "argument" not in arguments.type:
        return None
    texts = [text_of(child) for child in code_children(arguments)]
    return None if any(map(_SPREAD.search, texts)) or texts[:1] == ["self"] else texts
