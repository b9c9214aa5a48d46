"""Write projects as an export."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any, BinaryIO

from memex_v1.knowledge.storage.archive import ROW_TYPES
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.knowledge.storage.shared import compact_json
from memex_v1.knowledge.transfer import meta_rules

FORMAT = 2  # format 1 has the same fields, with values in its signatures and terms


def export(stores: Mapping[str, Store], with_graph: bool, file: BinaryIO) -> None:
    """Write these projects, each from its store. The same content gives the same bytes."""
    with ExitStack() as stack:
        for store in dict.fromkeys(stores.values()):
            stack.enter_context(store.reading())
        for type, fields in _lines(stores, with_graph):
            file.write(compact_json({"type": type, **fields}).encode() + b"\n")


def _lines(
    stores: Mapping[str, Store], with_graph: bool
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    yield "memex", {"format": FORMAT}
    for id, store in sorted(stores.items()):
        yield "project", {"id": id}
        yield from (("act", event._asdict()) for event in store.events(id))
        yield from (("access", access._asdict()) for access in sorted(store.accesses(id)))
        yield from (("usage", usage._asdict()) for usage in store.usage(id))
        for key, value in sorted(store.all_meta(id).items()):
            if value is not None and meta_rules.is_exported(key, with_graph):
                yield "mark", {"key": key, "value": value}
        if with_graph:
            for row_type in ROW_TYPES:
                yield from ((row_type, row) for row in store.rows(id, row_type))
    yield "end", {}
