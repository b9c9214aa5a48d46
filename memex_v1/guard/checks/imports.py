"""Find imports that now take a name from another library, or load a module that has gone.

Within the project, uses.py compares the two definitions. A library's cannot be read, so the import
is all that there is to go by.
"""

import re
from collections.abc import Iterator

from memex_v1.code.changes import Change
from memex_v1.code.language import ModuleFiles
from memex_v1.code.lines import added, row_numbers
from memex_v1.code.outline import MODULE, WHOLE, Chain, Kind, Reference, module
from memex_v1.code.resolve import Resolution, Resolver, Unresolved, language_at
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import seen_definition, seen_through_use
from memex_v1.guard.verdict.finding import CodeFinding, Extent, Region, Role, Trait

# The starts of paths that linters and upgrades swap, and the one spelling that stands for each.
_SYNONYMS = {
    r"(typing_extensions|collections\.abc|collections|contextlib|re)(?=\.)": "typing",
    r"mock\b": "unittest.mock",
    r"node:": "",
    r"lodash-es\b": "lodash",
    r"golang\.org/x/(exp/(?=slices|slog)|net/(?=context))": "",
    r"(core|alloc)(?=\.)": "std",
    r"jakarta(?=\.)": "javax",
}
_NAMELESS = re.compile(
    r"""\bimport ?\(?\s{0,80}(?:/\*[^*]{0,200}\*/\s{0,80})?["']([^"'\n]{1,300})["']"""
)


def lost_modules(grounding: Grounding, then: Resolver, now: Resolver) -> Iterator[Reference]:
    """Yield each `import("./a")` or `import "./a"` in an edit's lines whose module has gone.

    It binds no name, so it is given as an import of one that the module had.
    """
    write, export = grounding.write, language_at(grounding.write.path).export
    lines = write.after.lines
    for row in row_numbers(added(write.hunks)) if export and write.after else ():
        if "import" not in lines[row] or lines[row].lstrip().startswith(("//", "/*", "*")):
            continue
        for match in _NAMELESS.finditer("\n".join(lines[row : row + 3])):
            chain = (module(match[1]),)
            if match.start() >= len(lines[row]) or _files_of(now, chain, write.path):
                continue
            for path in _files_of(then, chain, write.path):
                symbols = then.files.outline(path).symbols
                names = [name.removeprefix(export) for name in symbols if name.startswith(export)]
                for name in ["default"] if "default" in names else names[:1]:
                    yield Reference((*chain, name), "", row, row + 1, qualifier=True, imported=True)


def _files_of(resolver: Resolver, chain: Chain, origin: str) -> tuple[str, ...]:
    end = resolver.resolve(chain, origin).end
    return end.paths if isinstance(end, ModuleFiles) else ()


def rebound_imports(
    context: CheckContext, role: Role, name: str, then: Resolution, now: Resolution
) -> Iterator[CodeFinding]:
    """Yield the imports that made `name` resolve as `then`, and now make it resolve as `now`."""
    if not (then.via and now.via) or (was := _library_path(then)) == (new := _library_path(now)):
        return
    traits = Trait.RESPELLED if _respell(was) == _respell(new) else Trait.NONE
    for hop in (hop for hop in then.via if hop.symbol.kind is Kind.IMPORT):
        source = context.now(hop.path)
        symbol = source.outline.symbols.get(hop.symbol.name)
        if symbol is None or symbol.type == hop.symbol.type:
            continue
        seen = seen_definition(context, *hop.key) or seen_through_use(context, hop, hop, name)
        if seen and seen.symbol.type != symbol.type:
            before = Region(hop.path, seen.source, seen.symbol.rows, seen.symbol)
            after = Region(hop.path, source, symbol.rows, symbol)
            # An import has no body to miss: to know a use of it is to know all of it.
            what = Change.BODY, Extent.BODY, traits
            yield CodeFinding(role, before, after, *what, remark="import changed")


def _library_path(resolution: Resolution) -> str:
    """Return the dotted path of a name in its library, or nothing if it is the project's."""
    if resolution.end is not Unresolved.EXTERNAL:
        return ""
    steps = (step for step in resolution.via[-1].symbol.type if step not in ("default", WHOLE))
    return ".".join(steps).removeprefix(MODULE)


def _respell(path: str) -> str:
    for pattern, usual in _SYNONYMS.items():
        path = re.sub(f"^{pattern}", usual, path)
    return path
