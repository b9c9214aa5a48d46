"""Build the Rust judge, and the tests of a project that is one crate."""

import re
from pathlib import Path

from bench.tools import CACHE, run
from bench.tree import Tree

# A lint is no error, whatever the project denies. The judge needs the one that stays on.
_ENV = {"RUSTFLAGS": "--cap-lints=allow --force-warn=deprecated", "CARGO_PROFILE_DEV_DEBUG": "0"}


def judge_command() -> list[str | Path]:
    source, target = Path(__file__).parent / "rust", CACHE / "tools" / "rust-judge"
    run("cargo", "build", "--release", "--target-dir", target, cwd=source)
    return ["env", *map("=".join, _ENV.items()), target / "release" / "judge"]


def built_tests(tree: Tree, file: str, name: str) -> list[str | Path]:
    """Return the command that runs the file's tests, or the named one; none if the build fails."""
    folder, *modules = file.removesuffix(".rs").split("/")
    target = "--lib"
    if folder == "tests":
        target = f"--test={modules.pop(0)}"
    # The judge's check came first, and downloaded the dependencies.
    options = "--offline", "--no-run", "--color=never", "--target-dir", tree.temp_folder / "target"
    built = run("cargo", "test", target, *options, cwd=tree.root, env=_ENV, check=False)
    program = re.search(r"Executable .*\((.+)\)", built.stderr)
    if not program:
        return []
    path = [module for module in modules if module not in ("lib", "mod")]
    return [program[1], "--nocapture", "::".join([*path, *name.split(".")])]
