"""Datasets made of Django's messages and their translations."""

import ast
import re
from collections.abc import Mapping
from pathlib import Path

from bench.memory.recall import Dataset

ALL = {
    "German": "de",
    "Spanish": "es",
    "Russian": "ru",
    "Chinese": "zh_Hans",
    "Japanese": "ja",
    "Thai": "th",
}
UNSPACED = "Japanese", "Thai"

_SENTENCE, _TERM = 5, 2  # words in English: at least, and at most
_ANSWERS = 5  # a term that more sentences have is no question
_STRINGS = r'((?:".*"\n)+)'
_ENTRY = re.compile(f"^msgid {_STRINGS}msgstr {_STRINGS}", re.MULTILINE)
_MARKUP = re.compile(r"%(?:\(\w+\))?[a-z]|\{\w*\}|<[^>]*>")  # which is the same in every language


def read(django: Path, code: str) -> dict[str, str]:
    """Map each English message to its translation into the language `code`."""
    files = sorted(django.glob(f"django/**/locale/{code}/LC_MESSAGES/*.po"))
    entries = (entry for file in files for entry in _ENTRY.findall(file.read_text("utf-8")))
    pairs = ((_plain(english), _plain(foreign)) for english, foreign in entries)
    return {english: foreign for english, foreign in pairs if english and foreign not in english}


def _plain(strings: str) -> str:
    return " ".join(_MARKUP.sub(" ", ast.literal_eval(f"({strings})")).split())


def cross_language(messages: Mapping[str, str]) -> Dataset:
    """Make English notes, each asked for by its translation."""
    sentences, questions = _sentences(messages), dict[str, list[str]]()
    for english in sentences:
        questions.setdefault(messages[english], []).append(english)
    return Dataset(sentences, questions)


def same_language(messages: Mapping[str, str]) -> Dataset:
    """Make translated notes, asked for by translated terms that their English contains."""
    sentences, questions = _sentences(messages), dict[str, list[str]]()
    for term in (english for english in messages if len(english.split()) <= _TERM):
        has_it = re.compile(rf"(?i)\b{re.escape(term)}\b").search
        if 0 < len(answers := list(filter(has_it, sentences))) <= _ANSWERS:
            questions.setdefault(messages[term], []).extend(messages[each] for each in answers)
    return Dataset([messages[english] for english in sentences], questions)


def _sentences(messages: Mapping[str, str]) -> list[str]:
    return [english for english in messages if len(english.split()) >= _SENTENCE]
