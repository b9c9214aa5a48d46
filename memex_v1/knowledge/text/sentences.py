"""Split prose into sentences, join them to a length, and find the code that they name."""

import re
from collections.abc import Iterable

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.) (?![a-z]{1,2} )"
)
_URL = re.compile(r"://\S+")
_TOKEN = re.compile(r"`+([^`\s]{1,120})`+|([\w./:-]+(?:\(\))?)")
_NAME = re.compile(r"\.?[^\W\d][\w-]*(?:(?:/|\.|::)[\w-]+)*/?")
_LOOKS_LIKE_CODE = re.compile(r"\w_\w|[a-z][A-Z]|\w\w\.[A-Za-z]|::|/.*/")


def sentences(paragraph: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(paragraph.split())) if sentence]


def join_sentences(parts: Iterable[str], length: int) -> str:
    """Join as many whole sentences as fit. Only a first one that is too long is cut."""
    text = ""
    for part in parts:
        if not text:
            text = part if len(part) <= length else part[: length - 1].rsplit(" ", 1)[0] + "…"
        elif len(longer := f"{text}{'' if text[-1] in '.!?:…' else '.'} {part}") <= length:
            text = longer
        else:
            break
    return text


def names_in(*texts: str, most: int = 12) -> tuple[str, ...]:
    """Find what is quoted as code or spelled like it, whether or not it exists."""
    names: dict[str, None] = {}
    for quoted, bare in _TOKEN.findall(_URL.sub(" ", " ".join(texts))):
        name = (quoted or bare).partition("(")[0].removeprefix("./").rstrip(".:-")
        is_marked = quoted or bare.endswith(")")
        if _NAME.fullmatch(name) and (is_marked or _LOOKS_LIKE_CODE.search(name)):
            names[name] = None
    return tuple(names)[:most]
