"""Say where an import comes from, by a repository's manifests and file names, and not by memex."""

import json
import posixpath
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cache, cached_property

from bench.tools import run
from bench.tree import Tree
from memex_v1.util.paths import folders_above, join

_SCRIPT = re.compile(r"\.(?:[mc]?[jt]sx?|vue|svelte|astro)$")
_ASSET = re.compile(
    r"\.(?:css|s[ac]ss|less|svg|png|jpe?g|gif|webp|ico|json5?|ya?ml|md|html|txt|wasm|woff2?|ttf"
    r"|graphql|mp3)(?:\?|$)|\?(?:raw|url|inline)\b"
)
# Modules that a framework or a build step makes, and that no commit holds.
_GENERATED = re.compile(
    r"(?:virtual|astro):|~icons/|\$(?:app|env)/|\$service-worker|(?:.*/)?\$types$"
    r"|#(?:imports|app|components|build|internal)(?:/|$)|(?:.*/)?\.(?:nuxt|next|svelte-kit)/"
)
_OUTPUT = re.compile(r"/(?:dist|build|\.output|generated)/")
_LOCKED = re.compile(
    r"""(?:^ {0,2}['"]?/?|node_modules/)((?:@[\w.-]+/)?[\w.-]+)(?:@|": \{)""", re.M
)


class Origin(Enum):
    INSIDE = auto()
    LIBRARY = auto()
    ASSET = auto()
    GENERATED = auto()


def is_script(path: str) -> bool:
    return bool(_SCRIPT.search(path))


@cache
def _node_modules() -> list[str]:
    return run("node", "-p", "require('module').builtinModules.join(' ')").stdout.split()


class Origins:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._paths, self._text = tree, set(tree.files()), tree.text

    def of(self, specifier: str, path: str) -> Origin:
        if is_script(path):
            return self._of_script(specifier, path)
        if path.endswith(".py"):
            is_standard = specifier.partition(".")[0] in sys.stdlib_module_names
            is_inside = specifier[0] == "." or (specifier in self._modules and not is_standard)
        elif path.endswith(".go"):
            is_inside = any(f"{specifier}/".startswith(f"{name}/") for name in self._go_modules)
        elif path.endswith(".java"):
            is_inside = specifier.rpartition(".")[0] in self._java_packages
        else:
            is_inside = specifier.partition("::")[0] not in self._crates
        return Origin.INSIDE if is_inside else Origin.LIBRARY

    def _of_script(self, specifier: str, path: str) -> Origin:
        """All is inside that is not Node's, nor declared or locked, nor an asset or generated."""
        name = "/".join(specifier.split("/")[: 2 if specifier[0] == "@" else 1])
        if name in self._packages or re.match("node:|bun:|https?:", specifier):
            return Origin.LIBRARY
        if _GENERATED.match(specifier):
            return Origin.GENERATED
        if (
            _ASSET.search(specifier)
            or f"{join(posixpath.dirname(path), specifier)}.json" in self._paths
        ):
            return Origin.ASSET
        return Origin.GENERATED if self._is_built(specifier, path) else Origin.INSIDE

    def _is_built(self, specifier: str, path: str) -> bool:
        """Whether an import leads into a build's output, which git is told to ignore."""
        if not _OUTPUT.search(specifier):
            return False
        package = next(
            (f for f in folders_above(path) if join(f, "package.json") in self._paths), ""
        )
        if specifier[0] == ".":
            place = join(posixpath.dirname(path), specifier)
        else:
            place = join(package, f"src/{specifier.partition('/')[2]}")
        return bool(self._tree.git("check-ignore", place, check=False))

    def _texts(self, name: str) -> Iterator[str]:
        return (self._text(path) for path in self._paths if re.search(f"(?:^|/)(?:{name})$", path))

    @cached_property
    def _packages(self) -> set[str]:
        own, names = set(), set(_node_modules())
        for text in self._texts(r"package\.json"):
            with suppress(ValueError):
                manifest = json.loads(text)
                own.add(manifest.get("name"))
                names.update(
                    n for key in manifest if key.endswith("ependencies") for n in manifest[key]
                )
        for text in self._texts(r"pnpm-lock\.yaml|yarn\.lock|package-lock\.json"):
            names.update(_LOCKED.findall(text))
        return names - own

    @cached_property
    def _modules(self) -> set[str]:
        """The dotted names of the Python files and folders, from any folder outside a package."""
        paths, names = self._paths, set()
        for parts in (p.removesuffix(".py").split("/") for p in paths if p.endswith(".py")):
            for start in range(len(parts)):
                if not any(
                    "/".join([*parts[:n], "__init__.py"]) in paths for n in range(1, start + 1)
                ):
                    names |= {
                        ".".join(parts[start:end]) for end in range(start + 1, len(parts) + 1)
                    }
        required = (re.findall(r"^[\w-]+", t, re.M) for t in self._texts(r".*requirements.*\.txt"))
        listed = (
            re.findall(r'^name = "(.+)"\n.*\n(?:desc|source = . reg)', t, re.M)
            for t in self._texts(r"(?:uv|poetry)\.lock")
        )
        return names.difference(*required, *listed)

    @cached_property
    def _go_modules(self) -> list[str]:
        return [
            m for text in self._texts(r"go\.mod") for m in re.findall(r"^module (\S+)", text, re.M)
        ]

    @cached_property
    def _java_packages(self) -> set[str]:
        found = (re.search(r"^package ([\w.]+)", text, re.M) for text in self._texts(r".*\.java"))
        return {match[1] for match in found if match}

    @cached_property
    def _crates(self) -> set[str]:
        """The crates of the toolchain, and the dependencies that the workspace does not hold."""
        own, names = set(), {"std", "core", "alloc", "proc_macro", "test"}
        for manifest in map(tomllib.loads, self._texts(r"Cargo\.toml")):
            own.add(manifest.get("package", {}).get("name"))
            for table in (
                manifest,
                manifest.get("workspace", {}),
                *manifest.get("target", {}).values(),
            ):
                names.update(n for key in table if key.endswith("dependencies") for n in table[key])
        return {name.replace("-", "_") for name in names - own}
