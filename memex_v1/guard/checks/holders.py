"""Tell a change to a store, or to a function that returns an object, from one to its members.

Such a holder is compared whole, and each member by itself. An edit that names members rests on
those, and on what the holder has besides its members.
"""

from functools import lru_cache

from memex_v1.code.changes import Change
from memex_v1.code.fit.usage import Usage
from memex_v1.code.nodes import ancestors, select
from memex_v1.code.outline import GIVEN, HOLDERS, Kind, Reference
from memex_v1.code.parse.shapes import spell_all
from memex_v1.code.resolve import Resolver
from memex_v1.code.source import Source
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import CodeFinding


def is_among_members(
    finding: CodeFinding, only_functions: bool = False, with_parameters: bool = False
) -> bool:
    """Whether a holder differs in its members alone. A callback's parameters count if asked."""
    old, new = finding.old, finding.new
    if finding.change is not Change.BODY or not _has_members(finding) or new.symbol is None:
        return False
    was = _frame(old.source, finding.name, only_functions, with_parameters)
    return bool(was) and was == _frame(new.source, new.symbol.name, only_functions, with_parameters)


def spares(resolver: Resolver, grounding: Grounding, finding: CodeFinding, usage: Usage) -> bool:
    """Whether a use of a holder rests on none of the members that differ, or names them itself."""
    if not _has_members(finding):
        return False
    kinds = [a.value.type for a in usage.call.arguments if a.value] if usage.call else []
    takes_values = not {"arrow_function", "call_expression"}.issuperset(kinds)  # no selector
    if _names_member(resolver, grounding, finding, usage.reference):
        return is_among_members(finding, with_parameters=takes_values)
    # To get the object runs none of its functions.
    is_function = finding.old.symbol is not None and finding.old.symbol.kind is Kind.FUNCTION
    only_gets = usage.call is not None and (is_function or not kinds)
    return only_gets and is_among_members(finding, only_functions=True)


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
def _frame(source: Source, name: str, only_functions: bool, with_parameters: bool) -> str:
    """Spell a holder without its members."""
    holder, inner = source.outline.symbols[name], source.outline.descendants(name)
    tree = None if holder.damaged else source.parsed(holder.rows)
    if tree is None:
        return ""
    names = {s.name for s in inner if s.kind is Kind.FUNCTION or not only_functions}
    members = [d for d in tree.definitions if names.intersection(d.names)]
    left_out = {node.id for d in members for node in (*d.extent, *d.parts.get("entry", ()))}
    if holder.kind is not Kind.FUNCTION and not with_parameters:
        around = (node for member in members for node in ancestors(member.node))
        lists = (select(node, "parameters") or select(node, "parameter") for node in around)
        left_out.update(listed.id for listed in lists if listed)
    own = [node for d in tree.definitions if name in d.names for node in d.extent]
    return spell_all(tree.language, own, left_out)
