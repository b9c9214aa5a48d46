"""Count the imports that name something in a repository, and those of them that memex resolves.

What an import names is decided in imports_origin.py, without memex's resolver.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import typer

from bench import report
from bench.imports_origin import Origin, Origins, is_script
from bench.repositories import Clones, Repository
from bench.tree import Tree, scratch_copy
from memex_v1.code.language import ModuleFiles
from memex_v1.code.outline import MODULE, Chain, Outline, module
from memex_v1.code.resolve import Resolver, Target, Unresolved, language_at
from memex_v1.code.source import MISSING, Source

TUNING = (
    Repository("vbenjs/vue-vben-admin", "pnpm, Vite", "e3369bd63523831abb24a604da7721ba4f8c8db6"),
    Repository("elk-zone/elk", "Nuxt", "ae4ebf3375eb68f1f355390b4f163adb10f5026c"),
    Repository(
        "PanJiaChen/vue-element-admin", "webpack", "6858a9ad67483025f6a9432a926beb9327037be3"
    ),
    Repository("huggingface/chat-ui", "SvelteKit", "c100c162fcc3e2347a5b716a4f8b79ea8ead25b2"),
    Repository("umami-software/umami", "Next.js", "c0ea3aefbee7a3429ee2f824b06dc4a9dbe0b7e1"),
    Repository("healthchecks/healthchecks", "Django", "29b5ec251059034b79e0120e2ff0c3e35d7bd9f8"),
    Repository(
        "open-telemetry/opentelemetry-python",
        "Namespace packages",
        "0a5d76b65094a4bad414e0c0ab68981fc266f0a9",
    ),
    Repository(
        "open-telemetry/opentelemetry-go", "Go modules", "736a14fcdca28b8cf5237e6b9b166ec6ed832bf7"
    ),
    Repository("BurntSushi/ripgrep", "Cargo workspace", "3fce3b5bb0236da2df6d99672afb8a719642eca7"),
    Repository("square/retrofit", "Gradle modules", "0b118105fe8436791436b8bc9c95b9aa2cfd3bdd"),
)
HELD_OUT = (
    Repository(
        "hoppscotch/hoppscotch", "pnpm monorepo", "afc2cf181c16e56647b099e5d18cfe55710c6cdd"
    ),
    Repository("getredash/redash", "Flask, webpack", "ca79fe988d81cdac9675b412f3dfcab107bc1fbc"),
    Repository("tokio-rs/axum", "Cargo workspace", "3d78036dcac289d6c1d54934708acb6a5bd73686"),
    Repository("clap-rs/clap", "Cargo workspace", "6982fb1c98c7247e38a6d4f04191b94e30497e7b"),
)

_CODE = re.compile(r"\.(?:[mc]?[jt]sx?|vue|svelte|astro|py|go|rs|java)$")
# Those that bind no name, and so are in no outline: `import "./a"` and `import("./a")`.
_NAMELESS = re.compile(r"""^(?![ \t]*(?://|/?\*)).*?\bimport[ (]["']([^"'\n]+)["']""", re.MULTILINE)


class TreeFiles:
    """The tracked files of a checkout, as the resolver asks for them."""

    def __init__(self, tree: Tree) -> None:
        self.paths, self._tree = dict.fromkeys(tree.files()), tree
        self._sources: dict[str, Source] = {}
        self._entries: dict[str, dict[str, None]] = {}
        for parts in (path.split("/") for path in self.paths):
            for depth, name in enumerate(parts):
                self._entries.setdefault("/".join(parts[:depth]), {})[name] = None
        self.code = list(filter(_CODE.search, self.paths))

    def source(self, path: str) -> Source:
        if path in self.paths and path not in self._sources:
            self._sources[path] = Source.of(path, self._tree.text(path))
        return self._sources.get(path, MISSING)

    def outline(self, path: str) -> Outline:
        return self.source(path).outline

    def text(self, path: str) -> str:
        return self.source(path).text

    def exists(self, path: str) -> bool:
        return path in self.paths

    def entries(self, folder: str) -> Sequence[str]:
        return list(self._entries.get(folder, ()))

    def manifests(self, name: str) -> Sequence[str]:
        return [path for path in self.paths if f"/{path}".endswith(f"/{name}")]

    def changed(self, word: str) -> Sequence[str]:
        return [path for path in self.code if word in self.text(path)]


class Import(NamedTuple):
    """One module that one file imports; in Rust, one path in a `use`."""

    path: str
    specifier: str
    origin: Origin
    place: str  # where memex finds it, if it does
    names: int  # how many it takes
    lost: list[str]  # those of them that memex does not follow to a definition


def imports_in(tree: Tree) -> Iterator[Import]:
    files, origins = TreeFiles(tree), Origins(tree)
    resolver = Resolver(files)
    for path in files.code:
        for specifier, uses in _written(files, path).items():
            origin = origins.of(specifier, path)
            scope, chain = uses[0]
            length = max(len(chain) - 1, 1) if path.endswith(".rs") else 1  # of the module's path
            place = _place(resolver, chain[:length], path, scope)
            named = [use for use in uses if use[1][1:]]
            lost = [chain[-1] for scope, chain in named if not _place(resolver, chain, path, scope)]
            yield Import(path, specifier, origin, place, len(named), lost)


def _written(files: TreeFiles, path: str) -> dict[str, list[tuple[str, Chain]]]:
    uses = [*files.source(path).calls_and_imports().imports]
    symbols = files.outline(path).symbols.values()
    uses += [(s.parent, s.type) for s in symbols if s.kind.name == "IMPORT" and s.type]
    if is_script(path):
        uses += [("", (module(each),)) for each in _NAMELESS.findall(files.text(path))]
    written: dict[str, list[tuple[str, Chain]]] = {}
    for scope, chain in dict.fromkeys(use for use in uses if use[1][0].startswith(MODULE)):
        specifier = "::".join(chain) if language_at(path).name == "rust" else chain[0]
        written.setdefault(specifier.removeprefix(MODULE), []).append((scope, chain))
    return written


def _place(resolver: Resolver, chain: Chain, path: str, scope: str) -> str:
    end, via = resolver.resolve(chain, path, scope)[:2]
    if isinstance(end, Target):
        return end.path
    if isinstance(end, ModuleFiles):
        return end.paths[0] if end.paths else end.folder or ""
    if end is Unresolved.EXTERNAL and chain[1:]:  # a module of the project passes on a library's
        return via[-1].path if via else _place(resolver, chain[:-1], path, scope)
    return ""


def _is_miss(found: Import) -> bool:
    if found.origin is Origin.INSIDE:
        return bool(found.lost) or not found.place
    return found.origin is Origin.LIBRARY and bool(found.place)


def row(repository: Repository, imports: Sequence[Import]) -> list[object]:
    inside = [each for each in imports if each.origin is Origin.INSIDE]
    names, lost = sum(each.names for each in inside), sum(len(each.lost) for each in inside)
    counts = Counter(each.origin for each in imports)
    return [
        repository.name,
        repository.language,
        report.share(sum(bool(each.place) for each in inside), len(inside)),
        report.share(names - lost, names),
        sum(bool(each.place) for each in imports if each.origin is Origin.LIBRARY),
        counts[Origin.ASSET],
        counts[Origin.GENERATED],
    ]


def main(
    clones: Clones = None,
    only: Annotated[list[str] | None, typer.Option(help="A repository's name.")] = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Those not tuned on.")] = False,
    sample: Annotated[int, typer.Option(help="Print so many answers for each, to check.")] = 0,
    misses: report.Misses = False,
) -> None:
    """How many of the imports that name something in the repository does memex resolve?"""
    rows = []
    for repository in HELD_OUT if held_out else TUNING:
        if only and repository.name not in only:
            continue
        with scratch_copy(repository.clone(clones), repository.head) as tree:
            imports = list(imports_in(tree))
        rows.append(row(repository, imports))
        resolved = [each for each in imports if each.place and each.specifier[0] != "."]
        shown = random.Random(0).sample(resolved, min(sample, len(resolved)))
        if misses:
            shown += filter(_is_miss, imports)
        for path, specifier, _, place, _, lost in shown:
            lacking = f", without {' '.join(lost)}" if place and lost else ""
            typer.echo(f"{repository.name} {path}: {specifier} -> {place or '?'}{lacking}")
    heading = "Resolved", "Names followed", "Libraries mistaken", "Assets", "Generated"
    typer.echo(report.table(("Repository", "Layout", *heading), *rows))
