"""Find what a name may mean where no import leads to it: a definition that the agent has seen.

The import may go through an alias or a search path that memex does not know, or there may be none,
as for a global. Like a member of an unknown type (members.py), such a name is matched among the
seen files that have changed. An import that may be a library's must also fit the file's path.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memex_v1.code import lockfiles
from memex_v1.code.fit.conventions import conventions_of
from memex_v1.code.language import ModuleFiles
from memex_v1.code.languages import related
from memex_v1.code.languages.fixtures import is_collected, takes_fixtures
from memex_v1.code.libraries import is_global, is_library
from memex_v1.code.outline import FIXTURE, INJECTED, MODULE, TEXT, WHOLE, Chain, Kind, Reference
from memex_v1.code.resolve import Resolver, Unresolved, language_at
from memex_v1.guard.checks.searches import MAX_FILES, files_with
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.util.paths import COMPONENT_SUFFIXES

_DEPTH = 4  # of the submodules that a chain may go through before its definition
_GLOBAL_OBJECTS = ("window", "globalThis", "global")
_DEFAULTS = ("default", WHOLE)
_OWN = re.compile(r"[~#$/^%]|@@?(?:/|$)")  # no library's name starts like this
_NO_FOLDER = re.compile(  # the start of a specifier that stands for no folder of its own
    r"^(?:@[^/]*/|[~#$][^/]*/(?=.)|(?:git\w+\.com/[^/]+|[\w-]+\.[\w.]+)/[^/]+/|crate$|self\b.*)"
)
_SUFFIX = re.compile(r"(?:\.d)?\.(?:[mc]?[jt]sx?|vue|svelte|astro|pyi?|go|rs|java)$")
_VARIANT = re.compile(r"\.(?:client|server|global)(?=\.vue$)")
_COMPONENT = re.compile(r"\.(?:vue|svelte|astro)$|(?:^|/)[A-Z][^/]*(?:/index\.\w+)?$")
_STANDS_FOR_FOLDER = ("index", "init", "mod")
_CONFIG = re.compile(r"config|(?:^|/)\.\w+rc\b|import_?map|(?:deno|package)\.json|setup\.|\.toml$")
_NAME = re.compile(  # that a Vue component gives itself
    r"(?:export default[\w .(]{0,40}|defineOptions\()\{(?:[^{}]|\{[^{}]{0,500}\}){0,200}?"
    r"""\bname: ?["'](\w+)["']"""
)
_RENDERED = re.compile(r"<([A-Z]\w*|[a-z]\w*-[\w-]+)|/([\w-]+)\.(?:vue|svelte)\b")


class Place(NamedTuple):
    """A file, and what a use would be called in it."""

    path: str
    chain: Chain


class _Request(NamedTuple):
    origin: str  # the file that has the import
    specifier: str  # none if there is no import
    names: Chain  # those that follow it


class Namesakes:
    """Searches the files as the agent saw them (`then`) for names that `now` cannot resolve."""

    def __init__(self, context: CheckContext, then: Resolver, now: Resolver) -> None:
        self._context, self._then, self._now = context, then, now
        self._by_stem: dict[str, list[str]] | None = None

    def places(self, path: str, use: Reference) -> list[Place]:
        """List the seen files whose definition a use may mean, if it leads nowhere."""
        if language_at(path).by_name or use.chain[0] == TEXT:
            return []  # the resolver has looked there
        end = self._now.resolve(use.chain, path, use.scope).end
        if not isinstance(end, Unresolved) or self._then.resolve(use.chain, path, use.scope).target:
            return []
        if end is Unresolved.UNKNOWN or use.chain[0] == "$refs":
            return self._in_instances(path, use.chain[-1]) if use.chain[1:] else []
        if use.chain[0] == INJECTED:
            return self._in_plugins(use.chain[-1]) if takes_fixtures(path, self._now.files) else []
        requests = self._requests(path, use)
        return [place for request in requests for place in self._likeliest(request, path)]

    def _requests(self, path: str, use: Reference) -> Iterator[_Request]:
        """Yield the imports that a use may come through, and that lead nowhere."""
        language, chain = language_at(path), use.chain
        root = self._now.resolve(chain[:1], path, use.scope)
        hop = root.via[-1] if root.via else None
        if hop and hop.symbol.kind is Kind.IMPORT and not root.target:
            path, chain = hop.path, (*hop.symbol.type, *chain[1:])
        if chain[0].startswith(MODULE):
            module = self._now.resolve(chain[:1], path).end
            if not isinstance(module, ModuleFiles) or not module.paths:
                yield _Request(path, chain[0].removeprefix(MODULE), chain[1:])
            elif module.folder is not None and chain[2:] and self._lacks(chain[:2], path):
                yield _Request(path, f"./{chain[1]}", chain[2:])
            if isinstance(module, ModuleFiles) and module.paths and not language.packages:
                yield from self._through_stars(module.paths[0], chain[1:])
        elif root.end is Unresolved.ABSENT and not root.via:
            if language.export and chain[0] in _GLOBAL_OBJECTS:
                chain = chain[1:]
            builtins = conventions_of(language).builtins
            if not chain or chain[0] in builtins or is_global(language, chain[0]):
                return
            if language.packages and chain[0][:1].islower():  # a package that is not imported yet
                yield _Request(path, f"./{chain[0]}", chain[1:])
            else:
                stars = [] if language.export else list(self._through_stars(path, chain))
                yield from stars or [_Request(path, "", chain)]

    def _lacks(self, chain: Chain, path: str) -> bool:
        return self._now.resolve(chain, path).end is Unresolved.ABSENT

    def _through_stars(self, path: str, names: Chain) -> Iterator[_Request]:
        if names and self._context.stale_with(names[0]):
            for star in self._now.files.outline(path).star_imports:
                end = self._now.resolve(star.type, path, star.parent).end
                if isinstance(end, Unresolved) and star.type[0].startswith(MODULE):
                    specifier = ".".join(star.type).removeprefix(MODULE)
                    yield _Request(path, specifier, names)

    def _likeliest(self, request: _Request, user: str) -> list[Place]:
        """Keep the places that fit the import best and may have changed, unless it is foreign."""
        context, specifier = self._context, request.specifier
        named = self._named_after(request)
        words = (name for name in request.names[:_DEPTH] if name.isidentifier() or "$" in name)
        stale = {*context.stale(named), *(p for word in words for p in context.stale_with(word))}
        # A component's props may come from another file, so it counts even if it is unchanged.
        wanted = _folders(specifier)
        if all(_overlap(wanted, path) == len(wanted) for path in named):  # so no config is sought
            stale.update(filter(_COMPONENT.search, named))
        if not stale - {user, request.origin}:
            return []
        ecosystem = lockfiles.ecosystem_of(language_at(user).family or language_at(user).name)
        files, is_bare = self._now.files, specifier[:1] not in ("", ".")
        if ecosystem and is_bare and is_library(ecosystem, specifier, request.origin, files):
            return []
        candidates = [*self._defaults(request, named), *self._definitions(request)]
        fitting = [
            (_overlap(parts, place.path), place)
            for parts, place in candidates
            if place.path not in (user, request.origin) and self._fits(request, parts, place.path)
        ]
        best = max((overlap for overlap, _ in fitting), default=0)
        return [place for overlap, place in fitting if overlap == best and place.path in stale]

    def _named_after(self, request: _Request) -> list[str]:
        """List the seen files whose default export may be meant, by the module's or the name."""
        _, specifier, names = request
        if not (names and language_at(request.origin).export):
            return []
        if specifier and names[0] not in _DEFAULTS:
            return []
        if self._by_stem is None:
            self._by_stem = {}
            for path in self._context.seen:
                for stem in _stems(path):
                    self._by_stem.setdefault(stem, []).append(path)
        paths = self._by_stem.get("".join(_parts(specifier or names[0])[-1:]), [])
        if specifier:
            return paths
        # A capital names a component or a class, as `PriceTag` does price-tag.vue.
        is_capital = names[0][0].isupper()
        paths = [p for p in paths if is_capital == bool(_COMPONENT.search(p))]
        others = (p for p in self._context.stale_with(names[0]) if p.endswith(".vue"))
        text = self._then.files.text
        return paths + [p for p in others if p not in paths and names[0] in _NAME.findall(text(p))]

    def _defaults(self, request: _Request, named: list[str]) -> Iterator[tuple[Chain, Place]]:
        language, names = language_at(request.origin), request.names
        for path in named[:MAX_FILES]:
            name = language.export + (names[0] if request.specifier else "default")
            if related(path, language) and name in self._then.files.outline(path).symbols:
                yield _folders(request.specifier), Place(path, (name, *names[1:]))

    def _definitions(self, request: _Request) -> Iterator[tuple[Chain, Place]]:
        """Yield the seen definitions of each name, with the parts of a path that lead up to it."""
        language, names = language_at(request.origin), request.names
        parts = _folders(request.specifier)
        for index, word in enumerate(names[: _DEPTH if request.specifier else 1]):
            if word in _DEFAULTS:
                continue
            for path in self._context.seen_with(word)[:MAX_FILES]:
                if related(path, language) and (name := self._offered(path, word, request.origin)):
                    yield parts, Place(path, (name, *names[index + 1 :]))
            if language.export:
                return  # its modules have no submodules
            parts += _parts(word)

    def _offered(self, path: str, word: str, user: str) -> str:
        """Return the name by which a file gives a definition to the file `user`, if it does."""
        files, export = self._then.files, language_at(path).export
        symbols = files.outline(path).symbols
        if export and export + word in symbols:
            return export + word if self._then.resolve((export + word,), path).target else ""
        if word not in symbols or symbols[word].kind is Kind.IMPORT:
            return ""
        shared = rf"\b(?:{'|'.join(_GLOBAL_OBJECTS)})\.{re.escape(word)}\s*=|\bdeclare global\b"
        is_script = not any(symbol.kind is Kind.IMPORT for symbol in symbols.values())
        is_script = is_script and "require(" not in files.text(user)  # Node shares no such names
        return word if not export or is_script or re.search(shared, files.text(path)) else ""

    def _fits(self, request: _Request, parts: Chain, path: str) -> bool:
        """Whether an import may mean a file, by their names or by what a config says."""
        origin, specifier, _ = request
        if not specifier or _OWN.match(specifier):
            return True
        if _overlap(parts, path) == len(parts):
            return specifier[0] == "." or not self._is_inner_module(origin, parts, path)
        return specifier[0] != "." and self._is_configured(origin, specifier)

    def _is_inner_module(self, origin: str, parts: Chain, path: str) -> bool:
        """Whether a module lies in a package or a crate, so that its name alone imports another."""
        files, folders = self._now.files, path.split("/")
        first = next((i for i, name in enumerate(folders) if _parts(name)[:1] == parts[:1]), 0)
        if path.endswith(".rs"):
            return bool(parts) and "src" in folders[:first]
        marker = posixpath.join(*folders[:first], "__init__.py")
        return bool(first) and files.exists(marker) and "sys.path" not in files.text(origin)

    def _is_configured(self, origin: str, specifier: str) -> bool:
        """Whether a config maps the start of a specifier to a path, as a bundler's aliases do."""
        head = re.split("/" if language_at(origin).export else r"\.", specifier)[0]
        start = rf"(?<![\w@/.-]){re.escape(head)}"
        path = r"""(?:[\w.]+\(|["'`][./<]|["'](?:src|lib|app)\b)"""
        pattern = (
            rf"""{start}[^\w\s:=]{{0,12}} ?(?:[:=]|,\s{{0,40}}replacement:)\s{{0,40}}\[?{path}"""
        )
        configs = list(filter(_CONFIG.search, files_with(self._context, head.lstrip("@"))))
        return any(re.search(pattern, self._now.files.text(p)) for p in configs[:MAX_FILES])

    def _in_instances(self, user: str, word: str) -> list[Place]:
        """Find a member among what the components export that the file `user` renders."""
        language = language_at(user)
        if not language.export or word in language.builtin_members:
            return []
        paths = [p for p in self._context.stale_with(word) if p.endswith(COMPONENT_SUFFIXES)]
        written = _RENDERED.findall(self._now.files.text(user)) if paths else []
        stems, name = {"".join(_parts("".join(each))) for each in written}, language.export + word
        paths = [path for path in paths if path != user and stems & _stems(path)]
        return [Place(p, (name,)) for p in paths if name in self._then.files.outline(p).symbols]

    def _in_plugins(self, word: str) -> list[Place]:
        """Find a fixture in a plugin that only an option or an entry point loads."""
        name = FIXTURE + word
        paths = (p for p in self._context.stale_with(word) if not is_collected(p))
        return [Place(p, (name,)) for p in paths if name in self._then.files.outline(p).symbols]


@lru_cache(maxsize=4_096)
def _parts(path: str) -> Chain:
    """Split a path or a specifier into names, without case, punctuation, suffix and `index`."""
    names = re.split(r"[/.]", _SUFFIX.sub("", path.partition("?")[0]))
    parts = [part for name in names if (part := re.sub(r"[\W_]", "", name).lower())]
    return tuple(parts[:-1] if parts[1:] and parts[-1] in _STANDS_FOR_FOLDER else parts)


def _folders(specifier: str) -> Chain:
    """Return the parts of a specifier that a path should have."""
    return _parts(_NO_FOLDER.sub("", specifier))


def _stems(path: str) -> set[str]:
    """Return what a file's default export may be called: base/Tag.vue is Tag or BaseTag."""
    parts = _parts(_VARIANT.sub("", path))
    stems = {"".join(parts[-count:]) for count in (1, 2, 3)}
    return stems | {f"lazy{stem}" for stem in stems if path.endswith(".vue")}


def _overlap(parts: Sequence[str], path: str) -> int:
    """Count the last of `parts` that a path has in the same order."""
    names, count = reversed(_parts(path)), 0
    while count < len(parts) and parts[-count - 1] in names:
        count += 1
    return count
