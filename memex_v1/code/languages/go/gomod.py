"""Find Go's packages from import paths, go.mod files and package clauses."""

import posixpath
import re
from collections.abc import Iterator

from memex_v1.code.language import Files, ModuleFiles
from memex_v1.util.paths import folders_above, join

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_REPLACE = re.compile(
    r'^(?:replace)?\s*"?([\w.~/-]+)"?(?: +v\S+)? *=> *"?(\.[^\s"]*)', re.MULTILINE
)
_PACKAGE = re.compile(r"(?>(?>\s+|//[^\n]*|/\*.*?\*/)*)package\s+(\w+)", re.DOTALL)
_TEST = "_test.go"
_IGNORED = re.compile(r"^//go:build ignore\b", re.MULTILINE)


def usual_name(path: str) -> str:
    """Return the name that a package has by convention: `yaml` for gopkg.in/yaml.v3."""
    last = re.sub(r"[./]v\d+$", "", path).rpartition("/")[2]
    return re.sub(r"^go-|[-.]go$", "", last)


def locate(specifier: str, origin: str, files: Files) -> ModuleFiles | None:
    """Find a package. The module with the longest path wins, and of equals the nearest."""
    modules = _modules(origin, files)
    holders = [(m, root) for m, root in modules if f"{specifier}/".startswith(f"{m}/")]
    if not holders:
        return None
    name, root = max(holders, key=lambda holder: len(holder[0]))
    folder = join(f"./{root}", f"./{specifier.removeprefix(name)}")
    if folder.startswith(".."):
        return None
    sources = (path for path in _sources(folder, files) if not path.endswith(_TEST))
    return ModuleFiles(tuple(p for p in sources if not _IGNORED.search(files.text(p), 0, 2_000)))


def siblings(origin: str, files: Files) -> Iterator[str]:
    """Yield the other files of `origin`'s package. Only tests see test files."""
    package = package_of(origin, files)
    for path in _sources(posixpath.dirname(origin), files):
        visible = path != origin and (origin.endswith(_TEST) or not path.endswith(_TEST))
        if visible and package in ("", package_of(path, files)):
            yield path


def package_of(path: str, files: Files) -> str:
    clause = _PACKAGE.match(files.text(path))
    return clause[1] if clause else ""


def _modules(origin: str, files: Files) -> Iterator[tuple[str, str]]:
    """Yield module paths and folders. Every module of the worktree counts, as under a go.work."""
    for folder in folders_above(origin):
        for name in ("go.work", "go.mod"):
            if files.exists(manifest := posixpath.join(folder, name)):
                yield from _declared(manifest, files)
                replaced = _REPLACE.findall(files.text(manifest))
                yield from ((path, posixpath.join(folder, to)) for path, to in replaced)
    for manifest in files.manifests("go.mod"):
        yield from _declared(manifest, files)


def _declared(manifest: str, files: Files) -> Iterator[tuple[str, str]]:
    if declared := _MODULE.search(files.text(manifest)):
        yield declared[1], posixpath.dirname(manifest)


def _sources(folder: str, files: Files) -> list[str]:
    names = (n for n in files.entries(folder) if n.endswith(".go") and n[0] not in "._")
    return [posixpath.join(folder, name) for name in sorted(names)]
