"""Merge an export into a store: all of it or, whatever goes wrong, none."""

from __future__ import annotations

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
from memex_v1.knowledge.storage.archive import ROW_TYPES, AccessCount, ExportRow
from memex_v1.knowledge.storage.protocol import Store, Usage
from memex_v1.knowledge.transfer import meta_rules
from memex_v1.knowledge.transfer.export_reader import BadLine, ExportLine

_BATCH = 2_000  # rows


class ImportOutcome(NamedTuple):
    project: str
    facts: int  # these two are new
    events: int
    known: int  # acts that were there
    edited: list[str]  # facts that the store has with other text, which it keeps
    graph: Literal["taken", "kept", "absent"]
    masked: int  # lines


@dataclass
class _Cargo:
    """One project's checked lines. Its graph waits on the disk."""

    events: dict[str, FactEvent] = field(default_factory=dict)
    accesses: list[AccessCount] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    marks: list[tuple[str, Any]] = field(default_factory=list)
    batches: list[tuple[int, int]] = field(default_factory=list)  # where in the spool
    masked: int = 0


def merge(
    store_of: Callable[[str], Store],
    home: Path,
    lines: Iterable[ExportLine],
    into: str | None = None,
) -> list[ImportOutcome]:
    with TemporaryFile(dir=home) as file, ExitStack() as stack:
        spool = _Spool(file)
        cargoes = _unload(lines, spool, into)
        # No indexer may be between its look at the line and its write, nor a tool at the scratch.
        stores = {id: store_of(id) for id in sorted({id for id, _ in cargoes})}
        for id, store in stores.items():
            stack.enter_context(store.lock(id, "facts"))
            stack.enter_context(store.lock(id, "project"))
        for store in dict.fromkeys(stores.values()):
            stack.enter_context(store.writing())
        return [_merge(stores[id], id, cargo, spool) for id, cargo in cargoes]


class _Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def put(self, sort: str, rows: list[dict[str, Any]]) -> tuple[int, int]:
        return self._file.tell(), self._file.write(marshal.dumps((sort, rows)))

    def take(self, start: int, size: int) -> tuple[str, list[ExportRow]]:
        self._file.seek(start)
        sort, rows = marshal.loads(self._file.read(size))
        return sort, rows


def _unload(
    lines: Iterable[ExportLine], spool: _Spool, into: str | None
) -> list[tuple[str, _Cargo]]:
    cargoes: list[tuple[str, _Cargo]] = []
    for (type, _), run in groupby(lines, lambda line: (line.type, line.number // _BATCH)):
        batch = list(run)
        if type == "project":
            cargoes += [(line.fields["id"], _Cargo()) for line in batch]
            if into and len({id for id, _ in cargoes}) > 1:
                cause = "a second project begins, and --project takes one. Import without it"
                raise BadLine(batch[-1].number, f"{cause}, or export one project.")
            continue
        cargo = cargoes[-1][1]
        cargo.masked += sum(line.had_secret for line in batch)
        if type in ROW_TYPES:
            cargo.batches.append(spool.put(type, [line.fields for line in batch]))
        else:
            for line in batch:
                _add(cargo, line)
    return [(into or id, cargo) for id, cargo in cargoes]


def _add(cargo: _Cargo, line: ExportLine) -> None:
    match line.type:
        case "act":
            act = FactEvent(**line.fields)
            if cargo.events.setdefault(act.id, act) != act:
                cause = f"an earlier act has the id {quoting.name(act.id)} too"
                raise BadLine(line.number, f"{cause}. Give this one its own, or delete one.")
        case "access":
            cargo.accesses.append(AccessCount(**line.fields))
        case "usage":
            cargo.usage.append(Usage(**line.fields))
        case "mark":
            cargo.marks.append((line.fields["key"], line.fields["value"]))


def _merge(store: Store, project: str, cargo: _Cargo, spool: _Spool) -> ImportOutcome:
    ours = {act.id: act for act in store.events(project)}
    new = [act for act in cargo.events.values() if act.id not in ours]
    store.append(project, new)
    store.raise_accesses(project, cargo.accesses)
    _raise_usage(store, project, cargo.usage)

    had_graph = store.has_graph(project)
    takes_graph = bool(cargo.batches) and not had_graph
    for batch in cargo.batches if takes_graph else ():
        store.add_rows(project, *spool.take(*batch))
    for key, value in cargo.marks:
        if meta_rules.is_exported(key, takes_graph):
            store.put_meta(
                project, {key: meta_rules.merged(key, store.get_meta(project, key), value)}
            )
    if new and (ours or had_graph) and (harvested := store.get_meta(project, MINED_KEY)):
        # Facts that were mined at two commits have met. With no recipe, all are checked again.
        store.put_meta(project, {MINED_KEY: (harvested[0], ""), MOVED_KEY: None})

    return ImportOutcome(
        project,
        facts=sum(act.verb == EventType.STATE for act in new),
        events=len(new),
        known=len(cargo.events) - len(new),
        edited=[a.fact for a in cargo.events.values() if _words(a) != _words(ours.get(a.id, a))],
        graph="taken" if takes_graph else "kept" if cargo.batches else "absent",
        masked=cargo.masked,
    )


def _words(act: FactEvent) -> list[object]:
    """Two machines state one mined fact at different times, and with the anchors of those times."""
    return [act.fields.get(key) for key in ("text", "reason", "note", "to")]


def _raise_usage(store: Store, project: str, usages: Iterable[Usage]) -> None:
    """To the greater of each two counts, since their sum would grow with each import."""
    ours = {usage[:3]: usage[3:] for usage in store.usage(project)}
    for usage in usages:
        had = ours.get(usage[:3], (0, 0, 0))
        more = [max(new - old, 0) for new, old in zip(usage[3:], had, strict=True)]
        store.add_usage(project, Usage._make([*usage[:3], *more]))
