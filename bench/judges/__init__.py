"""Label cases with each language's own parser and type checker. They share nothing with memex.

A judge is a program in this folder that answers one line of JSON with another:

    outline  {path, text}              what a text defines and imports
    resolve  {root, path, start, end}  where each name in those lines is defined
    check    {root, path}              the file's type errors

TypeScript's also answers this:

    pieces   {path, text}  the statements and elements that can be copied

Python's also answers these:

    calls    {path, text}                the calls in a text
    callees  {root, path, line, column}  what one call leads to

Lines count from 1 and columns from 0.
"""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple

from bench.judges import java_tools, rust_tools
from bench.languages import GO, JAVA, PYTHON, RUST, Language
from bench.tools import GO_ENV, BenchError, from_npm, from_pypi, run
from bench.tree import Tree

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Definition:
    name: str  # qualified
    kind: Literal["function", "class", "other"]  # a function is one that can be copied
    start: int
    end: int
    interface: str  # this, `body` and `whole` are compared, and leave out comments and layout
    body: str  # a function's code, a class's constructors' or a variable's value; else ""
    whole: str
    uses: list[str]  # the names in a function, or in a class's bases
    entry: list[int]  # the line and column where a function's first statement goes, if it has any
    is_test: bool  # a function that the test runner can run by its name

    @property
    def leaf(self) -> str:
        return self.name.rpartition(".")[2]


class Import(NamedTuple):
    """A stretch of an import statement in which an error means that `name` is lost."""

    name: str
    start: list[int]  # line and column
    end: list[int]


class Outline(NamedTuple):
    definitions: dict[str, Definition]
    imports: list[Import]


class Use(NamedTuple):
    name: str
    places: list[tuple[str, int]] | None  # files and lines in the repository; None if unresolved


class Call(NamedTuple):
    scope: str  # the qualified name of what it stands in, local names included
    name: str
    line: int
    column: int


class Callee(NamedTuple):
    path: str  # none if it is outside the repository
    name: str  # qualified
    is_code: bool  # a function or class, and not a variable that holds one
    is_local: bool  # defined inside a function


class Error(NamedTuple):
    line: int
    column: int
    rule: str


Checker = Callable[[Tree, str], set[Error]]


class Judge:
    def __init__(self, language: Language, process: subprocess.Popen[str]) -> None:
        self._process = process
        others: dict[Language, list[Checker]] = {
            PYTHON: [_ty, _pyright],
            GO: [self._check, _go_compiler],
        }
        self.checkers = others.get(language, [self._check])  # the quickest first

    def outline(self, path: str, text: str) -> Outline:
        found = self._ask("outline", path=path, text=text)
        definitions = {fields["name"]: Definition(**fields) for fields in found["definitions"]}
        return Outline(definitions, [Import(**fields) for fields in found["imports"]])

    def resolve(self, tree: Tree, path: str, function: Definition) -> list[Use]:
        lines = {"start": function.start, "end": function.end}
        found = self._ask("resolve", root=str(tree.root), path=path, **lines)
        return [Use(**fields) for fields in found]

    def pieces(self, path: str, text: str) -> list[Definition]:
        return [Definition(**fields) for fields in self._ask("pieces", path=path, text=text)]

    def calls(self, path: str, text: str) -> list[Call]:
        return [Call(**fields) for fields in self._ask("calls", path=path, text=text)]

    def callees(self, tree: Tree, path: str, call: Call) -> list[Callee]:
        place = {"path": path, "line": call.line, "column": call.column}
        return [Callee(**fields) for fields in self._ask("callees", root=str(tree.root), **place)]

    def _check(self, tree: Tree, path: str) -> set[Error]:
        return {Error(**fields) for fields in self._ask("check", root=str(tree.root), path=path)}

    def _ask(self, question: str, **fields: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps({"ask": question, **fields}), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise BenchError(f"The judge ended while asked to {question} {fields['path']}.")
        return json.loads(answer)


@contextmanager
def judge_for(language: Language) -> Iterator[Judge]:
    with subprocess.Popen(
        _command(language),
        cwd=_HERE / "go",
        env=os.environ | GO_ENV,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        yield Judge(language, process)


def _command(language: Language) -> Sequence[str | Path]:
    if language is PYTHON:
        return from_pypi("jedi") / "python", "-I", _HERE / "python.py"
    if language is GO:
        run("go", "version", env=GO_ENV)
        return "go", "run", "."
    if language is RUST:
        return rust_tools.judge_command()
    if language is JAVA:
        return java_tools.judge_command()
    modules = from_npm("typescript", "@vue/language-core")
    return "node", _HERE / "typescript.cjs", modules / "typescript"


def ty_errors(tree: Tree, paths: Sequence[str]) -> list[tuple[str, Error]]:
    """Check all the files in one run of ty, since a real merge may have hundreds."""
    tree.put("ty.toml", "")  # in place of the project's settings
    command = (from_pypi("ty") / "ty", "check", "--output-format=concise", "--python-version=3.11")
    done = run(*command, *paths, cwd=tree.root, check=False)
    if done.returncode > 1:
        raise BenchError(f"ty failed:\n{done.stderr[-2000:]}")
    found = re.findall(r"(?m)^(.+?):(\d+):(\d+): error\[([\w-]+)", done.stdout)
    return [(path, Error(int(line), int(column) - 1, rule)) for path, line, column, rule in found]


def _ty(tree: Tree, path: str) -> set[Error]:
    return {error for where, error in ty_errors(tree, [path]) if where == path}


def _pyright(tree: Tree, path: str) -> set[Error]:
    tree.put("pyrightconfig.json", '{"extraPaths": ["src"]}')
    program = from_npm("pyright") / ".bin" / "pyright"
    report = json.loads(run(program, "--outputjson", path, cwd=tree.root, check=False).stdout)
    errors = [found for found in report["generalDiagnostics"] if found["severity"] == "error"]
    starts = [(error["range"]["start"], error.get("rule", "")) for error in errors]
    return {Error(start["line"] + 1, start["character"], rule) for start, rule in starts}


def _go_compiler(tree: Tree, path: str) -> set[Error]:
    file = PurePosixPath(path)
    verb = ("test", "-c", "-vet=off") if path.endswith("_test.go") else ("build",)
    options = ("-gcflags=-e", "-o", os.devnull)  # -e: every error, not the first ten
    done = run("go", *verb, *options, cwd=tree.root / file.parent, env=GO_ENV, check=False)
    found = re.findall(rf"(?m)^(?:\./)?{re.escape(file.name)}:(\d+):(\d+): ", done.stderr)
    return {Error(int(line), int(column) - 1, "") for line, column in found}
