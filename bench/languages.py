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
    test_file: str  # a pattern for the paths of tests and their helpers
    test_declaration: str  # a pattern for the text of a file that has a test
    printing: str  # a statement that prints `{}`, and needs no import

    def is_test(self, path: str) -> bool:
        return bool(re.search(self.test_file, path))

    def owns(self, path: str) -> bool:
        return path.endswith(self.suffixes) and not re.search("(^|/)(vendor|testdata)/", path)

    def copy(self, function: str, name: str) -> str:
        """Return the function's text under a new name."""
        pattern = self.declaration.format(re.escape(name))
        return re.sub(pattern, r"\g<0>_again", function, count=1)


PYTHON = Language(
    "python",
    (".py",),
    declaration=r"def {}\b",
    test_file=r"(^|/)(tests?/|testing/|test_)",
    test_declaration=r"(?m)^ *(async )?def test_",
    printing='__import__("os").write(2, b"{}")',
)
TYPESCRIPT = Language(
    "typescript",
    (".ts", ".tsx", ".mts", ".cts", ".vue"),
    declaration=r"(?<![\w$@]){}(?=\s*[(<=:])",
    test_file=r"(^|/)(tests?|__tests__)/|[-./](test|spec)\.\w+$",
    test_declaration=r"(?m)^\s*(it|test)\(",
    printing='process.stderr.write("{}");',
)
GO = Language(
    "go",
    (".go",),
    declaration=r"func (\([^)]*\) )?{}\b",
    test_file=r"_test\.go$",
    test_declaration=r"(?m)^func ((?:Test|Example)\w*)\(",
    printing='println("{}");',
)
RUST = Language(
    "rust",
    (".rs",),
    declaration=r"fn {}\b",
    test_file=r"(^|/)(tests?|benches|examples)(/|\.rs$)",
    test_declaration=r"#\[test\]",
    printing='{{ extern crate std; std::eprint!("{}"); }}',
)
JAVA = Language(
    "java",
    (".java",),
    declaration=r"(?<![\w@]){}(?=\s*\()",
    test_file=r"(^|/)test/",
    test_declaration=r"@Test\b|void test\w*\(",
    printing='System.err.print("{}");',
)
LANGUAGES = (PYTHON, TYPESCRIPT, GO, RUST, JAVA)
# It has no judge, so only its noise can be measured.
_TERRAFORM = Language("terraform", (".tf",), "", r"(^|/)tests?/", "", "")


def language_of(path: str) -> Language:
    return next(language for language in LANGUAGES if path.endswith(language.suffixes))


def main_language(tree: Tree) -> Language:
    """Return the language of most files. A Go module is Go, however large its front end."""
    files = tree.files()
    if "go.mod" in files:
        return GO
    counts = {language: sum(map(language.owns, files)) for language in (*LANGUAGES, _TERRAFORM)}
    if not any(counts.values()):
        raise BenchError("This clone has no Python, TypeScript, Go, Rust, Java or Terraform files.")
    return max(counts, key=counts.__getitem__)
