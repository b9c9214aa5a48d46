"""Tell whether an implementation or a match covers a set as it was, and what it lacks of it now."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from memex_v1.code.completeness.implementations import (
    Implementation,
    find_implementations,
    member_names,
)
from memex_v1.code.completeness.matches import Match, find_matches, nodes_in
from memex_v1.code.completeness.sets import (
    Member,
    MemberSet,
    SetKind,
    is_required,
    member_sets,
    set_named,
    tags_in,
)
from memex_v1.code.lines import Rows, pick, span
from memex_v1.code.nodes import end_row, text_of
from memex_v1.code.outline import Chain, Kind, Symbol, qualify
from memex_v1.code.parse.definitions import ParsedText
from memex_v1.code.resolve import Resolver, Target, language_at
from memex_v1.code.source import Source
from memex_v1.guard.grounding.context import CurrentFiles

_MAX_CHECKED = 100  # matches, and implementations, of one file
# Cases that stand for no value, and that a complete match may leave out.
_SENTINEL = re.compile(r"(?:unknown|unspecified|invalid|count|max|last)\"?$|^_|^num[A-Z_]", re.I)
_QUALIFIER = re.compile(r"\w+\.")
_ALIAS = re.compile(r"\s*(?:export )?type [\w$]+\s*=([^;/]*)")
_WELL_KNOWN = frozenset({"String", "Error", "Close", "close", "__call__"})  # which tell no purpose


class GrownSet(NamedTuple):
    """Two versions of a set, of which the later has new members."""

    path: str
    old_source: Source
    old: MemberSet
    new: MemberSet
    gained: list[Member]

    @property
    def target(self) -> Target:
        return Target(self.path, self.new.symbol)


class Gap(NamedTuple):
    """The new members that one implementation or match lacks."""

    owner: str  # the class, or the symbol that it stands in
    rows: Rows
    lacking: list[Member]
    is_proved: bool  # it does not compile, or cannot be instantiated
    is_named: bool  # it names the set, and is not just taken for it by its members


class _Handled(NamedTuple):
    cases: set[str]
    has_default: bool
    is_named: bool  # some label surely leads to the set


class Coverage:
    """The implementations and matches that reach into some rows of a file."""

    def __init__(
        self,
        files: CurrentFiles,
        path: str,
        source: Source,
        rows: Rows,
        tree: ParsedText | None = None,
    ) -> None:
        """A `tree` that has these rows spares a parse."""
        self._path, self._source, self._language = path, source, language_at(path)
        self._files = files
        tree = (tree or source.parsed(rows)) if rows else None
        nodes = [n for n in nodes_in(tree.root, rows) if not n.has_error] if tree else []
        self._matches = list(islice(find_matches(self._language.name, nodes), _MAX_CHECKED))
        implementations = find_implementations(tree, nodes) if tree else ()
        self._implementations = list(islice(implementations, _MAX_CHECKED))

    def __bool__(self) -> bool:
        return bool(self._matches or self._implementations)

    def is_like(self, other: "Coverage") -> bool:
        """Whether both have the same arms, bases and members, and so the same gaps."""
        return self._summary == other._summary

    @property
    def _summary(self) -> list[object]:
        return [self.words, *(code[1:] for code in (*self._matches, *self._implementations))]

    @cached_property
    def _resolver(self) -> Resolver:
        edited = {**self._files.edited, self._path: (self._source, self._source.outline)}
        self._files = CurrentFiles(self._files.context, edited)
        return Resolver(self._files)

    @cached_property
    def base_paths(self) -> set[str]:
        """The files that define what the implementations inherit."""
        return {base.path for each in self._implementations for base in self._lineage(each)[0]}

    @cached_property
    def words(self) -> set[str]:
        """The words by which these may cover a set that they do not name."""
        labels = (label for match in self._matches for arm in match.arms for label in arm.labels)
        words = {label[-1].strip('"') for label in labels}
        if self._language.name in ("go", "python"):
            for each in self._implementations:
                words.update(s.leaf for s in self._source.outline.children(each.name) if each.name)
        return words

    def gaps(self, grown: GrownSet) -> Iterator[Gap]:
        if grown.new.kind is SetKind.CASES:
            found = (self._gap_in_match(match, grown) for match in self._matches)
        else:
            found = (self._gap_in_class(each, grown) for each in self._implementations)
        return (gap for gap in found if gap and gap.lacking)

    def _place(self, code: Implementation | Match) -> tuple[str, Rows]:
        """Return the innermost symbol at the start of some code, and the code's rows."""
        row = code.node.start_point.row
        # A literal's own members may stand on its first row.
        own = member_names(code.node) if code.node.type == "object" else ()
        symbols = (s for s in self._source.outline.at(1 << row) if s.kind is not Kind.IMPORT)
        names = (s.name for s in symbols if not (s.parent and s.leaf in own))
        return max(names, key=len, default=""), span(row, end_row(code.node))

    def _gap_in_class(self, code: Implementation, grown: GrownSet) -> Gap | None:
        lineage, is_known = self._lineage(code)
        is_named = any(base.key == grown.target.key for base in lineage)
        if not (is_named or self._has_its_methods(code, grown)):
            return None

        def has(name: str) -> bool:
            return name in code.members or self._is_supplied(code, lineage, name)

        if not all(has(name) for name in grown.old.members if name in grown.new.members):
            return None  # it is abstract or unfinished, or gets members from elsewhere
        scope, rows = self._place(code)
        lacking = [member for member in grown.gained if not has(member.name)]
        return Gap(code.name or scope, rows, lacking, is_named and is_known, is_named)

    def _lineage(self, code: Implementation) -> tuple[list[Target], bool]:
        """Return all that some code inherits, and whether each of its bases was found."""
        resolver, scope = self._resolver, self._place(code)[0]
        ends = [resolver.type_of(chain, self._path, scope) for chain in code.bases]
        bases = [end for end in ends if isinstance(end, Target)]
        if self._language.name == "rust":  # a supertrait has an `impl` of its own
            return bases, True
        return [*bases, *(a for b in bases for a in resolver.ancestors(b))], len(bases) == len(ends)

    def _class(self, code: Implementation) -> Target | None:
        if symbol := self._source.outline.symbols.get(code.name):
            return Target(self._path, symbol)
        return self._resolver.resolve((code.name,), self._path).target if code.name else None

    def _is_supplied(self, code: Implementation, lineage: Sequence[Target], name: str) -> bool:
        """Whether a class, another part of it, or something that it inherits defines a member."""
        if code.name and qualify(code.name, name) in self._source.outline.symbols:
            return True
        own = self._class(code)
        parts = [own, *self._resolver.ancestors(own)] if own else []
        if self._language.name == "go":  # what is embedded supplies its methods, whatever it is
            return any(any(self._definitions(part, name)) for part in parts)
        found = (each for owner in (*parts, *lineage) for each in self._definitions(owner, name))
        return any(not is_required(source, symbol) for source, symbol in found)

    def _definitions(self, owner: Target, name: str) -> Iterator[tuple[Source, Symbol]]:
        files = self._files
        others = language_at(owner.path).extenders(owner.symbol.leaf, owner.path, files)
        for path in (owner.path, *others):
            source = files.source(path)
            if name in source.text:
                symbols = source.outline.symbols
                for parent in {owner.symbol.name, owner.symbol.leaf}:
                    if symbol := symbols.get(qualify(parent, name)):
                        yield source, symbol

    def _has_its_methods(self, code: Implementation, grown: GrownSet) -> bool:
        """Whether a class has the methods that a structural interface had, parameters and all."""
        methods = [m.symbol for m in grown.old.members.values() if m.symbol]
        methods = [symbol for symbol in methods if symbol.kind is Kind.FUNCTION]
        if grown.new.kind is not SetKind.STRUCTURAL or not code.name:
            return False
        if all(method.leaf in _WELL_KNOWN for method in methods):
            return False
        own = [qualify(code.name, method.leaf) for method in methods]
        if not all(name in self._source.outline.symbols for name in own):
            return False
        declared = _parameters(grown.old_source, [method.name for method in methods])
        return _parameters(self._source, own) == declared

    def scopes_matching(self, grown: GrownSet) -> set[str]:
        """Return the symbols that have a match over some of a set's cases."""
        return {self._place(m)[0] for m in self._matches if self._handled(m, grown).cases}

    def _handled(self, match: Match, grown: GrownSet) -> _Handled:
        scope, members = self._place(match)[0], {**grown.old.members, **grown.new.members}
        by_label: dict[str, set[str]] = {}
        for name, member in members.items():
            for spelling in self._spellings(grown.path, member):
                by_label.setdefault(spelling, set()).add(name)
        cases: set[str] = set()
        has_default = is_named = False
        for arm in match.arms:
            meant = {label[-1]: self._means(label, scope, grown) for label in arm.labels}
            own = [word for word in meant if word in by_label and meant[word] is not False]
            cases.update(*(by_label[word] for word in own))
            is_named |= any(meant[word] for word in own)
            has_default |= not own and (arm.has_wildcard or grown.new.symbol.leaf in meant)
        return _Handled(cases, has_default, is_named)

    def _gap_in_match(self, match: Match, grown: GrownSet) -> Gap | None:
        scope, rows = self._place(match)
        cases, has_default, is_named = self._handled(match, grown)
        left_out = (grown.old.members.keys() & grown.new.members.keys()) - cases
        if has_default or not cases or not all(map(_SENTINEL.search, left_out)):
            return None
        if not is_named:
            sets = list(self._sets_named(match, scope, cases))
            is_named = grown.target.key in sets
            is_of_another = sets or match.type or self._spells_out(match, scope, cases)
            if not is_named and (is_of_another or len(cases) < 2):
                return None
        lacking = [member for member in grown.gained if member.name not in cases]
        return Gap(scope, rows, lacking, match.is_checked and is_named, is_named)

    def _spellings(self, path: str, member: Member) -> set[str]:
        spellings = {member.name, *member.labels}
        if member.is_type and (found := self._resolver.resolve((member.name,), path).target):
            lines = self._files.source(found.path).lines
            own = self._files.outline(found.path).own_rows(found.symbol)
            spellings |= tags_in("\n".join(pick(lines, own)))
        return spellings

    def _means(self, label: Chain, scope: str, grown: GrownSet) -> bool | None:
        """Whether a label leads to a member of the set. None means that this cannot be told."""
        member = grown.new.members.get(label[-1])
        if member is None or member.symbol is None:
            return None
        found = self._resolver.resolve(label, self._path, scope).target
        if found and found.symbol.kind is member.symbol.kind:
            return found.key == (grown.path, member.symbol.name)
        is_of_another = len(label) > 1 and label[-2] not in (grown.new.symbol.leaf, "Self", "self")
        return False if is_of_another else None

    def _sets_named(self, match: Match, scope: str, cases: set[str]) -> Iterator[tuple[str, str]]:
        """Yield the sets with these cases that the code around a match names, or has values of."""
        around = self._source.outline.symbols.get(scope)
        chains = [match.type]
        if not match.type:
            chains = [r.chain for r in self._source.references(around.rows if around else 0)]
        for chain in dict.fromkeys(chains):
            named = self._resolver.resolve(chain, self._path, scope).target
            typed = named and self._type_of(named)
            for path, symbol in filter(None, (named, typed, typed and self._type_of(typed))):
                source = self._files.source(path)
                if not all(case.strip('"') in source.text for case in cases):
                    continue  # which spares a parse of each file that a long function leads to
                found = member_sets(source).get((symbol.name, True))
                if found and cases <= found.members.keys():
                    yield path, symbol.name

    def _type_of(self, target: Target) -> Target | None:
        """Follow a value to its type, or an alias to what it takes its cases from."""
        chain = target.symbol.type
        if target.symbol.kind is not Kind.FUNCTION and target.symbol.rows.bit_count() < 3:
            text = " ".join(pick(self._files.source(target.path).lines, target.symbol.rows))
            if alias := _ALIAS.match(text):
                chain = set_named(alias[1].strip())
        return self._resolver.resolve(chain, *target.key).target if chain else None

    def _spells_out(self, match: Match, scope: str, cases: set[str]) -> bool:
        """Whether the signature around a match lists its strings, as a type of its own does."""
        around = self._source.outline.symbols.get(scope)
        signature = "\n".join(pick(self._source.lines, around.signature if around else 0))
        return cases <= tags_in(signature.replace(text_of(match.node), ""))


def _parameters(source: Source, names: Sequence[str]) -> list[list[str]]:
    """Spell each method's parameters: in Python by their names, elsewhere by their types."""
    shapes = source.shapes(names)
    slots = (each.slots for n in names if n in shapes for each in shapes[n].interfaces[:1])
    if source.format == "python":
        return [[slot.name for slot in each] for each in slots]
    return [[_QUALIFIER.sub("", str(sorted(map(str, s.type)))) for s in each] for each in slots]
