"""The shape of a project, in the same few tokens however large it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from memex_v1.code import quoting
from memex_v1.code.languages import language_named
from memex_v1.knowledge import items
from memex_v1.knowledge.answers.briefing import fact_offers, title
from memex_v1.knowledge.areas import Area, is_test
from memex_v1.knowledge.graph.rows import PACKAGE, Module
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Item
from memex_v1.knowledge.selector import offer, select

_BUDGET = 1_400


def overview(outlook: Outlook, area: Area) -> ContextPacket:
    graph = outlook.graph
    modules = [module for path, module in graph.modules.items() if area.has(path)]
    languages = Counter(m.language for m in modules if language_named(m.language)).most_common(5)
    size = ", ".join(f"{count:,} {language}" for language, count in languages) or "none"
    users = Counter(t.to_path for t in graph.ties if area.has(t.to_path) and not is_test(t.path))
    locks = Counter(node.path for node in graph.nodes("kind", PACKAGE) if area.has(node.path))
    offers = [
        offer("Parts", _folders(modules), lambda pair: _counted(*pair, "file"), 12),
        offer(
            "Most depended on", users.most_common(), lambda pair: _counted(*pair, "dependant"), 8
        ),
        offer("Locked dependencies", locks.most_common(), lambda p: _counted(*p, "package"), 3),
        *fact_offers(outlook, area, [], most=4),
    ]
    opening = f"{title(outlook, area)}, {items.vantage(outlook)}. Files: {size}."
    return select(opening, offers, _BUDGET)


def _counted(path: str, count: int, noun: str) -> Item:
    return Item(f"{quoting.name(path)}: {quoting.counted(count, noun)}", paths=[path])


def _folders(modules: Sequence[Module]) -> list[tuple[str, int]]:
    """At the first depth where no one folder holds most of the files."""
    folders: Counter[str] = Counter()
    for depth in range(1, 8):
        parts = (module.path.split("/")[:-1][:depth] for module in modules)
        folders = Counter("/".join(names or ["."]) + "/" for names in parts)
        if max(folders.values(), default=0) * 2 <= len(modules):
            break
    return folders.most_common()
