"""Count the results that a Go function gives, and those that an assignment takes from it."""

from memex_v1.code.fit.surroundings import enclosing
from memex_v1.code.fit.usage import Usage
from memex_v1.code.nodes import code_children, select
from memex_v1.code.quoting import counted
from memex_v1.code.source import SymbolInSource


def result_problem(usage: Usage, before: SymbolInSource, after: SymbolInSource) -> str:
    """Say how an assignment that took all of a function's results no longer does, if so."""
    if not (usage.conventions.spreads_results and usage.call):
        return ""
    taken = _taken(usage)
    if taken is None or taken != _given(before) or (given := _given(after)) in (None, taken):
        return ""
    return f"takes {counted(taken, 'result')}, and it gives {given or 'none'}"


def _taken(usage: Usage) -> int | None:
    nodes = enclosing(usage.source, usage.reference)
    call = next((node for node in nodes if node.type == "call_expression"), None)
    values = call.parent if call else None
    statement = values.parent if values else None
    if not (values and statement) or select(statement, "right") != values:
        return None
    names = select(statement, "left")
    if names is None or names.type != "expression_list" or code_children(values) != [call]:
        return None
    return len(code_children(names))


def _given(function: SymbolInSource) -> int | None:
    source, symbol = function
    tree = source.parsed(symbol.rows)
    found = [d for d in tree.definitions if symbol.name in d.names] if tree else []
    if tree is None or len(found) != 1 or found[0].role != "function":
        return None
    result = found[0].part("type")
    if result is None:
        return 0
    return len(list(tree.language.parameters(result))) if result.type == "parameter_list" else 1
