"""Find the file that an import means, by relative path, alias or workspace package."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from memex_v1.code.language import Files, ModuleFiles
from memex_v1.code.libraries import is_library
from memex_v1.util.json_types import Json, table_at
from memex_v1.util.paths import COMPONENT_SUFFIXES, folders_above, join

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_SUFFIX = re.compile(r"(?:\.d)?\.[mc]?[jt]sx?$")
_BUILT = re.compile(r"^(?:(?:dist|build|lib|out|es|esm|cjs|types)(?:/|$))+(?:src/)?")
_NOT_JSON = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')
_SIGN = re.compile(r"[@~#$]*")  # that an alias starts with
_SOURCES = ("src", "app")
_CONFIGS = 12  # in one chain of `extends` and `references`
_PACKAGES = 100  # manifests that are read in search of a name


def locate(specifier: str, origin: str, files: Files) -> ModuleFiles | None:
    specifier = specifier.partition("?")[0]
    is_relative = specifier.partition("/")[0] in (".", "..")
    bases = [_beside(origin, specifier)] if is_relative else _bases(specifier, origin, files)
    for base in bases:
        if found := _file(base, origin, files):
            return ModuleFiles((found,))
    return ModuleFiles(()) if is_relative else None


def _bases(specifier: str, origin: str, files: Files) -> Iterator[str]:
    if specifier.startswith("node:"):
        return
    if config := _nearest(origin, ("tsconfig.json", "jsconfig.json"), files):
        yield from _aliased(specifier, config, files)
    if specifier.startswith("#"):
        if own := _nearest(origin, ("package.json",), files):
            yield from _sources(own, _mapped(table_at(_read(own, files), "imports"), specifier))
    else:
        name, subpath = _split(specifier)
        for manifest in _packages(name, files):
            yield from _entries(manifest, subpath, files)
    if not is_library("npm", specifier, origin, files):
        yield from _guessed(specifier, origin, files)


def _guessed(specifier: str, origin: str, files: Files) -> Iterator[str]:
    """Match an alias that only a bundler or a framework defines to the folders of its package.

    `@/a` and `~/a` are `a` in a folder of sources, and `$lib/a` is `lib/a` there. An alias that
    no folder is named after, as in `@shop/a/b`, is dropped if enough of the path is left.
    """
    head, _, rest = specifier.partition("/")
    name = _SIGN.sub("", head, count=1)
    paths = [join(each, rest) for each in dict.fromkeys([name, name[:1].lower() + name[1:]])]
    if name not in (head, "") and "/" in rest:
        paths.append(rest)
    package = posixpath.dirname(_nearest(origin, ("package.json",), files) or "")
    above = [folder for folder in folders_above(origin) if len(folder) > len(package)][::-1]
    sources = [join(package, each) for each in _SOURCES]
    inner = [folder for folder in above if posixpath.basename(folder) in _SOURCES]
    roots = [*inner[:1], *sources, *above[:1], package]
    if head in ("~~", "@@"):
        roots = [package]
    elif name != head:  # a bare name is too like a library's to be looked for further down
        roots += above
    for path in paths:
        start = _SUFFIX.sub("", path.partition("/")[0]) or "index"
        for root in dict.fromkeys(roots):
            is_there = any(entry.startswith(start) for entry in files.entries(root))
            if is_there and join(root, path) != _SUFFIX.sub("", origin):
                yield join(root, path)


def _file(base: str, origin: str, files: Files) -> str | None:
    """Complete a path to a file. `./a.js` may mean a.ts, and in TypeScript does if both exist."""
    if base.startswith(("..", "/")):
        return None
    if base.endswith(COMPONENT_SUFFIXES) and files.exists(base):
        return base
    suffixes = [*_TYPESCRIPT, *_JAVASCRIPT, *_DECLARATIONS]
    if not origin.endswith((*_TYPESCRIPT, *COMPONENT_SUFFIXES)):
        suffixes = [*_JAVASCRIPT, *_TYPESCRIPT, *_DECLARATIONS]
    stem, written = _SUFFIX.sub("", base), posixpath.splitext(base)[1]
    if stem != base:
        # `.mjs` and `.mts` go together, and so do `.cjs` and `.cts`.
        suffixes.sort(key=lambda suffix: written[1] in "mc" and suffix[-3] != written[1])
    else:
        suffixes += COMPONENT_SUFFIXES
    stems = [stem, join(base, "index")]
    if stem == base and files.exists(manifest := join(base, "package.json")):
        stems[1:1] = [_SUFFIX.sub("", entry) for entry in _entries(manifest, ".", files)]
    return next((path for s in stems for end in suffixes if files.exists(path := s + end)), None)


def _aliased(specifier: str, config: str, files: Files) -> Iterator[str]:
    """Apply `paths` and `baseUrl`, which a root config may leave to the projects that it lists."""
    references = _list(_read(config, files).get("references"))
    listed = _strings([each.get("path") for each in references if isinstance(each, dict)])
    projects = [path for path in listed if path.endswith(".json")][:_CONFIGS]
    for project in (config, *(_beside(config, path) for path in projects)):
        configs = _extends_chain(project, files)
        chain = [(path, table_at(_read(path, files), "compilerOptions")) for path in configs]
        urls = (_beside(p, str(options["baseUrl"])) for p, options in chain if "baseUrl" in options)
        base = next(urls, None)
        for path, options in [pair for pair in chain if "paths" in pair[1]][:1]:
            root = posixpath.dirname(path) if base is None else base
            yield from (join(root, to) for to in _mapped(table_at(options, "paths"), specifier))
        if base is not None:
            yield join(base, specifier)


def _extends_chain(config: str, files: Files) -> list[str]:
    """List a config and those that it extends, the one that prevails first."""
    found: list[str] = []
    stack = [config]
    while stack and len(found) < _CONFIGS:
        found.append(path := stack.pop())
        for parent in _strings(_read(path, files).get("extends")):
            bases = [_beside(path, parent)] if parent[:1] == "." else _shared_config(parent, files)
            tries = (b + end for b in bases for end in ("", ".json", "/tsconfig.json"))
            stack += [p for p in tries if not p.startswith("..") and files.exists(p)][:1]
    return found


def _shared_config(specifier: str, files: Files) -> list[str]:
    name, subpath = _split(specifier)
    return [_beside(manifest, subpath) for manifest in _packages(name, files)]


def _split(specifier: str) -> tuple[str, str]:
    parts, length = specifier.split("/"), 2 if specifier.startswith("@") else 1
    return "/".join(parts[:length]), "/".join([".", *parts[length:]])


def _packages(name: str, files: Files) -> Iterator[str]:
    """Find the manifests of the workspace's packages of that name, which most have as a folder."""
    ours = [path for path in files.manifests("package.json") if "node_modules/" not in path]
    ours.sort(key=lambda path: not name.endswith(posixpath.basename(posixpath.dirname(path))))
    return (path for path in ours[:_PACKAGES] if _read(path, files).get("name") == name)


def _entries(manifest: str, subpath: str, files: Files) -> Iterator[str]:
    package = _read(manifest, files)
    exports = package.get("exports")
    by_path = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
    targets = _mapped(table_at(package, "exports") if by_path else {".": exports}, subpath)
    if subpath == ".":
        fields = ("source", "types", "typings", "module", "main")
        targets += [*_strings([package.get(field) for field in fields]), "src/index", "index"]
    else:
        targets += [subpath, f"src/{subpath}"]
    return _sources(manifest, targets)


def _sources(manifest: str, targets: list[str]) -> Iterator[str]:
    """Yield the paths of a package's targets, with the likely source before each built file."""
    paths = [posixpath.normpath(target) for target in targets]
    sources = (_BUILT.sub("src/", path) for path in paths)
    return (_beside(manifest, path) for path in dict.fromkeys([*sources, *paths]))


def _mapped(table: Json, key: str) -> list[str]:
    """Return the targets of `key`, or of the pattern with the longest start that matches it."""
    if key in table:
        return _strings(table[key])
    for pattern in sorted(table, key=lambda pattern: -pattern.find("*")):
        start, star, end = pattern.partition("*")
        if star and key.startswith(start) and key.endswith(end):
            middle = key.removeprefix(start).removesuffix(end)
            return [target.replace("*", middle) for target in _strings(table[pattern])]
    return []


def _strings(value: object) -> list[str]:
    """Collect the strings in a value, from any depth of lists and conditions."""
    if isinstance(value, str):
        return [value]
    items = value.values() if isinstance(value, dict) else _list(value)
    return [string for item in items for string in _strings(item)]


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _nearest(origin: str, names: Iterable[str], files: Files) -> str | None:
    paths = (posixpath.join(folder, name) for folder in folders_above(origin) for name in names)
    return next(filter(files.exists, paths), None)


def _beside(file: str, path: str) -> str:
    return join(posixpath.dirname(file), path)


def _read(path: str, files: Files) -> Json:
    return {} if path.startswith(("..", "/")) else _parse(files.text(path))


@lru_cache(maxsize=256)
def _parse(text: str) -> Json:
    """Parse JSON with comments and trailing commas. A half-written file counts as empty."""
    text = _LAST_COMMA.sub(r"\1", _NOT_JSON.sub(r"\1", text))
    try:
        value, _ = json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
