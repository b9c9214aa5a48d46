"""Find changed members by their name alone, where an edit uses a value of unknown type."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from memex_v1.code.fit.calls import may_be_rewritten
from memex_v1.code.fit.conventions import conventions_of
from memex_v1.code.fit.signatures import signatures_of
from memex_v1.code.language import ModuleFiles
from memex_v1.code.languages import language_named, language_of, related
from memex_v1.code.outline import Kind, Reference
from memex_v1.code.resolve import Resolver, Target, Unresolved
from memex_v1.code.source import SymbolInSource
from memex_v1.guard.grounding.compare import compare_symbol
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import SeenSymbol, seen_definitions_of
from memex_v1.guard.verdict.finding import CodeFinding, Role

_TYPE_TEST = re.compile(r"\bisinstance\(.*|\binstanceof [\w.]+")


def changed_members(
    context: CheckContext, resolver: Resolver, role: Role, path: str, use: Reference
) -> Iterator[CodeFinding]:
    """Yield the changed members of that name that the agent saw. An unlikely one is GUESSED."""
    word, language = use.chain[-1], language_named(language_of(path) or "")
    if language is None or (word in language.builtin_members and not use.called):
        return
    for other in context.stale_with(word):
        if related(other, language):
            members = [s for s in seen_definitions_of(context, other, word) if s.symbol.parent]
            is_unique = len(members) == 1 and word not in language.builtin_members
            for seen in members:
                is_likely = is_unique and _knows_of(resolver, path, Target(other, seen.symbol))
                finding = compare_symbol(context, role if is_likely else Role.GUESSED, other, seen)
                if finding and is_likely and _may_be_other(seen):
                    finding = replace(finding, role=Role.GUESSED)
                if finding:
                    yield finding


def tested_classes(grounding: Grounding, use: Reference) -> list[Reference]:
    """List the names in the type tests around a use. Its receiver may be of any of those types."""
    return _tested_by_scope(grounding).get(use.scope, [])


@lru_cache(maxsize=1)
def _tested_by_scope(grounding: Grounding) -> dict[str, list[Reference]]:
    lines, found = grounding.write.after.lines, defaultdict(list)
    for _, use in grounding.references:
        if (test := _TYPE_TEST.search(lines[use.start])) and use.chain[-1] in test[0]:
            found[use.scope].append(use)
    return found


def _may_be_other(member: SeenSymbol) -> bool:
    """Whether a decorator may make a method something else, such as a fixture or a command."""
    signatures = signatures_of(SymbolInSource(member.source, member.symbol))
    return may_be_rewritten(signatures, conventions_of(member.source.language))


def _knows_of(resolver: Resolver, path: str, member: Target) -> bool:
    """Whether the file `path` names the member's class, or imports from the file that has it."""
    owner = member.symbol.parent.rpartition(".")[2]
    if re.search(rf"\b{re.escape(owner)}\b", resolver.files.text(path)):
        return True
    imported = (s for s in resolver.files.outline(path).symbols.values() if s.kind is Kind.IMPORT)
    ends = (resolver.resolve(symbol.type, path, symbol.parent).end for symbol in imported)
    return any(
        member.path in (end.paths if isinstance(end, ModuleFiles) else [end.path])
        for end in ends
        if not isinstance(end, Unresolved)
    )
