"""A loaded embedding model, with a cache of recent vectors, and the text that it gets of a fact."""

from __future__ import annotations

import math
import re
import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memex_v1.knowledge.model.fact import Fact, digest_of
from memex_v1.knowledge.text.similarity import disagree
from memex_v1.knowledge.vectors.config import VectorConfig
from memex_v1.util.cache import Cache
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.vectors.embedder import Embedder

_LONGEST = 2_500  # characters. No model is given more tokens than that makes.
_CACHED_TEXTS = 16
_MIN_READABLE = 0.5  # of a text, or its vector says more about its script than its meaning
_VARIANT_OVERLAP = 0.7  # share of words, from which two texts are variants and no paraphrases


class LoadedModel:
    def __init__(self, config: VectorConfig, key: str, embedder: Embedder) -> None:
        self.config, self.key, self._embedder = config, key, embedder
        self._recent: Cache[str, list[float]] = Cache(_CACHED_TEXTS)
        self.answered_at = -math.inf

    def reads(self, text: str) -> bool:
        return bool(text) and self._embedder.readable_share(text) >= _MIN_READABLE

    def takes(self, fact: Fact) -> bool:
        """Tell whether to embed a fact. No file's text is sent away: some host may deny it."""
        return not (self.config.url and fact.origin.is_file) and self.reads(passage_of(fact))

    def digest(self, fact: Fact) -> str:
        return digest_of(passage_of(fact))

    def rows(self, facts: Sequence[Fact], timeout: float) -> dict[str, tuple[str, list[float]]]:
        vectors = self.vectors(list(map(passage_of, facts)), timeout)
        return {f.id: (self.digest(f), vector) for f, vector in zip(facts, vectors, strict=True)}

    def vectors(self, texts: Sequence[str], timeout: float) -> list[list[float]]:
        """Embed texts. With the cache, a write's duplicate check and storing embed only once."""
        found = {text: vector for text in texts if (vector := self._recent.get(text))}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            vectors = self._embedder.embed(new, timeout).tolist()
            if len(vectors[0]) != self.config.width:
                raise MemexError(
                    f"{self.config.name} is no longer the model that was chosen: its vectors have "
                    "another size. Run `memex vectors use` again."
                )
            found |= {text: self._recent.add(text, v) for text, v in zip(new, vectors, strict=True)}
            self.answered_at = time.monotonic()
        return [found[text] for text in texts]

    def is_same(self, text: str, fact: Fact, cosine: float) -> bool:
        """Tell whether a text repeats a fact.

        A cosine is not enough. It is highest for texts that differ only where the model does not
        read, or in the one word that matters: a leading slash and a trailing one get 0.96.
        """
        both = text, passage_of(fact)
        return (
            cosine >= self.config.same
            and all(map(self._embedder.reads_all, both))
            and not (_differ_in_a_detail(*both) or disagree(*both))
        )


def _differ_in_a_detail(one: str, other: str) -> bool:
    ours, theirs = (re.findall(r"\w+", text.casefold()) for text in (one, other))
    shared = Counter(ours) & Counter(theirs)
    return ours != theirs and 2 * shared.total() >= _VARIANT_OVERLAP * (len(ours) + len(theirs))


def passage(text: str) -> str:
    start = " ".join(text.lstrip()[: 4 * _LONGEST].split())[:_LONGEST]
    return start.encode(errors="replace").decode()  # a tokenizer refuses a lone surrogate


def passage_of(fact: Fact) -> str:
    return passage(f"{fact.text} {fact.rationale}")
