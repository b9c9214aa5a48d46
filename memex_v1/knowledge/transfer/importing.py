"""Merge an export into the stores: all of it or, if anything goes wrong, none."""

import marshal
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Literal, NamedTuple

from memex_v1.code import quoting
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.meta_keys import MINED_KEY, MOVED_KEY
from memex_v1.knowledge.storage.archive import ROW_TYPES, AccessCount
from memex_v1.knowledge.storage.protocol import Store, Usage
from memex_v1.knowledge.transfer import meta_rules
from memex_v1.knowledge.transfer.export_reader import BadLine, ExportLine

GraphOutcome = Literal["taken", "kept", "absent"]  # "kept": the store's own stays
_BATCH = 2_000  # rows


class ImportOutcome(NamedTuple):
    project: str
    facts: int  # these two are new
    events: int
    known: int  # events that were there already
    edited: list[str]  # facts that the store has with other text, which it keeps
    graph: GraphOutcome
    masked: int  # lines that had a secret


@dataclass
class _ProjectData:
    """One project's checked lines. Its graph rows wait in the spool, a temporary file."""

    events: dict[str, FactEvent] = field(default_factory=dict)
    accesses: list[AccessCount] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    meta: list[tuple[str, Any]] = field(default_factory=list)
    batches: list[tuple[str, int, int]] = field(default_factory=list)  # row type, start and size
    masked: int = 0


def merge(
    store_of: Callable[[str], Store],
    home: Path,
    lines: Iterable[ExportLine],
    into: str | None = None,
) -> list[ImportOutcome]:
    with TemporaryFile(dir=home) as spool, ExitStack() as stack:
        projects = _collect(lines, spool, into)
        # The locks keep out an indexer in mid-step, and the memory tool in mid-edit.
        stores = {id: store_of(id) for id in sorted({id for id, _ in projects})}
        for id, store in stores.items():
            stack.enter_context(store.lock(id, "facts"))
            stack.enter_context(store.lock(id, "project"))
        for store in dict.fromkeys(stores.values()):
            stack.enter_context(store.writing())
        return [_merge(stores[id], id, data, spool) for id, data in projects]


def _collect(
    lines: Iterable[ExportLine], spool: IO[bytes], into: str | None
) -> list[tuple[str, _ProjectData]]:
    projects: list[tuple[str, _ProjectData]] = []
    for (type, _), run in groupby(lines, lambda line: (line.type, line.number // _BATCH)):
        batch = list(run)
        if type == "project":
            projects += [(line.fields["id"], _ProjectData()) for line in batch]
            if into and len({id for id, _ in projects}) > 1:
                cause = "a second project begins, and --project takes one. Import without it"
                raise BadLine(batch[-1].number, f"{cause}, or export one project.")
            continue
        data = projects[-1][1]
        data.masked += sum(line.had_secret for line in batch)
        if type in ROW_TYPES:
            rows = marshal.dumps([line.fields for line in batch])
            data.batches.append((type, spool.tell(), spool.write(rows)))
        else:
            for line in batch:
                _add(data, line)
    return [(into or id, data) for id, data in projects]


def _add(data: _ProjectData, line: ExportLine) -> None:
    match line.type:
        case "act":
            event = FactEvent(**line.fields)
            if data.events.setdefault(event.id, event) != event:
                cause = f"an earlier act has the id {quoting.name(event.id)} too"
                raise BadLine(line.number, f"{cause}. Give this one its own, or delete one.")
        case "access":
            data.accesses.append(AccessCount(**line.fields))
        case "usage":
            data.usage.append(Usage(**line.fields))
        case "mark":
            data.meta.append((line.fields["key"], line.fields["value"]))


def _merge(store: Store, project: str, data: _ProjectData, spool: IO[bytes]) -> ImportOutcome:
    ours = {event.id: event for event in store.events(project)}
    new = [event for event in data.events.values() if event.id not in ours]
    known = [event for event in data.events.values() if event.id in ours]
    store.append(project, new)
    store.raise_accesses(project, data.accesses)
    _raise_usage(store, project, data.usage)

    had_graph = store.has_graph(project)
    takes_graph = bool(data.batches) and not had_graph
    graph: GraphOutcome = "kept" if data.batches else "absent"
    if takes_graph:
        graph = "taken"
        for row_type, start, size in data.batches:
            spool.seek(start)
            store.add_rows(project, row_type, marshal.loads(spool.read(size)))
    for key, value in data.meta:
        if meta_rules.is_exported(key, takes_graph):
            merged = meta_rules.merged(key, store.get_meta(project, key), value)
            store.put_meta(project, {key: merged})
    if new and (ours or had_graph) and (mined := store.get_meta(project, MINED_KEY)):
        # Facts that were mined at two commits have met. With no recipe, all are checked again.
        store.put_meta(project, {MINED_KEY: (mined[0], ""), MOVED_KEY: None})

    return ImportOutcome(
        project,
        facts=sum(event.verb == EventType.STATE for event in new),
        events=len(new),
        known=len(known),
        edited=[event.fact for event in known if _texts(event) != _texts(ours[event.id])],
        graph=graph,
        masked=data.masked,
    )


def _texts(event: FactEvent) -> list[object]:
    """Return what to compare. Times and anchors differ when two machines mine one fact."""
    return [event.fields.get(key) for key in ("text", "reason", "note", "to")]


def _raise_usage(store: Store, project: str, usages: Iterable[Usage]) -> None:
    """Raise each count to the greater of the two, since a sum would grow with each import."""
    ours = {usage[:3]: usage[3:] for usage in store.usage(project)}
    for usage in usages:
        had = ours.get(usage[:3], (0, 0, 0))
        more = [max(new - old, 0) for new, old in zip(usage[3:], had, strict=True)]
        store.add_usage(project, Usage._make([*usage[:3], *more]))
