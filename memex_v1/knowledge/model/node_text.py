"""The text that a node is stored with: its signature and its search terms."""

from collections.abc import Iterable
from functools import lru_cache

from memex_v1.code import lockfiles
from memex_v1.code.languages import language_of
from memex_v1.knowledge.model.rows import PACKAGE
from memex_v1.knowledge.text import values
from memex_v1.knowledge.text.terms import distinct_terms

_TERMS = 200  # of one node
_LINE_LENGTH = 200  # in a signature


def is_stored(path: str, name: str) -> bool:
    """Whether a symbol is in the graph, which a key is not if its name could be a secret."""
    is_key = language_of(path) in values.KEYED and not lockfiles.format_of(path)
    return not is_key or values.is_plain_key(name)


def signature(path: str, name: str, kind: str, text: str) -> str:
    """Return the signature for a symbol's first lines, or for a package's versions."""
    if kind == PACKAGE:
        return ", ".join(values.GAP if "://" in each else each for each in text.split(", "))
    bare = values.signature(language_of(path) or "", name.rpartition(".")[2], text)
    return shortened(bare.split("\n"))


def shortened(lines: Iterable[str]) -> str:
    return "\n".join([line[:_LINE_LENGTH] for line in lines])


def terms(path: str, name: str, kind: str, text: str = "") -> str:
    """Return a node's terms. They are sorted, so that no phrase can be read from them."""
    if kind == "field":  # which is found through its class
        return ""
    return " ".join([*_path_terms(path), *sorted(distinct_terms(f"{name} {text}")[:_TERMS])])


@lru_cache(maxsize=1)
def _path_terms(path: str) -> list[str]:
    return [] if lockfiles.format_of(path) else distinct_terms(path.rpartition(".")[0])
