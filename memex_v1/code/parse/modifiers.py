"""Read what a definition's modifiers allow and forbid. Each matters one way, and to some uses."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from memex_v1.code.language import Language
from memex_v1.code.nodes import text_of
from memex_v1.code.parse.definitions import Definition


class Ability(Enum):
    """What a use may do with a definition, besides calling or reading it."""

    INHERIT = auto()  # extend or override it
    CONSTANT = auto()  # have its value at compile time
    NOT_NULL = auto()  # take its value without a check
    DETACH = auto()  # pass a method on without its object
    CONSTRUCT = auto()  # call a function with `new`


_ALLOWING = {
    **dict.fromkeys(("open", "virtual", "abstract", "override"), Ability.INHERIT),
    **dict.fromkeys(("const", "constexpr", "consteval"), Ability.CONSTANT),
}
_FORBIDDING = {
    **dict.fromkeys(("final", "sealed"), Ability.INHERIT),
    **dict.fromkeys(("Nullable", "CheckForNull", "CanBeNull"), Ability.NOT_NULL),
}
_NO_MODIFIERS = ("name", "parameters", "type", "body", "base")


class Modifiers(NamedTuple):
    allowed: frozenset[Ability] = frozenset()
    forbidden: frozenset[Ability] = frozenset()

    def lost_in(self, new: "Modifiers") -> frozenset[Ability]:
        return (self.allowed - new.allowed) | (new.forbidden - self.forbidden)


def modifiers_of(language: Language, definition: Definition) -> Modifiers:
    words = set(_words(definition))
    allowed = {_ALLOWING[word] for word in words & _ALLOWING.keys()}
    forbidden = {_FORBIDDING[word] for word in words & _FORBIDDING.keys()}
    if language.name in ("javascript", "typescript", "tsx"):
        allowed = set(_script_abilities(definition, words))
    if definition.role in ("variable", "field", "attribute"):
        forbidden.discard(Ability.INHERIT)  # there, `final` is about assignment
    return Modifiers(frozenset(allowed), frozenset(forbidden))


def _script_abilities(definition: Definition, words: set[str]) -> Iterator[Ability]:
    """Tell an arrow function, which keeps its `this`, from one that can be a constructor."""
    name = definition.part("name")
    if "=>" in words and b"this" in (definition.node.text or b""):
        yield Ability.DETACH
    if "function" in words and name and text_of(name)[:1].isupper():
        yield Ability.CONSTRUCT


def _words(definition: Definition) -> Iterator[str]:
    """Yield the tokens of a definition's header."""
    skipped = {node.id for part in _NO_MODIFIERS for node in definition.parts.get(part, ())}
    is_function, body = definition.role == "function", definition.part("body")
    end = body.start_byte if body else definition.node.end_byte
    stack = definition.extent[::-1]
    while stack and (node := stack.pop()).start_byte < end:
        if node.type in ("=", "{") and not is_function:
            return
        if node.id in skipped:
            continue
        if not node.child_count:
            yield text_of(node)
        stack += node.children[::-1]
