"""Tell a change to a store, or to a function that returns an object, from one to its members.

Such a holder is compared whole, and each member by itself. An edit that names members rests on
those, and on what the holder has besides its members.
"""

import re
from enum import Flag, auto
from functools import lru_cache
from itertools import takewhile

from tree_sitter import Node

from memex_v1.code.changes import Change
from memex_v1.code.fit.usage import Place, Usage
from memex_v1.code.lines import added, pick
from memex_v1.code.nodes import ancestors, parent_type, select
from memex_v1.code.outline import GIVEN, HOLDERS, Kind, Reference
from memex_v1.code.parse.shapes import spell_all
from memex_v1.code.resolve import Resolver
from memex_v1.code.source import Source
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import CodeFinding

_KEY = re.compile(r"(?:^|[{,])[ \t]*([\w$]+)(?= ?[:,}])", re.MULTILINE)


class Ignored(Flag):
    """What is left out when a holder is compared, besides the members that are functions."""

    DATA = auto()  # its other members
    PARAMETERS = auto()  # of the callback that returns them
    MIDDLEWARE = auto()  # the calls between that callback and the outermost call


def is_among_members(finding: CodeFinding, ignored: Ignored) -> bool:
    """Whether a holder differs only in what is ignored."""
    old, new = finding.old, finding.new
    if finding.change is not Change.BODY or not _has_members(finding) or new.symbol is None:
        return False
    was = _frame(old.source, finding.name, ignored)
    return bool(was) and was == _frame(new.source, new.symbol.name, ignored)


def spares(resolver: Resolver, grounding: Grounding, finding: CodeFinding, usage: Usage) -> bool:
    """Whether a use of a holder rests on none of the members that differ, or names them itself."""
    if not _has_members(finding) or _takes_whole(finding, usage):
        return False
    ignored = Ignored.MIDDLEWARE
    kinds = [a.value.type for a in usage.call.arguments if a.value] if usage.call else []
    takes_values = not {"arrow_function", "call_expression"}.issuperset(kinds)  # no selector
    if _names_member(resolver, grounding, finding, usage.reference):
        ignored |= Ignored.DATA if takes_values else Ignored.DATA | Ignored.PARAMETERS
        return is_among_members(finding, ignored)
    # To get the object runs none of its functions.
    is_function = finding.old.symbol is not None and finding.old.symbol.kind is Kind.FUNCTION
    only_gets = usage.call is not None and (is_function or not kinds)
    return only_gets and is_among_members(finding, ignored | Ignored.PARAMETERS)


def _takes_whole(finding: CodeFinding, usage: Usage) -> bool:
    """Whether a use spreads the object or hands it on, whatever else the edit names of it."""
    if usage.reference.qualifier or usage.place is Place.CALL or usage.node is None:
        return False
    parent, outline = usage.holders[0], finding.old.source.outline
    if parent.type != "arguments":
        return parent.type != "variable_declarator"
    # A store is given to a helper that picks from it, and so is what is unpacked at once.
    pattern = select(usage.holders[2], "name")
    is_unpacked = pattern is not None and pattern.type == "object_pattern"
    return not (is_unpacked or outline.is_store(outline.symbols[finding.name]))


def sets_lost_member(finding: CodeFinding, write: Write) -> bool:
    """Whether an edit in a holder has a member that is gone for a key, as in `set({ count })`."""
    old, new = (
        each.source.outline.descendants(finding.name) for each in (finding.old, finding.new)
    )
    lost = {symbol.leaf for symbol in old} - {symbol.leaf for symbol in new}
    written = "\n".join(pick(write.after.lines, added(write.hunks)))
    return not lost.isdisjoint(_KEY.findall(written))


def _has_members(finding: CodeFinding) -> bool:
    symbol, outline = finding.old.symbol, finding.old.source.outline
    return bool(symbol and symbol.kind in HOLDERS and outline.children(symbol.name))


def _names_member(
    resolver: Resolver, grounding: Grounding, finding: CodeFinding, use: Reference
) -> bool:
    """Whether the edit names a member of the holder: of a store, even by its name alone."""
    outline = finding.old.source.outline
    members = outline.descendants(finding.name)
    keys, leaves = {(finding.path, s.name) for s in members}, {s.leaf for s in members}
    is_store = outline.is_store(outline.symbols[finding.name])
    for _, other in grounding.references:
        leads_on = other.chain[: len(use.chain)] == use.chain
        if other.chain != use.chain and (leads_on or other.chain[-1] in leaves):
            found = resolver.resolve(other.chain, grounding.write.path, other.scope)
            if leads_on and (found.is_inferred or GIVEN in other.chain):
                return True  # it may come from what the object spreads
            targets = (found.target, *found.also) if found.target else ()
            if keys & {each.key for each in targets} or (
                is_store and not targets and other.chain[-1] in leaves
            ):
                return True
    return False


@lru_cache(maxsize=8)
def _frame(source: Source, name: str, ignored: Ignored) -> str:
    """Spell a holder without its members."""
    holder, inner = source.outline.symbols[name], source.outline.descendants(name)
    tree = None if holder.damaged else source.parsed(holder.rows)
    if tree is None:
        return ""
    names = {s.name for s in inner if s.kind is Kind.FUNCTION or Ignored.DATA in ignored}
    members = [d for d in tree.definitions if names.intersection(d.names)]
    left_out = {node.id for d in members for node in (*d.extent, *d.parts.get("entry", ()))}
    if holder.kind is not Kind.FUNCTION and Ignored.PARAMETERS in ignored:
        around = (node for member in members for node in ancestors(member.node))
        lists = (select(node, "parameters") or select(node, "parameter") for node in around)
        left_out.update(listed.id for listed in lists if listed)
    own = [node for d in tree.definitions if name in d.names for node in d.extent]
    callbacks: dict[Node, Node] = {}
    if holder.kind is not Kind.FUNCTION and Ignored.MIDDLEWARE in ignored:
        callbacks = dict(filter(None, (_callback(member.node, own) for member in members)))
    outside = spell_all(tree.language, own, left_out | {each.id for each in callbacks.values()})
    return outside + spell_all(tree.language, list(callbacks), left_out)


def _callback(member: Node, holder: list[Node]) -> tuple[Node, Node] | None:
    """Find the outermost function around a member, and the outermost argument that has that."""
    around = list(takewhile(lambda node: node not in holder, ancestors(member)))[::-1]
    argument = next((node for node in around if parent_type(node) == "arguments"), None)
    function = next((node for node in around if select(node, "body")), None)
    is_wrapped = argument and (argument == function or argument.type == "call_expression")
    return (function, argument) if function and argument and is_wrapped else None
