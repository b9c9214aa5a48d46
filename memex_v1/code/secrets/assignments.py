"""Find the values that text gives to names, in any language and without parsing it.

Each name that may ask for a credential is found first. What follows it is then tried against a few
forms. A form may go on over line ends, but never over an empty line. Whatever a pattern can try
from many places is bounded, so the time is linear.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from memex_v1.code.secrets.credentials import HINTS, Strength, strength_of
from memex_v1.code.secrets.marks import Offsets

_Values = list[tuple[Offsets, Strength]]

_pattern = partial(re.compile, flags=re.VERBOSE)
_REACH = 80  # how far before a name its context is looked for
_NAME_PART = re.compile(r"[\w-]*")

_GAP = r"[ \t]{0,80}+ (?>(?:\\?\n[ \t]{0,80}+)?)"
_CLOSE = r"""(?>(?:\\?["'])?) \]?+"""  # of a name in quotes
_TYPE = r"""(?: \??[ ]?:[ ]? &?(?:'\w{1,9}[ ])? [\w.:]{0,40}+ (?:[\[<][^=\n]{0,40}[\]>])? \??
    (?:[ ]\|[ ]\w{1,20}){0,3} | [ ]string | \[\w{0,20}\] )"""
_IS = r"[ \t]{0,80}+ (?: := | => | (?:\?|\|\||\?\?)?=(?!=) | :-?+(?![:?]) )"
_ASSIGNS = rf"{_CLOSE} {_TYPE}? {_IS}"
_PAIRS = rf"""{_CLOSE} ,? {_GAP} ["']?value["']? {_IS}"""  # `name: TOKEN`, then `value: …`
_CALL = rf"""(?:new[ ])? [\w.:\[\]]{{0,40}}+ \( {_GAP} (?:["'][\w.-]{{1,80}}["'], {_GAP})?"""


class _Form(NamedTuple):
    link: re.Pattern[str]  # what stands between the name and the value
    lead: re.Pattern[str] | None  # must match up to the name's end, or the name counts as weak


def _form(link: str, lead: str | None = "") -> _Form:
    return _Form(_pattern(link), None if lead is None else _pattern(rf"(?i:{lead}) \Z"))


_DECLARES = r"""(?:\#[ ]*define | \bENV | \bARG | \bsetenv) [ \t]+ [\w.-]+"""
_SQL_PASSWORD = r"(?:with|encrypted|login)[ ]+password | (?-i:\bPASSWORD)"
_QUOTED_FORMS = (
    # token = """…"""
    _form(rf"""{_CLOSE} {_TYPE}? [ ]?=[ ]? (?:\"\"(?=")|''(?='))"""),
    # token = "…", token: Final[str] = ("…" "…")
    _form(rf"(?:{_ASSIGNS} | {_PAIRS}) {_GAP} (?P<many>\( {_GAP})?"),
    # api_keys = ["…", "…"]; under a singular name, a list is mostly one of rules or messages
    _form(rf"{_ASSIGNS} {_GAP} (?P<many>(?:&|vec!|\[\]string)?[\[{{] {_GAP})", lead="s"),
    # env.TOKEN || "…"
    _form(rf"{_CLOSE} \)? {_GAP} (?:\|\| | \?\? | \?: | or[ ] | \.unwrap_or\() {_GAP}"),
    # getenv("TOKEN", "…")
    _form(
        rf"""["'], {_GAP} (?:default[ ]?[=:][ ]?)?""",
        lead=rf"""(?:env|config|define | \b(?:get|set|put|add|fetch)(?:default|property|header)?)
            \( {_GAP} ["'][\w.-]+""",
    ),
    # setToken("…")
    _form(rf"\( {_GAP}", lead=r"\b(?:set|with)\w+"),
    # #define TOKEN "…"
    _form(r"[ \t]{1,80}+", lead=rf"{_DECLARES} | {_SQL_PASSWORD}"),
    # token = Secret("…"), though most such strings are names to look up
    _form(rf"{_ASSIGNS} {_GAP} {_CALL}", lead=None),
)
_QUOTED = _pattern(
    r"""[rbuL@]? (?P<quote>\\?["'`])
    (?P<value>(?>(?:(?!(?P=quote))(?:[^\\\n]|\\.))*)) (?P=quote)
    (?!: | [ ]in[ ] | [ ][=!]=)  # a key, or part of a condition"""
)
_NEXT_ITEM = _pattern(rf",?+ (?:[ ]{{1,80}}+(?:\#|//).{{0,200}}+)? {_GAP} (?:\+ {_GAP})?")

_SCHEME = r"(?:Basic|Bearer|Token)[ ]"
_BARE_FORMS = (
    _form(rf"(?:{_PAIRS} | {_ASSIGNS}) [ \t]{{0,80}}+ (?:{_SCHEME})?"),
    _form(r"[ \t]{1,80}+", lead=_DECLARES),
)
_IN_STRING_FORMS = (_form(rf"=(?!=) | :[ ]{_SCHEME}"),)
_BARE = _pattern(r"""(?![\[{]|\$\{) (?P<value>(?:(?!&\w{1,40}=|</)[^\s"'`,;])*) (?<![\\)\]}:])""")
# A weak name's value stops at the next `=` or `:`, where another name may be given a value.
_BARE_WORD = _pattern(r"(?P<value>[\w+/.~-]++=*+) (?![\w(\[:])")
_ELEMENT = _pattern(rf"(?:[ ][^<>\n]{{0,80}})? > {_GAP} (?P<value>[^<>\n]++) {_GAP} </")
_BLOCK = _pattern(
    r"""["']? (?:\n[ ]*value)? : (?:[ ]+(?P<scalar>[|>])[+-]?)? [ ]* (?=\n(?P<margin>[ ]*))"""
)
_SCALAR_LINE = _pattern(r"(?P<value>\S(?:.*\S)?) [ \t]*")
_ITEM_LINE = _pattern(r"""(?:-[ ])? (["']?) (?P<value>[^\s"':\[{\#][^\s"':]*+) \1 [ ]* (?=\n|\Z)""")
_MARGIN = re.compile(r"[ -]*")

_STRING = _pattern(
    r"""(?:(?<![\w&<])[rbuf]{0,2}(?=')|(?=["`])) (?P<quote>["'`])
    (?>(?:(?!(?P=quote))[^\\\n]|\\.)*) (?P<closed>(?P=quote))?"""
)
_OPERATOR = re.compile(r"[\s+,.;:%&|)\]}]")


# What follows most names in data and prose, and is no credential in any form.
_HARMLESS = r"""
    "?:[ ]? (?:[\d.]{1,5}+ | null | true | false | "[\w -]{0,5}+") [}\]]{0,9}+ [,\n]
  | (?<=tokens) "?:[ ]? \d++ [}\]]{0,9}+ [,\n]
  | = [\d.]{1,5}+ [ \n]
  | [ ] (?!or[ ]|value) [a-z]{1,5}+ [ ,\n]
  | [^\w\-"'\\\]\[ \t\n>:=?|,().]
"""


class Vocabulary:
    """Some names that may ask for a credential. Each has one of `hints` in it."""

    def __init__(self, hints: Iterable[str], strength: Callable[[str], Strength]) -> None:
        self.strength = strength
        self.patterns = [_name_end(hint) for hint in hints]


def _name_end(hint: str) -> re.Pattern[str]:
    """Match from `hint` to the end of its name, unless a look at what follows rules it out."""
    return _pattern(rf"{hint} (?![\w-]{{0,40}}+ (?:{_HARMLESS})) [\w-]*+")


NAMES = Vocabulary(HINTS, strength_of)


class _Name(NamedTuple):
    text: str
    start: int
    end: int
    strength: Strength


def find(
    text: str, vocabulary: Vocabulary = NAMES, *, code: bool
) -> Iterator[tuple[str, Offsets, Strength]]:
    """Yield each name, the span of a value of its, and how surely that is a credential."""
    reader = _Reader(text, code)
    for name in _names(text, vocabulary):
        for span, strength in reader.values(name):
            yield name.text, span, strength


def lowered(text: str) -> str:
    """Return `text` in lower case, offset for offset, which `str.lower` does not promise."""
    return text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()


def _names(text: str, vocabulary: Vocabulary) -> Iterator[_Name]:
    lower, ends = lowered(text), set()
    for pattern in vocabulary.patterns:
        end = 0
        while found := pattern.search(lower, end):
            ends.add(end := _end_of(_NAME_PART, text, found.end()))
    for end in sorted(ends):
        start = end - _end_of(_NAME_PART, text[max(end - _REACH, 0) : end][::-1], 0)
        if strength := vocabulary.strength(name := text[start:end]):
            yield _Name(name, start, end, strength)


class _Reader:
    """Reads the values of the names of one text, which must be asked for in order."""

    def __init__(self, text: str, code: bool) -> None:
        self._text, self._code = text, code
        self._read = 0  # the end of the last bare value; no name inside it needs a look
        self._listed = 0  # the end of the last list, which is not gone through twice
        self._line_end = -1
        self._strings: list[Offsets] = []  # on the line that ends there

    def values(self, name: _Name) -> _Values:
        if name.end < self._read:
            return []
        return self._element(name) or self._block(name) or self._quoted(name) or self._bare(name)

    def _element(self, name: _Name) -> _Values:
        found = self._text.endswith("<", 0, name.start) and _ELEMENT.match(self._text, name.end)
        return [(found.span("value"), name.strength)] if found else []

    def _block(self, name: _Name) -> _Values:
        """Read the lines of a YAML scalar or list."""
        text = self._text
        head = None if self._code else _BLOCK.match(text, name.end)
        if head is None:
            return []
        own_margin = _end_of(_MARGIN, text[text.rfind("\n", 0, head.end()) + 1 : head.end()], 0)
        is_list = text.startswith("- ", head.end("margin"))
        if len(head["margin"]) + is_list <= own_margin:
            return []
        line = _SCALAR_LINE if head["scalar"] else _ITEM_LINE
        values, at, margin = [], head.end(), f"\n{head['margin']}"
        while text.startswith(margin, at) and (found := line.match(text, at + len(margin))):
            values.append((found.span("value"), name.strength))
            at = found.end()
        return values

    def _quoted(self, name: _Name) -> _Values:
        text = self._text
        for form in _QUOTED_FORMS:
            link = form.link.match(text, name.end)
            found = link and _QUOTED.match(text, link.end())
            if link and found and not self._is_misread(name, found):
                strength = self._strength(name, form)
                is_list = link.groupdict().get("many") and name.end > self._listed
                items = self._items(found) if is_list else [found]
                return [(item.span("value"), strength) for item in items]
        return []

    def _items(self, found: re.Match[str] | None) -> Iterator[re.Match[str]]:
        while found:
            yield found
            self._listed = found.end()
            found = _QUOTED.match(self._text, _end_of(_NEXT_ITEM, self._text, found.end()))

    def _is_misread(self, name: _Name, found: re.Match[str]) -> bool:
        """Whether it is no value, as in `"token=" + token + "&"` or `a ? "password" : "b"`."""
        if self._text.endswith(('? "', "? '"), 0, name.start):
            return True
        string = self._string_around(name) if _OPERATOR.match(found["value"]) else None
        return string is not None and string[1] == found.end("quote")

    def _bare(self, name: _Name) -> _Values:
        for form in _IN_STRING_FORMS if self._code else _BARE_FORMS:
            link = form.link.match(self._text, name.end)
            if link is None or (self._code and not self._is_literal(name)):
                continue
            strength = self._strength(name, form)
            value = _BARE if strength is Strength.STRONG else _BARE_WORD
            if found := value.match(self._text, link.end()):
                self._read = found.end()
                return [(found.span("value"), strength)]
        return []

    def _strength(self, name: _Name, form: _Form) -> Strength:
        is_led = form.lead and form.lead.search(self._text, max(name.start - _REACH, 0), name.end)
        return name.strength if is_led else Strength.WEAK

    def _is_literal(self, name: _Name) -> bool:
        """Whether `name` is in a string, and not in an expression that the string holds."""
        string = self._string_around(name)
        before = self._text[max(string[0], name.start - _REACH) : name.start] if string else "{"
        return before.rfind("{") <= before.rfind("}")

    def _string_around(self, name: _Name) -> Offsets | None:
        text = self._text
        if name.end > self._line_end:
            end = text.find("\n", name.end)
            self._line_end = end if end >= 0 else len(text)
            found = _STRING.finditer(text, text.rfind("\n", 0, name.end) + 1, self._line_end)
            self._strings = [string.span() for string in found if string["closed"]]
        index = bisect(self._strings, (name.start, 0)) - 1
        return self._strings[index] if index >= 0 and self._strings[index][1] > name.end else None


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
