"""The languages, by file name. Each is a module here, with a query file of the same name."""

from functools import cache
from importlib import import_module

from memex_v1.code.language import Language

_SUFFIXES = {
    "c": ".c",
    "cpp": ".cc .cpp .cxx .c++ .h .hh .hpp .hxx .ipp",
    "csharp": ".cs",
    "go": ".go",
    "java": ".java",
    "javascript": ".js .jsx .mjs .cjs",
    "json": ".json .jsonc",
    "kotlin": ".kt .kts",
    "php": ".php",
    "python": ".py .pyi .pyw .ipynb",
    "ruby": ".rb .rake",
    "rust": ".rs",
    "sql": ".sql",
    "swift": ".swift",
    "toml": ".toml",
    "tsx": ".tsx",
    "typescript": ".ts .mts .cts",
    "yaml": ".yaml .yml",
}
_BY_SUFFIX = {suffix: name for name, listed in _SUFFIXES.items() for suffix in listed.split()}

# Those whose symbols are named in other languages' strings.
DATA = frozenset({"json", "yaml", "toml", "sql"})

# The files that mark the root of a package, for `Files.manifests`.
MANIFESTS = frozenset(
    {"pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml"}
    | {"pom.xml", "build.gradle", "build.gradle.kts"}
)


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())


@cache
def language_named(name: str) -> Language | None:
    if name not in _SUFFIXES:
        return None
    language: Language = import_module(f"{__name__}.{name}").LANGUAGE
    return language


def related(path: str, language: Language) -> bool:
    """Whether code in `language` can use the names that the file at `path` defines."""
    name = language_of(path)
    other = language_named(name) if name and language.family else None
    return name == language.name or (other is not None and other.family == language.family)
