"""Decisions in commit messages."""

import re

from memex_v1.knowledge.mining.mined import (
    RATIONALE_LENGTH,
    TEXT_LENGTH,
    Mined,
    joined,
    names_in,
    sentences,
)

_READ = 8000
_ROUTINE = re.compile(r"(?i)(?:merge|bump|release|chore|docs?|test|ci)\b")
_TRAILER = re.compile(r"(?m)^[A-Z][a-z]+(?:-\w+)+: .*")
_CHOICE = re.compile(
    r"(?i)\b(?:use .{1,60} (?:instead of|rather than)|decision:|breaking change:|must not|we decided"
    r"|deprecate |drop support|switch to )"
)


def in_commit(subject: str, body: str) -> list[Mined]:
    if _ROUTINE.match(subject):
        return []
    said = sentences(_TRAILER.sub("", body[:_READ]))
    for sentence in [subject[:_READ], *said]:
        if _CHOICE.search(sentence):
            text = joined([sentence], TEXT_LENGTH)
            why = joined((s for s in said if s != sentence), RATIONALE_LENGTH)
            return [Mined(text, why, names=names_in(text, why))]
    return []
