"""Choose the items that fit a packet's token budget. Every packet is made here."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from memex_v1.code import quoting
from memex_v1.knowledge.answers.packet import (
    QUOTED,
    TOKEN_BYTES,
    ContextPacket,
    Item,
    ItemGroup,
    size_of,
)

T = TypeVar("T")

BUDGET = 2_000  # tokens

_WORTH_STARTING = 200  # bytes more than its summary has


class Section(NamedTuple):
    """Candidate items, the best first. Each is only rendered when its turn comes."""

    title: str
    items: Iterable[Item]
    total: int


def section(
    title: str, things: Sequence[T], describe: Callable[[T], Item], most: int = 200, total: int = 0
) -> Section:
    return Section(title, map(describe, islice(things, most)), max(total, len(things)))


def fit(
    opening: str,
    sections: Sequence[Section],
    budget: int = BUDGET,
    closing: str = "",
    empty: str = "",
    in_full: float = 0,
) -> ContextPacket:
    """Fill a packet up to `budget`, from the sections in turn, so that none crowds out another.

    A share of it, `in_full`, goes to the full text of the first items, as does any that is left.
    """
    packet = ContextPacket(opening, [ItemGroup(each.title, each.total) for each in sections])
    packet.closing = closing if any(each.total for each in sections) else empty or closing
    while size_of(packet.text) > budget * TOKEN_BYTES and (packet.closing or packet.opening):
        packet.opening = packet.opening if packet.closing else packet.opening.rpartition(" ")[0]
        packet.closing = ""
    room = budget * TOKEN_BYTES - size_of(packet.text) - size_of(QUOTED) - 2
    full_text_room = int(room * in_full)
    turns = [(group, iter(each.items)) for group, each in zip(packet.groups, sections, strict=True)]
    while turns:
        group, items = turns.pop(0)
        if (item := next(items, None)) is None:
            continue
        heading = 0 if group.items else size_of(f"\n\n{group.title} (000 of {group.total:,}):")
        fuller = _fuller(item, min(full_text_room, room - heading))
        first_line = [item.quoted[0], "…"] if len(item.quoted) > 1 else list(item.quoted)
        versions = [fuller, item._replace(quoted=first_line)]
        if in_full and not packet.items:  # the best match in part is better than none
            versions += _without_provenance(item, room - heading)
        for version in versions:
            if heading + (cost := _cost(version)) <= room:
                room -= heading + cost
                full_text_room -= cost if fuller is not item else 0
                group.items.append(version)
                turns.append((group, items))
                break
    if not in_full:
        return packet
    for group in packet.groups:
        for at, item in enumerate(group.items):
            group.items[at] = _fuller(item, room + _cost(item))
            room -= _cost(group.items[at]) - _cost(item)
    return packet


def _fitting(lines: Sequence[str], room: int) -> list[str]:
    """Return as much of the lines' start as takes `room` bytes once it is quoted."""
    taken: list[str] = []
    for line in lines:
        if (cost := size_of(quoting.quote(line[:room], whole=True)) + 1) > room:
            while line and size_of(quoting.quote(line, whole=True)) + 1 > room:
                line = line[: min(len(line) * 9 // 10, max(room, 0))]
            return [*taken, line] if line else taken
        taken.append(line)
        room -= cost
    return taken


def _fuller(item: Item, room: int) -> Item:
    if not item.full or room <= 0 or item.quoted == item.full:
        return item
    lines = _fitting(item.full, room - size_of(f"{item.title}\n\n| …"))
    if lines == item.full:
        return item._replace(quoted=lines)
    cut = item._replace(quoted=[*lines, "…"])
    return cut if _cost(cut) > _cost(item) + _WORTH_STARTING else item


def _without_provenance(item: Item, room: int) -> list[Item]:
    bare = item._replace(provenance="", supersedes="")
    lines = _fitting(item.quoted[:1], room - size_of(f"{bare.title}\n…"))
    cut = [line if line in item.quoted else f"{line}…" for line in lines]
    return [bare._replace(quoted=cut)] if cut else []


def _cost(item: Item) -> int:
    return size_of(item.text) + 1
