"""The base class of the languages. Each has some tables, a few hooks, and a query file beside it.

The query file has two parts, divided by a line that reads `;; uses`. Patterns that capture the
same node add up, so each can be small.

The first part finds definitions:

    @function @class @namespace @field @variable @key   the definition, by kind
    @attribute    a field that a method sets on its instance
    @amendment    a top-level statement that changes the value of the variable called @name
    @extension    a block that adds members to the class called @name
    @name @body @parameters @type @value @base          its parts
    @owner        the class of a member that is defined outside it
    @trait        a modifier that callers feel when it comes or goes: `async`, `static`
    @grant        one that they feel only when it goes: `pub`, `export`
    @private      marks a field that is no part of its class's interface
    @import       a statement for `Language.imports`
    @export       one that also holds code of its own, such as `export function`
    @scope        a nameless function: what it defines is local
    @wrapper      the call around a function that is written in place, which may alter it
    @pattern      what a variable is unpacked by
    @local @entry    of a member that is a local: its name there, and where an object lists it

The second part tells uses from local names:

    @scope        a block with names of its own
    @local        a name, or a pattern of names, with @local.type or @local.value if known
    @local.hoisted   one that holds in all of its scope and not just from there on
    @local.each   in place of @local.value: a collection, of which the name is an element
    @parameters   those of a nameless function
    @unshadowed   a name that no variable hides, only a local import: `size` in `size = size()`
    @qualifier    what only leads to a member, where `Language.members` cannot say so
    @skip         a name that is no use of anything
    @implied      a name that stands for more than it says, for `Language.implied`
    @text         a string, whose words may name keys and columns
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

from tree_sitter import Node

from memex_v1.code.nodes import Selector, code_children, select, text_of
from memex_v1.code.outline import CALL, LITERAL, SELF, SUPER, UNKNOWN, Chain, Outline, Symbol
from memex_v1.util import limits

Captures = dict[str, list[Node]]
Passing = Literal["position", "keyword", "either", "rest", "options"]


class Files(Protocol):
    """Read access to a worktree at some moment, by paths relative to its root."""

    def outline(self, path: str) -> Outline: ...

    def text(self, path: str) -> str: ...

    def exists(self, path: str) -> bool:
        """Whether it is a file."""

    def entries(self, folder: str) -> Sequence[str]:
        """List the names in a folder ("" is the root); none if it is no folder."""

    def manifests(self, name: str) -> Sequence[str]:
        """List every path with this file name, which must be one of `languages.MANIFESTS`."""

    def changed(self, word: str) -> Sequence[str]:
        """List the files that hold `word`, among those that changed during the agent's session."""


@dataclass(frozen=True)
class ModuleFiles:
    """The files whose top-level symbols are a module's members."""

    paths: tuple[str, ...]
    folder: str | None = None  # where its submodules are, if it can have any


class Parameter(NamedTuple):
    pattern: Node | None  # its name, or what it is unpacked into
    type: Node | None = None
    optional: bool = False
    passing: Passing = "position"


class Slot(NamedTuple):
    """A parameter of a function, or a field of a class."""

    name: str
    type: Type
    optional: bool
    passing: Passing


# A type's alternatives; none if it is not declared. Each is a spelling, or the slots of a type
# that is written out in place, such as `{ id: number }`.
Type = frozenset[str | tuple[Slot, ...]]
ANY = "<any>"  # the alternative that every value fits


class Language:
    """Describes a language's syntax. The defaults suit one that is resolved by name and scope."""

    grammar: ClassVar[staticmethod[[], object]]  # from a tree-sitter wheel; none if it has `scan`
    queries: ClassVar[str] = ""  # the stems of its query files, if they are not just `name`
    family: ClassVar[str] = ""  # shared by languages that see each other's names
    preamble: ClassVar[str] = ""  # what a fragment needs in front of it to be read as code
    scaffolding: ClassVar[str] = ""  # a regex for lines whose indentation says nothing of nesting
    introduces: ClassVar[str] = ""  # a regex for a line that the next one continues
    parsed_bytes: ClassVar[int] = limits.PARSED_BYTES  # a longer text is only its lines

    # Definitions: nodes around and before one that belong to it, such as decorators.
    wrappers: ClassVar[frozenset[str]] = frozenset()
    prefixes: ClassVar[frozenset[str]] = frozenset()
    constructors: ClassVar[tuple[str, ...]] = ()  # besides a member named as its class
    records: ClassVar[frozenset[str]] = frozenset()  # classes built from their fields in order
    sections: ClassVar[bool] = False  # a line in a class sets the visibility of the members below
    overloads: ClassVar[frozenset[str]] = frozenset()  # signatures that hide the implementation's
    blocks: ClassVar[frozenset[str]] = frozenset()  # callbacks' bodies, which keep their names in

    # Expressions, by node type.
    names: ClassVar[frozenset[str]] = frozenset({"identifier"})
    members: ClassVar[Mapping[str, tuple[Selector, Selector]]] = {}  # the object and the member
    calls: ClassVar[Mapping[str, Selector]] = {}  # what is called or built
    through: ClassVar[Mapping[str, Selector]] = {}  # the child that gives the node its type
    patterns: ClassVar[frozenset[str]] = frozenset()  # what a value can be unpacked into
    literals: ClassVar[frozenset[str]] = frozenset()
    selves: ClassVar[frozenset[str]] = frozenset({"this"})  # these two are words, not types
    supers: ClassVar[frozenset[str]] = frozenset({"super"})
    implicit_self: ClassVar[bool] = False  # a bare name in a method may be a member
    fields_see_fields: ClassVar[bool] = True  # a bare name in a field may be another field
    export: ClassVar[str] = ""  # if set, a module's members are its imports named with this prefix
    by_name: ClassVar[bool] = True  # a name needs no import that `locate` can follow
    needs_import: ClassVar[bool] = False  # other files get at its names only by importing it
    bare_modules: ClassVar[bool] = False  # a name that nothing defines may be a module
    redeclares: ClassVar[bool] = False  # one symbol may stand in several files, as in C's headers
    packages: ClassVar[bool] = False  # a module is many files, and does not pass on their imports
    structural: ClassVar[bool] = False  # a value can have a type without naming it
    builtin_members: ClassVar[frozenset[str]] = frozenset()  # those of built-in types

    # By a type's name: the well-known ones whose values are also its own, with the same arguments.
    subtypes: ClassVar[Mapping[str, str]] = {}

    # What a formatter may change.
    punctuation: ClassVar[frozenset[str]] = frozenset({",", ";", "(", ")"})
    transparent: ClassVar[frozenset[str]] = frozenset({"parenthesized_expression"})
    synonyms: ClassVar[Mapping[str, str]] = {}
    verbatim: ClassVar[frozenset[str]] = frozenset()  # nodes whose children miss some text

    def __init__(self, name: str) -> None:
        self.name = name

    def prepare(self, text: str) -> str:
        """Rewrite what the grammar cannot read, and keep every row in its place."""
        return text

    def scan(self, text: str) -> list[tuple[Symbol, str]] | None:
        """List each symbol with its spelling, in a language that is read without a grammar."""
        return None

    def refine(self, captures: Captures) -> Captures:
        """Adjust the captures of a definition, where that is easier in code than in a query."""
        return captures

    def chain(self, node: Node | None) -> Chain:
        """Reduce an expression or a type to the names that lead to its value."""
        if node is None:
            return (UNKNOWN,)
        kind = node.type
        if kind in self.members:
            owner, member = (select(node, selector) for selector in self.members[kind])
            if member is not None:
                return (*(self.chain(owner) if owner else ()), self.chain_word(member))
        if kind in self.calls:
            callee = self.chain(select(node, self.calls[kind]))
            return callee if callee[-1].startswith("<") else (*callee, CALL)
        if kind in self.through:
            return self.chain(select(node, self.through[kind]))
        if kind in self.literals:
            return (LITERAL,)
        if kind in self.names or not node.named_child_count:
            word = text_of(node)
            if word in self.selves or word in self.supers:
                return (SELF if word in self.selves else SUPER,)
            if kind in self.names:
                return (word,)
        return (UNKNOWN,)

    def chain_word(self, member: Node) -> str:
        """Return the name in a member access or a definition, without type arguments or quotes."""
        return text_of(member).partition("<")[0].strip("\"'`") or text_of(member)

    def held(self, definition: Node, parts: Captures) -> Iterable[Captures]:
        """Capture the members of the objects that a definition passes to a call, or returns."""
        return ()

    def given(self, definition: Node, parts: Captures, leaf: str) -> Iterable[Chain]:
        """List what the value of the symbol `leaf` is made from, and so may stand for."""
        return self.passed_to(parts["value"][0]) if parts.get("value") else ()

    def passed_to(self, call: Node) -> list[Chain]:
        """List the names that a call is given. Those of `f(a)(b)` are `b`, or failing that `a`."""
        node: Node | None = call
        while node and node.type in self.calls and not node.type.startswith("new"):
            listed = select(node, "arguments")
            arguments = code_children(listed) if listed and "argument" in listed.type else []
            if found := [chain for argument in arguments for chain in self.passed(argument)]:
                return found
            node = select(node, self.calls[node.type])
            while node and node.type in self.through:
                node = select(node, self.through[node.type])
            if node and node.type in self.members and node.type not in self.calls:
                node = select(node, self.members[node.type][0])
        return []

    def passed(self, argument: Node) -> Iterable[Chain]:
        if argument.type in self.calls:
            return self.passed_to(argument)
        is_name = argument.type in self.names or argument.type in self.members
        return [self.chain(argument)] if is_name else []

    def parameters(self, node: Node) -> Iterator[Parameter]:
        return iter(())

    def unpack(self, pattern: Node) -> Iterable[tuple[Node, Chain | None]]:
        """Split one of `patterns` into parts, each with the steps that lead to it, if known."""
        return ((child, None) for child in pattern.named_children)

    def implied(self, node: Node) -> Chain:
        """Expand an @implied name: `Total` in `Cart{Total: 1}` is ("Cart", "Total")."""
        return (UNKNOWN,)

    def fixtures(self, parameters: Node) -> Iterable[tuple[str, Node]]:
        """List the fixtures that a function takes, each with the node that names it."""
        return ()

    def fixture_files(self, origin: str, files: Files) -> Iterable[str]:
        """List the files whose fixtures the tests in `origin` can take, the nearest first."""
        return ()

    def interpolated(self, text: Node) -> Iterable[str]:
        """List the names whose values a @text takes in, where the grammar does not mark them."""
        return ()

    def traits(self, definition: Node) -> Iterable[str]:
        """List the traits that no @trait can capture, such as a default that has no keyword."""
        return ()

    def grants(self, definition: Node) -> Iterable[str]:
        """List the grants that no @grant can capture, such as being public by default."""
        return ()

    def imports(self, node: Node) -> Iterable[tuple[str, Chain, Node]]:
        """List each name that an @import binds, what it stands for, and the node that says so."""
        return ()

    def spelling(self, node: Node) -> str | None:
        """Spell a node the same for all its cosmetic variants. None means: use its children."""
        return None

    def type_spelling(self, node: Node) -> Type | None:
        """Split a type into its alternatives, in a language that has unions or synonyms."""
        return None

    def is_constructor(self, symbol: Symbol) -> bool:
        """Whether a call of the symbol's class runs it."""
        return symbol.leaf in (*self.constructors, symbol.parent.rpartition(".")[2])

    def all_subtypes(self, name: str) -> set[str]:
        direct = self.subtypes.get(name, "").split()
        return set(direct).union(*map(self.all_subtypes, direct))

    def fields_in_order(self, definition: Node) -> bool:
        """Whether a class can be built by giving its fields by position."""
        return definition.type in self.records

    def built_from_fields(self, definition: Node) -> bool:
        """Whether a call of a class gives values to its fields, by position or by name."""
        return self.fields_in_order(definition)

    def order_matters(self, definition: Node) -> bool:
        """Whether the order of a class's fields means something, even if it breaks no use."""
        return self.fields_in_order(definition)

    def is_required(self, field: Node, definition: Node) -> bool:
        """Whether a field must be given when its class is built."""
        return False

    def locate(self, specifier: str, origin: str, files: Files) -> ModuleFiles | None:
        """Find the module that the file `origin` means by `specifier`; None if it is external."""
        return None

    def submodule(self, parent: ModuleFiles, name: str, files: Files) -> ModuleFiles | None:
        return None

    def module_named(self, name: str, origin: str, files: Files) -> ModuleFiles | None:
        """Find the module that `origin` knows as `name`, though no import spells that name."""
        return None

    def may_offer(self, name: str, path: str, files: Files) -> bool:
        """Whether a file of a module may have a member `name`. If not, it need not be parsed."""
        return not self.packages or name in files.text(path)

    def neighbours(self, name: str, origin: str, files: Files) -> Iterable[str]:
        """List the files that may define `name` for `origin` without an import."""
        return files.changed(name) if self.by_name else ()

    def extenders(self, name: str, origin: str, files: Files) -> Iterable[str]:
        """List the files that may add members to the class `name` that `origin` defines."""
        return files.changed(name) if self.by_name else ()
