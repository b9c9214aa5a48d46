"""Take the values out of a file's text, so that what is left may be stored.

A secret can have any name and any form, so these rules go by where a value stands. What looks
generated goes too, wherever it stands. Applying a rule twice changes nothing more.

Facts are not treated here: they lose only what `secrets.redact` takes.
"""

import re

from memex_v1.code import secrets
from memex_v1.code.secrets import generated, marks
from memex_v1.knowledge.text.literals import SCANNERS
from memex_v1.knowledge.text.terms import UNSPACED

GAP = "…"  # stands where a value was
KEYED = frozenset({"json", "toml", "yaml"})  # formats in which all but the keys is a value

_CHUNK = re.compile(r"[A-Za-z0-9]{8,}")
_LONG_NAME = 16  # in code, a shorter word is taken for a name or a number, however it looks
_LONG_CHUNK = re.compile(rf"(?<![A-Za-z0-9])[A-Za-z0-9]{{{_LONG_NAME},}}")
_BYTES = re.compile(r"\b(?:(?:\d\w{0,5}, ?){4,}\d\w*|\d[^\W_]{15,})")  # a list, or a long number
_MACRO = re.compile(r"(#[ \t]*define[ \t]+\w+[ \t]+)[A-Za-z_]\S*$", re.MULTILINE)
_URL = re.compile(r"(?<=://)[^\s/]*(?=@)|(?<=\w\?)[^\s?=]+=\S+")  # its login, and its query

# In prose: what is quoted, what a name is set to, and what follows an option.
_GIVEN = re.compile(
    r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*') | (?:=|(?<!\S)--?[a-z][\w-]*)[ \t]+\S+
      | :[ \t]+\S+[ \t]*$""",
    re.VERBOSE | re.MULTILINE,
)
_PLAIN_WORD = re.compile(
    r"""(?<!\S) (?::\w+:)? [(\[{`*~"'/#@]*+ ((?>(?:[^\W\d]++[.'-]?)+))
    [()\]}`*"',.:;?!]*+ (?!\S)""",
    re.VERBOSE,
)
# What sentences have, and commands and passphrases lack: a small word, or a script without spaces.
_SENTENCE = re.compile(
    rf"(?i)[\s\"'`](?:a|an|and|as|be|for|i[fnst]|not?|o[fnr]|the|to|with)\s|[{UNSPACED}]{{2}}"
)
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_LABEL = re.compile(r"\[(.*?)(?:](?=\.|$)|$)")
_KEY_PART = re.compile(r"[^.\[\]]+")
_PINNED_COMMIT = re.compile(r"@[0-9a-f]{40}\b")  # as in the name of a workflow's step


def signature(format: str, leaf: str, text: str) -> str:
    """Return a symbol's first lines without literals and comments; of a key, only its name."""
    if not text:
        return ""
    if format in KEYED or format not in SCANNERS:
        return f"{leaf}: {GAP}" + "\n" * text.count("\n")
    code = SCANNERS[format].sub(_gap, text)
    code = _MACRO.sub(rf"\1{GAP}", _BYTES.sub(GAP, _without_generated(code)))
    return "\n".join(line.rstrip() for line in code.split("\n"))


def _gap(token: re.Match[str]) -> str:
    """Return what stands for a literal or a comment, in as many lines."""
    text, breaks = token[0], "\n" * token[0].count("\n")
    if token[1]:
        return breaks
    if text in ('""', "''"):
        return text
    quote = text[0] if text[0] in "'`" else '"'
    return f"{quote}{GAP}{quote}{breaks}"


def searchable(format: str, text: str) -> str:
    """Return the code, and the plain words of its comments and sentences, each in its line."""
    if format in KEYED or format not in SCANNERS:
        return "\n" * text.count("\n")
    return _without_generated(_BYTES.sub("", SCANNERS[format].sub(_plain_words, text)))


def _plain_words(token: re.Match[str]) -> str:
    text = token[0]
    if not token[1] and not _SENTENCE.search(text):
        return " " + "\n" * text.count("\n")
    said = _GIVEN.sub(" ", text if token[1] else text.strip("\"'`"))
    lines = (said if said.isascii() else _UNSPACED_RUN.sub(r" \g<0> ", said)).split("\n")
    words = "\n".join(" ".join(_PLAIN_WORD.findall(line)) for line in lines)
    return f" {_CHUNK.sub(_unless_generated, words)} "


def subject(text: str) -> str:
    """Return a commit's subject without secrets and generated words."""
    text = secrets.redact(text)
    return secrets.strip_hashes(marks.mark_spans(text, generated.find(text)))


def address(text: str) -> str:
    """Return a text without the logins and queries of its URLs."""
    return _URL.sub(GAP, text) if "://" in text else text


def is_plain_key(name: str) -> bool:
    """Whether a data key's name may be stored. An item of a list is named by one of its values."""
    if secrets.has_mark(name) or address(name) != name:
        return False
    if any(secrets.redact(label) != label for label in _LABEL.findall(name)):
        return False
    return not any(map(generated.looks_generated, _KEY_PART.findall(_PINNED_COMMIT.sub("", name))))


def _without_generated(code: str) -> str:
    return _LONG_CHUNK.sub(_unless_generated, secrets.strip_hashes(code))


def _unless_generated(chunk: re.Match[str]) -> str:
    return GAP if generated.looks_generated(chunk[0]) else chunk[0]
