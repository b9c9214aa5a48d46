"""Rule out the other meanings that a name may have, before a use of it is called broken.

The resolver reads only the project, and no macro. So a name that it cannot find may still be built
in, inherited from a library, or made at run time. Each such chance leaves the use in doubt.
"""

import re
from collections.abc import Iterator

from memex_v1.code.fit.calls import may_be_rewritten
from memex_v1.code.fit.conventions import conventions_of
from memex_v1.code.fit.signatures import signatures_of
from memex_v1.code.lines import Rows, pick
from memex_v1.code.outline import MODULE, Kind, Reference, Symbol, rows_of_symbols
from memex_v1.code.resolve import Resolver, Target, Unresolved, language_at
from memex_v1.code.source import Source, SymbolInSource
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import CodeFinding, Region

_MISSING = (Unresolved.ABSENT, Unresolved.UNKNOWN)
_ERRORS = r"(?:Type|Attribute|Import|ModuleNotFound|Name)Error"
_EXPECTED = re.compile(
    rf"type:\s*ignore|@ts-(?:expect-error|ignore)|\bhasattr\(|(?:[rR]aises\w*|suppress)\(.*{_ERRORS}"
)
_CAUGHT = re.compile(rf"\bexcept\b.*{_ERRORS}")
_MAX_FILES = 30  # that are searched for another definition
# How a file defines what some versions of a library lack.
_STAND_IN = re.compile(
    r"\b(?:function|class)_exists\b|\bdefined\?|#\s*if.*(?:HAVE_|NET|_WIN|canImport)"
)


def is_only_candidate(
    context: CheckContext, resolver: Resolver, path: str, use: Reference, new: Region
) -> bool:
    """Whether a use surely means the definition `new`, as the edit leaves it, and no overload."""
    target, symbol = resolver.resolve(use.chain, path, use.scope).target, new.symbol
    if target is None or symbol is None or not is_kept(resolver, new):
        return False
    constructors = resolver.constructors(target) if target.symbol.kind is Kind.CLASS else []
    if (new.path, symbol.name) not in [each.key for each in (target, *constructors)]:
        return False
    if symbol.kind is Kind.CLASS and (constructors or not is_complete(resolver, new)):
        return False
    if not conventions_of(language_at(path)).overloading:
        return True
    owner = new.source.outline.symbols.get(symbol.parent)
    is_inherited = symbol.parent and not constructors and (owner is None or owner.bases)
    others = (each for each in _namesakes(context, resolver, symbol.leaf) if each.path != new.path)
    return not is_inherited and not any(other.symbol.kind is symbol.kind for other in others)


def is_complete(resolver: Resolver, new: Region) -> bool:
    """Whether a class lists all its fields itself, as the edit leaves it."""
    bases = new.symbol.bases if new.symbol else ()
    plain = conventions_of(new.source.language).plain_bases
    return all(base[-1] in plain for base in bases) and is_kept(resolver, new)


def is_kept(resolver: Resolver, new: Region) -> bool:
    """Whether the edit leaves a definition's interface as it is."""
    if resolver.files.text(new.path) == new.source.text:
        return True
    lines = [line.strip() for line in resolver.files.text(new.path).split("\n")]
    wanted = [line.strip() for line in new.interface.lines]
    return any(lines[row : row + len(wanted)] == wanted for row in range(len(lines)))


def is_covered_by_star(resolver: Resolver, finding: CodeFinding) -> bool:
    """Whether an import has given way to one of all its module: `java.io.File` to `java.io.*`."""
    symbol = finding.old.symbol
    if symbol is None or symbol.kind is not Kind.IMPORT or symbol.leaf != symbol.type[-1]:
        return False
    dotted = ".".join(symbol.type).removeprefix(MODULE).replace(":", ".")
    container = re.sub(rf"(?:\.{re.escape(symbol.leaf)})+$", "", dotted)
    stars = resolver.files.outline(finding.path).star_imports
    covers = (s for s in stars if ".".join(s.type).removeprefix(MODULE) == container)
    return any(resolver.resolve(s.type, finding.path).end is Unresolved.EXTERNAL for s in covers)


def absence(
    context: CheckContext, resolver: Resolver, write: Write, use: Reference, finding: CodeFinding
) -> str:
    """Say how a use is broken by a name that has gone, or nothing if it may mean another thing."""
    symbol, path, word = finding.old.symbol, write.path, use.chain[-1]
    now = resolver.resolve(use.chain, path, use.scope)
    if symbol is None or symbol.kind is Kind.KEY or now.end not in _MISSING:
        return ""
    if write.after.outline.damage or context.now(finding.path).outline.damage:
        return ""
    owner = finding.old.source.outline.symbols.get(symbol.parent)
    if symbol.parent and symbol.kind is not Kind.IMPORT and not _is_namespace(owner):
        holder = next((hop for hop in now.via if hop.symbol.kind is Kind.CLASS), None)
        if holder is None and len(use.chain) == 1 and owner:  # a bare name in a method
            kept = resolver.files.outline(finding.path).symbols.get(owner.name)
            holder = Target(finding.path, kept) if kept else None
        if holder is None or not _lacks_member(context, resolver, write, use, holder, finding):
            return ""
        return f"uses {word}, which {holder.symbol.leaf} no longer has"
    if now.end is not Unresolved.ABSENT or not _is_undefined(
        context, resolver, write, use, finding
    ):
        return ""
    name = word if len(use.chain) == 1 or symbol.kind is not Kind.IMPORT else symbol.leaf
    return f"uses {name.split()[-1]}, which is gone"


def _is_namespace(symbol: Symbol | None) -> bool:
    return symbol is not None and symbol.kind is Kind.NAMESPACE


def _is_undefined(
    context: CheckContext, resolver: Resolver, write: Write, use: Reference, finding: CodeFinding
) -> bool:
    """Whether nothing else can supply a name that its module has lost."""
    language, files, symbol = language_at(write.path), resolver.files, finding.old.symbol
    conventions, first = conventions_of(language), use.chain[0]
    word = symbol.leaf.split()[-1] if symbol else first
    is_bare = first == word and not resolver.resolve((first,), write.path, use.scope).via
    if is_bare and word in conventions.builtins:
        return False
    if language.by_name and _may_be_elsewhere(context, resolver, word, finding):
        return False
    for path in {finding.path, *([write.path] if is_bare else [])}:
        stars = files.outline(path).star_imports
        if any(resolver.resolve(s.type, path, s.parent).end is Unresolved.EXTERNAL for s in stars):
            return False
    text = files.text(finding.path)
    catch_alls = (rf"^def {name}\b|\b{name}\(\)" for name in conventions.catch_alls)
    if any(re.search(pattern, text, re.MULTILINE) for pattern in catch_alls):
        return False
    source = write.after if finding.path == write.path else Source(write.after.format, text)
    return not _may_define(source, source.rows, word, is_user=finding.path == write.path)


def _may_be_elsewhere(
    context: CheckContext, resolver: Resolver, word: str, finding: CodeFinding
) -> bool:
    """Whether a name that needs no import may be a library's, or that of a file nobody has read."""
    symbol = finding.old.symbol
    if symbol is None or symbol.kind is Kind.IMPORT or _STAND_IN.search(finding.old.source.text):
        return True
    paths = list(context.worktree.files_with({word}))
    symbols = (
        s for path in paths[:_MAX_FILES] for s in resolver.files.outline(path).symbols.values()
    )
    is_defined = any(
        s.leaf == word and s.parent == symbol.parent and s.kind is not Kind.IMPORT for s in symbols
    )
    return is_defined or len(paths) > _MAX_FILES


def is_expected_to_fail(lines: list[str], use: Reference) -> bool:
    """Whether the code reckons with a use's failure, as a test or an optional import does."""
    above = "\n".join(lines[max(use.start - 1, 0) : use.end])
    is_tried = lines[use.start][:1].isspace() and "try:" in map(
        str.strip, lines[max(use.start - 3, 0) : use.start]
    )
    return bool(
        _EXPECTED.search(above)
        or (is_tried and _CAUGHT.search("\n".join(lines[use.end : use.end + 5])))
    )


def _lacks_member(
    context: CheckContext,
    resolver: Resolver,
    write: Write,
    use: Reference,
    holder: Target,
    finding: CodeFinding,
) -> bool:
    """Whether neither a class, nor its bases, nor anything that extends it, has a member."""
    language, word = language_at(write.path), use.chain[-1]
    conventions = conventions_of(language)
    if word in language.builtin_members and not conventions.closed_classes:
        return False
    if not conventions.rejects_missing and not use.called:
        return False  # it reads as nothing
    line = write.after.lines[use.start]
    if conventions.adds_fields and re.search(rf"\b{re.escape(word)}\s*(?::[^=]*)?=(?!=)", line):
        return False
    for found in _namesakes(context, resolver, word):
        if found.symbol.name not in context.at_start(found.path).outline.symbols:
            return False  # it went to a subclass, a trait or an extension
    classes = holder, *resolver.ancestors(holder)
    if (finding.path, finding.name.rpartition(".")[0]) not in [each.key for each in classes]:
        return False  # the member that went was another class's, and only has that name
    for path, symbol in classes:
        bases = (resolver.type_of(chain, path, symbol.name) for chain in symbol.bases)
        unknown = (c for c, b in zip(symbol.bases, bases, strict=True) if not isinstance(b, Target))
        if any(chain[-1] not in conventions.plain_bases for chain in unknown):
            return False
        source = write.after if path == write.path else context.now(path)
        if (defined := source.outline.symbols.get(symbol.name)) is None:
            return False
        if any(re.search(rf"\b{name}\b", source.text) for name in conventions.catch_alls):
            return False
        if may_be_rewritten(signatures_of(SymbolInSource(source, defined)), conventions):
            return False
        if _may_define(source, defined.rows, word, is_user=path == write.path):
            return False
    return True


def _may_define(source: Source, rows: Rows, word: str, is_user: bool) -> bool:
    """Whether these rows have a word where it may be defined in a way that no query knows."""
    symbols, name = source.outline.symbols.values(), re.escape(word)
    inner = (s for s in symbols if s.kind in (Kind.FUNCTION, Kind.CLASS) and s.rows & rows != rows)
    loose = rows & ~rows_of_symbols(inner)
    if is_user:
        for use in source.references(loose):
            loose &= ~use.rows if word in use.chain else loose
    lines = (line for line in pick(source.lines, loose) if not re.match(r"\s*(?:#|//|/?\*)", line))
    if any(re.search(rf"(?<![\w$]){name}(?![\w$])", line) for line in lines):
        return True
    assigned = rf"\bglobal\b.*\b{name}\b|[\"']{name}[\"']\s*(?:\]\s*=|,)|\bself\.{name}\s*,.*="
    return re.search(assigned, "\n".join(pick(source.lines, rows))) is not None


def _namesakes(context: CheckContext, resolver: Resolver, word: str) -> Iterator[Target]:
    """Yield the definitions of a word in the files that have changed, or that were seen."""
    for path in dict.fromkeys([*resolver.files.changed(word), *context.edited]):
        for symbol in resolver.files.outline(path).symbols.values():
            if symbol.leaf == word and symbol.kind is not Kind.IMPORT:
                yield Target(path, symbol)
