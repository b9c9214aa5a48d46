"""Choose what goes into a packet. Every tool and hook that tells of the project comes here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from memex_v1.knowledge.packet import QUOTED, ContextPacket, Group, Item, size_of, tokens

T = TypeVar("T")

BUDGET = 2_000  # tokens


class Offer(NamedTuple):
    """Items in the order of their worth. One is only made when its turn comes."""

    title: str
    items: Iterable[Item]
    total: int


def offer(
    title: str, things: Sequence[T], describe: Callable[[T], Item], most: int = 200, total: int = 0
) -> Offer:
    return Offer(title, map(describe, islice(things, most)), max(total, len(things)))


def select(
    opening: str, offers: Sequence[Offer], budget: int = BUDGET, closing: str = "", empty: str = ""
) -> ContextPacket:
    """The offers take turns, so that a long one crowds out no other. `budget` is never exceeded."""
    packet = ContextPacket(opening, [Group(each.title, each.total) for each in offers])
    packet.closing = closing if any(each.total for each in offers) else empty or closing
    while tokens(size_of(packet.text)) > budget and (packet.closing or packet.opening):
        packet.opening = packet.opening if packet.closing else packet.opening.rpartition(" ")[0]
        packet.closing = ""
    spent = size_of(packet.text) + size_of(QUOTED) + 2
    turns = [(group, iter(each.items)) for group, each in zip(packet.groups, offers, strict=True)]
    while turns:
        group, items = turns.pop(0)
        if (item := next(items, None)) is None:
            continue
        heading = "" if group.items else f"\n\n{group.title} (000 of {group.total:,}):"
        for version in (item, item._replace(quoted=_start_of(item.quoted))):
            if tokens(spent + (cost := size_of(heading + version.text) + 1)) <= budget:
                spent += cost
                group.items.append(version)
                turns.append((group, items))
                break
    return packet


def _start_of(lines: Sequence[str]) -> list[str]:
    return [lines[0], "…"] if len(lines) > 1 else list(lines)
