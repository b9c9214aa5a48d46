"""List the symbols that a use rests on without naming them."""

from collections.abc import Callable

from memex_v1.code.fit.usage import properties, read_usage
from memex_v1.code.outline import CALL, GIVEN, INJECTED, MANY, Chain, Kind, Reference
from memex_v1.code.resolve import Resolver, Target, language_at
from memex_v1.code.source import Source
from memex_v1.code.wrapped import sources, stands_for


def called_through(resolver: Resolver, use: Reference, named: Target) -> list[Target]:
    """List what a name stands for. If it is not called, it is a result, or a store's member."""
    if _is_call(use):
        return stands_for(resolver, named)
    if not (named.symbol.given or GIVEN in named.symbol.type):
        return []
    outline = resolver.files.outline
    return [each for each in sources(resolver, named) if outline(each.path).holder_of(each.symbol)]


def taken_by(
    resolver: Resolver, use: Reference, callees: list[Target], is_element: Callable[[], bool]
) -> list[Target]:
    """List the types that a call takes, with their bases.

    An element also takes the props that its component gives as a type argument, as in
    `extends Component<Props>` and `styled.div<Props>`.
    """
    if not _is_call(use):
        return []
    chains: dict[tuple[Chain, str, str], None] = {}
    for callee in callees:
        built = resolver.constructors(callee) if callee.symbol.kind is Kind.CLASS else [callee]
        for path, symbol in built:
            plain = (tuple(step for step in c if step != MANY) for c in symbol.parameter_types)
            chains |= dict.fromkeys((chain, path, symbol.name) for chain in plain)
        props = [chain for chain in callee.symbol.given if chain[-1] == CALL][-1:]
        if props and callee.symbol.kind is not Kind.FUNCTION and is_element():
            chains[props[0], callee.path, callee.symbol.name] = None
    taken = [end for each in chains if isinstance(end := resolver.type_of(*each), Target)]
    return [*taken, *(base for each in taken for base in inherited(resolver, each))]


def looked_up(resolver: Resolver, use: Reference, table: Target, source: Source) -> list[Target]:
    """List the functions of an object, if a use takes one by a computed key: `HANDLERS[kind]`."""
    if table.symbol.kind is not Kind.CLASS or not language_at(table.path).structural:
        return []
    members = resolver.files.outline(table.path).children(table.symbol.name)
    functions = [Target(table.path, each) for each in members if each.kind is Kind.FUNCTION]
    after = _text_after(source, use) if functions else b""
    return functions if after.startswith((b"[", b"?.[")) and after[1:2] != b"]" else []


def set_by_keys(resolver: Resolver, use: Reference, path: str, source: Source) -> list[Target]:
    """List a store's members that a method of its library is given: `store.setState({ count })`."""
    if not (language_at(path).structural and _text_after(source, use).startswith(b"({")):
        return []
    origins = resolver.origins(use.chain[:-1], path, use.scope)[:2]
    if not any(resolver.files.outline(at).is_store(symbol) for at, symbol in origins):
        return []
    call = read_usage(source, use, use.rows).call
    literal = properties(call.arguments[0].value) if call and call.arguments else None
    chains = ((*use.chain[:-1], key.name) for key in literal.arguments) if literal else ()
    found = (resolver.resolve(chain, path, use.scope).target for chain in chains)
    return list(filter(None, found))


def inherited(resolver: Resolver, target: Target) -> list[Target]:
    """List a class's bases where a literal can stand for it, and must have their fields."""
    return resolver.ancestors(target) if language_at(target.path).structural else []


def _text_after(source: Source, use: Reference) -> bytes:
    return source.lines[use.start].encode(errors="replace")[use.column :]


def _is_call(use: Reference) -> bool:
    return use.called and use.chain[0] != INJECTED  # a test calls its fixture's result
