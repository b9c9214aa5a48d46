"""Find the traits that a Rust type has lost, and that an edit needs of its values.

An operator or a format string names no definition. So each name that leads to a value of the type
stands for it: a call that returns one, a field that holds one, a variant.
"""

from collections.abc import Callable, Iterator

from memex_v1.code.fit.derives import METHODS, lost_traits, needs_trait
from memex_v1.code.fit.usage import Place, Usage
from memex_v1.code.outline import MANY, Kind, Reference, qualify
from memex_v1.code.resolve import Resolver, Target
from memex_v1.code.source import SymbolInSource
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import CodeFinding, Trait


def needed_traits(
    then: Resolver,
    grounding: Grounding,
    use: Reference,
    meant: Target,
    compare: Callable[[Target], CodeFinding | None],
) -> Iterator[CodeFinding]:
    """Yield the type of the value that `use` gives, or its method, if a needed trait has gone."""
    chain = tuple(step for step in meant.symbol.type if step != MANY)
    is_type = meant.symbol.kind is Kind.CLASS
    owner = meant if is_type else then.type_of(chain, meant.path, meant.symbol.name)
    if not isinstance(owner, Target) or owner.symbol.kind is not Kind.CLASS:
        return
    usage = Usage(grounding.write.after, use, grounding.rows_around(use), Place.VALUE, None)
    found = compare(owner)
    if found and found.old.symbol and found.new.symbol:
        old, new = (SymbolInSource(r.source, r.symbol) for r in (found.old, found.new) if r.symbol)
        if any(needs_trait(usage, new, trait) for trait in lost_traits(old, new)):
            yield found.with_trait(Trait.INDIRECT)
    symbols = then.files.outline(owner.path).symbols
    for name, trait in METHODS.items():
        method = symbols.get(qualify(owner.symbol.name, name))
        found = compare(Target(owner.path, method)) if method else None
        if found and found.new.symbol is None:
            now = found.new.source
            kept = now.outline.symbols.get(owner.symbol.name)
            if kept and needs_trait(usage, SymbolInSource(now, kept), trait):
                yield found
