"""Tell whether a literal is a value of a type, whatever the parameter used to take."""

import re

from tree_sitter import Node

from memex_v1.code.language import Type
from memex_v1.code.nodes import text_of

# By a regex for a literal's text: the types that surely take it, as `type_spelling` gives them.
_TYPES = {
    r'"[^"]*"': {"str", "string", "&str", "'static &str", "const char *"},
    r"'[^']{2,}'|''": {"str", "string"},
    r"\d{1,9}": {"int", "Int", "number", "long", "i32", "i64", "u32", "u64", "usize", "int64"},
    r"\d+\.\d+": {"float64", "f64", "double", "Double", "number"},
    r"[tT]rue|[fF]alse": {"bool", "boolean", "Boolean", "Bool"},
    r"None": {"None"},
    r"null|nil|undefined": set(),
}


def is_literal_of(value: Node | None, declared: Type) -> bool:
    if value is None or value.end_byte - value.start_byte > 200:
        return False
    text = text_of(value)
    spellings = (text, f"Literal[{text[1:-1]}]", f"literal_type( '{text[1:-1]}' )")
    kinds = next((kinds for pattern, kinds in _TYPES.items() if re.fullmatch(pattern, text)), None)
    return kinds is not None and not declared.isdisjoint({*kinds, *spellings})
