"""Grounding that can only be had by name: members of unknown things, and keys of data files."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memex_v1.code.language import ModuleFiles
from memex_v1.code.languages import language_named, language_of, related
from memex_v1.code.outline import Kind, Reference
from memex_v1.code.resolve import Resolver, Target, Unresolved
from memex_v1.guard.grounding.compare import compare_symbol
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.seen_version import seen_with_name
from memex_v1.guard.verdict.finding import Finding, Role


def changed_members(
    context: CheckContext, now: Resolver, role: Role, path: str, reference: Reference
) -> Iterator[Finding]:
    """The changed members of that name among those that the agent saw."""
    word, language = reference.chain[-1], language_named(language_of(path) or "")
    if language is None:
        return
    for other in context.stale_with(word):
        if related(other, language):
            namesakes = [b for b in seen_with_name(context, other, word) if b.symbol.parent]
            unsure = len(namesakes) > 1 or word in language.builtin_members
            for seen_symbol in namesakes:
                if reference.called or word not in language.builtin_members:
                    is_likely = not unsure and _knows_of(
                        now, path, Target(other, seen_symbol.symbol)
                    )
                    guessed = role if is_likely else Role.GUESSED
                    yield from filter(None, [compare_symbol(context, guessed, other, seen_symbol)])


def _knows_of(now: Resolver, path: str, member: Target) -> bool:
    """Whether the file `path` names the member's class, or imports from the file that has it."""
    owner = member.symbol.parent.rpartition(".")[2]
    if re.search(rf"\b{re.escape(owner)}\b", now.files.text(path)):
        return True
    imported = (s for s in now.files.outline(path).symbols.values() if s.kind is Kind.IMPORT)
    ends = (now.resolve(symbol.type, path, symbol.parent).end for symbol in imported)
    return any(
        member.path in (end.paths if isinstance(end, ModuleFiles) else [end.path])
        for end in ends
        if not isinstance(end, Unresolved)
    )
