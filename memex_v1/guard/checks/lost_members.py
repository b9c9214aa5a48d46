"""Prove that a class lacks a member that it had: no base, subclass, macro or mixin supplies it."""

import re
from functools import lru_cache

from memex_v1.code.fit.calls import may_be_rewritten
from memex_v1.code.fit.conventions import conventions_of
from memex_v1.code.fit.signatures import signatures_of
from memex_v1.code.lines import Rows, pick
from memex_v1.code.outline import CALL, SELF, SUPER, Kind, Reference, Symbol, rows_of_symbols
from memex_v1.code.resolve import Resolver, Target, language_at
from memex_v1.code.source import Source, SymbolInSource
from memex_v1.guard.checks.searches import namesakes, subclasses
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import CodeFinding

_COMMENT = re.compile(r"\s*(?:#|//|/?\*)")
# What the plain bases of `Conventions` give: to an enum, a tuple, or a number.
_OF_PLAIN_BASES = re.compile(r"_.*|name|value|count|index|register|real|imag|\w+_bytes|rawValue")


def lacks_member(
    context: CheckContext,
    resolver: Resolver,
    write: Write,
    use: Reference,
    holder: Target,
    finding: CodeFinding,
) -> bool:
    """Whether neither a class, nor its bases, nor anything that extends it, has a member."""
    if not _needs_member(write, use):
        return False
    word, plain = use.chain[-1], conventions_of(language_at(write.path)).plain_bases
    for found in namesakes(context, resolver, word):
        if found.symbol.name not in context.at_start(found.path).outline.symbols:
            return False  # it went to a subclass, a trait or an extension
    classes = holder, *resolver.ancestors(holder)
    if (finding.path, finding.name.rpartition(".")[0]) not in [each.key for each in classes]:
        return False  # the member that went was another class's, and only has that name
    for path, symbol in classes:
        bases = (resolver.type_of(chain, path, symbol.name) for chain in symbol.bases)
        unknown = (c for c, b in zip(symbol.bases, bases, strict=True) if not isinstance(b, Target))
        if any(c[-1] not in plain or _OF_PLAIN_BASES.fullmatch(word) for c in unknown):
            return False
        source = write.after if path == write.path else context.now(path)
        if _may_have(source, symbol.name, word, is_user=path == write.path):
            return False
        if path == finding.path and _is_newly_extended(finding.old.source, source, symbol.leaf):
            return False
    return not _may_be_subclass(context, resolver, write, use, holder)


def _needs_member(write: Write, use: Reference) -> bool:
    """Whether a use fails where its class does not define the member."""
    language, word = language_at(write.path), use.chain[-1]
    conventions = conventions_of(language)
    if word in language.builtin_members and not conventions.closed_classes:
        return False
    if word.startswith("__") and word.endswith("__"):
        return False  # every object may have it
    if not conventions.rejects_missing and not use.called:
        return False  # it reads as nothing
    line, name = write.after.lines[use.start], re.escape(word)
    if use.chain[:-1] == (SUPER,) and not use.called and not re.search(rf"\.\s*{name}\b", line):
        return re.search(r"\boverride\b", line) is not None  # a method that overrode it
    return not (conventions.adds_fields and re.search(rf"\b{name}\s*(?::[^=]*)?=(?!=)", line))


def _may_be_subclass(
    context: CheckContext, resolver: Resolver, write: Write, use: Reference, holder: Target
) -> bool:
    """Whether the value before the dot may be of a subclass that has the member."""
    receiver, word = use.chain[:-1], use.chain[-1]
    if receiver == (SUPER,):
        return False
    if receiver[-1:] == (CALL,):
        built = resolver.resolve(receiver[:-1], write.path, use.scope).target
        if built and built.key == holder.key:
            return False
    is_nominal = conventions_of(language_at(write.path)).nominal
    if is_nominal and not re.search(r"\bis [A-Z]", write.after.text):
        return False  # only a test of its type narrows a value
    heirs, is_all = subclasses(context, resolver, holder)
    members = (resolver.resolve((SELF, word), path, s.name).target for path, s in heirs)
    return not is_all or any(members)


@lru_cache(maxsize=16)
def _may_have(source: Source, name: str, word: str, is_user: bool) -> bool:
    """Whether the class `name` may have a member that its outline does not list."""
    conventions, symbol = conventions_of(source.language), source.outline.symbols.get(name)
    if symbol is None or _sets_any_attribute(source, symbol):
        return True
    catch_alls = set(conventions.catch_alls) - conventions.builtins  # `globals()` is a module's
    if any(re.search(rf"\b{catch_all}\b", source.text) for catch_all in catch_alls):
        return True
    fields = (s for s in source.outline.children(name) if s.kind is Kind.FIELD)
    makers = symbol, *(s for s in fields if s.leaf.strip("_").lower() in word.lower())
    if any(may_be_rewritten(signatures_of(SymbolInSource(source, s)), conventions) for s in makers):
        return True
    return may_define(source, symbol.rows, word, is_user)


def _sets_any_attribute(source: Source, symbol: Symbol) -> bool:
    """Whether `setattr` is aimed at a class or at its own instance, with a name that is not known.

    One that takes a function's own name adds nothing that `namesakes` does not find.
    """
    key = r"\s*,(?!\s*\w+\.__name__\s*,)"
    own = "\n".join(pick(source.lines, symbol.rows))
    made = re.findall(r"(\w+) = (?:cls\(|\S*__new__\()", own)
    selves = "|".join(["self", "cls", r"type\(self\)", r"self\.__class__", *made])
    return bool(
        re.search(rf"setattr(?:__)?\(\s*(?:{selves}){key}", own)
        or re.search(rf"\bsetattr\(\s*{re.escape(symbol.leaf)}{key}", source.text)
    )


@lru_cache(maxsize=16)
def _is_newly_extended(old: Source, new: Source, leaf: str) -> bool:
    """Whether a new line outside all definitions gives a class to a macro, a trait or a mixin."""
    name, known = re.escape(leaf), {line.strip() for line in old.lines}
    given = re.compile(
        rf"\bfor\s+{name}\b|\b{name}\.prototype\b|!.*\b{name}\b|[(,]\s*{name}\s*[,)]"
    )
    alone = re.compile(rf"{name}\b\s*(?:,|=>|$)")  # in a call that is spread over several lines
    functions = (s for s in new.outline.symbols.values() if s.kind in (Kind.FUNCTION, Kind.IMPORT))
    lines = (line.strip() for line in pick(new.lines, new.rows & ~rows_of_symbols(functions)))
    added = (line for line in lines if line not in known and not _COMMENT.match(line))
    return any(given.search(s) or alone.match(s) for s in added if not s.startswith("class "))


@lru_cache(maxsize=16)
def may_define(source: Source, rows: Rows, word: str, is_user: bool) -> bool:
    """Whether these rows have a word where it may be defined in a way that no query knows."""
    symbols, name = source.outline.symbols.values(), re.escape(word)
    inner = (s for s in symbols if s.kind in (Kind.FUNCTION, Kind.CLASS) and s.rows & rows != rows)
    loose = rows & ~rows_of_symbols(inner)
    if is_user:
        for use in source.references(loose):
            loose &= ~use.rows if word in use.chain else loose
    lines = (line for line in pick(source.lines, loose) if not _COMMENT.match(line))
    if any(re.search(rf"(?<![\w$]){name}(?![\w$])", line) for line in lines):
        return True
    assigned = rf"\bglobal\b.*\b{name}\b|[\"']{name}[\"']\s*(?:\]\s*=|,)|\bself\.{name}\s*,.*="
    return re.search(assigned, "\n".join(pick(source.lines, rows))) is not None
