"""Tell whether an import names a library: the platform's, or one that a manifest declares."""

import json
import posixpath
import re
import sys
import tomllib
from collections.abc import Iterator
from functools import lru_cache

from memex_v1.code import lockfiles
from memex_v1.code.language import Files, Language
from memex_v1.util.paths import folders_above

_PLATFORMS = {
    "npm": re.compile(
        r"[a-z][\w-]*:|\$env/|\$app/(?:environment|forms|navigation|paths|server|state|stores)$"
        r"|(?:assert|async_hooks|buffer|bun|child_process|cluster|console|constants|crypto|dgram"
        r"|diagnostics_channel|dns|domain|events|fs|http[2s]?|inspector|module|net|os|path"
        r"|perf_hooks|process|punycode|querystring|readline|repl|stream|string_decoder|timers|tls"
        r"|tty|url|util|v8|vm|worker_threads|zlib)"
        r"(?:/(?:consumers|posix|promises|strict|types|web|win32))?$"
    ),
    "go": re.compile(
        r"\w+$|(?:archive|compress|container|crypto|database|debug|encoding|go|hash|html|image|io"
        r"|log|math|mime|net|os|path|regexp|runtime|sync|testing|text|time|unicode)/"
    ),
    "rust": re.compile(r"(?:std|core|alloc)$"),
}
_GLOBALS = {
    "typescript": re.compile(
        r"(?:HTML|SVG|CSS|DOM|IDB|RTC|XML)[A-Z]\w*|(?:Big)?(?:Int|Uint|Float)\d+(?:Clamped)?Array"
        r"|(?:Intersection|Mutation|Performance|Resize)Observer"
        r"|(?:Mouse|Keyboard|Pointer|Touch|Focus|Input|Drag|Wheel|Custom|Message|Error)Event"
        r"|(?:Type|Range|Syntax|Reference)Error|(?:en|de)codeURI(?:Component)?"
        r"|(?:request|cancel)AnimationFrame"
        r"|(?:set|clear)(?:Timeout|Interval)|(?:local|session)Storage|(?:before|after)(?:All|Each)"
        r"|Array|ArrayBuffer|BigInt|Boolean|DataView|Date|Function|Generator|Intl|JSON|Math|Number"
        r"|Object|Proxy|Reflect|RegExp|String|Parameters|ReturnType|Animation|Attr|Audio|Clipboard"
        r"|EventSource|FileList|FileReader|History|Image|Navigator|Notification|Option"
        r"|Plugin|Screen|Selection|Touch|Window|alert|arguments|confirm|console|document"
        r"|exports|focus|module|navigator|origin|parent|prompt|require|screen|scroll|scrollTo|self"
        r"|stop|top|undefined|before|after|context|suite|cy|jest|vi|Transition|Teleport|Suspense"
    ),
    "java": re.compile(
        r"Object|String|StringBuilder|Boolean|Byte|Character|Double|Float|Integer|Long|Short|Math"
        r"|Class|Enum|Exception|Iterable|Override|Runnable|Runtime|System|Throwable|Void"
    ),
    "rust": re.compile(r"Clone|Copy|Debug|Drop|Eq|Fn\w*|Hash|Ord|Send|Sync|format|panic|vec|write"),
}
_MANIFESTS = {
    "npm": re.compile(r"package\.json"),
    "python": re.compile(r"pyproject\.toml|Pipfile|setup\.py|[\w.-]*requirements[\w.-]*\.txt"),
    "rust": re.compile(r"Cargo\.toml"),
}
_LISTING = re.compile(r"[dD]ependenc")
_NAME = re.compile(r"\s*(\w[\w.-]*)")
_REQUIRES = re.compile(r"_requires?\s*=\s*[\[{]([^\]]{0,5000})")
_LOCAL = ("workspace:", "file:", "link:", "portal:")


def is_global(language: Language, name: str) -> bool:
    """Whether the platform defines a name, so that a use needs no import."""
    pattern = _GLOBALS.get(language.family or language.name)
    return bool(pattern and pattern.fullmatch(name))


def is_library(ecosystem: str, specifier: str, origin: str, files: Files) -> bool:
    """Whether the file `origin` surely means no file of the project by `specifier`."""
    if ecosystem == "python":
        if specifier.partition(".")[0] in sys.stdlib_module_names:
            return True
    elif _PLATFORMS[ecosystem].match(specifier):
        return True
    if ecosystem == "go":  # where there is a module, it says what is the project's
        return any(files.exists(posixpath.join(f, "go.mod")) for f in folders_above(origin))
    names = lockfiles.providers(ecosystem, specifier)
    manifests = _manifests(ecosystem, origin, files)
    return any(not _declared(path, files.text(path)).isdisjoint(names) for path in manifests)


def _manifests(ecosystem: str, origin: str, files: Files) -> Iterator[str]:
    pattern = _MANIFESTS[ecosystem]
    for folder in folders_above(origin):
        names = ["package.json"] if ecosystem == "npm" else files.entries(folder)
        paths = (posixpath.join(folder, name) for name in names if pattern.fullmatch(name))
        yield from filter(files.exists, paths)


@lru_cache(maxsize=64)
def _declared(path: str, text: str) -> frozenset[str]:
    """Return the packages that a manifest depends on. A half-written one has none."""
    text = text.removeprefix("\ufeff")
    try:
        if path.endswith(".json"):
            return frozenset(name.removeprefix("@types/") for name in _listed(json.loads(text)))
        if path.endswith(".txt"):
            entries = text.split("\n")
        elif path.endswith(".py"):
            entries = re.split("[\"']", " ".join(_REQUIRES.findall(text)))[1::2]
        else:
            table = tomllib.loads(text)
            entries = [*_listed(table), *_listed(table.get("packages"), is_listing=True)]
    except (ValueError, RecursionError):
        return frozenset()
    names = filter(None, map(_NAME.match, entries))
    return frozenset(re.sub(r"[-_.]+", "-", name[1]).lower() for name in names)


def _listed(value: object, is_listing: bool = False) -> Iterator[str]:
    """Yield the keys and items in the tables of dependencies, but for those that are local."""
    if isinstance(value, list) and is_listing:
        yield from (item for item in value if isinstance(item, str))
    for key, inner in value.items() if isinstance(value, dict) else ():
        if not is_listing or isinstance(inner, list):
            yield from _listed(inner, is_listing or bool(_LISTING.search(key)))
        elif not ("path" in inner if isinstance(inner, dict) else str(inner).startswith(_LOCAL)):
            yield key
