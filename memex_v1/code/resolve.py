"""Follow a chain of names to its definition, reading only the files on the way."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from memex_v1.code.language import Files, Language, ModuleFiles
from memex_v1.code.languages import language_named, language_of, related
from memex_v1.code.outline import (
    CALL,
    EACH,
    FIXTURE,
    GIVEN,
    HOLDERS,
    INJECTED,
    LITERAL,
    MANY,
    MODULE,
    SELF,
    SUPER,
    TEXT,
    UNKNOWN,
    Chain,
    Kind,
    Symbol,
    qualify,
)

_DEPTH = 40
_VALUES = 12  # that one value is taken to be made from
_PLAIN = Language("")
_CONTAINERS = (Kind.CLASS, Kind.NAMESPACE)


class Target(NamedTuple):
    """A symbol with the file that defines it."""

    path: str
    symbol: Symbol

    @property
    def key(self) -> tuple[str, str]:
        return self.path, self.symbol.name


class Unresolved(Enum):
    EXTERNAL = auto()  # built in, or from a dependency
    UNKNOWN = auto()  # a member of something whose type cannot be told
    ABSENT = auto()  # not where the code says that it is


class Resolution(NamedTuple):
    end: Target | ModuleFiles | Unresolved
    via: tuple[Target, ...] = ()  # the imports and subclasses that the last name was found through
    also: tuple[Target, ...] = ()  # a member's other declarations, such as its type in an interface
    is_inferred: bool = False  # it is a member of what the value was made from, not of its type

    @property
    def target(self) -> Target | None:
        return self.end if isinstance(self.end, Target) else None


_EXTERNAL, _UNKNOWN, _ABSENT = map(
    Resolution, (Unresolved.EXTERNAL, Unresolved.UNKNOWN, Unresolved.ABSENT)
)
_CYCLE = Resolution(Unresolved.UNKNOWN)  # of a chain that is still being followed


class Resolver:
    """Resolves names in `files`. It caches its answers, so make a new one when they change."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._resolved: dict[tuple[Chain, str, str], Resolution] = {}
        self._modules: dict[tuple[str, str], ModuleFiles | None] = {}
        self._origins: dict[tuple[Chain, str, str], list[Target]] = {}
        self._searching: set[tuple[str, str, str]] = set()
        self._depth = 0

    def resolve(self, chain: Chain, path: str, scope: str = "") -> Resolution:
        """Find what `chain` means inside the symbol `scope` of the file `path`."""
        key = (chain, path, scope)
        result = self._resolved.get(key)
        if result is None:
            result = self._resolved[key] = _UNKNOWN
            if chain and self._depth < _DEPTH:
                self._resolved[key] = _CYCLE
                self._depth += 1
                if len(chain) == 1:
                    result = self._resolved[key] = self._first_name(chain[0], path, scope)
                else:
                    result = self._resolved[key] = self._last_name(chain, path, scope)
                self._depth -= 1
        return result

    def type_of(self, chain: Chain, path: str, scope: str) -> Target | ModuleFiles | Unresolved:
        """Find the class or module whose members the value of `chain` has."""
        end = self.resolve(chain, path, scope).end
        for _ in range(_DEPTH):
            if not isinstance(end, Target) or end.symbol.kind in _CONTAINERS:
                return end
            if not end.symbol.type and self.files.outline(end.path).children(end.symbol.name):
                return end  # a function or a value that was given members
            end = self.resolve(end.symbol.type, end.path, end.symbol.name).end
        return Unresolved.UNKNOWN

    def constructors(self, owner: Target) -> list[Target]:
        names = (*language_at(owner.path).constructors, owner.symbol.leaf)
        return [found for name in names if (found := self._in_class(owner, name).target)]

    def ancestors(self, subclass: Target) -> list[Target]:
        found = [subclass]
        for path, symbol in found:
            for chain in symbol.bases:
                base = self.type_of(chain, path, symbol.name)
                if isinstance(base, Target) and base not in found and len(found) < _DEPTH:
                    found.append(base)
        return found[1:]

    def origins(self, chain: Chain, path: str, scope: str) -> list[Target]:
        """List what the value of `chain` is, and what that was made from. It has their members."""
        key = (chain, path, scope)
        if key not in self._origins and self._depth < _DEPTH:
            self._origins[key], found, waiting = [], dict[tuple[str, str], Target](), [key]
            self._depth += 1
            for each in waiting:
                for target in self._named_or_around(*each):
                    if target.key not in found and len(found) < _VALUES:
                        found[target.key] = at, symbol = target
                        given = symbol.given if symbol.kind in HOLDERS else ()
                        waiting += [(c, at, symbol.name) for c in (symbol.type, *given) if c]
            self._depth -= 1
            self._origins[key] = list(found.values())
        return self._origins.get(key, [])

    def _named_or_around(self, chain: Chain, path: str, scope: str) -> list[Target]:
        """Find what `chain` names. What a library adds to a store, as `getState`, is the store."""
        chain = chain[:-1] if chain[-1] in (CALL, GIVEN) else chain
        if target := self.resolve(chain, path, scope).target:
            return [target]
        if len(chain) < 2 or not self.resolve(chain[:-1], path, scope).target:
            return []
        origins = self.origins(chain[:-1], path, scope)
        is_store = (self.files.outline(at).is_store(symbol) for at, symbol in origins[:2])
        return origins if any(is_store) else []

    def _in_origins(self, chain: Chain, path: str, scope: str) -> list[Target]:
        """Find the members that `chain` may end in, in the objects that its value was made from."""
        name, found = chain[-1], list[Target]()
        owners = self.origins(chain[:-1], path, scope)
        if chain[:-1] == (SELF,) and owners:  # in a group of methods, it has the other groups too
            outer = self.files.outline(path).symbols.get(owners[0].symbol.parent)
            owners = [owner for owner in owners[:1] if owner.symbol.kind in HOLDERS]
            owners += [Target(path, outer)] if outer and outer.kind is not Kind.NAMESPACE else []
        for owner in owners:
            if owner.symbol.kind in HOLDERS or chain[:-1] == (SELF,):
                member = self.files.outline(owner.path).held_member(owner.symbol, name)
                found += [Target(owner.path, member)] if member else []
            elif found or name not in language_at(path).builtin_members:
                found += filter(None, [self._in_class(owner, name).target])
        return found

    def _element(self, chain: Chain, path: str, scope: str) -> Target | ModuleFiles | Unresolved:
        """Find the type of what the collection `chain` holds."""
        for _ in range(_DEPTH):
            chain = chain[:-1] if chain[-1:] == (CALL,) else chain
            if chain[-1:] == (MANY,):
                return self.type_of(chain[:-1], path, scope)
            target = self.resolve(chain, path, scope).target
            if target is None:
                break
            chain, path, scope = target.symbol.type, target.path, target.symbol.name
        return Unresolved.UNKNOWN

    def _last_name(self, chain: Chain, path: str, scope: str) -> Resolution:
        typed = self._by_type(chain, path, scope)
        is_member = not chain[-1].startswith("<") and language_at(path).structural
        is_settled = typed.target and (chain[:-1] == (SELF,) or not typed.target.symbol.parent)
        if not is_member or is_settled or chain[0] == SUPER or isinstance(typed.end, ModuleFiles):
            return typed
        found = {member.key: member for member in self._in_origins(chain, path, scope)}
        if typed.target:
            found.pop(typed.target.key, None)
            return typed._replace(also=tuple(found.values()))
        members = tuple(found.values())
        return Resolution(members[0], also=members[1:], is_inferred=True) if members else typed

    def _by_type(self, chain: Chain, path: str, scope: str) -> Resolution:
        if chain[-1] == MANY:
            return _EXTERNAL
        if chain[-1] == GIVEN:
            return _UNKNOWN
        if chain[-1] == EACH:
            return Resolution(self._element(chain[:-1], path, scope))
        if chain[:-1] == (INJECTED,):
            found = self._fixtures(chain[-1], path, scope)  # one that overrides takes the next
            return next((r for r in found if r.target and r.target.key != (path, scope)), _ABSENT)
        if chain[:-1] == (SUPER,):
            owner = self._class_around(path, scope)
            return self._in_bases(owner, chain[-1]) if owner else _UNKNOWN
        container = self.type_of(chain[:-1], path, scope)
        if chain[-1] == CALL:
            # A foreign class makes its own kind, but a foreign function may return one of ours.
            is_function = isinstance(container, Unresolved) and not chain[-2][:1].isupper()
            return Resolution(Unresolved.UNKNOWN if is_function else container)
        if language_at(path).name == "rust" and not isinstance(container, ModuleFiles):
            outer = self.resolve(chain[:-2], path, scope).end  # `mod search` beside `fn search`
            if isinstance(outer, ModuleFiles):
                container = language_at(path).submodule(outer, chain[-2], self.files) or container
        if isinstance(container, ModuleFiles):
            return self._in_module(container, chain[-1], language_at(path))
        if isinstance(container, Target):
            return self._in_class(container, chain[-1])
        if container is Unresolved.ABSENT and language_at(path).by_name:
            # A type from a file that was not looked at, or from a library.
            is_builtin = chain[-1] in language_at(path).builtin_members
            return Resolution(Unresolved.EXTERNAL if is_builtin else Unresolved.UNKNOWN)
        return Resolution(container)

    def _first_name(self, name: str, path: str, scope: str) -> Resolution:
        language = language_at(path)
        if name in (UNKNOWN, TEXT, SUPER, INJECTED):
            return _UNKNOWN
        if name == LITERAL:
            return _EXTERNAL
        if name == SELF:
            return Resolution(self._class_around(path, scope) or Unresolved.UNKNOWN)
        if name.startswith(MODULE):
            if (name, path) not in self._modules:
                found = language.locate(name.removeprefix(MODULE), path, self.files)
                self._modules[name, path] = found
            return Resolution(self._modules[name, path] or Unresolved.EXTERNAL)
        for result in self._lookups(name, path, scope):
            if result.end is not Unresolved.ABSENT or result.via:
                return result
        if language.bare_modules:
            return self._first_name(MODULE + name, path, scope)
        return Resolution(language.module_named(name, path, self.files) or Unresolved.ABSENT)

    def _fixtures(self, name: str, path: str, scope: str) -> Iterator[Resolution]:
        """Look in each place where a fixture may be declared or imported, the nearest first."""
        if owner := self._class_around(path, scope):
            for each in (owner, *self.ancestors(owner)):
                yield self._in_file(each.path, FIXTURE + name, each.symbol.name)
        for file in language_at(path).fixture_files(path, self.files):
            yield self._in_file(file, FIXTURE + name)
            target = (imported := self._in_file(file, name)).target
            if target and FIXTURE + target.symbol.name in self.files.outline(target.path).symbols:
                yield imported

    def _lookups(self, name: str, path: str, scope: str) -> Iterator[Resolution]:
        """Look in each place where a bare name may be defined, innermost first."""
        language, symbols = language_at(path), self.files.outline(path).symbols
        here = symbols.get(scope)
        is_field = here is not None and here.kind is Kind.FIELD and here.leaf != name
        sees_members = language.implicit_self or (is_field and language.fields_see_fields)
        outer = here.parent if here else scope
        if language.implicit_self and here and here.kind in _CONTAINERS and name != here.leaf:
            own = symbols.get(qualify(scope, name))  # for code that stands directly in a class
            if own and own.kind is not Kind.IMPORT:
                yield Resolution(Target(path, own))
        while outer:
            around = symbols.get(outer)
            if around and around.kind is Kind.NAMESPACE:
                yield self._in_file(path, name, outer)
            elif language.implicit_self and (owner := self._class_named(path, outer)):
                member = self._in_class(owner, name)
                if member.target and not member.target.symbol.has_name_of_class:
                    yield member
            elif sees_members and (sibling := symbols.get(qualify(outer, name))):
                yield Resolution(Target(path, sibling))
            outer = around.parent if around else outer.rpartition(".")[0]
        yield self._in_file(path, name)
        for neighbour in language.neighbours(name, path, self.files):
            if neighbour != path and related(neighbour, language):
                yield self._defined_in(neighbour, name)

    def _defined_in(self, path: str, name: str) -> Resolution:
        """Find `name` among what a file defines, in any namespace, and not what it imports."""
        if name in self.files.text(path):
            outline = self.files.outline(path)
            spaces = [s.name for s in outline.symbols.values() if s.kind is Kind.NAMESPACE]
            for space in ("", *spaces):
                symbol = outline.symbols.get(qualify(space, name))
                if symbol and symbol.kind is not Kind.IMPORT:
                    return Resolution(Target(path, symbol))
        return _ABSENT

    def _in_file(self, path: str, name: str, space: str = "") -> Resolution:
        outline, key = self.files.outline(path), (path, space, name)
        symbol = outline.symbols.get(qualify(space, name))
        if key in self._searching:
            return _ABSENT
        self._searching.add(key)
        try:
            if symbol and symbol.kind is Kind.IMPORT:
                # A package's `from . import part` finds itself first, and means the submodule.
                result = self.resolve(symbol.type, path, space)
                return _ABSENT if result is _CYCLE else _through(Target(path, symbol), result)
            if symbol:
                return Resolution(Target(path, symbol))
            # Where exports are explicit, a star passes names on without bringing them in.
            export = language_at(path).export
            stars = outline.star_imports if name.startswith(export) else []
            name = name.removeprefix(export)
            for star in (star for star in stars if star.parent == space):
                container = self.resolve(star.type, path, space).end
                if isinstance(container, ModuleFiles):
                    result = self._in_module(container, name, language_at(path))
                elif isinstance(container, Target):
                    result = self._in_class(container, name)
                else:
                    continue
                if result.end not in (Unresolved.ABSENT, Unresolved.UNKNOWN):
                    return _through(Target(path, star), result)
            return _ABSENT
        finally:
            self._searching.discard(key)

    def _in_module(self, module: ModuleFiles, name: str, language: Language) -> Resolution:
        missed = _ABSENT
        for path in module.paths:
            if not language_at(path).may_offer(name, path, self.files):
                continue
            find = self._defined_in if language.packages else self._in_file
            result = find(path, language.export + name)
            if result.end is not Unresolved.ABSENT:
                return result
            missed = result
        below = language.submodule(module, name, self.files)
        return Resolution(below) if below else missed

    def _in_class(self, owner: Target, name: str) -> Resolution:
        if owner.symbol.kind is Kind.NAMESPACE:
            result = self._in_file(owner.path, name, owner.symbol.name)
            if result.end is not Unresolved.ABSENT:
                return result
        qualified, language = qualify(owner.symbol.name, name), language_at(owner.path)
        if member := self.files.outline(owner.path).symbols.get(qualified):
            return Resolution(Target(owner.path, member))
        for path in language.extenders(owner.symbol.leaf, owner.path, self.files):
            if name in self.files.text(path) and related(path, language):
                symbols = self.files.outline(path).symbols
                member = symbols.get(qualified) or symbols.get(qualify(owner.symbol.leaf, name))
                if member:
                    return Resolution(Target(path, member))
        inherited = self._in_bases(owner, name)
        if inherited.target or not language.by_name:
            return inherited
        results = (self._in_bases(part, name) for part in self._other_parts(owner))
        return next((result for result in results if result.target), inherited)

    def _other_parts(self, owner: Target) -> Iterator[Target]:
        """Find the other parts of a partial or reopened class, which may name other bases."""
        language = language_at(owner.path)
        for path in language.extenders(owner.symbol.leaf, owner.path, self.files):
            if path != owner.path and related(path, language):
                part = self.files.outline(path).symbols.get(owner.symbol.name)
                if part and part.bases:
                    yield Target(path, part)

    def _in_bases(self, owner: Target, name: str) -> Resolution:
        key, end = (*owner.key, f"<base>{name}"), Unresolved.UNKNOWN
        if key in self._searching or len(self._searching) > _DEPTH:
            return Resolution(end)
        self._searching.add(key)
        try:
            for chain in owner.symbol.bases:
                base = self.type_of(chain, owner.path, owner.symbol.name)
                result = self._in_class(base, name) if isinstance(base, Target) else None
                if result and result.target:
                    return _through(owner, result)
                if Unresolved.EXTERNAL in (base, result and result.end):
                    end = Unresolved.EXTERNAL
            return Resolution(end, (owner,))
        finally:
            self._searching.discard(key)

    def _class_around(self, path: str, scope: str) -> Target | None:
        symbol = self.files.outline(path).symbols.get(scope)
        if symbol and symbol.kind is Kind.CLASS:
            return Target(path, symbol)
        return self._class_named(path, symbol.parent if symbol else scope.rpartition(".")[0])

    def _class_named(self, path: str, name: str) -> Target | None:
        """Find a method's class, which need not be in the method's file."""
        symbol = self.files.outline(path).symbols.get(name)
        if symbol and symbol.kind is not Kind.IMPORT:
            return Target(path, symbol)
        return self.resolve((name.rpartition(".")[2],), path).target if name else None


def _through(hop: Target, result: Resolution) -> Resolution:
    return result._replace(via=(hop, *result.via))


@lru_cache(maxsize=1_000)
def language_at(path: str) -> Language:
    return language_named(language_of(path) or "") or _PLAIN
