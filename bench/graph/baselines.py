"""Rank files as well as an agent could without memex: by `ls`, `grep` and `git log`."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from bench.tree import Tree
from memex_v1.knowledge.model.paths import is_test
from memex_v1.knowledge.text.terms import distinct_terms, terms

_DEFINED = re.compile(
    r"(?m)^(?:export |default |abstract |async )*"
    r"(?:def|class|func(?: \([^)]*\))?|function|type|interface|enum|const|var) (\w+)"
)
_RECENT = 300  # commits
_SATURATION, _BY_LENGTH = 1.2, 0.5  # BM25's k1 and b
_IN_PATH, _IN_TESTS = 1.0, 0.8


class ShellBaselines:
    def __init__(self, tree: Tree, code: Iterable[str]) -> None:
        self._tree = tree
        self._texts = {path: tree.text(path) for path in code}

    def same_folder(self, path: str) -> list[str]:
        """Rank files of the same module name first, such as its test, then its folder by size."""
        folder = posixpath.dirname(path)
        beside = {p: len(text) for p, text in self._texts.items() if posixpath.dirname(p) == folder}
        return self._same_module_first(path, _best_first(beside))

    def grep_names(self, path: str) -> list[str]:
        """Rank files of the same module name first, then by the file's rare names that they use."""
        scores: dict[str, float] = {}
        for name in sorted({_module(path), *_DEFINED.findall(self._texts[path])}):
            counts = self._words.get(name, Counter())
            for other, count in counts.items():
                score = self._rarity(len(counts)) * (1 + math.log(count))
                scores[other] = scores.get(other, 0) + score
        return self._same_module_first(path, _best_first(scores))

    def grep_words(self, query: str) -> list[str]:
        """Rank by BM25 over files and their paths, with words split and stemmed as in memex."""
        scores: dict[str, float] = {}
        mean = sum(map(len, self._texts.values())) / len(self._texts)
        for term in distinct_terms(query):
            counts = self._terms.get(term, Counter())
            for path, count in counts.items():
                length = 1 - _BY_LENGTH + _BY_LENGTH * len(self._texts[path]) / mean
                score = count * (_SATURATION + 1) / (count + _SATURATION * length)
                score += _IN_PATH * (term in terms(path))
                score *= self._rarity(len(counts)) * (_IN_TESTS if is_test(path) else 1)
                scores[path] = scores.get(path, 0) + score
        return _best_first(scores)

    @cached_property
    def busiest(self) -> list[str]:
        """The files that recent commits changed most often, whatever the question."""
        log = self._tree.git("log", f"-{_RECENT}", "-z", "--format=", "--name-only", "--no-renames")
        there = set(self._tree.files())
        return _best_first(Counter(path for path in log.split("\0") if path in there))

    def _same_module_first(self, path: str, others: list[str]) -> list[str]:
        same = [other for other in self._texts if _module(other) == _module(path)]
        return [other for other in dict.fromkeys([*same, *others]) if other != path]

    def _rarity(self, files: int) -> float:
        return math.log(1 + (len(self._texts) - files + 0.5) / (files + 0.5))

    @cached_property
    def _words(self) -> dict[str, Counter[str]]:
        return _inverted({path: re.findall(r"\w+", text) for path, text in self._texts.items()})

    @cached_property
    def _terms(self) -> dict[str, Counter[str]]:
        return _inverted({path: terms(f"{path} {text}") for path, text in self._texts.items()})


@cache
def _module(path: str) -> str:
    """Return the name that the file is imported by, or that of the module that it tests."""
    folder, file = posixpath.split(path)
    name = re.sub(r"^test_|[_-]test$", "", file.partition(".")[0]).strip("_")
    return posixpath.basename(folder) if name in ("init", "index") else name


def _inverted(files: Mapping[str, list[str]]) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = {}
    for path, words in files.items():
        for word, count in Counter(words).items():
            found.setdefault(word, Counter())[path] = count
    return found


def _best_first(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda path: (-scores[path], path))
