"""The facts' events in SQLite, and the tables that index the facts folded from them."""

import json
import math
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from memex_v1.knowledge.model.fact import MEMEX, Fact, FactKind, recording_order
from memex_v1.knowledge.model.fact_events import FactEvent, fold
from memex_v1.knowledge.storage import shared
from memex_v1.knowledge.storage.protocol import Facet, FactFilter
from memex_v1.knowledge.storage.shared import EventsByFact, FactCache, by_fact, event_from_row
from memex_v1.knowledge.storage.sqlite.base import ONE_OF, PROJECT, SqliteBase, any_of, json_list
from memex_v1.knowledge.text.terms import terms
from memex_v1.repo.database import Database
from memex_v1.util.cache import Cache

_EVENT = "id, fact, verb, time, author, fields"
_FOLDED_BYTES = 3_000_000
_FREQUENT = 10  # facts that have a term
_SEARCHED = "fact_terms CROSS JOIN facts ON key = fact_terms.rowid"
_ANCHORED = f"key IN (SELECT fact_key FROM anchors WHERE project = {PROJECT} AND {{}})"
_TAGGED = f"key IN (SELECT fact_key FROM tags WHERE project = {PROJECT} AND tag = ?)"


class SqliteFacts(SqliteBase):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._folded = FactCache(_FOLDED_BYTES)
        self._frequent_terms: Cache[tuple[str, int], int] = Cache(5_000)

    def append(self, project: str, events: Sequence[FactEvent]) -> None:
        if not events:
            return
        key = self._project_key(project)
        rows = [(key, *event[:-1], json.dumps(event.fields)) for event in events]
        with self.database.transaction(durable=True):
            sql = f"INSERT OR IGNORE INTO acts (project, {_EVENT}) VALUES (?, ?, ?, ?, ?, ?, ?)"
            self.database.execute_many(sql, rows)
            histories = self._histories(project, {event.fact for event in events}).values()
            for fact in sorted(filter(None, map(fold, histories)), key=recording_order):
                self._index(key, fact)

    def _index(self, project: int, fact: Fact) -> None:
        row = _row(fact)
        updates = ", ".join(f"{column} = excluded.{column}" for column in row if column != "clock")
        [(key,)] = self.query(
            f"INSERT INTO facts (project, id, last_act, {', '.join(row)}) VALUES (?1, ?2, "
            f"(SELECT max(key) FROM acts WHERE project = ?1 AND fact = ?2){', ?' * len(row)}) "
            f"ON CONFLICT DO UPDATE SET {updates}, last_act = excluded.last_act, "
            "clock = max(excluded.clock, accessed) RETURNING key",
            *(project, fact.id, *row.values()),
        )
        paths, tags = (place.path for place in fact.places), map(str.casefold, fact.note.tags)
        for table, values in (("anchors", paths), ("tags", tags)):
            self.query(f"DELETE FROM {table} WHERE fact_key = ?", key)
            rows = [(project, value, key) for value in values]
            self.database.execute_many(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", rows)
        words = " ".join(terms(fact.searched))
        if self.query("SELECT terms FROM fact_terms WHERE rowid = ?", key) != [(words,)]:
            self.query("REPLACE INTO fact_terms (rowid, terms) VALUES (?, ?)", key, words)

    def events(self, project: str) -> list[FactEvent]:
        sql = f"SELECT {_EVENT} FROM acts WHERE project = {PROJECT} ORDER BY key"
        return list(map(event_from_row, self.query(sql, project)))

    def events_after(self, project: str, after: int, limit: int) -> list[tuple[int, FactEvent]]:
        sql = f"SELECT key, {_EVENT} FROM acts WHERE project = {PROJECT} AND key > ? ORDER BY key"
        rows = self.query(f"{sql} LIMIT ?", project, after, limit)
        return [(number, event_from_row(row)) for number, *row in rows]

    def activity(self, project: str, limit: int) -> list[FactEvent]:
        trusted = "(SELECT vouched FROM facts WHERE project = acts.project AND id = acts.fact)"
        sql = f"SELECT {_EVENT} FROM acts WHERE project = {PROJECT} AND author != ?"
        rows = self.query(f"{sql} AND {trusted} ORDER BY key DESC LIMIT ?", project, MEMEX, limit)
        return list(map(event_from_row, rows))

    def _histories(self, project: str, ids: Collection[str]) -> EventsByFact:
        sql = f"SELECT {_EVENT} FROM acts WHERE project = {PROJECT} AND fact {ONE_OF}"
        return by_fact(map(event_from_row, self.query(sql, project, json_list(ids))))

    def facts(self, project: str, where: FactFilter) -> list[Fact]:
        rows = self._select("id, last_act, 0, accesses, accessed", project, where)
        return self._folded.facts(rows, where.known, partial(self._histories, project))

    def ids(self, project: str, where: FactFilter) -> list[str]:
        return [id for (id,) in self._select("id", project, where)]

    def _select(self, columns: str, project: str, where: FactFilter) -> list[Any]:
        source, values = _selection(project, where)
        order = f"{'since' if where.latest else 'clock'} DESC, key DESC"
        order = order if where.terms is None else "bm25(fact_terms), key DESC"
        sql = f"SELECT {columns} FROM {source} ORDER BY {order} LIMIT ?"
        return self.query(sql, *values, where.limit)

    def count(self, project: str, where: FactFilter) -> int:
        source, values = _selection(project, where)
        return int(self.query(f"SELECT count(*) FROM {source}", *values)[0][0])

    def tally(self, project: str, where: FactFilter, facet: Facet) -> dict[str, int]:
        source, values = _selection(project, where)
        if facet == "tag":
            source = f"tags WHERE fact_key IN (SELECT key FROM {source})"
        sql = f"SELECT {facet}, count(*) FROM {source} GROUP BY 1 ORDER BY 2 DESC, 1"
        return {str(value): count for value, count in self.query(sql, *values) if value != ""}

    def frequencies(self, project: str, terms: Collection[str]) -> tuple[dict[str, int], int]:
        """Count each term's facts. A frequent one costs most, so is recounted only on growth."""
        [(total,)] = self.query("SELECT count(*) FROM facts")
        size_class = round(math.log(total + 1, 1.25))
        counts = {term: self._frequent_terms.get((term, size_class)) or 0 for term in terms}
        sql = f"SELECT term, doc FROM fact_vocabulary WHERE term {ONE_OF}"
        for term, count in self.query(sql, json_list([t for t in counts if not counts[t]])):
            counts[term] = count
            if count >= _FREQUENT:
                self._frequent_terms.add((term, size_class), count)
        return counts, total

    def changed(self, project: str, cursor: int, limit: int) -> list[tuple[str, int]]:
        sql = f"SELECT id, last_act FROM facts WHERE project = {PROJECT} AND last_act > ?"
        return self.query(f"{sql} ORDER BY last_act LIMIT ?", project, cursor, limit)

    def touch(self, project: str, ids: Collection[str], now: float) -> None:
        self.query(
            "UPDATE facts SET accesses = accesses + 1, accessed = ?, clock = max(clock, ?) "
            f"WHERE project = {PROJECT} AND id {ONE_OF}",
            *(now, now, project, json_list(ids)),
        )


def _row(fact: Fact) -> dict[str, object]:
    return shared.fact_columns(fact) | {
        "topic": fact.topic.casefold(),
        "since": fact.since.time,
        "recorded": fact.recorded,
        "clock": fact.confirmed,
        "digest": fact.digest if fact.kind is FactKind.NOTE else "",
    }


def _selection(project: str, where: FactFilter) -> tuple[str, list[object]]:
    filters = list(_filters(project, where))
    tables = "facts" if where.terms is None else _SEARCHED
    conditions = " AND ".join(str(sql) for sql, *_ in filters)
    return f"{tables} WHERE {conditions}", [value for _, *values in filters for value in values]


def _filters(project: str, where: FactFilter) -> Iterator[tuple[object, ...]]:
    # A plus keeps SQLite from walking all of a project, or of a kind, where a filter names a few.
    is_listed = (where.paths, where.under, where.tag) != (None, None, None)
    yield f"{'+' if is_listed else ''}project = {PROJECT}", project
    if not where.ended:
        yield ("live",)
    if where.trusted:
        yield ("vouched",)
    if where.terms is not None:
        yield "fact_terms MATCH ?", any_of(where.terms)
    if where.paths is not None:
        yield _ANCHORED.format(f"path {ONE_OF}"), project, json_list(where.paths)
    if where.under is not None:
        between = where.under, f"{where.under}\U0010ffff"
        yield _ANCHORED.format("path BETWEEN ? AND ?"), project, *between
    for column, values in (("id", where.ids), ("origin", where.origins)):
        if values is not None:
            yield f"{column} {ONE_OF}", json_list(values)
    if where.tag is not None:
        yield _TAGGED, project, where.tag.casefold()
    if where.importance:
        yield "importance >= ?", where.importance
    for column in ("kind", "severity", "topic", "area", "digest"):
        if (value := getattr(where, column)) is not None:
            yield f"{'' if where.ids is None else '+'}{column} = ?", value.casefold()
    bounds = {"since >=": where.after, "since <=": where.until, "recorded <=": where.known}
    yield from ((f"{test} ?", time) for test, time in bounds.items() if math.isfinite(time))
