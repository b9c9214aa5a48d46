"""Find how near each change in what the agent has seen is to its work.

The work is the edit in hand and the agent's earlier lines. Their names are resolved, and so are
those in the functions that they lead to, for two steps. What no resolver connects, such as a
fixture, a route or a name that is gone, is matched by its spelling: a wrong guess costs only a
place in the news.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from memex_v1.code.lines import Rows, added, pick
from memex_v1.code.outline import Kind, Reference, Symbol
from memex_v1.code.resolve import Resolver, Target, Unresolved, language_at
from memex_v1.guard.checks.own_lines import own_rows
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding, resolver_after, without_rows
from memex_v1.guard.history.write_log import WriteRecord
from memex_v1.guard.verdict.finding import CodeFinding, Relevance, Role
from memex_v1.knowledge.model.paths import is_test

_WORD = re.compile(r"\w+")
_STRING = re.compile(r""""[^"\n]*"|'[^'\n]*'|`[^`\n]*`""")
_PRIVATE = re.compile(r"\b(?:file)?private\b")
_STEPS = 2  # from what the agent's lines name
_MAX_FOLLOWED = 24  # definitions in one step
_MAX_FILES = 10  # of an edit, and of the earlier writes
_FEW_FILES = 3  # that have changed, and are looked into in any order
_MAX_RECORDS = 50  # the latest writes
_MAX_REFERENCES = 400  # of one file in one step


@dataclass
class _Mentions:
    """What some code refers to."""

    targets: dict[tuple[str, str], Target] = field(default_factory=dict)
    unresolved: set[str] = field(default_factory=set)
    words: dict[str, set[str]] = field(default_factory=dict)  # of the agent's own lines, by file
    quoted: set[str] = field(default_factory=set)  # the words in their strings

    def add_lines(self, path: str, lines: Iterable[str]) -> None:
        text = "\n".join(lines)
        self.words[path] = set(_WORD.findall(text))
        self.quoted |= _quoted_words(text)

    def add_references(self, resolver: Resolver, path: str, found: Iterable[Reference]) -> None:
        for reference in islice(dict.fromkeys(map(without_rows, found)), _MAX_REFERENCES):
            resolution = resolver.resolve(reference.chain, path, reference.scope)
            if target := resolution.target:
                self.targets[target.key] = target
                if target.symbol.kind is Kind.CLASS and reference.called:
                    self.targets |= {each.key: each for each in resolver.constructors(target)}
            elif resolution.end in (Unresolved.UNKNOWN, Unresolved.ABSENT):
                self.unresolved.add(reference.chain[-1])

    def includes(self, finding: CodeFinding) -> bool:
        symbol = finding.old.symbol
        if symbol is None:
            return self._quotes(finding) or (_is_top_level(finding) and self._names(finding))
        if symbol.kind is Kind.IMPORT:
            paths = self.words if _is_passed_on(finding, symbol) else [finding.path]
            return self._spells(_imported_name(finding.path, symbol), paths)
        keys = {(side.path, side.symbol.name) for side in (finding.old, finding.new) if side.symbol}
        if keys & self.targets.keys() or symbol.leaf in self.unresolved or self._quotes(finding):
            return True
        return not symbol.parent and self._spells(symbol.leaf, self.words)

    def includes_owner(self, finding: CodeFinding) -> bool:
        """Whether it refers to a type that has gained or lost the changed member."""
        symbol = finding.old.symbol
        if symbol is None or (finding.old.rows and finding.new.rows):
            return False
        return (finding.path, symbol.parent) in self.targets

    def _spells(self, word: str, paths: Iterable[str]) -> bool:
        return any(word in self.words.get(path, ()) for path in paths)

    def _names(self, finding: CodeFinding) -> bool:
        """Whether the agent's own lines refer to a symbol whose name is in the changed lines."""
        changed = set(finding.old.lines) ^ set(finding.new.lines)
        names = {target.symbol.leaf for target in self.targets.values()}
        words = names.intersection(_WORD.findall(" ".join(changed)))
        return any(self._spells(word, self.words) for word in words)

    def _quotes(self, finding: CodeFinding) -> bool:
        """Whether a string has a word that the change took away, as of a route or a key."""
        old, new = (set(_WORD.findall(" ".join(side.lines))) for side in (finding.old, finding.new))
        return bool(self.quoted & (old - new))


class Work:
    """What an agent is working on. `records` are its writes so far."""

    def __init__(
        self, context: CheckContext, groundings: Sequence[Grounding], records: Sequence[WriteRecord]
    ) -> None:
        self._context, self._groundings = context, groundings[:_MAX_FILES]
        self._records = records[-_MAX_RECORDS:]

    def nearest_first(self, paths: Sequence[str]) -> list[str]:
        """Put first the files that the work leads to, and last the other tests."""
        places: dict[str, Relevance] = {}
        for relevance, mentions in self._levels if len(paths) > _FEW_FILES else ():
            lost = (p for word in mentions.unresolved for p in self._context.stale_with(word))
            for path in (*mentions.words, *(path for path, _ in mentions.targets), *lost):
                places.setdefault(path, relevance)
        return sorted(paths, key=lambda path: (places.get(path, Relevance.OTHER), is_test(path)))

    def rate(self, findings: Sequence[CodeFinding]) -> list[CodeFinding]:
        """Give each finding its relevance. One definition alone needs none, which spares parses."""
        kinds = [finding.old.symbol and finding.old.symbol.kind for finding in findings]
        if Kind.IMPORT not in kinds and len(kinds) - kinds.count(Kind.FIELD) <= 1:
            return list(findings)
        return [replace(finding, relevance=self._relevance(finding)) for finding in findings]

    def _relevance(self, finding: CodeFinding) -> Relevance:
        for relevance, mentions in self._levels:
            if mentions.includes(finding):
                return relevance
            if mentions.includes_owner(finding):
                return max(relevance, Relevance.REACHED)
        symbol = finding.old.symbol
        if symbol and symbol.kind is Kind.IMPORT and not _is_passed_on(finding, symbol):
            return Relevance.NONE
        is_beside = any(finding.path in mentions.words for _, mentions in self._levels)
        if is_test(finding.path) and not is_beside:
            return Relevance.TEST
        if _is_top_level(finding):
            return Relevance.TOP_LEVEL
        if is_test(finding.path):
            return Relevance.OTHER
        return (
            Relevance.PUBLIC if finding.change.breaks and _is_public(finding) else Relevance.OTHER
        )

    @cached_property
    def _levels(self) -> list[tuple[Relevance, _Mentions]]:
        context, resolver = self._context, resolver_after(self._context, self._groundings)
        named, nearby, earlier = _Mentions(), _Mentions(), _Mentions()
        for grounding in self._groundings:
            write = grounding.write
            named.add_lines(write.path, pick(write.after.lines, added(write.hunks)))
            named.add_references(resolver, write.path, grounding.used)
            around = (use for role, use in grounding.references if role is Role.NEARBY)
            nearby.add_references(resolver, write.path, around)
        for path, rows in list(own_rows(context, self._records).items())[-_MAX_FILES:]:
            earlier.add_lines(path, pick(context.now(path).lines, rows))
            earlier.add_references(context.resolver, path, context.now(path).references(rows))
        return [
            (Relevance.NAMED, named),
            *((Relevance.REACHED, each) for each in (nearby, *self._steps(named, nearby))),
            *((Relevance.EARLIER, each) for each in (earlier, *self._steps(earlier))),
        ]

    def _steps(self, *first: _Mentions) -> Iterator[_Mentions]:
        """Yield what the definitions that some code leads to refer to, step by step."""
        context = self._context
        targets = {key: target for each in first for key, target in each.targets.items()}
        followed = set(targets)
        for _ in range(_STEPS):
            rows: dict[str, Rows] = {}
            for path, name in islice(targets, _MAX_FOLLOWED):
                outline = context.now(path).outline
                if symbol := outline.symbols.get(name):
                    rows[path] = rows.get(path, 0) | outline.own_rows(symbol)
            step = _Mentions()
            for path in rows:
                step.add_references(
                    context.resolver, path, context.now(path).references(rows[path])
                )
            yield step
            targets = {key: target for key, target in step.targets.items() if key not in followed}
            followed.update(targets)


def _quoted_words(text: str) -> set[str]:
    return {word for word in _WORD.findall(" ".join(_STRING.findall(text))) if len(word) > 2}


def _is_top_level(finding: CodeFinding) -> bool:
    """Whether a finding is of lines, and not of a symbol, in a file of code that is still there."""
    return not finding.name and all(side.source.language for side in (finding.old, finding.new))


def _imported_name(path: str, symbol: Symbol) -> str:
    return symbol.leaf.removeprefix(language_at(path).export)


def _is_passed_on(finding: CodeFinding, symbol: Symbol) -> bool:
    """Whether an import is there for other files: it is marked so, or a package lists it."""
    name, text = _imported_name(finding.path, symbol), finding.old.source.text
    if name != symbol.leaf or any(line.lstrip().startswith("pub") for line in finding.old.lines):
        return True
    if symbol.parent or not finding.path.endswith((".py", ".pyi")):
        return False
    if "__all__" in text:
        return f'"{name}"' in text or f"'{name}'" in text
    others = pick(finding.old.source.lines, finding.old.source.rows & ~symbol.rows)
    return "__init__." in finding.path and name not in _WORD.findall(" ".join(others))


def _is_public(finding: CodeFinding) -> bool:
    symbol = finding.old.symbol
    if symbol is None:
        return False
    names = (name for name in symbol.name.split(".") if not name.endswith("__"))
    signature = " ".join(pick(finding.old.source.lines, symbol.signature)).partition("(")[0]
    return not any(name.startswith(("_", "#")) for name in names) and not _PRIVATE.search(signature)
