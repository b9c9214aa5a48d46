"""Name a cluster by the words of its paths that set it apart, by TF-IDF.

Only paths are read, so a name gives away nothing of a file that may be named but not shown.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count

from memex_v1.knowledge.clusters.partition import common_folder

Files = Mapping[str, float]  # how much each says about its cluster

_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_EMPTY = frozenset(["src", "lib", "pkg", "index", "init", "mod", "main", "test", "tests", "spec"])
_LONGEST = 24  # letters of a word
_NEARLY_ALL = 0.8
_CLOSE = (0, 1 / 3, 0.6)  # of the best score, which the first, second and third word must have


@lru_cache(maxsize=50_000)
def words_of(path: str) -> tuple[str, ...]:
    words = (word.casefold()[:_LONGEST] for word in _BREAK.split(path.rpartition(".")[0] or path))
    return tuple(dict.fromkeys(w for w in words if w and w not in _EMPTY and not w.isdigit()))


def by_words(siblings: Sequence[Files], taken: set[str], outer: str = "") -> list[str]:
    """Give each sibling a name that is not `taken`, and add it there. `outer` is their parent's."""
    shares = list(map(_shares, siblings))
    # A word counts as being in a cluster as far as it is, or one stray file would spoil it.
    spread: dict[str, float] = defaultdict(float)
    for word, share in chain.from_iterable(each.items() for each in shares):
        spread[word] += share
    overall = _shares({path: weight for files in siblings for path, weight in files.items()})
    names = []
    for files, own in zip(siblings, shares, strict=True):
        scores = {w: tf * math.log((len(shares) + 1) / (spread[w] + 0.5)) for w, tf in own.items()}
        # What nearly all paths have, such as the project's own name, is the last resort.
        scores |= {word: scores[word] / 20 for word in own if overall[word] > _NEARLY_ALL}
        names.append(_first_free(_candidates(files, scores, outer), taken))
    return names


def by_folder(siblings: Sequence[Files], taken: set[str]) -> list[str]:
    """Name each sibling `shop/`, or `shop/*` where the subfolders are clusters of their own."""
    folders = [common_folder(files) for files in siblings]
    outer = {folder[: at + 1] for folder in folders for at in range(-1, len(folder) - 1)}
    names = (f"{folder}*" if folder in outer or not folder else folder for folder in folders)
    return [_first_free(_numbered(name), taken) for name in names]


def _shares(files: Files) -> dict[str, float]:
    found: dict[str, float] = defaultdict(float)
    total = sum(files.values())
    for path, weight in files.items():
        for word in words_of(path):
            found[word] += weight / total
    return found


def _candidates(files: Files, scores: Mapping[str, float], outer: str) -> Iterator[str]:
    best = sorted(scores, key=lambda word: (-scores[word], word))[: len(_CLOSE) + 1]
    least = sum(
        scores[w] >= close * scores[best[0]] for w, close in zip(best, _CLOSE, strict=False)
    )
    names = [_joined(best[:size], files) for size in range(least, len(best) + 1)]
    if outer and least == 1 and names[0] not in outer.split("-"):
        names.insert(0, f"{outer}-{names[0]}")
    return chain(names, _numbered(names[0]))


def _joined(words: Sequence[str], files: Files) -> str:
    """Join words in the order that the paths have them: `db-models`."""
    depth = dict.fromkeys(words, 0)
    for path in files:
        for at, word in enumerate(w for w in words_of(path) if w in words):
            depth[word] = max(depth[word], at)
    return "-".join(sorted(words, key=depth.__getitem__)) or "top"


def _numbered(name: str) -> Iterator[str]:
    return chain([name], (f"{name}-{number}" for number in count(2)))


def _first_free(names: Iterator[str], taken: set[str]) -> str:
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name
