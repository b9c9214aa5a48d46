"""Rewrite valid TypeScript that the grammar cannot read."""

import re

# `export type *`, and the variance of a type parameter.
_UNREADABLE = re.compile(
    r"(?<=\bexport )type(?= \*)|(?<=[<,\s])(?:in out|out)(?= [A-Z]\w*(?:[,>]| =| extends))"
)
_GENERIC = re.compile(r"^[ \t]*<(?:[A-Z]|const |$)", re.MULTILINE)
_TYPE_END = re.compile(r"(?:[\w\]}'\"]|(?<!=)>)\s*$")


def drop_unreadable(text: str) -> str:
    return _UNREADABLE.sub("", text) if "type *" in text or "out " in text else text


def separate_signatures(text: str) -> str:
    """Put `;` before `<T>(a: T): R`, or it is taken for the type arguments of the line above."""
    if not _GENERIC.search(text):
        return text
    lines, above = text.split("\n"), ""
    for row, line in enumerate(lines):
        if _GENERIC.match(line) and _TYPE_END.search(above.partition(" //")[0]):
            lines[row] = f";{line}"
        if line.strip() and not line.lstrip().startswith(("//", "/*", "*")):
            above = line
    return "\n".join(lines)
