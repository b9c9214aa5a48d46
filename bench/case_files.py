"""Read and write cases as JSON Lines, and cache those that were mined from a clone."""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from bench.tools import CACHE, BenchError
from bench.tree import Tree

T = TypeVar("T")

FOLDER = Path(__file__).parent / "cases"


def load(file: Path, kind: Callable[..., T]) -> list[T]:
    return [kind(**json.loads(line)) for line in file.read_text("utf-8").splitlines()]


def save(cases: Iterable[Any], file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{json.dumps(asdict(case))}\n" for case in cases))


def append(case: Any, file: Path) -> None:
    with file.open("a", encoding="utf-8") as lines:
        print(json.dumps(asdict(case)), file=lines)


def cached(tree: Tree, mine: Iterable[Any], minutes: float, suffix: str = "") -> Path:
    """Return the file of cases for the tree's HEAD. Only if there is none is `mine` consumed."""
    file = CACHE / "cases" / f"{tree.git('rev-parse', 'HEAD').strip()}{suffix}.jsonl"
    if not file.exists():
        print(f"Mining cases into {file}, for up to {minutes:g} minutes.", file=sys.stderr)
        if not (cases := list(mine)):
            raise BenchError("No case was found. Try more --minutes, or a longer history.")
        save(cases, file)
    return file
