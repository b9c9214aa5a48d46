"""Measure how many planted secrets reach a notice, and how much is hidden that is none."""

import json
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from bench.report import share, table
from bench.repositories import Clones, Repository, named
from bench.secrets_forms import CHOSEN, SILENT, TELLING, VALUES, Form, shows
from bench.tools import run
from bench.tree import scratch_copy
from memex_v1.code import quoting, secrets
from memex_v1.code.source import SECRET, Source

_GROUPS = {
    "tuned on": ("httpx", "werkzeug", "click", "hono", "bbolt"),
    "held out": ("flask", "pytest", "graphql-js", "expr"),
}
_PLANTINGS = 4  # of each kind of value in each form, for each group
_LINES = 100_000
_COMMITS = 1_500  # of each repository
_SAMPLE = 50
_LOCK_FILE = re.compile(r"lock|\.sum$")

Samples = Annotated[bool, typer.Option("--samples", help="List a seeded sample of what is hidden.")]


def main(clones: Clones = None, samples: Samples = False) -> None:
    """How many secrets reach a notice, and how much is hidden needlessly?"""
    for group, names in _GROUPS.items():
        files: list[tuple[str, str]] = []
        messages: list[str] = []
        for repository in named(*names):
            files += _files(repository, clones)
            messages += _messages(repository, clones)
        typer.echo(f"## Secrets, {group}: {', '.join(names)}\n\n{_leaks(files)}\n")
        typer.echo("\n".join([*_hidden_lines(files, samples), *_redactions(messages, samples), ""]))
    typer.echo(f"Masking JSONL: {_speed(messages):.0f} MB a second of CPU time")


def _files(repository: Repository, clones: Path | None) -> Iterator[tuple[str, str]]:
    with scratch_copy(repository.clone(clones), repository.head) as tree:
        for path in tree.files():
            if (file := tree.root / path).is_file() and file.stat().st_size < 200_000:
                text = file.read_text("utf-8", "replace")
                if "\0" not in text and not _LOCK_FILE.search(file.name):
                    yield path, text


def _messages(repository: Repository, clones: Path | None) -> list[str]:
    options = "-z", f"-{_COMMITS}", "--no-merges", "--format=%B", repository.head
    return run("git", "log", *options, cwd=repository.clone(clones)).stdout.split("\0")[:-1]


def _leaks(files: list[tuple[str, str]]) -> str:
    chance = random.Random(1)
    small = [(path, text) for path, text in files if 200 < len(text) < 20_000]
    leaked: Counter[tuple[str, bool]] = Counter()
    for form in (*TELLING, *SILENT):
        alike = [text for path, text in small if Path(path).suffix == Path(form.file).suffix]
        hosts = alike or [text for _, text in small]
        for kind, make in [*VALUES.items()] * _PLANTINGS:
            values = make(chance), make(chance)
            notice = _notice(form, chance.choice(hosts), values)
            leaked[kind, form in TELLING] += any(shows(notice, value) for value in values)
    rows = [
        (
            kind,
            share(leaked[kind, True], _PLANTINGS * len(TELLING)),
            "-" if kind == CHOSEN else share(leaked[kind, False], _PLANTINGS * len(SILENT)),
        )
        for kind in VALUES
    ]
    return table(("Value", "Leaks from a telling place", "From any other"), *rows)


def _notice(form: Form, host: str, values: tuple[str, str]) -> str:
    """Quote the change from one value to the other, at the end of a real file."""
    old, new = (Source.of(form.file, f"{host}\n{form.holding(value)}") for value in values)
    return "\n".join(quoting.quote_diff(old.lines, new.lines, context=1)[0])


def _hidden_lines(files: list[tuple[str, str]], samples: bool) -> Iterator[str]:
    lines: list[tuple[str, str]] = []
    for path, text in files:
        source = Source.of(path, text)
        if source.format != SECRET and not path.endswith(".ipynb"):
            quotable = quoting.quotable(source.lines, source.rows)
            lines += (pair for pair in zip(text.split("\n"), quotable, strict=False) if pair[0])
    lines = random.Random(1).sample(lines, min(len(lines), _LINES))
    quoted = ((line, quoting.quote(masked)) for line, masked in lines)
    hidden = [(line, quote) for line, quote in quoted if _has_lost(line, quote)]
    yield f"Lines with something hidden: {len(hidden)} of {len(lines):,}"
    yield from _sample(hidden) if samples else ()


def _redactions(messages: list[str], samples: bool) -> Iterator[str]:
    pairs = ((message, secrets.redact(message)) for message in messages)
    hidden = [pair for pair in pairs if _has_lost(*pair)]
    yield f"Commit messages that would lose something as facts: {len(hidden)} of {len(messages):,}"
    lines = [
        line for was, now in hidden for line in zip(was.split("\n"), now.split("\n"), strict=True)
    ]
    yield from _sample([line for line in lines if _has_lost(*line)]) if samples else ()


def _has_lost(was: str, now: str) -> bool:
    return now.count(secrets.HIDDEN) > was.count(secrets.HIDDEN)


def _sample(pairs: list[tuple[str, str]]) -> Iterator[str]:
    for was, now in random.Random(1).sample(pairs, min(len(pairs), _SAMPLE)):
        yield f"  {was.strip()[:100]}  =>  {' '.join(now.split())[:70]}"


def _speed(messages: list[str]) -> float:
    """Mask a log of a model's calls, with commit messages for its texts."""
    chance, records = random.Random(1), []
    for number in range(60_000):
        usage = {f"{part}_tokens": chance.randrange(200_000) for part in ("in", "out", "total")}
        record = {"id": number, "text": chance.choice(messages)[:200], "usage": usage}
        records.append(json.dumps(record))
    text = "\n".join(records)
    start = time.process_time()
    secrets.mask(text, code=False)
    return len(text) / 1e6 / (time.process_time() - start)
