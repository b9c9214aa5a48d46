"""Follow a value to the function or class that it stands for, as `memo(Tag)` does for `Tag`."""

from memex_v1.code.outline import CALL, Chain, Kind
from memex_v1.code.resolve import Resolution, Resolver, Target

_VALUES = (Kind.VARIABLE, Kind.FIELD)
_MAX_VALUES = 12


def sources(resolver: Resolver, value: Target) -> list[Target]:
    """List what a variable or a field is another name for, or was made from."""
    path, symbol = value
    if symbol.kind not in _VALUES:
        return []
    names = (chain for chain in (symbol.type, *symbol.given) if chain and chain[-1] != CALL)
    found = (resolver.resolve(chain, path, symbol.name) for chain in names)
    return [each.target for each in found if each.target]


def stands_for(resolver: Resolver, value: Target) -> list[Target]:
    """List the values that a call goes through, and last what it runs: `f` after `g = wrap(f)`."""
    routes, met = [[value]], {value.key}
    for route in routes:
        for source in sources(resolver, route[-1]):
            if source.key not in met and len(met) < _MAX_VALUES:
                met.add(source.key)
                routes.append([*route, source])
    for kind in (Kind.FUNCTION, Kind.CLASS):
        if found := next((route for route in routes if route[-1].symbol.kind is kind), None):
            return found[1:]
    return [] if value.symbol.type[-1:] == (CALL,) else sources(resolver, value)[:1]


def callees(resolver: Resolver, chain: Chain, path: str, scope: str) -> list[Target]:
    """List what a call of `chain` calls: what it names, and the code behind that."""
    found = resolver.resolve(chain, path, scope)
    if found.target is None:
        return []
    behind = (*found.also, *stands_for(resolver, found.target))
    return [found.target, *(target for target in behind if _has_code(resolver, target))]


def is_behind_wrapper(resolver: Resolver, found: Resolution) -> bool:
    """Whether a name leads through a call, which may supply arguments or alter what it takes."""
    if found.target is None:
        return False
    holder = resolver.files.outline(found.target.path).holder_of(found.target.symbol)
    values = (each.symbol for each in (found.target, *stands_for(resolver, found.target)))
    is_made = any(each.given and each.kind in _VALUES for each in values)
    return is_made or found.is_inferred or bool(holder and holder.kind in _VALUES)


def _has_code(resolver: Resolver, target: Target) -> bool:
    """Whether a symbol is a function, or a class with a method and so no mere type."""
    members = resolver.files.outline(target.path).children(target.symbol.name)
    methods = members if target.symbol.kind is Kind.CLASS else []
    return any(symbol.kind is Kind.FUNCTION for symbol in (target.symbol, *methods))
