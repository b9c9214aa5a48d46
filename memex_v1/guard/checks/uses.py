"""Find the changed symbols that the names in an edit lead to.

Every name in the edited definitions is resolved twice: in the files as the agent saw them, and in
the files as they are. The first finds what it *meant*, even if that has since been renamed or
removed. The second finds what it has *got*. Each symbol on the way is then compared with the
version that the agent has in mind; one that it never met cannot be stale.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from memex_v1.code.changes import Change
from memex_v1.code.fit.usage import read_usage
from memex_v1.code.implied import called_through, inherited, looked_up, set_by_keys, taken_by
from memex_v1.code.outline import CALL, SUPER, TEXT, Kind, Outline, Reference
from memex_v1.code.resolve import Resolution, Resolver, Target, Unresolved, language_at
from memex_v1.code.wrapped import sources, stands_for
from memex_v1.guard.checks.changed_words import Scope
from memex_v1.guard.checks.fit import with_uses
from memex_v1.guard.checks.imports import lost_modules, rebound_imports
from memex_v1.guard.checks.lost_names import lost_names
from memex_v1.guard.checks.lost_traits import needed_traits
from memex_v1.guard.checks.members import changed_members, tested_classes
from memex_v1.guard.checks.new_definitions import first_constructor
from memex_v1.guard.checks.unresolved import Namesakes, Place
from memex_v1.guard.grounding.compare import compare_symbol
from memex_v1.guard.grounding.context import CheckContext, SeenFiles
from memex_v1.guard.grounding.grounding import Grounding, resolver_after, without_rows
from memex_v1.guard.grounding.seen_version import (
    SeenSymbol,
    readings_with,
    seen_definition,
    seen_through_use,
)
from memex_v1.guard.verdict.finding import CodeFinding, Role, Trait


def changed_uses(context: CheckContext, groundings: Sequence[Grounding]) -> Iterator[CodeFinding]:
    return changed_uses_in(context, Scope(groundings))


def changed_uses_in(context: CheckContext, scope: Scope) -> Iterator[CodeFinding]:
    return (finding for _, finding in _changes(context, scope))


def changes_by_reference(
    context: CheckContext, groundings: Sequence[Grounding]
) -> Iterator[tuple[Reference, CodeFinding]]:
    """Yield each finding with its reference, which stands for all uses of a name in one scope."""
    return _changes(context, Scope(groundings))


def _changes(context: CheckContext, scope: Scope) -> Iterator[tuple[Reference, CodeFinding]]:
    groundings = scope.groundings
    context.edited = {grounding.write.path for grounding in groundings}
    context.has_resolved |= scope.words is None
    uses = _Uses(context, groundings)
    for grounding in groundings:
        path, checked = grounding.write.path, set()
        lost = ((Role.USED, use) for use in lost_modules(grounding, uses.then, uses.now))
        for role, reference in (*grounding.references, *lost):
            if without_rows(reference) in checked or not scope.includes(path, reference):
                continue
            checked.add(without_rows(reference))
            for finding in uses.check(grounding, role, reference):
                yield reference, with_uses(context, uses.now, grounding, role, reference, finding)
            for place in uses.namesakes.places(path, reference):
                judged = partial(with_uses, context, uses.now, grounding, role, reference)
                for finding in uses.by_name(grounding, role, reference, place):
                    yield reference, judged(finding.with_trait(Trait.BY_NAME), place)
        for reference, finding in uses.overridden(grounding):
            yield reference, with_uses(context, uses.now, grounding, Role.USED, reference, finding)
    if scope.with_names:
        yield from lost_names(context, groundings)


class _Uses:
    def __init__(self, context: CheckContext, groundings: Sequence[Grounding]) -> None:
        self.context = context
        self.now = resolver_after(context, groundings)
        seen = SeenFiles(context, context.start)
        for g in groundings:
            kept = seen.outline(g.write.origin.path).symbols.values() if g.write.after else ()
            symbols = [*g.outline.symbols.values(), *(s for s in kept if s.name not in g.written)]
            seen.edited[g.write.path] = Outline(symbols)
        self.then = Resolver(seen)
        self.namesakes = Namesakes(context, self.then, self.now)

    def check(self, grounding: Grounding, role: Role, use: Reference) -> Iterator[CodeFinding]:
        context, path, chain = self.context, grounding.write.path, use.chain
        if chain[0] == TEXT:
            return
        now = self.now.resolve(chain, path, use.scope)
        then = self.then.resolve(chain, path, use.scope)
        if not then.target and _dangles(now, use):
            then = self._resolve_when_read(path, use) or then
        language = language_at(path)
        if language.by_name:
            now = self._prefer_meant(then, now)
        elif language.structural and then.target:
            is_same = self._still_leads_to(grounding, use, then.target, now)
            now = (self._kept(then.target) if is_same else None) or now
        if CALL not in chain:
            roots = (r.resolve(chain[:1], path, use.scope) for r in (self.then, self.now))
            yield from rebound_imports(context, role, chain[0], *roots)
        if not now.target:
            yield from self._broken_links(role, use, then, now)
        if meant := then.target or now.target:
            if finding := self._named_symbol(role, use, meant, now.target):
                yield finding
            if language.name == "rust" and now.target and not use.imported:
                yield from needed_traits(
                    self.then, grounding, use, meant, partial(self._implied, role, meant, chain[-1])
                )
            if language.redeclares and not use.qualifier:
                yield from self._redeclarations(role, path, meant)
            if now.target:
                yield from self._implied_symbols(grounding, role, use, meant, now.target, then.also)
        elif now.end is Unresolved.UNKNOWN and (language.by_name or chain[:-1] != (SUPER,)):
            yield from changed_members(context, self.now, role, path, use)
        if not meant and len(chain) > 1 and not use.imported:
            yield from self._narrowed_members(grounding, role, use)
            yield from self._set_members(grounding, role, use)

    def by_name(
        self, grounding: Grounding, role: Role, use: Reference, place: Place
    ) -> Iterator[CodeFinding]:
        """Yield the changes in a definition that a use may mean, though no import leads to it."""
        then, now = (each.resolve(place.chain, place.path) for each in (self.then, self.now))
        if not now.target:
            yield from self._broken_links(role, use, then, now)
        if then.target and (finding := self._named_symbol(role, use, then.target, now.target)):
            yield finding
        if then.target and now.target:
            yield from self._implied_symbols(
                grounding, role, use, then.target, now.target, then.also
            )

    def overridden(self, grounding: Grounding) -> Iterator[tuple[Reference, CodeFinding]]:
        """Yield the changes in the methods that the edit overrides without calling them."""
        path = grounding.write.path
        is_constructor = language_at(path).is_constructor
        called = {(r.scope, r.chain) for _, r in grounding.references}
        for method in grounding.defined:
            chain, scope = (SUPER, method.leaf), method.name
            is_method = method.kind is Kind.FUNCTION and method.parent
            if not is_method or is_constructor(method) or (scope, chain) in called:
                continue
            if meant := self.then.resolve(chain, path, scope).target:
                use = Reference(chain, scope, method.row, method.row + 1)
                got = self.now.resolve(chain, path, scope).target
                if finding := self._named_symbol(Role.USED, use, meant, got):
                    yield use, finding.with_trait(Trait.OVERRIDDEN)

    def _narrowed_members(
        self, grounding: Grounding, role: Role, use: Reference
    ) -> Iterator[CodeFinding]:
        """Yield the changes in the members that a use may mean after `isinstance(value, Class)`."""
        path = grounding.write.path
        for chain in dict.fromkeys(tested.chain for tested in tested_classes(grounding, use)):
            owner = self.then.resolve(chain, path, use.scope).target
            if owner and owner.symbol.kind is Kind.CLASS:
                member = self.then.resolve((*chain, use.chain[-1]), path, use.scope).target
                if member and (found := self._implied(role, owner, chain[-1], member)):
                    yield found

    def _set_members(
        self, grounding: Grounding, role: Role, use: Reference
    ) -> Iterator[CodeFinding]:
        """Yield the breaking changes in the members of a store that a call sets by their keys."""
        write = grounding.write
        for each in grounding.uses_like(role, use):
            for member in set_by_keys(self.then, each, write.path, write.after):
                found = self._implied(role, member, member.symbol.leaf, member)
                if found and found.change.breaks:
                    yield found

    def _prefer_meant(self, then: Resolution, now: Resolution) -> Resolution:
        """Of several symbols with one name, take the one that was meant, while it is there."""
        if not (then.target and now.target) or then.via or then.target.path == now.target.path:
            return now
        return self._kept(then.target) or now

    def _kept(self, meant: Target) -> Resolution | None:
        kept = self.now.files.outline(meant.path).symbols.get(meant.symbol.name)
        return Resolution(Target(meant.path, kept)) if kept else None

    def _still_leads_to(
        self, grounding: Grounding, use: Reference, meant: Target, now: Resolution
    ) -> bool:
        """Whether a name leads on to what was meant: through a new wrapper, or in a union."""
        got = now.target
        if got is None or got.key == meant.key:
            return False
        if meant.key in (each.key for each in stands_for(self.now, got)):
            return _is_element(grounding, use)
        owner = meant.path, meant.symbol.parent
        got_owner = self.now.files.outline(got.path).symbols.get(got.symbol.parent)
        if got_owner is None or not now.via:
            return False
        listed, overridden = map(self.now.ancestors, (now.via[0], Target(got.path, got_owner)))
        return owner in {each.key for each in listed} - {each.key for each in overridden}

    def _redeclarations(self, role: Role, path: str, meant: Target) -> Iterator[CodeFinding]:
        for other in language_at(path).neighbours(meant.symbol.leaf, path, self.then.files):
            seen = seen_definition(self.context, other, meant.symbol.name)
            if seen and other != meant.path and (found := self._stale(role, other, seen)):
                yield found

    def _named_symbol(
        self, role: Role, use: Reference, meant: Target, got: Target | None
    ) -> CodeFinding | None:
        finding = self._compare(role, meant, got, meant, use.chain[-1])
        if finding is None and got and got.key != meant.key:
            finding = self._compare(role, got, got, got, use.chain[-1])
        if use.qualifier and (meant.symbol.kind in (Kind.CLASS, Kind.NAMESPACE) or use.imported):
            return finding and finding.with_trait(Trait.QUALIFIER)
        return finding

    def _implied_symbols(
        self,
        grounding: Grounding,
        role: Role,
        use: Reference,
        meant: Target,
        got: Target,
        also: Sequence[Target],
    ) -> Iterator[CodeFinding]:
        """Yield changes in what a use implies: a constructor, what is wrapped, a call's types.

        `also` are the other declarations of the member that it names.
        """
        if use.imported or not (role is Role.USED or use.called):
            return
        behind = called_through(self.then, use, meant)
        is_kept = (meant.symbol.type, meant.symbol.given) == (got.symbol.type, got.symbol.given)
        for target in behind:
            if found := self._implied(role, meant, use.chain[-1], target):
                is_gone = found.change in (Change.REMOVED, Change.RENAMED, Change.MOVED)
                is_stranded = is_gone and is_kept and not sources(self.now, got)
                yield found.with_trait(Trait.INDIRECT, not is_stranded)
        others = list(also)
        if not use.qualifier:
            if meant.symbol.kind is Kind.CLASS:
                yield from self._constructors(grounding, role, use, meant, got)
            classes = (each for each in behind if each.symbol.kind is Kind.CLASS)
            others += (built for each in classes for built in self.then.constructors(each))
            is_element = partial(_is_element, grounding, use)
            others += taken_by(self.then, use, [meant, *also, *behind], is_element)
            others += inherited(self.then, meant)
        for target in looked_up(self.then, use, meant, grounding.write.after):
            if (found := self._implied(role, meant, use.chain[-1], target)) and found.change.breaks:
                yield found.with_trait(Trait.INDIRECT)
        for target in others:
            if found := self._implied(role, meant, use.chain[-1], target):
                yield found.with_trait(Trait.INDIRECT)

    def _constructors(
        self, grounding: Grounding, role: Role, use: Reference, meant: Target, got: Target
    ) -> Iterator[CodeFinding]:
        word, functions = use.chain[-1], self.then.constructors(meant)
        current = self.now.constructors(got)
        by_name = {constructor.symbol.leaf: constructor for constructor in current}
        is_shape = language_at(meant.path).structural and not use.called
        class_role = Role.ANNOTATED if is_shape or _is_annotation(grounding, use) else role
        for old in functions:
            if found := self._compare(class_role, old, by_name.get(old.symbol.leaf), meant, word):
                yield found
        if use.called:
            for new in current:
                yield from first_constructor(self.context, role, new, meant, word, functions)

    def _implied(self, role: Role, used: Target, word: str, target: Target) -> CodeFinding | None:
        return self._compare(role, target, target, used, word)

    def _compare(
        self, role: Role, meant: Target, got: Target | None, used: Target, word: str
    ) -> CodeFinding | None:
        """Compare a symbol with the version whose lines the agent saw, or else whose use it saw."""
        context, successor = self.context, None
        if got and got.key != meant.key:
            if seen_definition(context, *got.key):
                meant = got
            elif symbol := context.now(got.path).outline.symbols.get(got.symbol.name):
                successor = Target(got.path, symbol)
            else:
                return None  # the edit itself puts it there
        stale = partial(self._stale, role, meant.path, successor=successor)
        seen = seen_definition(context, *meant.key)
        finding = stale(seen) if seen else None
        if finding or (seen and seen.saw_interface):
            return finding
        seen = seen_through_use(context, meant, used, word, differs=stale)
        return stale(seen) if seen else None

    def _stale(
        self, role: Role, path: str, seen: SeenSymbol, successor: Target | None = None
    ) -> CodeFinding | None:
        finding = compare_symbol(self.context, role, path, seen, successor)
        return finding if finding and finding.contradicts_read else None

    def _broken_links(
        self, role: Role, use: Reference, then: Resolution, now: Resolution
    ) -> Iterator[CodeFinding]:
        """Yield each import, re-export or base class that the name came through, and that broke."""
        if then.end == now.end and (now.via or not then.via):
            return
        if isinstance(now.end, Unresolved) and (now.end is not Unresolved.EXTERNAL or not now.via):
            for hop in then.via:
                if then.target and self._went_with(hop, then.target):
                    continue
                finding = self._compare(role, hop, None, hop, use.chain[-1])
                if finding and finding.change.breaks:
                    yield finding

    def _went_with(self, hop: Target, target: Target) -> bool:
        """Whether an export went along with its definition, which has a finding of its own."""
        is_beside = hop.symbol.kind is Kind.IMPORT and hop.path == target.path
        return is_beside and target.symbol.name not in self.context.now(hop.path).outline.symbols

    def _resolve_when_read(self, path: str, use: Reference) -> Resolution | None:
        """Resolve a name whose symbol came and went during the session, in a view that had it."""
        readings = readings_with(self.context, {use.chain[-1]})
        for view in dict.fromkeys(reading.view for _, reading in readings):
            seen = SeenFiles(self.context, self.context.content.view(view))
            seen.edited[path] = self.then.files.outline(path)
            resolution = Resolver(seen).resolve(use.chain, path, use.scope)
            if resolution.target:
                return resolution
        return None


def _dangles(resolution: Resolution, use: Reference) -> bool:
    """Whether a name leads into the project, and finds nothing there."""
    if resolution.end is Unresolved.ABSENT:
        return bool(resolution.via) or len(use.chain) > 1
    return resolution.end is Unresolved.UNKNOWN and bool(resolution.via)


def _is_element(grounding: Grounding, use: Reference) -> bool:
    return read_usage(grounding.write.after, use, use.rows).is_element


def _is_annotation(grounding: Grounding, use: Reference) -> bool:
    """Whether the edit has this name only in a signature, and neither calls nor extends it."""
    scope = grounding.outline.symbols.get(use.scope)
    if scope is None or use.called or use.chain in scope.bases:
        return False
    return not any(other.rows & ~scope.signature for other in grounding.uses_like(Role.USED, use))
