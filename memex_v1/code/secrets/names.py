"""Find the values of secret names that are no number, word or identifier.

This knows the names of credentials.py, and short names for a password, such as `DB_PW`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from memex_v1.code.secrets import assignments
from memex_v1.code.secrets.credentials import (
    HINTS,
    Strength,
    could_be_key,
    is_credential,
    spelling,
    strength_of,
)
from memex_v1.code.secrets.generated import looks_generated
from memex_v1.code.secrets.marks import Offsets
from memex_v1.code.secrets.places import is_stand_in

_SHORT = re.compile(r"(?:^|_)(?:pw|pswd?|pword|psk|passcode)$")
_PASSWORD = re.compile(r"(?:passw(?:or)?d|pass_?phrase|pwd|pass)$")
_NUMBER = re.compile(r"[-+~]?\d[\d_,.]*+(?:e\d+|[a-zA-Z]{1,3})?")
# A word with digits in it is mostly a password, unless it is one of a few terms.
_TERM = r"(?:(?i:(?:oauth|sha|md|base|utf|u?int|[hre]s|ipv|[sv])\d{1,3}+)|[^\W\d_]++)"
_IDENTIFIER = re.compile(rf"[_$:@*&-]{{0,2}}(?>(?:{_TERM}(?>(?:[_./:'-]|->)*))+)(?:[(\[<].*)?")
_PATH = re.compile(r"(?:\w+://|~)?[\w.-]*+(?>(?:/[\w.#-]*+)+)")
_DIGEST = re.compile(r"(?:\w+[:-])?[0-9a-fA-F-]+")


@lru_cache(maxsize=4096)
def strength(name: str) -> Strength:
    return _short_strength(name) or strength_of(name)


def _short_strength(name: str) -> Strength:
    return Strength.STRONG if _SHORT.search(spelling(name)) else Strength.NONE


SHORT = assignments.Vocabulary(("pw", "ps", "passcode"), _short_strength)
ALL = assignments.Vocabulary((*HINTS, "pw", "ps"), strength)


def find(text: str, vocabulary: assignments.Vocabulary) -> Iterator[Offsets]:
    for name, (start, end), sureness in assignments.find(text, vocabulary, code=False):
        before = text[start - 1]
        is_literal = before in "\"'>" or (before == "=" and name.isupper())
        if is_secret(text[start:end], name, sureness, is_literal):
            yield start, end


def is_secret(value: str, name: str, sureness: Strength, is_literal: bool) -> bool:
    """Whether `value` is a secret. A password may be a number, or a word if it `is_literal`."""
    if sureness is Strength.WEAK:
        is_digest = _DIGEST.fullmatch(value.rstrip(".")) and not name.isupper()
        return not is_digest and looks_generated(value)
    if not is_credential(value, sureness, name):
        return looks_generated(value)  # one may look like a template by chance
    is_password = _PASSWORD.search(spelling(name)) or _short_strength(name)
    if is_password and (value.isdigit() or (is_literal and not _PATH.fullmatch(value))):
        return True
    return not is_plain(value)


def is_plain(value: str) -> bool:
    """Whether `value` is a number, or some words, identifiers or paths."""
    words = value.strip("*()").rstrip(".,!?").split()
    if all(map(_NUMBER.fullmatch, words)):
        return True
    is_written = all(
        _IDENTIFIER.fullmatch(w) or _PATH.fullmatch(w) or is_stand_in(w) for w in words
    )
    return is_written and not (looks_generated(value) or could_be_key(value))
