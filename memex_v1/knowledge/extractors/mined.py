"""`Mined`: a decision or problem as an extractor finds it, before it is made a fact."""

from collections.abc import Iterable
from typing import NamedTuple

from memex_v1.knowledge.text.sentences import join_sentences, names_in

TEXT_LENGTH = 300
RATIONALE_LENGTH = 600


class Mined(NamedTuple):
    text: str  # the decision or problem in a sentence or two, as written
    rationale: str = ""
    row: int = 0  # 0-based, where in the file it stands
    severity: str = ""  # of a problem: critical, high, medium or low
    ended: str = ""  # of a record that no longer holds: why
    names: tuple[str, ...] = ()  # paths and symbols that the text names, to anchor it to
    date: str = ""  # a record's own ISO date


def stated(said: Iterable[str], around: Iterable[str]) -> Mined:
    """Build one from the sentences that state it, with the others around it as the rationale."""
    text = join_sentences(said, TEXT_LENGTH)
    rationale = join_sentences((s for s in around if s[:100] not in text), RATIONALE_LENGTH)
    return Mined(text, rationale, names=names_in(text, rationale))
