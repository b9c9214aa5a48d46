"""Acts, and the tables that index the facts that they add up to."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from memex_v1.knowledge.facts.model import Act, Fact, fold
from memex_v1.knowledge.sqlite.tables import ONE_OF, PROJECT, Tables, any_of, packed
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.terms import terms
from memex_v1.repo.cache import Cache

_ACT = "id, fact, verb, time, author, fields"
_FOLDED_BYTES = 3_000_000
_ANCHORED = f"key IN (SELECT fact_key FROM anchors WHERE project = {PROJECT} AND {{}})"


class FactTables(Tables):
    @cached_property
    def _folded(self) -> Cache[tuple[int, float], Fact]:
        """By its last act and when it was known, which is all that a sum of acts depends on."""
        return Cache(_FOLDED_BYTES, lambda fact: 1_000 + len(fact.text) + len(fact.rationale))

    def append(self, project: str, acts: Sequence[Act]) -> None:
        if not acts:
            return
        key = self._key(project)
        rows = [(key, *act[:-1], json.dumps(act.fields)) for act in acts]
        with self.database.transaction(durable=True):
            sql = f"INSERT OR IGNORE INTO acts (project, {_ACT}) VALUES (?, ?, ?, ?, ?, ?, ?)"
            self.database.each(sql, rows)
            for history in self._histories(project, {act.fact for act in acts}).values():
                if fact := fold(history):
                    self._index(key, fact)

    def _index(self, project: int, fact: Fact) -> None:
        [(key,)] = self.query(
            "INSERT INTO facts (project, id, kind, origin, vouched, severity, topic, live, since, "
            "recorded, clock, last_act) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
            "(SELECT max(key) FROM acts WHERE project = ?1 AND fact = ?2)) ON CONFLICT DO UPDATE "
            "SET vouched = excluded.vouched, live = excluded.live, last_act = excluded.last_act, "
            "clock = max(excluded.clock, accessed) RETURNING key",
            *(project, fact.id, fact.kind, fact.origin, fact.is_vouched, fact.severity),
            *(fact.topic.casefold(), not fact.ending, fact.since.time, fact.recorded),
            fact.confirmed,
        )
        anchors = [(project, place.path, key) for place in fact.places]
        self.database.each("INSERT OR IGNORE INTO anchors VALUES (?, ?, ?)", anchors)
        words = " ".join(terms(fact.searched))
        self.query("REPLACE INTO fact_terms (rowid, terms) VALUES (?, ?)", key, words)

    def acts(self, project: str) -> list[Act]:
        sql = f"SELECT {_ACT} FROM acts WHERE project = {PROJECT} ORDER BY key"
        return list(map(_act, self.query(sql, project)))

    def _histories(self, project: str, ids: Collection[str]) -> dict[str, list[Act]]:
        histories: dict[str, list[Act]] = {}
        sql = f"SELECT {_ACT} FROM acts WHERE project = {PROJECT} AND fact {ONE_OF}"
        for act in map(_act, self.query(sql, project, packed(ids))):
            histories.setdefault(act.fact, []).append(act)
        return histories

    def facts(self, project: str, wanted: Wanted) -> list[Fact]:
        source, values = _selection(project, wanted)
        order = "clock DESC, key DESC" if wanted.terms is None else "rank"
        sql = f"SELECT id, last_act, accesses, accessed FROM {source} ORDER BY {order} LIMIT ?"
        rows = self.query(sql, *values, wanted.limit)
        found = {id: self._folded.get((last, wanted.known)) for id, last, _, _ in rows}
        unknown = [id for id, fact in found.items() if fact is None]
        histories = self._histories(project, unknown) if unknown else {}
        facts = []
        for id, last, accesses, accessed in rows:
            if fact := found[id] or fold(histories.get(id, ()), wanted.known):
                fact = fact if found[id] else self._folded.add((last, wanted.known), fact)
                fact.accesses, fact.accessed = accesses, accessed
                facts.append(fact)
        return facts

    def count(self, project: str, wanted: Wanted) -> int:
        source, values = _selection(project, wanted)
        return int(self.query(f"SELECT count(*) FROM {source}", *values)[0][0])

    def touch(self, project: str, ids: Collection[str], now: float) -> None:
        self.query(
            "UPDATE facts SET accesses = accesses + 1, accessed = ?, clock = max(clock, ?) "
            f"WHERE project = {PROJECT} AND id {ONE_OF}",
            *(now, now, project, packed(ids)),
        )


def _act(row: Sequence[str]) -> Act:
    return Act._make((*row[:-1], json.loads(row[-1])))


def _selection(project: str, wanted: Wanted) -> tuple[str, list[object]]:
    filters = list(_filters(project, wanted))
    tables = (
        "facts" if wanted.terms is None else "fact_terms CROSS JOIN facts ON key = fact_terms.rowid"
    )
    conditions = " AND ".join(str(sql) for sql, *_ in filters)
    return f"{tables} WHERE {conditions}", [value for _, *values in filters for value in values]


def _filters(project: str, wanted: Wanted) -> Iterator[tuple[object, ...]]:
    yield f"project = {PROJECT}", project
    if not wanted.ended:
        yield ("live",)
    if wanted.vouched:
        yield ("vouched",)
    if wanted.terms is not None:
        yield "fact_terms MATCH ?", any_of(wanted.terms)
    if wanted.paths is not None:
        yield _ANCHORED.format(f"path {ONE_OF}"), project, packed(wanted.paths)
    if wanted.under is not None:
        between = wanted.under, f"{wanted.under}\U0010ffff"
        yield _ANCHORED.format("path BETWEEN ? AND ?"), project, *between
    for column, values in (("id", wanted.ids), ("origin", wanted.origins)):
        if values is not None:
            yield f"{column} {ONE_OF}", packed(values)
    topic = wanted.topic and wanted.topic.casefold()
    for column, value in (("kind", wanted.kind), ("severity", wanted.severity), ("topic", topic)):
        if value is not None:
            yield f"{column} = ?", value
    bounds = {"since >=": wanted.after, "since <=": wanted.until, "recorded <=": wanted.known}
    yield from ((f"{test} ?", time) for test, time in bounds.items() if math.isfinite(time))
