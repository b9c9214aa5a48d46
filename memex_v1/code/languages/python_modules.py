"""Find the files of a Python module. A namespace package may have folders under several roots."""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from memex_v1.code.language import Files, ModuleFiles
from memex_v1.code.libraries import is_library
from memex_v1.util.paths import folders_above, is_below, join

_EXTENDS_PATH = re.compile(r"\b(?:extend_path|declare_namespace)\(")
_DEPTH = 3  # of the folders in which a namespace package's code is looked for
_WIDTH = 12


@dataclass(frozen=True)
class _SplitPackage(ModuleFiles):
    others: tuple[str, ...] = ()  # its folders besides the first


def locate(specifier: str, origin: str, files: Files) -> ModuleFiles | None:
    names = specifier.lstrip(".").split(".") if specifier.strip(".") else []
    if dots := len(specifier) - len(specifier.lstrip(".")):
        base = join(origin, posixpath.join(*[".."] * dots, *names))
        return _module(base, files) or ModuleFiles(())
    roots = _roots(origin, files, is_standard=names[0] in sys.stdlib_module_names)
    tops = (_module(posixpath.join(root, names[0]), files) for root in roots)
    found = top = _merged((m for m in tops if m and (m.folder or origin not in m.paths)), files)
    for name in names[1:]:
        found = found and submodule(found, name, files)
    if top is None or top.paths:
        return top and (found or ModuleFiles(()))
    # A folder without `__init__.py` yields to an installed package, unless it has the rest.
    if found is None or found.paths:
        return found
    depth = 1 if is_library("python", specifier, origin, files) else _DEPTH
    return found if any(_has_python(each, files, depth) for each in _folders(found)) else None


def submodule(parent: ModuleFiles, name: str, files: Files) -> ModuleFiles | None:
    parts = (_module(posixpath.join(folder, name), files) for folder in _folders(parent))
    return _merged(filter(None, parts), files)


def _merged(parts: Iterable[ModuleFiles], files: Files) -> ModuleFiles | None:
    """Join the parts that a name has under each root, up to the first package that is whole.

    Which roots are in use is not known, so a module does not hide the folder of its name that it
    stands in, as in `shop/shop.py`.
    """
    paths: list[str] = []
    folders: list[str] = []
    is_split = False
    for part in parts:
        is_package = bool(part.paths) and part.folder is not None
        if paths and not folders and not (part.folder and is_below(paths[0], part.folder)):
            continue
        if is_package or not paths:
            paths += part.paths
        if part.folder is not None:
            folders.insert(0 if is_package and not is_split else len(folders), part.folder)
        elif not folders and not _is_in_namesake(paths[0]):
            break  # no further root is looked at, which may cost a search for manifests
        if is_package and not (is_split := is_split or _is_open(part.paths[0], files)):
            break
    if folders[1:]:
        return _SplitPackage(tuple(paths), folders[0], tuple(folders[1:]))
    return ModuleFiles(tuple(paths), *folders) if paths or folders else None


def _is_in_namesake(path: str) -> bool:
    *folders, name = path.split("/")
    return name.partition(".")[0] in folders


def _is_open(init: str, files: Files) -> bool:
    """Whether a package with this `__init__` may have further folders. A stub does not close it."""
    return init.endswith(".pyi") or bool(_EXTENDS_PATH.search(files.text(init)))


def _folders(module: ModuleFiles) -> tuple[str, ...]:
    others = module.others if isinstance(module, _SplitPackage) else ()
    return () if module.folder is None else (module.folder, *others)


def _module(base: str, files: Files) -> ModuleFiles | None:
    if base.startswith(".."):
        return None
    inside = posixpath.join(base, "__init__")
    for suffix in (".py", ".pyi"):
        if files.exists(package := inside + suffix):
            return ModuleFiles((package,), base)
        if files.exists(base + suffix):  # its stub may list names that it makes at run time
            return ModuleFiles(tuple(filter(files.exists, (f"{base}.py", f"{base}.pyi"))))
    return ModuleFiles((), base) if files.entries(base) else None


def _has_python(folder: str, files: Files, depth: int) -> bool:
    names = files.entries(folder)
    if any(name.endswith(".py") for name in names):
        return True
    below = sorted(name for name in names if name.isidentifier())[: _WIDTH if depth > 1 else 0]
    return any(_has_python(f"{folder}/{name}", files, depth - 1) for name in below)


def _roots(origin: str, files: Files, is_standard: bool) -> Iterator[str]:
    """Yield where an absolute import may start: above the file's packages, then other projects."""
    above = [f for f in folders_above(origin) if not f or not files.exists(f"{f}/__init__.py")]
    if is_standard:  # a folder below `src` is a package, and hides nothing of Python's own
        yield from (folder for folder in above if "/src/" not in f"/{folder}")
        return
    near = dict.fromkeys(root for f in above for root in (f, posixpath.join(f, "src")))
    yield from near
    manifests = (*files.manifests("pyproject.toml"), *files.manifests("setup.py"))
    projects = filter(None, map(posixpath.dirname, manifests))
    others = dict.fromkeys(["lib", *(root for p in projects for root in (p, f"{p}/src"))])
    yield from (root for root in others if root not in near)
