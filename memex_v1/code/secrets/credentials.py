"""Decide whether a name asks for a credential, and whether a value is one.

A strong name, such as `password`, makes a secret of any value that is not plainly something else.
A weak name, such as `key` or `token_type`, is mostly given settings, and a notice that hides a
setting is useless. So its value must look like a credential too.

Files are masked by these rules as they are read, so they must not change: see reading.py.
"""

import re
from enum import IntEnum
from functools import lru_cache


class Strength(IntEnum):
    NONE = 0
    WEAK = 1
    STRONG = 2
    CERTAIN = 3  # not of a name, but of a place such as a URL's password


HINTS = ("secret", "pass", "pwd", "token", "credential", "key", "auth")  # one is in each such name

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_STRONG = re.compile(
    r"""(?: secret | passw(?:or)?ds? | pass_?phrase | pwd | token | credential | authorization
      | (?:api|access|private|secret|signing|encryption|account|license|master|app)_?keys?
      | (?:db|database|sql|pg|postgres|redis|mongo|smtp|mail|ftp|ssh|admin|root|user)_?pass
    ) (?:_?(?:base|value|v|\d+|prod|live|test|dev)){0,3} $""",
    re.VERBOSE,
)
_WEAK = re.compile(r"secret|passw|token|credential|(?:^|_)(?:keys?|pass|pwd|o?auth)(?:_|$)")

_PLACEHOLDER = re.compile(
    r"""\$?\{[{\w][\w.]* | \$\([\w./-]+(?:[) ]|$) | %\(\w+\) | \$[A-Z_]{2,}\b | ^\$\w+$
      | ^[A-Za-z_.]+[(\[]  # a call, in a language that is read as text""",
    re.VERBOSE,
)
_NOT_A_CREDENTIAL = re.compile(
    r"""<.*> | [A-Z]+(?:_[A-Z]+)+ | (?:\S+\ ){2}.*  # a blank to fill in, a variable, a sentence
      | [*&!][A-Za-z_-]+  # YAML's aliases and tags
      | (?i:bearer|string|required|optional|enabled|disabled|default|inherit|undefined)\ ?""",
    re.VERBOSE,
)
_CHUNK = re.compile(r"[A-Za-z0-9]{8,}")
_SYMBOL = re.compile(r"[!#$%^&*]")
_CAPITALISED = re.compile(r"[A-Z][a-z]{3,}")
_DIGITS = re.compile(r"[0-9]+")


@lru_cache(maxsize=4096)
def strength_of(name: str) -> Strength:
    words = spelling(name)
    if _STRONG.search(words):
        return Strength.STRONG
    return Strength.WEAK if _WEAK.search(words) else Strength.NONE


def is_credential(value: str, strength: Strength, name: str = "") -> bool:
    if _NOT_A_CREDENTIAL.fullmatch(value):
        return False
    if _PLACEHOLDER.search(value):  # which a generated key may hold by chance
        return could_be_key(_PLACEHOLDER.sub("", value))
    if strength is Strength.STRONG:
        return len(value) >= 6 and not _repeats(name, value)
    return strength is Strength.CERTAIN or could_be_key(value)


def could_be_key(value: str) -> bool:
    """Whether `value` is unlike the words, paths and versions that people write."""
    if len(value) < 8 or " " in value:
        return False
    if len(value) >= 32 and len(_SYMBOL.findall(value)) > 1 and _DIGITS.search(value):
        return True
    return any(map(_looks_random, _CHUNK.findall(value)))


def _looks_random(chunk: str) -> bool:
    if 2 * len(_CAPITALISED.sub("", chunk)) <= len(chunk):  # as in `PBKDF2SHA1PasswordHasher`
        return False
    numbers = _DIGITS.findall(chunk)
    if len(numbers) > 1 or len(chunk) < 12:
        return len(numbers) > 1
    has_long_number = any(4 <= len(number) < len(chunk) for number in numbers)
    return has_long_number or len(chunk) < 3 * len(_WORD.findall(chunk))


def _repeats(name: str, value: str) -> bool:
    """Whether `value` only names a key, as in `API_KEY = "api_key"`. One word may be a password."""
    words = spelling(value)
    return "_" in words and spelling(name).endswith(words)


def spelling(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()
