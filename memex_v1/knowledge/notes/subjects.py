"""The code that a note is about."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

from memex_v1.errors import MemexError
from memex_v1.knowledge import areas
from memex_v1.knowledge.facts.model import Anchor
from memex_v1.knowledge.facts.recording import places_named
from memex_v1.knowledge.graph.rows import Place
from memex_v1.knowledge.mining.mined import names_in
from memex_v1.knowledge.outlook import Outlook, around

ANCHORS = 12

_READ, _NAMES = 20_000, 60  # characters, and names among them that are looked for
_SORT = "(?:function|method|class|helper|constant)"
_CALLED = re.compile(rf"\b(?=(\w+) {_SORT}\b)|\b{_SORT} (\w+)")
_WORD = re.compile(r"\w{4,}")


def anchors_of(outlook: Outlook, text: str, module: str) -> tuple[Anchor, ...]:
    """A file counts only if none of its symbols is named, or any edit there would outdate it."""
    text, within = text[:_READ], path_of(outlook, module)
    called = [before or after for before, after in _CALLED.findall(text)][:ANCHORS]
    names = [*names_in(text, most=_NAMES), *called, *([] if within else names_in(module))]
    places = [*places_named(outlook, names), *([Place(within)] if within else [])]
    # Beside a file's name, a plain word or an ambiguous one is enough for a symbol of that file.
    words = {*_WORD.findall(text), *(name.rpartition(".")[2] for name in names)}
    files = [p.path for p in places if not p.name and outlook.graph.module(p.path)]
    nodes = chain.from_iterable(map(outlook.graph.nodes_of, files[:3]))
    places += (n.place for n in nodes if n.kind in ("function", "class") and n.leaf in words)
    places = [place for place in places if not (place.name and outlook.is_closed(place.path))]
    outer = {each for place in places for each in around(place) if each != place}
    innermost = [place for place in dict.fromkeys(places) if place not in outer]
    return tuple(map(outlook.code.anchor, innermost[:ANCHORS]))


def joined(anchors: Iterable[Anchor], prevailing: Iterable[Anchor]) -> tuple[Anchor, ...]:
    return tuple({anchor.place: anchor for anchor in chain(anchors, prevailing)}.values())[:ANCHORS]


def path_of(outlook: Outlook, module: str) -> str | None:
    """A module that names no one file or folder is a label like any other."""
    with suppress(MemexError):
        return areas.path_to_anchor(outlook, module) if module else None
    return None
