"""The languages that the benchmarks can label, because `judges/` has their tools."""

import re
from dataclasses import dataclass

from bench.tools import BenchError
from bench.tree import Tree


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    declaration: str  # a pattern that ends with a function's name, `{}`, where it is declared

    def owns(self, path: str) -> bool:
        return path.endswith(self.suffixes) and not re.search("(^|/)(vendor|testdata)/", path)

    def copy(self, function: str, name: str) -> str:
        """Return the function's text under a new name."""
        pattern = self.declaration.format(re.escape(name))
        return re.sub(pattern, r"\g<0>_again", function, count=1)


PYTHON = Language("python", (".py",), r"def {}\b")
TYPESCRIPT = Language("typescript", (".ts", ".tsx", ".mts", ".cts"), r"(?<![\w$@]){}(?=\s*[(<=:])")
GO = Language("go", (".go",), r"func (\([^)]*\) )?{}\b")
LANGUAGES = (PYTHON, TYPESCRIPT, GO)


def language_of(path: str) -> Language:
    return next(language for language in LANGUAGES if path.endswith(language.suffixes))


def main_language(tree: Tree) -> Language:
    files = tree.files()
    counts = {language: sum(map(language.owns, files)) for language in LANGUAGES}
    if not any(counts.values()):
        raise BenchError("This clone has no Python, TypeScript or Go files.")
    return max(counts, key=counts.__getitem__)
