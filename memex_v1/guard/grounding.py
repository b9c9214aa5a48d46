"""What an edit rests on, and which of that has changed.

Every name in the edited definitions is resolved twice: in the files as the agent remembers them,
and in the files as they are. The first finds what it means, even if that has since been renamed or
removed. The second finds what it will get. Each symbol on the way is then compared with the version
that the agent has in mind, which recall.py knows; one that it never met cannot be stale.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from memex_v1.code.changes import Change, only_widened
from memex_v1.code.lines import Rows, added, filled, removed
from memex_v1.code.outline import CALL, MANY, SUPER, TEXT, Kind, Outline, Reference, Symbol
from memex_v1.code.resolve import Nowhere, Resolver, Target, Trail, language_at
from memex_v1.guard import callers, dependencies, differences, guesses, recall
from memex_v1.guard.draft import Write
from memex_v1.guard.findings import Finding, about_symbol
from memex_v1.guard.nearness import is_apart
from memex_v1.guard.policy import Role, Verdict, judge
from memex_v1.guard.scene import Present, Remembered, Scene
from memex_v1.repo.worktree import Worktree


@dataclass
class Grounding:
    """The part of the question that depends on the edit alone."""

    write: Write
    outline: Outline  # of the file afterwards
    written: set[str]  # the symbols that get new lines, or lose some
    references: list[tuple[Role, Reference]]

    @classmethod
    def of(cls, write: Write) -> Grounding:
        outline, references = write.base.edited(write.after, write.hunks)
        rows = added(write.hunks)
        written = _owners(outline, filled(write.after.lines, rows))
        written |= _owners(write.base.outline, filled(write.base.lines, removed(write.hunks)))
        edited = {name for name in written if _is_function(outline.symbols.get(name))}
        roles = [(Role.USED if r.rows & rows else Role.NEARBY, r) for r in references]
        relevant = [(role, r) for role, r in roles if role is Role.USED or r.scope in edited]
        return cls(write, outline, written, sorted(relevant, key=lambda pair: pair[0]))


def by_worktree(groundings: Iterable[Grounding]) -> Iterable[tuple[Worktree, list[Grounding]]]:
    groups: dict[Worktree, list[Grounding]] = {}
    for each in groundings:
        groups.setdefault(each.write.place.worktree, []).append(each)
    return groups.items()


def check(scene: Scene, groundings: Sequence[Grounding]) -> Iterator[Finding]:
    """Everything that an edit rests on and that has changed, before the edit is made."""
    for grounding in groundings:
        write = grounding.write
        if write.destroys:
            yield from differences.in_whole(scene, Role.OVERWRITTEN, write.path)
        elif write.by_number:
            yield from differences.in_numbering(scene, write)
        yield from callers.newcomers(scene, write)
        used = [reference for role, reference in grounding.references if role is Role.USED]
        yield from dependencies.upgraded(scene, write.path, grounding.outline, used)
    yield from check_replaced(scene, groundings)
    yield from check_uses(scene, groundings)


def check_uses(scene: Scene, groundings: Sequence[Grounding]) -> Iterator[Finding]:
    return (finding for _, finding in check_each_use(scene, groundings))


def check_each_use(
    scene: Scene, groundings: Sequence[Grounding]
) -> Iterator[tuple[Reference, Finding]]:
    scene.edited = {grounding.write.path for grounding in groundings}
    uses = _Uses(scene, groundings)
    for grounding in groundings:
        asked = set()
        for role, reference in grounding.references:
            question = reference._replace(start=0, end=0)
            if question not in asked:
                asked.add(question)
                yield from ((reference, f) for f in uses.check(grounding, role, reference))


def check_replaced(scene: Scene, groundings: Sequence[Grounding]) -> Iterator[Finding]:
    for grounding in groundings:
        write, path = grounding.write, grounding.write.origin.path
        sight, now = scene.sights.get(path), scene.now(path)
        if (
            sight is None
            or not write.after
            or (sight.settled and sight.latest.version == now.version)
        ):
            continue
        for name in sorted(grounding.written):
            belief = recall.definition_seen(scene, path, name)
            if belief is None or belief.symbol.kind is Kind.IMPORT:
                continue
            finding = about_symbol(scene, Role.REPLACED, path, belief)
            if finding and finding.change is Change.BODY and is_apart(finding, write):
                finding = about_symbol(scene, Role.NEARBY, path, belief)
            yield from filter(None, [finding])
        if now.version == write.base.version:
            yield from differences.in_loose_lines(scene, Role.REPLACED, path, removed(write.hunks))


def _owners(outline: Outline, rows: Rows) -> set[str]:
    """To change one field, or to add a member, is not to replace the class around it."""
    return {
        symbol.name
        for symbol in outline.at(rows)
        if rows & (symbol.signature if outline.children(symbol.name) else symbol.rows)
    }


def _is_function(symbol: Symbol | None) -> bool:
    return symbol is not None and symbol.kind is Kind.FUNCTION


class _Uses:
    def __init__(self, scene: Scene, groundings: Sequence[Grounding]) -> None:
        self.scene = scene
        edited = {g.write.path: (g.write.after, g.outline) for g in groundings}
        self.now = Resolver(Present(scene, edited))
        memory = Remembered(scene, scene.start)
        for g in groundings:
            kept = memory.outline(g.write.origin.path).symbols.values() if g.write.after else ()
            symbols = [*g.outline.symbols.values(), *(s for s in kept if s.name not in g.written)]
            memory.edited[g.write.path] = Outline(symbols)
        self.then = Resolver(memory)

    def check(self, grounding: Grounding, role: Role, reference: Reference) -> Iterator[Finding]:
        path, chain = grounding.write.path, reference.chain
        if chain[0] == TEXT:
            yield from guesses.keys(self.scene, role, chain[-1], grounding.references)
            return
        now = self.now.resolve(chain, path, reference.scope)
        then = self.then.resolve(chain, path, reference.scope)
        if not then.target and _dangles(now, reference):
            then = self._when_read(path, reference) or then
        language = language_at(path)
        if language.by_name:
            now = self._kept(then, now)
        if not now.target:
            yield from self._broken_links(role, reference, then, now)
        if meant := then.target or now.target:
            yield from self._symbol(role, reference, meant, now.target)
            if language.redeclares and not reference.qualifier:
                yield from self._redeclarations(role, path, meant)
            if role is Role.USED or reference.called:
                yield from self._companions(role, reference, meant, now.target)
        elif now.end is Nowhere.UNKNOWN and (language.by_name or chain[:-1] != (SUPER,)):
            yield from guesses.members(self.scene, role, path, reference)
            yield from guesses.keys(self.scene, role, chain[-1], grounding.references)

    def _kept(self, then: Trail, now: Trail) -> Trail:
        """Of several namesakes, the one that was meant counts for as long as it is there."""
        if not (then.target and now.target) or then.via or then.target.path == now.target.path:
            return now
        path, name = then.target.key
        kept = self.now.files.outline(path).symbols.get(name)
        return Trail(Target(path, kept)) if kept else now

    def _redeclarations(self, role: Role, path: str, meant: Target) -> Iterator[Finding]:
        for other in language_at(path).neighbours(meant.symbol.leaf, path, self.then.files):
            seen = recall.definition_seen(self.scene, other, meant.symbol.name)
            if seen and other != meant.path:
                yield from filter(None, [about_symbol(self.scene, role, other, seen)])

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
        self, role: Role, reference: Reference, meant: Target, got: Target | None
    ) -> Iterator[Finding]:
        """A class comes with its constructor, and a call with the classes of its parameters."""
        if reference.qualifier or got is None:
            return
        word, functions = reference.chain[-1], [meant]
        if meant.symbol.kind is Kind.CLASS:
            functions, current = self.then.constructors(meant), self.now.constructors(got)
            heirs = {constructor.symbol.leaf: constructor for constructor in current}
            only_names = language_at(meant.path).structural and not reference.called
            builds = Role.NEARBY if only_names else role
            for constructor in functions:
                heir = heirs.get(constructor.symbol.leaf)
                yield from filter(None, [self._judge(builds, constructor, heir, meant, word)])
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
                finding.verdict = judge(Role.NEARBY, finding.extent, Change.EXTENDED)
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
        scene, successor = self.scene, None
        if got and got.key != meant.key:
            if recall.definition_seen(scene, *got.key):
                meant = got
            elif symbol := scene.now(got.path).outline.symbols.get(got.symbol.name):
                successor = Target(got.path, symbol)
            else:
                return None  # the edit itself puts it there
        seen = recall.definition_seen(scene, *meant.key)
        finding = about_symbol(scene, role, meant.path, seen, successor) if seen else None
        if finding is None and not (seen and seen.saw_interface):
            belief = recall.use_seen(scene, meant, used, word)
            finding = about_symbol(scene, role, meant.path, belief, successor) if belief else None
        return finding

    def _broken_links(
        self, role: Role, reference: Reference, then: Trail, now: Trail
    ) -> Iterator[Finding]:
        """An import, a re-export or a base class that the name came through, and that has gone."""
        if then.end == now.end and (now.via or not then.via):
            return
        if isinstance(now.end, Nowhere) and (now.end is not Nowhere.EXTERNAL or not now.via):
            for hop in then.via:
                if then.target and self._went_with(hop, then.target):
                    continue
                finding = self._judge(role, hop, None, hop, reference.chain[-1])
                if finding and finding.change.breaks:
                    yield finding

    def _went_with(self, hop: Target, target: Target) -> bool:
        """An export that went with its definition is no news of its own."""
        is_beside = hop.symbol.kind is Kind.IMPORT and hop.path == target.path
        return is_beside and target.symbol.name not in self.scene.now(hop.path).outline.symbols

    def _when_read(self, path: str, reference: Reference) -> Trail | None:
        """Resolve a name whose symbol came and went during the session, in a view that had it."""
        readings = recall.readings_with(self.scene, {reference.chain[-1]})
        for view in dict.fromkeys(reading.view for _, reading in readings):
            memory = Remembered(self.scene, self.scene.content.view(view))
            memory.edited[path] = self.then.files.outline(path)
            trail = Resolver(memory).resolve(reference.chain, path, reference.scope)
            if trail.target:
                return trail
        return None


def _dangles(trail: Trail, reference: Reference) -> bool:
    """Whether a name leads into the project, and finds nothing there."""
    if trail.end is Nowhere.ABSENT:
        return bool(trail.via) or len(reference.chain) > 1
    return trail.end is Nowhere.UNKNOWN and bool(trail.via)


def _takes_more(finding: Finding) -> bool:
    old, new = finding.old.source, finding.new.source
    return finding.change is Change.INTERFACE and only_widened(old, new, finding.name)


def _still_there(finding: Finding) -> bool:
    return finding.change not in (Change.REMOVED, Change.RENAMED, Change.MOVED)
