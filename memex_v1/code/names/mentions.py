"""Find the names that a text mentions outside its comments, without a grammar."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from memex_v1.code.lines import split
from memex_v1.code.names.spelling import key_of, route_keys, without_accessor

# Each form may lack its end, so that none is searched for twice.
_STRINGS = r"""(?P<long>"{3}(?s:.*?)(?:"{3}|\Z)|'{3}(?s:.*?)(?:'{3}|\Z))
    | "(?:[^"\\\n]|\\.)*"? | (?<!\w\w)'(?:[^'\\\n]|\\.)*'? | `[^`]*`?"""
_HASH = r"(?<!\S)\#(?=[\s#!]).* | ^\#(?![\[{]).*"
_SLASH = r"(?<![^\s;,{])//.* | (?<![^\s{(])/\*(?s:.*?)(?:\*/|\Z)"
_TAGS = r"<!--(?s:.*?)(?:-->|\Z) | (?:(?<!\$)\{\#\ |<%\#|\{\{!|\{\{--).*"
_WITH_DOCSTRINGS = ".py .pyi .ipynb .ex .exs .graphql .graphqls .gql"
# By suffix. Any other file may have most forms.
_COMMENTS = {
    **dict.fromkeys(f"{_WITH_DOCSTRINGS} .rb .sh .bash .zsh .yaml .yml .toml .mk".split(), _HASH),
    **dict.fromkeys((".sql", ".lua"), rf"--.* | {_SLASH}"),
}
_RUN = re.compile(r"\w+(?:[-.:]\w+)*")  # `order.buyer_name`, `cart:updated`, `cart-total`
_NAME = re.compile(r"\w+(?:-\w+)*")
_WORD = re.compile(r"\w+")
_LOOKUP = re.compile(r"(?<=[^\W_])__(?=[^\W_])")
_URL = re.compile(  # a host with a domain is someone else's
    r"""(?:["'`}]|://(?:[\w-]+|[\d.]+)(?::\d+)?|\s(?=/\w))((?:/(?:[\w.:%*-]|[$#{]?\{[^{}/]*\}\}?|<[^<>/]*>)*)+)"""
    r"""(["'`]\s*\+)?"""
)
_QUOTES = "\"'`"
_IN_CODE, _IN_NAME, _IN_SENTENCE = "cns"
_CONTEXT = 60  # characters on either side of a mention
_MAX_LINE = 2_000  # characters; a longer line is minified, or data


class Mention(NamedTuple):
    name: str
    keys: frozenset[str]  # of the definitions that it may mean
    row: int
    before: str  # the text on either side, within its line
    after: str
    is_quoted: bool = False
    in_sentence: bool = False  # its string has spaces
    is_part: bool = False  # of a lookup, as in `buyer_name__icontains`
    lead: str = ""  # the word before it, or before its string: `var` in `var.region`

    @property
    def words(self) -> Set[str]:
        """Its keys, as `keys_in` gives them."""
        return keys_in([self.name]) if "/" in self.name else self.keys

    @property
    def is_attribute(self) -> bool:
        return self.before.endswith((".", "->", "::")) and not self.before.endswith("..")

    @property
    def is_called(self) -> bool:
        return self.after.startswith("(")

    @property
    def is_whole_string(self) -> bool:
        return bool(self.after) and self.after[0] in _QUOTES and self.before[-1:] == self.after[0]

    @property
    def is_label(self) -> bool:
        """Whether it names an argument or an object's key."""
        follows = self.before.rstrip()[-1:] in ("", "(", "{", ",")
        return follows and bool(re.match(r"=(?!=)|:(?![:=])", self.after))


class Code(NamedTuple):
    """A text without its comments and docstrings."""

    lines: list[str]
    places: list[str]  # for each character, whether it is in code, a name or a sentence


def code_of(path: str, text: str) -> Code:
    return _code_of(posixpath.splitext(path)[1], text)


@lru_cache(maxsize=16)
def _code_of(suffix: str, text: str) -> Code:
    comments = _COMMENTS.get(suffix, f"{_HASH} | {_SLASH} | {_TAGS}")
    pattern = rf"""(?mx) (?=[-\#/<{{"'`]) (?: (?P<comment>{comments}) | {_STRINGS} )"""
    code: list[str] = []
    places: list[str] = []
    end, last = 0, ""
    for match in re.finditer(pattern, text):
        between, found, end = text[end : match.start()], match[0], match.end()
        last = "," if between.strip() == ":" else between.rstrip()[-1:] or last  # after a key
        starts_line = "\n" in between and not between.rpartition("\n")[2].strip(" \tr")
        may_document = match["long"] and suffix in _WITH_DOCSTRINGS.split()
        is_docstring = may_document and (
            between.endswith("doc ") or not last or (starts_line and last not in "(,=[")
        )
        if match["comment"] or is_docstring:
            found = _filled(found, " ")
        place = _IN_SENTENCE if " " in found or "\n" in found else _IN_NAME
        code += between, found
        places += _filled(between, _IN_CODE), _filled(found, place)
    lines = split("".join([*code, text[end:]]))
    return Code(
        [line if len(line) <= _MAX_LINE else "" for line in lines],
        split("".join([*places, _filled(text[end:], _IN_CODE)])),
    )


def _filled(text: str, character: str) -> str:
    return "\n".join([character * len(line) for line in text.split("\n")])


def keys_in(lines: Iterable[str]) -> set[str]:
    """Return the keys of all words in these lines. It is quick, and rules most files out."""
    runs = set(_RUN.findall(" ".join({piece for line in lines for piece in line.split()})))
    text = " ".join(runs)
    names = {*_NAME.findall(text), *_WORD.findall(_LOOKUP.sub(" ", text))}
    return set(map(key_of, {*runs, *names, *map(without_accessor, names)})) - {""}


def find_mentions(path: str, text: str, rows: Iterable[int], wanted: Set[str]) -> Iterator[Mention]:
    """Yield the mentions in these rows that have a word with one of the `wanted` keys."""
    code = code_of(path, text)
    for row in rows:
        line, places = code.lines[row], code.places[row]
        for start, name, is_part in _names(line, places):
            if not (keys := _keys_of(name)).isdisjoint(wanted):
                before, end = line[max(start - _CONTEXT, 0) : start], start + len(name)
                where = places[start] != _IN_CODE, places[start] == _IN_SENTENCE, is_part
                after = line[end : end + _CONTEXT]
                yield Mention(name, keys, row, before, after, *where, _lead(before))
        for url in _URL.finditer(line) if "/" in line else ():
            route = f"{url[1]}*" if url[2] and url[1].endswith("/") else url[1]
            if keys_in([route]) & wanted:
                yield Mention(url[1], frozenset(route_keys(route)), row, "", "", is_quoted=True)


def has_mention(path: str, text: str, name: str, rows: Sequence[int] = ()) -> bool:
    """Whether a name is mentioned in these rows, or in any."""
    rows = rows or [row for row, line in enumerate(split(text)) if name in line]
    return any(each.name == name for each in find_mentions(path, text, rows, {key_of(name)}))


@lru_cache(maxsize=4096)
def _keys_of(name: str) -> frozenset[str]:
    return frozenset({key_of(name), key_of(without_accessor(name))} - {""})


def _names(line: str, places: str) -> Iterator[tuple[int, str, bool]]:
    """Yield each name with its column, and whether it is part of a lookup."""
    for run in _RUN.finditer(line):
        is_one = places[run.start()] != _IN_CODE or ":" in run[0] or line[run.start() - 1] == "/"
        if is_one and not _NAME.fullmatch(run[0]):
            yield run.start(), run[0], False
        for name in _NAME.finditer(line, *run.span()):
            yield (start := name.start()), name[0], False
            for part in parts if len(parts := _LOOKUP.split(name[0])) > 1 else ():
                yield start, part, True
                start += len(part) + 2


def _lead(before: str) -> str:
    if before.endswith(("$", "${", "$(")):
        return "$"
    if attribute := re.search(r"""(\w+)=["'][\w -]*$""", before):
        return attribute[1]
    return "".join(_WORD.findall(before)[-1:])
