"""What is found, and the handling of prose that all three finders share."""

import re
from collections.abc import Iterable
from typing import NamedTuple

TEXT_LENGTH = 300
RATIONALE_LENGTH = 600
_NAMES = 12

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.) (?![a-z]{1,2} )"
)
_URL = re.compile(r"://\S+")
_TOKEN = re.compile(r"`+([^`\s]{1,120})`+|([\w./:-]+(?:\(\))?)")
_NAME = re.compile(r"\.?[^\W\d][\w-]*(?:(?:/|\.|::)[\w-]+)*/?")
_LOOKS_LIKE_CODE = re.compile(r"\w_\w|[a-z][A-Z]|\w\w\.[A-Za-z]|::|/.*/")


class Mined(NamedTuple):
    text: str  # the decision or problem in a sentence or two, as written
    rationale: str = ""
    row: int = 0  # 0-based, where in the file it stands
    severity: str = ""  # of a problem: critical, high, medium or low
    ended: str = ""  # of a record that no longer holds: why
    names: tuple[str, ...] = ()  # paths and symbols that the text names, to anchor it to
    date: str = ""  # a record's own ISO date


def stated(said: Iterable[str], around: Iterable[str]) -> Mined:
    """From the sentences that state it. Those around it that it lacks are the rationale."""
    text = joined(said, TEXT_LENGTH)
    rationale = joined((s for s in around if s[:100] not in text), RATIONALE_LENGTH)
    return Mined(text, rationale, names=names_in(text, rationale))


def sentences(paragraph: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(paragraph.split())) if sentence]


def joined(parts: Iterable[str], length: int) -> str:
    """As many whole sentences as fit. Only a first one that is too long is cut."""
    text = ""
    for part in parts:
        if not text:
            text = part if len(part) <= length else part[: length - 1].rsplit(" ", 1)[0] + "…"
        elif len(longer := f"{text}{'' if text[-1] in '.!?:…' else '.'} {part}") <= length:
            text = longer
        else:
            break
    return text


def names_in(*texts: str, most: int = _NAMES) -> tuple[str, ...]:
    """What is quoted as code or spelled like it. Whether it exists is for the caller to find."""
    names: dict[str, None] = {}
    for quoted, bare in _TOKEN.findall(_URL.sub(" ", " ".join(texts))):
        name = (quoted or bare).partition("(")[0].removeprefix("./").rstrip(".:-")
        if _NAME.fullmatch(name) and (
            quoted or bare.endswith(")") or _LOOKS_LIKE_CODE.search(name)
        ):
            names[name] = None
    return tuple(names)[:most]
