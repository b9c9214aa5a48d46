"""Find the code that a note is about."""

import re
from collections.abc import Iterable
from itertools import chain

from memex_v1.knowledge.model.fact import Anchor
from memex_v1.knowledge.model.rows import Place, enclosing
from memex_v1.knowledge.query.lookup import path_of, places_named
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.text.sentences import names_in

ANCHORS = 12

_READ, _NAMES = 20_000, 60  # characters, and names among them that are looked for
_SORT = "(?:function|method|class|helper|constant)"
_CALLED = re.compile(rf"\b(?=(\w+) {_SORT}\b)|\b{_SORT} (\w+)")
_WORD = re.compile(r"\w{4,}")


def anchors_of(view: ProjectView, text: str, module: str) -> tuple[Anchor, ...]:
    """Anchor to the innermost code that is named, since any edit outdates a whole file's anchor."""
    text, within = text[:_READ], path_of(view, module)
    called = [before or after for before, after in _CALLED.findall(text)][:ANCHORS]
    names = [*names_in(text, most=_NAMES), *called, *([] if within else names_in(module))]
    places = [*places_named(view, names), *([Place(within)] if within else [])]
    # Beside a file's name, a plain word or an ambiguous one is enough for a symbol of that file.
    words = {*_WORD.findall(text), *(name.rpartition(".")[2] for name in names)}
    files = [p.path for p in places if not p.name and view.graph.module(p.path)]
    nodes = chain.from_iterable(map(view.graph.nodes_of, files[:3]))
    places += (n.place for n in nodes if n.kind in ("function", "class") and n.leaf in words)
    places = [place for place in places if not (place.name and view.is_hidden(place.path))]
    outer = {each for place in places for each in enclosing(place) if each != place}
    innermost = [place for place in dict.fromkeys(places) if place not in outer]
    return tuple(map(view.code.anchor, innermost[:ANCHORS]))


def merged_anchors(anchors: Iterable[Anchor], prevailing: Iterable[Anchor]) -> tuple[Anchor, ...]:
    return tuple({anchor.place: anchor for anchor in chain(anchors, prevailing)}.values())[:ANCHORS]
