"""Look up a file's language. A language's module is imported on first use."""

from functools import cache
from pkgutil import resolve_name

from memex_v1.code.language import Language

# By name, which is stored: its class below this package, and the suffixes of its files.
LANGUAGES = {
    "astro": ("components.astro:Astro", ".astro"),
    "c": ("c:C", ".c"),
    "cpp": ("cpp:Cpp", ".cc .cpp .cxx .c++ .h .hh .hpp .hxx .ipp"),
    "csharp": ("csharp:CSharp", ".cs"),
    "go": ("go.language:Go", ".go"),
    "java": ("java:Java", ".java"),
    "javascript": ("typescript.language:JavaScript", ".js .jsx .mjs .cjs"),
    "json": ("data.json:JsonLanguage", ".json .jsonc"),
    "kotlin": ("kotlin:Kotlin", ".kt .kts"),
    "php": ("php:Php", ".php"),
    "python": ("python:Python", ".py .pyi .pyw .ipynb"),
    "ruby": ("ruby:Ruby", ".rb .rake"),
    "rust": ("rust.language:Rust", ".rs"),
    "sql": ("sql:Sql", ".sql"),
    "svelte": ("components.svelte:Svelte", ".svelte"),
    "swift": ("swift:Swift", ".swift"),
    "toml": ("data.toml:TomlLanguage", ".toml"),
    "tsx": ("typescript.language:Tsx", ".tsx"),
    "typescript": ("typescript.language:TypeScript", ".ts .mts .cts"),
    "vue": ("components.vue:Vue", ".vue"),
    "yaml": ("data.yaml:YamlLanguage", ".yaml .yml"),
}
_BY_SUFFIX = {suffix: name for name in LANGUAGES for suffix in LANGUAGES[name][1].split()}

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
    if name not in LANGUAGES:
        return None
    language: Language = resolve_name(f"{__name__}.{LANGUAGES[name][0]}")(name)
    return language


def related(path: str, language: Language) -> bool:
    """Whether code in `language` can use the names that the file at `path` defines."""
    name = language_of(path)
    other = language_named(name) if name and language.family else None
    return name == language.name or (other is not None and other.family == language.family)
