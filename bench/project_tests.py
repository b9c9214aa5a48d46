"""Run the few tests of a project that reach one of its functions.

A line that prints a mark is put at the function's start, so that tests which pass without running
it do not count. Tests run with loopback as the only network, which needs `unshare` and `ip`.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os.path import commonpath
from pathlib import Path, PurePosixPath
from subprocess import CompletedProcess

from bench.judges import Definition, java_tools, rust_tools
from bench.languages import GO, JAVA, PYTHON, RUST, TYPESCRIPT, Language, language_of
from bench.tools import CACHE, GO_ENV, from_npm, run
from bench.tree import Tree

_MARK = "bench-reached-the-function"
_SECONDS = 60

Run = CompletedProcess[str]


@dataclass(frozen=True)
class Tests:
    file: str
    name: str = ""  # of one test, qualified; without it, all in the file

    def __str__(self) -> str:
        return f"{self.file}::{self.name}" if self.name else self.file


@dataclass(frozen=True)
class DjangoReport:
    """What `judges/django_tests.py` found, by file and line."""

    passed: bool
    ran: list[tuple[str, int]]
    errors: list[tuple[str, int, str]]

    def has_run(self, path: str, lines: range) -> bool:
        return any(file == path and line in lines for file, line in self.ran)

    def errors_in(self, path: str, lines: range) -> set[tuple[int, str]]:
        return {(line, text) for file, line, text in self.errors if file == path and line in lines}


def django_report(tree: Tree, labels: Iterable[str]) -> DjangoReport | None:
    """Run the tests, or without any check the migrations. None if the project does not start.

    Django is of the series that `requirements.txt` pins. The `python3` on the PATH has the rest.
    """
    pinned = re.search(r"(?mi)^django(?:\[.*\])?==(\d+\.\d+)", tree.text("requirements.txt"))
    if not pinned:
        return None
    django, report = CACHE / "tools" / f"django-{pinned[1]}", tree.temp_folder / "report.json"
    if not django.exists():
        options = "--no-deps", "--no-compile", "--target", django, f"django=={pinned[1]}.*"
        run("python3", "-m", "pip", "install", *options, check=False)
    report.unlink(missing_ok=True)
    judge = Path(__file__).parent / "judges" / "django_tests.py"
    env = {"PYTHONPATH": str(django), "PYTHONDONTWRITEBYTECODE": ""}
    offline("python3", judge, report, *labels, cwd=tree.root, env=env)
    return DjangoReport(**json.loads(report.read_text("utf-8"))) if report.exists() else None


def tests_for(tree: Tree, commit: str, path: str, function: Definition) -> Tests | None:
    """Pick the function itself if it is a test, or else the test file likeliest to run it."""
    language = language_of(path)
    if function.is_test:
        return Tests(path, function.name)
    if _has_tests(tree, commit, path):
        return Tests(path)
    stem = _subject(path)
    namesakes = [file for file in tree.files(commit) if _subject(file) == stem]
    naming = tree.files_naming(commit, [function.leaf])
    files = [f for f in {*namesakes, *naming} if language.owns(f) and language.is_test(f)]

    def likelihood(file: str) -> tuple[bool, bool, int, str]:
        return file in naming, file in namesakes, len(commonpath([file, path])), file

    ranked = sorted(files, key=likelihood, reverse=True)
    return next((Tests(file) for file in ranked if _has_tests(tree, commit, file)), None)


def run_and_pass(tree: Tree, tests: Tests, path: str, function: Definition) -> bool:
    """Whether the tests pass in the tree as it is, and run the function."""
    language = language_of(path)
    tree.put(path, with_mark(language, tree.text(path), function))
    done = _RUNNERS[language](tree, tests)
    return done.returncode == 0 and _MARK in done.stdout + done.stderr


def with_mark(language: Language, text: str, function: Definition) -> str:
    line, column = function.entry
    lines = text.split("\n")
    head, tail = lines[line - 1][:column], lines[line - 1][column:]
    indent = re.sub(r"\S", " ", head)
    lines[line - 1] = f"{head}{language.printing.format(_MARK)}\n{indent}{tail}"
    return "\n".join(lines)


def offline(*command: str | Path, cwd: Path, env: Mapping[str, str] | None = None) -> Run:
    """Run a command for a limited time, in a network of its own."""
    isolated = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"')
    limited = ("timeout", "--signal=KILL", str(_SECONDS))
    return run(*isolated, "-", *limited, *command, cwd=cwd, env=env, check=False)


def _has_tests(tree: Tree, commit: str, path: str) -> bool:
    return bool(re.search(language_of(path).test_declaration, tree.show(commit, path)))


def _subject(path: str) -> str:
    """Return a file's name without its suffix and the words that mark a test."""
    file = PurePosixPath(path)
    name = re.sub(r"^test_|[-_.](test|spec)$|Test$", "", file.stem).lstrip("_")
    return file.parent.name if name in ("index", "init__", "mod") else name


def _pytest(tree: Tree, tests: Tests) -> Run:
    """Use the `python3` on the PATH, which must have pytest and the project's dependencies."""
    tree.put("pytest.ini", "[pytest]\n")  # in place of the project's settings
    target = "::".join(filter(None, [tests.file, *tests.name.split(".")]))
    command = ("python3", "-m", "pytest", "-qsx", "--tb=no", "--assert=plain", target)
    return offline(*command, cwd=tree.root, env={"PYTHONPATH": str(tree.root / "src")})


def _vitest(tree: Tree, tests: Tests) -> Run:
    """Use vitest, which also runs tests that were written for jest or mocha."""
    modules = from_npm("vitest")
    (tree.root / "node_modules").symlink_to(modules)
    tree.put("bench.setup.mjs", "globalThis.jest = vi;")
    aliases = {"mocha": "vitest", "@jest/globals": "vitest"}
    if package := json.loads(tree.text("package.json") or "{}").get("name"):
        aliases[package] = str(tree.root / "src")
    settings = {
        "include": [tests.file],
        "globals": True,
        "setupFiles": ["bench.setup.mjs"],
        "alias": aliases,
        "pool": "threads",
    }
    config = {"test": settings, "esbuild": {"tsconfigRaw": "{}"}}
    tree.put("bench.config.mjs", f"export default {json.dumps(config)};")
    return offline(modules / ".bin" / "vitest", "run", "--config=bench.config.mjs", cwd=tree.root)


def _go_test(tree: Tree, tests: Tests) -> Run:
    folder, program = (tree.root / tests.file).parent, tree.temp_folder / "tests"
    built = run("go", "test", "-c", "-vet=off", "-o", program, cwd=folder, env=GO_ENV, check=False)
    if built.returncode:
        return built
    names = tests.name or "|".join(re.findall(GO.test_declaration, tree.text(tests.file)))
    return offline(program, "-test.short", "-test.failfast", f"-test.run=^({names})$", cwd=folder)


def _cargo_test(tree: Tree, tests: Tests) -> Run:
    return offline(
        *rust_tools.built_tests(tree, tests.file, tests.name) or ["false"], cwd=tree.root
    )


def _junit(tree: Tree, tests: Tests) -> Run:
    return offline(
        *java_tools.built_tests(tree, tests.file, tests.name) or ["false"], cwd=tree.root
    )


_RUNNERS: dict[Language, Callable[[Tree, Tests], Run]] = {
    PYTHON: _pytest,
    TYPESCRIPT: _vitest,
    GO: _go_test,
    RUST: _cargo_test,
    JAVA: _junit,
}
