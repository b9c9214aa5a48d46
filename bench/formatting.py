"""Run a real formatter over a project. Nothing that it does should count as a change."""

import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench import report
from bench.agent import Agent, scratch_service
from bench.languages import GO, PYTHON, TYPESCRIPT, Language, main_language
from bench.tools import GO_ENV, BenchError, from_go, from_npm, from_pypi, run
from bench.tree import Tree
from memex_v1.code.changes import compare
from memex_v1.code.source import Source
from memex_v1.hosts.service import HookService

# Settings that hardly any project has, so that most files are rewritten.
_RUFF = (
    *("--isolated", "--no-cache", "--line-length=60"),
    *("--config=format.quote-style='single'", "--config=format.indent-style='tab'"),
    "--config=format.skip-magic-trailing-comma=true",
)
_PRETTIER = (
    *("--write", "--no-config", "--no-editorconfig", "--ignore-path=", "--print-width=60"),
    *("--use-tabs", "--trailing-comma=none", "--arrow-parens=avoid", "--no-bracket-spacing"),
)
# gofmt has no settings. golines breaks long lines and then runs it.
_GOLINES = ("--write-output", "--max-len=60", "--no-reformat-tags", "--base-formatter=gofmt")


@dataclass
class Outcome:
    """What memex made of one file that the formatter rewrote."""

    path: str
    symbols: int = 0
    changed: list[str] = field(default_factory=list)
    notice: str = ""  # what an agent that had read the file is told at its next prompt
    failure: str = ""


def measure(tree: Tree) -> list[Outcome]:
    language = main_language(tree)
    before = {path: tree.text(path) for path in filter(language.owns, tree.files())}
    command = _formatter(language, before)
    # A file that the formatter cannot parse stays as it is, and so is left out.
    for path_group in _groups(language, list(before)):
        run(*command, *path_group, cwd=tree.root, env=GO_ENV, check=False)
    after = {path: tree.text(path) for path in before if tree.text(path) != before[path]}
    if not after:
        raise BenchError(f"{command[0]} rewrote no file.")
    tree.check_out("HEAD")
    with scratch_service() as service:
        return [_play(service, tree, path, before[path], after[path]) for path in after]


def _formatter(language: Language, texts: dict[str, str]) -> Sequence[str | Path]:
    if language is PYTHON:
        return from_pypi("ruff") / "ruff", "format", *_RUFF
    if language is GO:
        return from_go("golines"), *_GOLINES
    if language is not TYPESCRIPT:
        raise BenchError(f"The benchmark has no formatter for {language.name}.")
    # Quotes and semicolons go the other way from the project's.
    text = "".join(texts.values())
    quotes = ["--single-quote"] if text.count('from "') > text.count("from '") else []
    semicolons = ["--no-semi"] if text.count(");\n") > text.count(")\n") else []
    return from_npm("prettier") / ".bin" / "prettier", *_PRETTIER, *quotes, *semicolons


def _groups(language: Language, paths: list[str]) -> Iterator[list[str]]:
    size = 1 if language is GO else 500  # golines stops at the first file that it cannot parse
    return (paths[start : start + size] for start in range(0, len(paths), size))


def _play(service: HookService, tree: Tree, path: str, before: str, after: str) -> Outcome:
    outcome = Outcome(path)
    try:
        old = Source.of(path, before)
        outcome.symbols = len(old.outline.symbols)
        outcome.changed = list(compare(old, Source.of(path, after), old.outline.symbols))
        agent = Agent(service, tree)
        agent.read(path)
        tree.put(path, after)
        outcome.notice = agent.prompt()
    except Exception:
        outcome.failure = traceback.format_exc()
    return outcome


def summary(outcomes: Sequence[Outcome]) -> str:
    changed = sum(len(outcome.changed) for outcome in outcomes)
    told = sum(bool(outcome.notice or outcome.failure) for outcome in outcomes)
    return report.table(
        ("symbols reported as changed", "rewritten files that give a notice"),
        (
            report.share(changed, sum(o.symbols for o in outcomes)),
            report.share(told, len(outcomes)),
        ),
    )


def misses(outcomes: Sequence[Outcome], notices: bool = False) -> Iterator[str]:
    yield from report.failures((outcome.path, outcome.failure) for outcome in outcomes)
    for outcome in outcomes:
        if outcome.changed or outcome.notice:
            yield f"reported: {outcome.path} {', '.join(outcome.changed)}"
            if notices and outcome.notice:
                yield f"{outcome.notice}\n"
