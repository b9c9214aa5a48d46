"""Rule out the other meanings that a name may have, before a use of it is called broken.

The resolver reads only the project, and no macro. So a name that it cannot find may still be built
in, inherited from a library, or made at run time. Each such chance leaves the use in doubt.
"""

import re
import sys
from pathlib import PurePosixPath

from memex_v1.code import quoting
from memex_v1.code.fit.calls import may_be_rewritten
from memex_v1.code.fit.conventions import conventions_of
from memex_v1.code.fit.signatures import signatures_of
from memex_v1.code.fit.surroundings import is_expected_to_fail
from memex_v1.code.outline import MODULE, Kind, Reference, Symbol
from memex_v1.code.resolve import Resolver, Target, Unresolved, language_at
from memex_v1.code.source import Source, SymbolInSource
from memex_v1.code.wrapped import is_behind_wrapper
from memex_v1.guard.checks.lost_members import lacks_member, may_define
from memex_v1.guard.checks.searches import MAX_FILES, files_with, namesakes
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import CodeFinding, Region

_CONDITIONAL = re.compile(r"#\[cfg\(|^\s*#\s*if", re.MULTILINE)
_REQUIREMENTS = re.compile(r"(?:\.toml|\.lock|\.cfg|setup\.py|Pipfile|package\.json)$|requirements")
# How a file defines what some versions of a library lack.
_STAND_IN = re.compile(
    r"\b(?:function|class)_exists\b|\bdefined\?|#\s*if.*(?:HAVE_|NET|_WIN|canImport)"
)


def is_only_candidate(
    context: CheckContext, resolver: Resolver, path: str, use: Reference, new: Region
) -> bool:
    """Whether a use surely means the definition `new`, as the edit leaves it, and no overload."""
    found, symbol = resolver.resolve(use.chain, path, use.scope), new.symbol
    if (target := found.target) is None or symbol is None or not is_kept(resolver, new):
        return False
    if is_behind_wrapper(resolver, found):
        return False
    constructors = resolver.constructors(target) if target.symbol.kind is Kind.CLASS else []
    if (new.path, symbol.name) not in [each.key for each in (target, *constructors)]:
        return False
    if symbol.kind is Kind.CLASS and (constructors or not is_complete(resolver, new)):
        return False
    owner = new.source.outline.symbols.get(symbol.parent)
    if _is_bound_again(new.source, symbol) or _has_twin(resolver, path, new, symbol):
        return False
    conventions = conventions_of(language_at(path))
    if not conventions.overloading:
        return True
    builds = language_at(path).is_constructor(symbol)
    classes = signatures_of(SymbolInSource(new.source, owner)) if builds and owner else ()
    if may_be_rewritten(classes, conventions):
        return False  # an annotation may make another constructor
    is_inherited = symbol.parent and not builds and (owner is None or owner.bases)
    others = (each for each in namesakes(context, resolver, symbol.leaf) if each.path != new.path)
    return not is_inherited and not any(other.symbol.kind is symbol.kind for other in others)


def _is_bound_again(source: Source, symbol: Symbol) -> bool:
    """Whether a function's name is also assigned to, as in `f = partial(f, 1)`."""
    if symbol.kind is not Kind.FUNCTION or not conventions_of(source.language).adds_fields:
        return False
    indent = re.match(r"\s*", source.lines[symbol.row])
    member = rf"\s*{re.escape(symbol.parent)}(?:\.prototype)?\." if symbol.parent else "(?!)"
    assigned = rf"^(?:{indent[0] if indent else ''}|{member}){re.escape(symbol.leaf)} *=(?!=)"
    return re.search(assigned, source.text, re.MULTILINE) is not None


def _has_twin(resolver: Resolver, user: str, new: Region, symbol: Symbol) -> bool:
    """Whether another file of a Go package defines a symbol otherwise, for another build."""
    path, language, files = new.path, language_at(new.path), resolver.files
    if user == path or language.name != "go":
        return False
    name = symbol.parent or symbol.name
    others = (other for other in language.neighbours(name, path, files) if other != path)
    twins = (other for other in others if symbol.name in files.outline(other).symbols)
    return any("\n".join(new.interface.lines) not in files.text(twin) for twin in twins)


def is_complete(resolver: Resolver, new: Region) -> bool:
    """Whether a class lists all its fields itself, as the edit leaves it."""
    bases = new.symbol.bases if new.symbol else ()
    plain = conventions_of(new.source.language).plain_bases
    if _CONDITIONAL.search("\n".join(new.lines)):
        return False  # some of them are only for some builds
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
    if symbol is None or symbol.kind is Kind.KEY or not isinstance(now.end, Unresolved):
        return ""
    if write.after.outline.damage or context.now(finding.path).outline.damage:
        return ""
    if any(_is_optional(context, write, hop) for hop in now.via):
        return ""
    owner = finding.old.source.outline.symbols.get(symbol.parent)
    if symbol.parent and symbol.kind is not Kind.IMPORT and not _is_namespace(owner):
        holder = next((hop for hop in now.via if hop.symbol.kind is Kind.CLASS), None)
        if holder is None and len(use.chain) == 1 and owner:  # a bare name in a method
            kept = resolver.files.outline(finding.path).symbols.get(owner.name)
            holder = Target(finding.path, kept) if kept else None
        if holder is None or not lacks_member(context, resolver, write, use, holder, finding):
            return ""
        return f"uses {quoting.name(word)}, which {quoting.name(holder.symbol.leaf)} no longer has"
    if now.end is Unresolved.EXTERNAL:
        is_gone = _lost_module(context, resolver, write, use, finding)
    else:
        is_absent = now.end is Unresolved.ABSENT
        is_gone = is_absent and _is_undefined(context, resolver, write, use, finding)
    if not is_gone:
        return ""
    name = word if len(use.chain) == 1 or symbol.kind is not Kind.IMPORT else symbol.leaf
    return f"uses {quoting.name(name.split()[-1])}, which is gone"


def _is_optional(context: CheckContext, write: Write, hop: Target) -> bool:
    """Whether a name comes through an import whose failure is expected."""
    source = write.after if hop.path == write.path else context.now(hop.path)
    symbol = source.outline.symbols.get(hop.symbol.name)
    if (
        symbol is None
        or symbol.kind is not Kind.IMPORT
        or not source.lines[symbol.row][:1].isspace()
    ):
        return False
    use = Reference(symbol.type, symbol.parent, symbol.row, symbol.row + 1, imported=True)
    return is_expected_to_fail(source, use, use.rows)


def _lost_module(
    context: CheckContext, resolver: Resolver, write: Write, use: Reference, finding: CodeFinding
) -> bool:
    """Whether a use imports a module whose file has gone, and that no library can stand in for."""
    if resolver.files.exists(finding.path) or language_at(write.path).by_name:
        return False
    root = resolver.resolve(use.chain[:1], write.path, use.scope)
    if any(_is_optional(context, write, hop) for hop in root.via):
        return False
    first = (root.via[-1].symbol.type if root.via else use.chain)[0]
    if not first.startswith(MODULE):
        return False
    specifier, gone = first.removeprefix(MODULE), PurePosixPath(finding.path)
    top = re.split(r"[./]", specifier)[0]
    if top not in gone.with_suffix("").parts or top in sys.stdlib_module_names:
        return False
    there = (PurePosixPath(path) for path in context.changed if resolver.files.exists(path))
    if any(top in path.with_suffix("").parts for path in there):
        return False  # it may be found where it went
    return not any(map(_REQUIREMENTS.search, files_with(context, top)))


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
    if symbol and language.export and symbol.leaf.startswith(language.export):
        return not _may_export(text, word)
    catch_alls = (rf"^def {name}\b|\b{name}\(\)" for name in conventions.catch_alls)
    if any(re.search(pattern, text, re.MULTILINE) for pattern in catch_alls):
        return False
    source = write.after if finding.path == write.path else Source(write.after.format, text)
    return not may_define(source, source.rows, word, is_user=finding.path == write.path)


def _may_export(text: str, word: str) -> bool:
    """Whether a module may export a word in a way that no query knows."""
    has_word = re.search(rf"(?<![\w$]){re.escape(word)}(?![\w$])", text)
    return bool(has_word and re.search(r"\bexports\b|\bexport\s*=|\bdeclare\b", text))


def _may_be_elsewhere(
    context: CheckContext, resolver: Resolver, word: str, finding: CodeFinding
) -> bool:
    """Whether a name that needs no import may be a library's, or that of a file nobody has read."""
    symbol = finding.old.symbol
    if symbol is None or symbol.kind is Kind.IMPORT or _STAND_IN.search(finding.old.source.text):
        return True
    paths = files_with(context, word)
    symbols = (
        s for path in paths[:MAX_FILES] for s in resolver.files.outline(path).symbols.values()
    )
    is_defined = any(
        s.leaf == word and s.parent == symbol.parent and s.kind is not Kind.IMPORT for s in symbols
    )
    return is_defined or len(paths) > MAX_FILES
