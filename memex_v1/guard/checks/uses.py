"""What the names in an edit lead to, and which of that has changed.

Every name in the edited definitions is resolved twice: in the files as the agent remembers them,
and in the files as they are. The first finds what it means, even if that has since been renamed or
removed. The second finds what it will get. Each symbol on the way is then compared with the version
that the agent has in mind, which recall.py knows; one that it never met cannot be stale.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from memex_v1.code.changes import Change, only_widened
from memex_v1.code.lines import diff, removed
from memex_v1.code.outline import CALL, MANY, SUPER, TEXT, Kind, Outline, Reference
from memex_v1.code.resolve import Resolution, Resolver, Target, Unresolved, language_at
from memex_v1.guard.checks import imports, members, new_definitions
from memex_v1.guard.checks.config_keys import changed_keys
from memex_v1.guard.grounding import seen_version
from memex_v1.guard.grounding.compare import compare_symbol
from memex_v1.guard.grounding.context import CheckContext, CurrentFiles, SeenFiles
from memex_v1.guard.verdict.finding import Finding, Region, Role
from memex_v1.guard.verdict.policy import Verdict, judge

if TYPE_CHECKING:
    from memex_v1.guard.grounding.grounding import Grounding


class Uses:
    def __init__(self, context: CheckContext, groundings: Sequence[Grounding]) -> None:
        self.context = context
        edited = {g.write.path: (g.write.after, g.outline) for g in groundings}
        self.now = Resolver(CurrentFiles(context, edited))
        memory = SeenFiles(context, context.start)
        for g in groundings:
            kept = memory.outline(g.write.origin.path).symbols.values() if g.write.after else ()
            symbols = [*g.outline.symbols.values(), *(s for s in kept if s.name not in g.written)]
            memory.edited[g.write.path] = Outline(symbols)
        self.then = Resolver(memory)

    def check(self, grounding: Grounding, role: Role, reference: Reference) -> Iterator[Finding]:
        path, chain = grounding.write.path, reference.chain
        if chain[0] == TEXT:
            yield from changed_keys(self.context, role, chain[-1], grounding.references)
            return
        now = self.now.resolve(chain, path, reference.scope)
        then = self.then.resolve(chain, path, reference.scope)
        if not then.target and _dangles(now, reference):
            then = self._when_read(path, reference) or then
        language = language_at(path)
        if language.by_name:
            now = self._kept(then, now)
        if CALL not in chain:
            roots = (r.resolve(chain[:1], path, reference.scope) for r in (self.then, self.now))
            yield from imports.rebound(self.context, role, chain[0], *roots)
        if not now.target:
            yield from self._broken_links(role, reference, then, now)
        if meant := then.target or now.target:
            for finding in self._symbol(role, reference, meant, now.target):
                yield _advised(finding) if _adds_beside(finding, grounding, reference) else finding
            if language.redeclares and not reference.qualifier:
                yield from self._redeclarations(role, path, meant)
            if role is Role.USED or reference.called:
                yield from self._companions(grounding, role, reference, meant, now.target)
        elif now.end is Unresolved.UNKNOWN and (language.by_name or chain[:-1] != (SUPER,)):
            yield from members.changed_members(self.context, self.now, role, path, reference)
            yield from changed_keys(self.context, role, chain[-1], grounding.references)

    def overridden(self, grounding: Grounding) -> Iterator[tuple[Reference, Finding]]:
        """A method must fit the one that it overrides, whatever that one does."""
        path = grounding.write.path
        constructors = language_at(path).constructors
        asked = {(r.scope, r.chain) for _, r in grounding.references}
        for method in grounding.defined:
            chain, scope = (SUPER, method.leaf), method.name
            is_method = method.kind is Kind.FUNCTION and method.parent
            if not is_method or method.leaf in constructors or (scope, chain) in asked:
                continue
            if meant := self.then.resolve(chain, path, scope).target:
                reference = Reference(chain, scope, method.row, method.row + 1)
                got = self.now.resolve(chain, path, scope).target
                findings = self._symbol(Role.USED, reference, meant, got)
                yield from ((reference, f) for f in findings if f.change.breaks)

    def _kept(self, then: Resolution, now: Resolution) -> Resolution:
        """Of several namesakes, the one that was meant counts for as long as it is there."""
        if not (then.target and now.target) or then.via or then.target.path == now.target.path:
            return now
        path, name = then.target.key
        kept = self.now.files.outline(path).symbols.get(name)
        return Resolution(Target(path, kept)) if kept else now

    def _redeclarations(self, role: Role, path: str, meant: Target) -> Iterator[Finding]:
        for other in language_at(path).neighbours(meant.symbol.leaf, path, self.then.files):
            seen = seen_version.definition_seen(self.context, other, meant.symbol.name)
            if seen and other != meant.path:
                yield from filter(None, [compare_symbol(self.context, role, other, seen)])

    def _symbol(
        self, role: Role, reference: Reference, meant: Target, got: Target | None
    ) -> Iterator[Finding]:
        finding = self._judge(role, meant, got, meant, reference.chain[-1])
        if finding is None and got and got.key != meant.key:
            finding = self._judge(role, got, got, got, reference.chain[-1])
        # `Color` in `Color.RED`, or a name in an import, only has to be there.
        is_holder = meant.symbol.kind in (Kind.CLASS, Kind.NAMESPACE) or reference.imported
        if finding and not (reference.qualifier and is_holder and _still_there(finding)):
            yield finding

    def _companions(
        self,
        grounding: Grounding,
        role: Role,
        reference: Reference,
        meant: Target,
        got: Target | None,
    ) -> Iterator[Finding]:
        """A class comes with its constructor, and a call with the classes of its parameters."""
        if reference.qualifier or got is None:
            return
        word, functions = reference.chain[-1], [meant]
        if meant.symbol.kind is Kind.CLASS:
            functions, current = self.then.constructors(meant), self.now.constructors(got)
            successors = {constructor.symbol.leaf: constructor for constructor in current}
            only_names = language_at(meant.path).structural and not reference.called
            builds = Role.NEARBY if only_names or _annotates(grounding, reference) else role
            for constructor in functions:
                heir = successors.get(constructor.symbol.leaf)
                yield from filter(None, [self._judge(builds, constructor, heir, meant, word)])
            for constructor in current if reference.called else ():
                yield from new_definitions.first_constructor(
                    self.context, role, constructor, meant, word, functions
                )
        aliased = self._aliased(meant) if reference.called else []
        called = [*functions, *aliased] if reference.called else []
        taken = [target for function in called for target in self._taken_by(function)]
        inherited = [base for heir in (meant, *taken) for base in self._inherited(heir)]
        for target in (*aliased, *taken, *inherited):
            finding = self._judge(role, target, target, meant, word)
            if finding is None or not _still_there(finding):
                continue
            if finding.change is Change.EXTENDED or (target in taken and _takes_more(finding)):
                # The edit does not name it, and all that the edit can give it still fits.
                finding = _advised(finding)
            yield from [finding] if finding.verdict > Verdict.PASS else []

    def _taken_by(self, function: Target) -> list[Target]:
        path, symbol = function
        chains = (tuple(step for step in c if step != MANY) for c in symbol.parameter_types)
        ends = (self.then.type_of(chain, path, symbol.name) for chain in dict.fromkeys(chains))
        return [end for end in ends if isinstance(end, Target)]

    def _aliased(self, value: Target) -> list[Target]:
        """What is called through a variable or a field: its function type, or `f` after `g = f`."""
        path, symbol = value
        if symbol.kind not in (Kind.VARIABLE, Kind.FIELD) or symbol.type[-1:] == (CALL,):
            return []
        target = self.then.resolve(symbol.type, path, symbol.name).target
        return [target] if target else []

    def _inherited(self, heir: Target) -> list[Target]:
        """Where a literal can stand for a class, it must have the fields of the bases too."""
        return self.then.ancestors(heir) if language_at(heir.path).structural else []

    def _judge(
        self, role: Role, meant: Target, got: Target | None, used: Target, word: str
    ) -> Finding | None:
        context, successor = self.context, None
        if got and got.key != meant.key:
            if seen_version.definition_seen(context, *got.key):
                meant = got
            elif symbol := context.now(got.path).outline.symbols.get(got.symbol.name):
                successor = Target(got.path, symbol)
            else:
                return None  # the edit itself puts it there
        against = partial(compare_symbol, context, role, meant.path, successor=successor)
        seen = seen_version.definition_seen(context, *meant.key)
        finding = against(seen) if seen else None
        if finding is None and not (seen and seen.saw_interface):
            seen_symbol = seen_version.use_seen(context, meant, used, word, matters=against)
            finding = against(seen_symbol) if seen_symbol else None
        return finding

    def _broken_links(
        self, role: Role, reference: Reference, then: Resolution, now: Resolution
    ) -> Iterator[Finding]:
        """An import, a re-export or a base class that the name came through, and that has gone."""
        if then.end == now.end and (now.via or not then.via):
            return
        if isinstance(now.end, Unresolved) and (now.end is not Unresolved.EXTERNAL or not now.via):
            for hop in then.via:
                if then.target and self._went_with(hop, then.target):
                    continue
                finding = self._judge(role, hop, None, hop, reference.chain[-1])
                if finding and finding.change.breaks:
                    yield finding

    def _went_with(self, hop: Target, target: Target) -> bool:
        """An export that went with its definition is no news of its own."""
        is_beside = hop.symbol.kind is Kind.IMPORT and hop.path == target.path
        return is_beside and target.symbol.name not in self.context.now(hop.path).outline.symbols

    def _when_read(self, path: str, reference: Reference) -> Resolution | None:
        """Resolve a name whose symbol came and went during the session, in a view that had it."""
        readings = seen_version.readings_with(self.context, {reference.chain[-1]})
        for view in dict.fromkeys(reading.view for _, reading in readings):
            memory = SeenFiles(self.context, self.context.content.view(view))
            memory.edited[path] = self.then.files.outline(path)
            resolution = Resolver(memory).resolve(reference.chain, path, reference.scope)
            if resolution.target:
                return resolution
        return None


def _dangles(resolution: Resolution, reference: Reference) -> bool:
    """Whether a name leads into the project, and finds nothing there."""
    if resolution.end is Unresolved.ABSENT:
        return bool(resolution.via) or len(reference.chain) > 1
    return resolution.end is Unresolved.UNKNOWN and bool(resolution.via)


def _annotates(grounding: Grounding, reference: Reference) -> bool:
    """Whether the edit has this name only in a signature, and neither calls nor extends it."""
    around = grounding.outline.symbols.get(reference.scope)
    if around is None or reference.called or reference.chain in around.bases:
        return False
    question = reference._replace(start=0, end=0)
    uses = (use for role, use in grounding.references if role is Role.USED)
    below = (use for use in uses if use.rows & ~around.signature)
    return all(use._replace(start=0, end=0) != question for use in below)


def _adds_beside(finding: Finding, grounding: Grounding, reference: Reference) -> bool:
    """A new overload, or a new field of a class that only an annotation names."""
    old, new = finding.old, finding.new
    if finding.change is not Change.EXTENDED or old.symbol is None:
        return False
    if old.symbol.kind is Kind.CLASS:
        return not removed(diff(old.lines, new.lines)) and _annotates(grounding, reference)
    return old.symbol.kind is Kind.FUNCTION and _overloads(old) < _overloads(new)


def _overloads(region: Region) -> set[str]:
    lines, spans = region.source.lines, region.symbol.spans if region.symbol else ()
    return {" ".join(" ".join(lines[start:end]).split()) for start, _, end in spans}


def _advised(finding: Finding) -> Finding:
    return replace(finding, verdict=judge(Role.NEARBY, finding.extent, Change.EXTENDED))


def _takes_more(finding: Finding) -> bool:
    old, new = finding.old.source, finding.new.source
    return finding.change is Change.INTERFACE and only_widened(old, new, finding.name)


def _still_there(finding: Finding) -> bool:
    return finding.change not in (Change.REMOVED, Change.RENAMED, Change.MOVED)
