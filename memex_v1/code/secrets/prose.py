"""Take secrets out of what people and agents write, such as facts, notes and commit messages.

What goes is gone for good. So only these go: tokens of a known format, passwords by their place,
and the value of a secret's name if it is no number, word or identifier.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from memex_v1.code.secrets import blocks, formats, names, places, reading
from memex_v1.code.secrets.credentials import could_be_key
from memex_v1.code.secrets.marks import HIDDEN, Offsets, mark, mark_spans, strip_hashes

_CHOSEN_PASSWORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^/._-]+")  # a password that a person chose
# Secrets that prose gives away with no assignment: "the password is …".
_IN_PROSE = re.compile(
    r"""(?: \b(?:pass(?:word|wort|phrase)|(?P<key>secret|token|(?:api|access)[ _-]?key))\b
          | パスワード | 密码 | пароль | contraseña )
        (?:\ (?:for|of|to|in|on)\ [^\n.,:]{1,40}?)? [*_`'" ]{0,3}
        (?:\b(?:is|ist|was)\b|[:\uff1aは]) [*_`'" :]{0,6}
        (?P<value>[!#-&(-)+-_a-~]{8,200}(?<![.,;)]))""",
    re.IGNORECASE | re.VERBOSE,
)


def mask_prose(text: str) -> str:
    """Replace the secrets in `text` with marks."""
    text = reading.mask_keys(text)
    spans = [*reading.known_tokens(text), *formats.find(text), *_in_sentences(text)]
    spans += [*places.find(text), *blocks.find(text), *names.find(text, names.ALL)]
    spans += (span for span in reading.known_places(text) if not _is_word_after_bearer(text, span))
    return mark_spans(text, spans)


def redact(text: str, *, code: bool = False) -> str:
    """Replace secrets with HIDDEN, so that `text` may be stored or sent."""
    marked = text.replace(HIDDEN, mark(""))  # or it would pass for a secret itself
    masked = reading.mask(marked, code=True) if code else mask_prose(marked)
    return strip_hashes(text if masked == marked else masked)


def redact_json(value: Any, name: str = "") -> Any:
    """Redact JSON, where a value can also be a secret by the name that it stands under."""
    if isinstance(value, Mapping):
        name = label if isinstance(label := value.get("name"), str) else name
        under = {key: key if names.strength(key) or key == "name" else name for key in value}
        return {redact_json(key): redact_json(each, under[key]) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_json(each, name) for each in value]
    if not isinstance(value, str | int):
        return value
    if (strength := names.strength(name)) and names.is_secret(str(value), name, strength, True):
        return HIDDEN
    return redact(value.encode(errors="replace").decode()) if isinstance(value, str) else value


def _in_sentences(text: str) -> Iterator[Offsets]:
    for found in _IN_PROSE.finditer(text):
        value = found["value"]
        is_chosen = not found["key"] and _CHOSEN_PASSWORD.fullmatch(value)
        if (is_chosen and not names.is_plain(value)) or could_be_key(value):
            yield found.span("value")


def _is_word_after_bearer(text: str, span: Offsets) -> bool:
    """Whether it is talk of tokens, as in "Bearer authentication/authorization"."""
    return text.endswith("earer ", 0, span[0]) and names.is_plain(text[slice(*span)])
