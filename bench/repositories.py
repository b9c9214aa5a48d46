"""The public repositories that the benchmarks run on."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from bench import case_files
from bench.tools import CACHE, GIT_AUTHOR, BenchError, run

_DJANGO = "5.2.20"

Clones = Annotated[
    Path | None,
    typer.Option(exists=True, help="A folder with the repositories, in place of cloning them."),
]


@dataclass(frozen=True)
class Repository:
    slug: str
    language: str
    head: str  # pinned, so that figures and labels stay comparable

    @property
    def name(self) -> str:
        return self.slug.partition("/")[2]

    def cases(self, suffix: str = "") -> Path:
        return cases_of(self.slug, suffix)

    def clone(self, folder: Path | None) -> Path:
        """Find the clone in `folder`; with no folder, clone from GitHub into the cache."""
        owner, name = self.slug.split("/")
        if folder:
            places = [folder / name, folder / owner / name, folder / f"{owner}+{name}" / "repo"]
            if found := next(filter(Path.is_dir, places), None):
                return found
            raise BenchError(f"There is no clone of {self.slug} at {places[0]}.")
        clone = CACHE / "clones" / name
        if not clone.exists():
            run("git", "clone", "-q", "--bare", f"https://github.com/{self.slug}.git", clone)
        return clone


def cases_of(slug: str, suffix: str = "") -> Path:
    return case_files.FOLDER / f"{slug.partition('/')[2]}{suffix}.jsonl"


def django() -> Path:
    """Return Django's source release as a repository of one commit; its history is not needed."""
    folder = CACHE / "clones" / f"django-{_DJANGO}"
    if not (folder / ".git" / "index").exists():
        options = "--quiet", "--no-deps", "--no-binary=django", "--dest", folder.parent
        run(sys.executable, "-m", "pip", "download", *options, f"django=={_DJANGO}")
        run("tar", "--no-same-owner", "-xzf", f"{folder}.tar.gz", cwd=folder.parent)
        for command in (["init"], ["add", "--all"], [*GIT_AUTHOR, "commit", "--message=Django"]):
            run("git", *command, cwd=folder)
    return folder


STANDARD = (
    Repository("encode/httpx", "Python", "ae1b9f66238f75ced3ced5e4485408435de10768"),
    Repository("pallets/werkzeug", "Python", "1b00618e787f40dfb21eba29caf8f8be7c8e1d93"),
    Repository("pytest-dev/pytest", "Python", "df87db7b0462fb764ef73fa00561adf8ad047572"),
    Repository("honojs/hono", "TypeScript", "28a9c128912de19f3fb28b00ae289c9b93f6f392"),
    Repository("graphql/graphql-js", "TypeScript", "a7db60beb22b0e417f9ed12215945c7fcb43246e"),
    Repository("etcd-io/bbolt", "Go", "4e65d8fd8c1f47f9da9baec7f8728f93a3b84a70"),
    Repository("expr-lang/expr", "Go", "851b241a301f7c74646e65e4009c69cf290993a8"),
)

# For harmless changes. memex's rules are tuned on the first group, and never on the second.
TUNING = (
    *STANDARD,
    Repository("tokio-rs/bytes", "Rust", "d5c8ad3227afe459c09f1d0d85455abf00f0381a"),
    Repository("apache/commons-cli", "Java", "0a68ae0e826bb08eb59bda9bae7ec5d84008b62a"),
)
HELD_OUT = (
    Repository("Textualize/rich", "Python", "42899d8a0a96b121a514516f4be9db44ff7aeaf3"),
    Repository("toss/es-toolkit", "TypeScript", "a1918b04e0e46e70000e0b6b048f1aabaafc1afb"),
    Repository("eemeli/yaml", "TypeScript", "bf03c0cb1ee997c56ed85c70f56c73e05b1cc001"),
    Repository("goccy/go-yaml", "Go", "92bc79cb5f685e999ad131473168fc45215d12d9"),
    Repository("samber/lo", "Go", "f75f39097da911621c7fd629579563f1ebfcffd0"),
    Repository("go-chi/chi", "Go", "735ae2b87f8c733d616e809ae86e0985c1bc3350"),
    Repository("d5/tengo", "Go", "8daf696551f2e9ab519a55df2d6b16bcd012066d"),
    Repository("hyperium/http", "Rust", "82db5b8af1e3939678fee88f3c57b72fee7e3a7b"),
    Repository("indexmap-rs/indexmap", "Rust", "0a5535021aec77a2c9890c0bec273fa446c6593a"),
    Repository("jhy/jsoup", "Java", "46b620860af930eedc193a705eaf7cea5aec89a6"),
)

APPLICATIONS = (
    Repository("healthchecks/healthchecks", "Python", "29b5ec251059034b79e0120e2ff0c3e35d7bd9f8"),
    Repository("usememos/memos", "Go", "76a762924306e782871204f131f4033be5e8e41a"),
    Repository(
        "AykutSarac/jsoncrack.com", "TypeScript", "3c9af69e23c635356293b6b28cf4cd0af10d1059"
    ),
    Repository("pipipi-pikachu/PPTist", "TypeScript", "2bfd88fef0d721b24b3a97bd5e3c8a36cabff0c6"),
)

_OTHERS = (
    Repository("pallets/click", "Python", "2c8cd3ac958a7eb316d67f2d316c27086c4c0369"),
    Repository("yuin/goldmark", "Go", "6ed00da2d6d53d831827e54ee5d334f4544693b9"),
    Repository("pallets/flask", "Python", "2ac89889f4cc330eabd50f295dcef02828522c69"),
    Repository("google/gson", "Java", "9835b6f90192f79cdf5300c528fc6212455fb6c1"),
    Repository("BurntSushi/ripgrep", "Rust", "3fce3b5bb0236da2df6d99672afb8a719642eca7"),
    Repository("rack/rack", "Ruby", "8bf4eb078498edc9105fb04add80d89c5340e60b"),
    Repository("jqlang/jq", "C", "579e6f76cffd7643ba4002a2c3618a5ea710589a"),
    Repository("redis/redis", "C", "4f8cdc2a1ea53e42955af758aabffee67cb455dd"),
    Repository("excalidraw/excalidraw", "TypeScript", "4872083c044491b6d5c96ae134a75464f96d6831"),
)


def named(*names: str) -> list[Repository]:
    known = {repository.name: repository for repository in (*STANDARD, *APPLICATIONS, *_OTHERS)}
    return [known[name] for name in names]
