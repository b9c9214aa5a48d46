"""Find secrets that only the lines around them give away."""

import re
from collections.abc import Iterator
from functools import partial

from memex_v1.code.secrets import names
from memex_v1.code.secrets.credentials import Strength, spelling
from memex_v1.code.secrets.marks import Offsets
from memex_v1.code.secrets.places import is_stand_in

_pattern = partial(re.compile, flags=re.VERBOSE)

_ARMOR = re.compile(r"BEGIN [A-Z\d ]{0,30}(?:PRIVATE|SECRET) KEY(?: BLOCK)? ?-{4,5}")
# What may follow: a line of the key, or a header, each with the quotes and escapes of a literal.
_ARMORED = _pattern(
    r"""(?>(?:[\s"'`,;|\#>]|\\[nr]?|[+.](?=\s))*)
    (?: [A-Z][\w-]{1,20}:[ ][^\n\\]*+ |
      (?P<value>(?>(?:(?!----)[^\s"'`\\])+)) (?=["'`\\\r\n]|[ ]*+----|\Z) )"""
)

_NAME = r"(?P<name>[\w.:/-]{2,80}+)"
_TEXT = r"(?P<value>[^<>\n]{1,400}+) <"
_STRING = r"""(?P<quote>["']) (?P<value>(?>(?:(?!(?P=quote))[^\n]){1,400})) (?P=quote)"""
_SCALAR = r"""["']? (?P<value>[^\s"']{1,400}+) ["']?"""
_NEIGHBOURS = (
    # <string name="token">…</string>
    _pattern(rf"""="{_NAME}" [^<>\n]{{0,80}}+ > {_TEXT}"""),
    # <key>token</key> <string>…</string>
    _pattern(rf">{_NAME}</(?:key|name|param-name)> \s{{0,80}}+ <[\w-]{{1,20}}> {_TEXT}"),
    # android:name="token" android:value="…"
    _pattern(rf"""="{_NAME}" [^<>]{{0,200}}? \b(?i:(?:default)?value)= {_STRING}"""),
    # variable "token" { default = "…" }
    _pattern(rf""""{_NAME}"[ ]\{{ (?:[^\n]|\n(?!\}})){{0,600}}? \bdefault[ ]*+=[ ]*+ {_STRING}"""),
    # name: TOKEN, then value: …, and the other way round
    _pattern(rf"""(?:name|[kK]ey)"?[ ]*+[:=][ ]*+["']?{_NAME}["']?,? \s{{1,80}}+
        "?\w{{0,9}}?[vV]alue"?[ ]*+[:=][ ]*+ {_SCALAR}"""),
    _pattern(rf"""-[ ]value:[ ] {_SCALAR} \r?\n[ ]++ name:[ ]["']?{_NAME}"""),
)

_KIND = re.compile(r"""kind"?: *["']?Secret\b""")
_DATA = re.compile(r"""^( *+)"?(?:data|stringData)"?:[ {\r]*+\n((?>(?:\1 .*+\n?|\r?\n)*))""", re.M)
_ENTRY = re.compile(r"""( *+)(?:"?[\w.-]++"?:(?: ++|$))?["']?(?P<value>.*[^\s"',])?""")


def find(text: str) -> Iterator[Offsets]:
    yield from _private_keys(text)
    yield from _neighbours(text)
    if _KIND.search(text):
        yield from _kubernetes_data(text)


def _private_keys(text: str) -> Iterator[Offsets]:
    at = 0
    while header := _ARMOR.search(text, at):
        at, has_begun = header.end(), False
        while line := _ARMORED.match(text, at):
            at = line.end()
            value = line["value"] or ""
            # Code may only mention the header, and go on.
            has_begun = has_begun or (len(value) >= 8 and not names.is_plain(value))
            if value and has_begun:
                yield line.span("value")


def _neighbours(text: str) -> Iterator[Offsets]:
    for pattern in _NEIGHBOURS:
        for found in pattern.finditer(text):
            name, value = found["name"], found["value"]
            is_asked = names.strength(name) is Strength.STRONG and not _is_label(value, name)
            if is_asked and names.is_secret(value, name, Strength.STRONG, is_literal=True):
                yield found.span("value")


def _is_label(value: str, name: str) -> bool:
    """Whether `value` is text for people, as in `<string name="password">Password</string>`."""
    return " " in value or spelling(value) in spelling(name)


def _kubernetes_data(text: str) -> Iterator[Offsets]:
    """Find all that stands under the `data` of each document whose kind is Secret."""
    start = 0
    for document in text.split("\n---"):
        end = start + len(document)
        if _KIND.search(document):
            for data in _DATA.finditer(text, start, end):
                yield from _entries(text, *data.span(2))
        start = end + len("\n---")


def _entries(text: str, at: int, end: int) -> Iterator[Offsets]:
    for line in text[at:end].split("\n"):
        found = _ENTRY.match(text, at, at + len(line))
        if found and len(found["value"] or "") > 2 and not is_stand_in(found["value"]):
            yield found.span("value")
        at += len(line) + 1
