"""Read the versions that lock files pin, and guess which package an import comes from.

Programs write these files, a field to a line, and they run to megabytes. So they are read with
patterns and not parsers, which also gives each version its row.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple


class Pin(NamedTuple):
    version: str
    row: int


Pins = dict[str, list[Pin]]  # by package; a lock may hold several versions of one
_Found = Iterator[tuple[str, re.Match[str]]]  # a package, and a match with a `version` group

_pattern = partial(re.compile, flags=re.MULTILINE)
_TOML = _pattern(
    r'^\[\[packages?\]\]\nname = "(?P<name>.+)"\n(?:\w.*\n)*?version = "(?P<version>.+)"'
)
_REQUIREMENT = _pattern(r"^(?P<name>\w[\w.-]*)\s*(?:\[.*?\])?\s*===?\s*(?P<version>[\w.!+*-]+)")
_PIPFILE = _pattern(r'^\s*"(?P<name>[\w.-]+)": \{[^{}]*?"version": "=*(?P<version>[^"]+)"')
_NPM = _pattern(
    r'^ *"(?P<place>[^"\n]*)node_modules/(?P<name>[^"\n]+)": \{[^{}]*?"version": "(?P<version>.+?)"'
)
_OLD_NPM = _pattern(r'^ {4}"(?P<name>[^"\n]+)": \{\s*"version": "(?P<version>.+?)"')
_YARN = _pattern(r'^"?(?P<name>@?[^@\s"#]+)@.*:\n  version:? "?(?P<version>[^"\s]+)')
_PNPM = _pattern(
    r"^ +'?(?P<name>[^\s']+)'?:\n +specifier: .*\n +version: '?(?P<version>[^\s(']+)"
    r"|^ {2,6}'?(?P<old>[^\s']+)'?: (?P<short>\d[^\s_(]*)"
)
_GO = _pattern(r"^(?:require|replace)?[ \t]*(?P<name>\S+\.\S+) (?:.*=> \S+ )?(?P<version>v\d\S*)")
_GO_EXCLUDED = _pattern(r"^exclude (?:\([^)]*\)|.*)")
_CARGO_MEMBER = _pattern(r'^version = ".*"\ndependencies = \[([^\]]*)\]')


def _all(pattern: re.Pattern[str]) -> Callable[[str], _Found]:
    return lambda text: ((match["name"], match) for match in pattern.finditer(text))


def _npm(text: str) -> _Found:
    """Skip what is installed inside another package, which only that one imports."""
    if '"packages": {' not in text:
        return _all(_OLD_NPM)(text)
    return ((m["name"], m) for m in _NPM.finditer(text) if "node_modules" not in m["place"])


def _pnpm(text: str) -> _Found:
    direct = re.split(r"^packages:", text, maxsplit=1, flags=re.MULTILINE)[0]
    found = [match for match in _PNPM.finditer(direct) if match["name"] or "specifiers:" in direct]
    return ((match["name"] or match["old"], match) for match in found)


def _cargo(text: str) -> _Found:
    """Find the dependencies. Members have no source, and say which of several versions they use."""
    members = " ".join(_CARGO_MEMBER.findall(text))
    for name, match in _all(_TOML)(text):
        is_foreign = text.startswith("\nsource = ", match.end())
        if is_foreign and (f'"{name} ' not in members or f'"{name} {match["version"]}' in members):
            yield name, match


def _go(text: str) -> _Found:
    return _all(_GO)(_GO_EXCLUDED.sub(lambda match: re.sub(".", " ", match[0]), text))


class LockfileFormat(NamedTuple):
    ecosystem: str
    name: re.Pattern[str]
    find: Callable[[str], _Found]


_FORMATS = [
    LockfileFormat(ecosystem, re.compile(rf"(?:^|/)(?:{name})$"), find)
    for ecosystem, name, find in [
        ("python", r"(?:uv|poetry|pdm)\.lock|pylock(?:\.[\w-]+)?\.toml", _all(_TOML)),
        ("python", r"Pipfile\.lock", _all(_PIPFILE)),
        ("python", r"[\w.-]*(?:requirements|constraints)/?[\w.-]*\.txt", _all(_REQUIREMENT)),
        ("npm", r"package-lock\.json|npm-shrinkwrap\.json", _npm),
        ("npm", r"yarn\.lock", _all(_YARN)),
        ("npm", r"pnpm-lock\.yaml", _pnpm),
        ("rust", r"Cargo\.lock", _cargo),
        ("go", r"go\.mod", _go),
    ]
]
_ECOSYSTEMS = {"python": "python", "rust": "rust", "go": "go"} | dict.fromkeys(
    ("javascript", "typescript", "tsx", "vue", "svelte", "astro"), "npm"
)

# Distributions whose names no rule derives from what is imported.
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "bson": "pymongo",
    "crypto": "pycryptodome",
    "cv2": "opencv-python",
    "fitz": "pymupdf",
    "git": "gitpython",
    "googleapiclient": "google-api-python-client",
    "google-protobuf": "protobuf",
    "grpc": "grpcio",
    "mysqldb": "mysqlclient",
    "pil": "pillow",
    "pkg-resources": "setuptools",
    "rest-framework": "djangorestframework",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "websocket": "websocket-client",
}
_AFFIXES = ("{}", "py{}", "python-{}", "{}-python", "{}-py", "{}-binary", "{}-headless")


def ecosystem_of(language: str) -> str | None:
    return _ECOSYSTEMS.get(language)


@lru_cache(maxsize=4096)  # every check asks about all the names in the folders above its file
def format_of(path: str) -> LockfileFormat | None:
    return next((format for format in _FORMATS if format.name.search(path)), None)


@lru_cache(maxsize=4)
def pins(format: LockfileFormat, text: str) -> Pins:
    found: Pins = {}
    row = last = 0
    for name, match in format.find(text):
        group = "version" if match["version"] else "short"
        row, last = row + text.count("\n", last, match.start(group)), match.start(group)
        found.setdefault(_normal(format.ecosystem, name), []).append(Pin(match[group], row))
    return found


def providers(ecosystem: str, specifier: str, members: Sequence[str] = ()) -> list[str]:
    """List the packages that may provide `members` of an imported module, the likeliest first."""
    if ecosystem == "npm":
        return ["/".join(specifier.split("/")[: 1 + specifier.startswith("@")])]
    if ecosystem == "go":
        return _prefixes(specifier.split("/"), "/")
    if ecosystem == "rust":
        return [_normal(ecosystem, specifier)]
    # `from google.cloud import storage` is google-cloud-storage; `pytest.mock` is not pytest-mock.
    names = [*specifier.split("."), *members][:4]
    modules = [_normal(ecosystem, name) for name in _prefixes(names, ".")][::-1]
    modules = modules[::-1] if names[0] in ("google", "azure", "opentelemetry") else modules
    known = (_DISTRIBUTIONS.get(module, module) for module in modules)
    return [affix.format(name) for name in known for affix in _AFFIXES]


def _prefixes(names: Sequence[str], separator: str) -> list[str]:
    return [separator.join(names[:count]) for count in range(len(names), 0, -1)]


def _normal(ecosystem: str, name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower() if ecosystem in ("python", "rust") else name
