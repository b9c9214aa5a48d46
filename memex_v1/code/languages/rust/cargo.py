"""Find the file of a Rust module, in a crate's tree of files or among a workspace's crates."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache

from memex_v1.code.language import Files, ModuleFiles
from memex_v1.util.json_types import Json, table_at
from memex_v1.util.paths import folders_above, join

_ROOTS = ("lib.rs", "main.rs")
_TARGETS = ("", "tests", "examples", "benches", "src/bin")  # each file in these is a crate
_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")


def locate(specifier: str, origin: str, files: Files) -> ModuleFiles | None:
    """Find `crate`, `self`, `self/super`, `./child`, a file's path, or a crate's name."""
    if specifier.endswith(".rs"):
        return _file(join(posixpath.dirname(origin), specifier), files)
    if specifier == "self":
        return _module_of(origin, files)
    if specifier == "crate" or specifier.startswith("self/"):
        above = list(_parent_modules(origin, files))
        ups = -1 if specifier == "crate" else specifier.count("/")
        return _module_of(above[ups], files) if ups < len(above) else None
    below = child(_module_of(origin, files).folder or "", specifier.removeprefix("./"), files)
    if specifier.startswith("./"):
        return below or ModuleFiles(())
    return _crate(specifier, origin, files) or below


def from_root(name: str, origin: str, files: Files) -> ModuleFiles | None:
    """Find a module of the crate's root, where a `use` path starts in the 2015 edition."""
    manifest = next((own for _, own in _manifests_above(origin, files)), None)
    if (
        manifest is None
        or not name.isidentifier()
        or table_at(manifest, "package").get("edition", "2015") != "2015"
    ):
        return None
    *_, root = _parent_modules(origin, files)
    return child(_module_of(root, files).folder or "", name, files)


def _module_of(path: str, files: Files) -> ModuleFiles:
    owns_folder = posixpath.basename(path) == "mod.rs" or _is_root(path, files)
    folder = posixpath.dirname(path) if owns_folder else path.removesuffix(".rs")
    return ModuleFiles((path,), folder)


def child(folder: str, name: str, files: Files) -> ModuleFiles | None:
    base = posixpath.join(folder, name)
    path = next((p for p in (f"{base}.rs", f"{base}/mod.rs") if files.exists(p)), None)
    return ModuleFiles((path,), base) if path else None


def _parent_modules(path: str, files: Files) -> Iterator[str]:
    """Yield a file, the file that declares it as a module, and so on up to the crate's root."""
    yield path
    if _is_root(path, files):
        return
    folder, name = posixpath.split(path.removesuffix(".rs").removesuffix("/mod"))
    declaration = re.compile(rf"\bmod\s+(?:r#)?{re.escape(name)}\b")
    usual = [f"{folder}.rs", *(posixpath.join(folder, n) for n in ("mod.rs", *_ROOTS))]
    found = [p for p in usual if p != path and files.exists(p)]
    if not found:
        beside = (posixpath.join(folder, n) for n in files.entries(folder) if n.endswith(".rs"))
        roots = (p for p in beside if p != path and _is_root(p, files))
        found = [p for p in roots if declaration.search(files.text(p))][:1]
    if len(found) > 1:
        found = [p for p in found if declaration.search(files.text(p))] or found
    if found:
        yield from _parent_modules(found[0], files)


def _crate(name: str, origin: str, files: Files) -> ModuleFiles | None:
    """Find the library that `origin` calls `name`: the package's own, or a path dependency."""
    manifests = list(_manifests_above(origin, files))
    if not manifests:
        return None
    home, own = manifests[0]
    own_name = table_at(own, "lib").get("name") or table_at(own, "package").get("name")
    if str(own_name).replace("-", "_") == name:
        return _library(home, files)
    targets = [own, *(table_at(own, "target", target) for target in table_at(own, "target"))]
    listed = [(home, table_at(target, kind)) for target in targets for kind in _DEPENDENCIES]
    for folder, manifest in manifests:
        listed.append((folder, table_at(manifest, "workspace", "dependencies")))
        listed.append((folder, table_at(manifest, "patch", "crates-io")))
    for folder, dependencies in listed:
        for key in dependencies:
            path = table_at(dependencies, key).get("path")
            if key.replace("-", "_") == name and isinstance(path, str):
                return _library(join(folder, path), files)
    return None


def _library(folder: str, files: Files) -> ModuleFiles | None:
    if folder.startswith(("..", "/")):
        return None
    manifest = _parsed(files.text(posixpath.join(folder, "Cargo.toml")))
    return _file(join(folder, str(table_at(manifest, "lib").get("path", "src/lib.rs"))), files)


def _file(path: str, files: Files) -> ModuleFiles | None:
    is_ours = not path.startswith(("..", "/")) and files.exists(path)
    return ModuleFiles((path,), posixpath.dirname(path)) if is_ours else None


def _is_root(path: str, files: Files) -> bool:
    if posixpath.basename(path) in _ROOTS:
        return True
    for folder, manifest in _manifests_above(path, files):
        inside = posixpath.relpath(path, folder or ".")
        binaries = manifest.get("bin")
        targets = [table_at(manifest, "lib"), *(binaries if isinstance(binaries, list) else ())]
        named = (join("", str(t.get("path"))) for t in targets if isinstance(t, dict))
        return inside in named or (posixpath.dirname(inside) in _TARGETS and "/mod.rs" not in path)
    return False


def _manifests_above(path: str, files: Files) -> Iterator[tuple[str, Json]]:
    for folder in folders_above(path):
        if files.exists(manifest := posixpath.join(folder, "Cargo.toml")):
            yield folder, _parsed(files.text(manifest))


@lru_cache(maxsize=64)
def _parsed(text: str) -> Json:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}
