"""A model that is loaded, and what it is given of a fact."""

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
_REMEMBERED = 16
_GRASP = 0.5  # of a text, or its vector says more about its script than its meaning
_FRAME = 0.7  # of their words, which two texts share when one is a variant and no paraphrase


class LoadedModel:
    def __init__(self, choice: VectorConfig, key: str, embedder: Embedder) -> None:
        self.choice, self.key, self._embedder = choice, key, embedder
        self._recent: Cache[str, list[float]] = Cache(_REMEMBERED)
        self._answered = -math.inf

    def reads(self, text: str) -> bool:
        return bool(text) and self._embedder.grasp(text) >= _GRASP

    def takes(self, fact: Fact) -> bool:
        """Which files are closed depends on the host that asks, so no file's text is sent away."""
        return not (self.choice.url and fact.origin.is_file) and self.reads(passage_of(fact))

    def digest(self, fact: Fact) -> str:
        return digest_of(passage_of(fact))

    def rows(self, facts: Sequence[Fact], seconds: float) -> dict[str, tuple[str, list[float]]]:
        vectors = self.vectors(list(map(passage_of, facts)), seconds)
        return {f.id: (self.digest(f), vector) for f, vector in zip(facts, vectors, strict=True)}

    def vectors(self, texts: Sequence[str], seconds: float) -> list[list[float]]:
        """A write asks what is near its text and then has it learnt, and embeds it only once."""
        found = {text: vector for text in texts if (vector := self._recent.get(text))}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            vectors = self._embedder.embed(new, seconds).tolist()
            if len(vectors[0]) != self.choice.width:
                raise MemexError(
                    f"{self.choice.name} is no longer the model that was chosen: its vectors have "
                    "another size. Run `memex vectors use` again."
                )
            found |= {text: self._recent.add(text, v) for text, v in zip(new, vectors, strict=True)}
            self._answered = time.monotonic()
        return [found[text] for text in texts]

    def has_answered_since(self, moment: float) -> bool:
        return self._answered > moment

    def is_same(self, text: str, fact: Fact, cosine: float) -> bool:
        """A cosine is not enough. It is highest for texts that differ only where the model does
        not read, or in the one word that matters: a leading slash and a trailing one get 0.96."""
        both = text, passage_of(fact)
        return (
            cosine >= self.choice.same
            and all(map(self._embedder.reads_all, both))
            and not (_differ_in_a_detail(*both) or disagree(*both))
        )


def _differ_in_a_detail(one: str, other: str) -> bool:
    ours, theirs = (re.findall(r"\w+", text.casefold()) for text in (one, other))
    shared = Counter(ours) & Counter(theirs)
    return ours != theirs and 2 * shared.total() >= _FRAME * (len(ours) + len(theirs))


def passage(text: str) -> str:
    start = " ".join(text.lstrip()[: 4 * _LONGEST].split())[:_LONGEST]
    return start.encode(errors="replace").decode()  # a tokenizer refuses a lone surrogate


def passage_of(fact: Fact) -> str:
    return passage(f"{fact.text} {fact.rationale}")
