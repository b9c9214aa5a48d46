"""The term: a syntax tree that can be rewritten, and has the same main kinds in every language."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

# A term of any other kind has the grammar's name for it, and keeps all its tokens.
BLOCK = "<block>"  # statements
DECLARE = "<declare>"  # a variable and its value
IF = "<if>"  # a condition and two blocks
CHOICE = "<choice>"  # a condition and two expressions
CALL = "<call>"  # what is called, then its lists of arguments
MEMBER = "<member>"
OPERATION = "<operation>"  # operands; the text is the operator
TYPED = "<typed>"  # a variable's value; the text is its declared type, which converts nothing
CONVERTED = "<converted>"  # the same, where the type may convert the value
NAME = "<name>"  # what may mean a variable
LITERAL = "<literal>"
TOKEN = "<token>"  # a keyword, a sign, a member's name or a piece of a string

EMPTY = "<empty>"  # the text of the literal that a rest parameter is when it gets nothing


class Doubt(Exception):
    """The function does something that its terms cannot account for."""


@dataclass(slots=True, eq=False)
class Term:
    kind: str
    text: str = ""
    children: list[Term] = field(default_factory=list)
    place: str = ""  # the grammar's name for its place in its parent
    binds: bool = False  # a name that is declared here
    pinned: bool = False  # a name whose spelling counts: it is not local, or is also a key
    mentions: tuple[str, ...] = ()  # words in its text that may mean variables

    @property
    def parts(self) -> list[Term]:
        """The children, without tokens."""
        return [child for child in self.children if child.kind != TOKEN]

    def has(self, *tokens: str) -> bool:
        return any(child.kind == TOKEN and child.text in tokens for child in self.children)

    def walk(self) -> Iterator[Term]:
        stack = [self]
        while stack:
            yield (term := stack.pop())
            stack += term.children[::-1]

    def words(self) -> list[str]:
        return [term.text for term in self.walk() if term.text]

    def copy(self) -> Term:
        return replace(self, children=[child.copy() for child in self.children])

    def become(self, other: Term) -> None:
        """Turn into `other`, in the same place."""
        self.kind, self.text, self.children = other.kind, other.text, other.children
        self.binds, self.pinned, self.mentions = other.binds, other.pinned, other.mentions


def untyped(term: Term) -> Term:
    while term.kind in (TYPED, CONVERTED):
        term = term.children[0]
    return term


def are_equal(one: Term, other: Term) -> bool:
    """Whether two terms are the same, but for harmless types that only one of them declares."""
    pairs = [(one, other)]
    while pairs:
        a, b = pairs.pop()
        if a.kind == TYPED and b.kind not in (TYPED, CONVERTED):
            pairs.append((a.children[0], b))
        elif b.kind == TYPED and a.kind not in (TYPED, CONVERTED):
            pairs.append((a, b.children[0]))
        elif (a.kind, a.text, len(a.children)) == (b.kind, b.text, len(b.children)):
            pairs += zip(a.children, b.children, strict=True)
        else:
            return False
    return True
