"""Whatever is done to both stores, they give the same answers, and a project moves between them."""

import json
import math
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import (
    MEMEX,
    Anchor,
    Ending,
    EndKind,
    Fact,
    FactKind,
    FactOrigin,
    Instant,
    digest_of,
)
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.model.note import LinkType, Note
from memex_v1.knowledge.model.rows import (
    CommitRow,
    Edge,
    FileGraph,
    GraphVersion,
    HistoryStep,
    ModuleRow,
    Node,
    Relation,
)
from memex_v1.knowledge.storage.archive import ROW_TYPES, IdleFilter
from memex_v1.knowledge.storage.protocol import FactFilter, Usage
from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from memex_v1.knowledge.text.terms import terms
from memex_v1.knowledge.transfer import exporting
from tests.transfer.helpers import add, exported, imported
from tests.transfer.test_transfer import extend

of = st.sampled_from
IDS = [f"n-000000000{number}" for number in range(4)]
PATHS, NAMES = ["a.py", "pkg/b.py", "pkg/ç.py"], ["", "f", "A.F"]
WORDS = ["Money", "money", "taxes due", "価格", "Straße", ""]
TERMS = terms(" ".join(WORDS))
_projects = (f"project-{number}" for number in count())


def made(sort, *fields):
    """`builds` would make up the other fields of a named tuple too."""
    return st.tuples(*fields).map(lambda values: sort(*values))


ids, paths, names, words, times = of(IDS), of(PATHS), of(NAMES), of(WORDS), st.integers(0, 9)
anchors = st.lists(made(Anchor, paths | st.just("pkg/"), names), max_size=2).map(tuple)
notes = made(Note, words, st.integers(1, 5), of(["working", "semantic"]), words, st.lists(words))
facts = st.builds(
    Fact,
    *(
        ids,
        of(FactKind),
        of([FactOrigin.AGENT, FactOrigin.COMMIT]),
        of(WORDS[:-1]),
        of(["Ann", MEMEX]),
    ),
    *(made(Instant, times), times),
    topic=words,
    severity=of(["", "high"]),
    supersedes=st.just("") | ids,
    anchors=anchors,
    note=notes,
)


def acts_of(verb, **fields):
    return st.builds(fact_events.new_event, ids, st.just(verb), times, of(["Bo", MEMEX]), **fields)


links = st.tuples(of(LinkType), ids, st.booleans())
acts = st.one_of(
    acts_of(EventType.VALIDATE, anchors=anchors),
    acts_of(EventType.REVISE, to=st.dictionaries(of(["text", "area", "topic"]), words, min_size=1)),
    acts_of(EventType.FOLLOW, old=st.tuples(paths, names), new=st.tuples(paths, names)),
    acts_of(EventType.RELATE, link=links) | acts_of(EventType.UNRELATE, link=links),
    acts_of(EventType.MARK, mark=of(["", "outdated"])),
    acts_of(EventType.RESTORE),
    st.builds(
        fact_events.ending, ids, times, made(Ending, of(EndKind), made(Instant, times), words)
    ),
)


@st.composite
def parts(draw, path):
    version = draw(of("12"))
    nodes = [
        Node(path, name, "function", "def", draw(of("12")), draw(of(TERMS)))
        for name in sorted(draw(st.sets(names)))
    ]
    edges = st.builds(Edge, of(Relation), st.just(path), names, paths | st.just(""), names)
    module = ModuleRow(path, version, "python", 9, {"f": [1, int(version)]})
    return FileGraph(module, nodes, sorted(draw(st.sets(edges, max_size=3))))


batches = st.fixed_dictionaries({}, optional={path: st.none() | parts(path) for path in PATHS})
commits = st.builds(CommitRow, of("abc"), times, words, words, st.lists(paths, max_size=2))


def cut_short(store, project, step, batch):
    def batches():
        yield batch
        raise InterruptedError

    with pytest.raises(InterruptedError):
        store.extend(project, step, batches())


DEEDS = {  # what each does at a time, and with what
    "state": (
        lambda s, p, now, x: s.append(p, list(map(fact_events.statement, x))),
        st.lists(facts),
    ),
    "act": (lambda s, p, now, x: s.append(p, x), st.lists(acts, min_size=1, max_size=4)),
    "touch": (lambda s, p, now, x: s.touch(p, x, now), st.lists(ids, max_size=3)),
    "erase": (lambda s, p, now, x: s.erase(p, x, IdleFilter(8, 4)), st.lists(ids, max_size=3)),
    "extend": (
        lambda s, p, now, x: s.extend(p, HistoryStep("c", now, now, "k", "r"), [x]),
        batches,
    ),
    "cut": (lambda s, p, now, x: cut_short(s, p, HistoryStep("c", now, now, "k", "r"), x), batches),
    "rewind": (lambda s, p, now, x: s.rewind(p, x, now), times),
    "commit": (lambda s, p, now, x: s.add_commits(p, x, now), st.lists(commits, max_size=3)),
    "drop": (lambda s, p, now, x: s.drop_commits(p, x, now), st.sets(of("abc"))),
    "put": (lambda s, p, now, x: s.put_meta(p, {f"my {x}": [now]}), words),
    "use": (lambda s, p, now, x: s.add_usage(p, Usage("2026-01-01", x, "c", 1, 2, 3)), words),
}
deeds = of([*DEEDS, "extend", "extend", "act", "act"]).flatmap(
    lambda name: st.tuples(st.just(name), DEEDS[name][1])
)
WISHES = {
    "ids": st.lists(ids),
    "kind": of(FactKind),
    "origins": st.lists(of(FactOrigin)),
    "trusted": st.just(True),
    "severity": st.just("high"),
    "paths": st.lists(paths),
    "under": of(["", "pkg/"]),
    "importance": st.integers(1, 5),
    "digest": words.map(digest_of),
    "terms": st.lists(of(TERMS)),
    "latest": st.just(True),
    **dict.fromkeys(["topic", "area", "tag"], words),
    **dict.fromkeys(["after", "until", "known", "limit"], times),
}
wishes = st.lists(of(list(WISHES)), max_size=2).flatmap(
    lambda chosen: st.builds(
        FactFilter, ended=st.booleans(), **{name: WISHES[name] for name in chosen}
    )
)


def of_facts(store, project, wishes):
    yield store.events(project), store.activity(project, 3), sorted(store.accesses(project))
    yield [id for id, _ in store.changed(project, 0, 9)], store.idle(project, IdleFilter(8, 4))
    yield store.all_meta(project), store.usage(project), store.frequencies(project, TERMS)
    yield [
        store.tally(project, FactFilter(), facet) for facet in ("tag", "area", "importance", "mark")
    ]
    for where in (FactFilter(ended=True), *wishes):
        yield store.count(project, where)
        if where.terms is None:
            yield store.facts(project, where)
        else:  # each ranks by its own variant of BM25
            yield sorted(store.ids(project, replace(where, limit=9)))


def of_graph(store, project, moments):
    yield store.has_graph(project), store.tip(project)
    yield {term: round(rarity, 9) for term, rarity in store.rarity(project, TERMS).items()}
    for at in (GraphVersion(project, *moment) for moment in [(math.inf, math.inf), *moments]):
        yield store.steps(project, at.known), store.node(at, "a.py", "f")
        yield store.commits(at, None, 2), store.commits(at, "a.py", 9)
        for rows in (
            *(store.modules(at), store.modules(at, PATHS[1:]), store.file_edges(at)),
            *(store.nodes(at, "leaf", ["f"], 99), store.nodes(at, "version", ["2"], 99)),
            *(store.nodes(at, "path", PATHS[:2], 99), store.matching(at, TERMS[:2], 99)),
            *(store.edges_from(at, "a.py"), store.edges_to(at, "a.py", "f")),
        ):
            yield sorted(rows)


def lines_of(store, project):
    """Rows that were added together are in no set order."""
    rows = [dict(row) for sort in ROW_TYPES for row in store.rows(project, sort)]
    times = {"valid_from", "valid_to", "recorded_from", "recorded_to"}
    floated = [{k: float(v) if k in times and v else v or 0 for k, v in r.items()} for r in rows]
    return sorted(map(json.dumps, floated))


@contextmanager
def sqlite():
    with TemporaryDirectory() as home, closing(SqliteStore.open(Path(home))) as store:
        yield store


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],  # to shrink would take many minutes
        suppress_health_check=list(HealthCheck),
    )


histories = st.tuples(
    st.lists(facts, min_size=2, max_size=4), st.lists(deeds, min_size=5, max_size=9)
).map(lambda both: [("state", both[0]), *both[1]])


def play(store, project, history):
    return [DEEDS[name][0](store, project, now, x) for now, (name, x) in enumerate(history, 1)]


@seeded(30)
@given(
    histories,
    st.lists(wishes, min_size=6, max_size=6),
    st.lists(st.tuples(times, times), min_size=2, max_size=2),
)
def test_both_stores_give_the_same_answers(store, history, wishes, moments):
    def answers(store):
        yield play(store, project, history)
        yield from of_facts(store, project, wishes)
        yield from of_graph(store, project, moments)
        yield lines_of(store, project)

    project = next(_projects)
    with sqlite() as other:
        for ours, theirs in zip(answers(store), answers(other), strict=True):
            assert ours == theirs


@seeded(10)
@given(histories)
def test_a_project_moves_to_neo4j_and_back_whole(store, history):
    project, moments = next(_projects), [(3, 5), (7, 5)]
    with sqlite() as first, sqlite() as last:
        play(first, project, history)
        imported(store, data := exported(first, project))
        imported(last, exported(store, project))
        assert exported(store, project) == exported(last, project) == data
        assert [*of_facts(store, project, [])] == [*of_facts(last, project, [])]
        assert [*of_graph(store, project, moments)] == [*of_graph(first, project, moments)]


def test_an_export_is_of_one_moment(store, second_store):
    def write(line):
        lines.append(line)
        if len(lines) == 3:  # the project's first
            add(second_store, "later")
            second_store.put_meta("p", {"reviewed": 2})
            extend(second_store, 3, "later")

    add(store, "first"), extend(store, 1), store.put_meta("p", {"reviewed": 1})
    before, lines = exported(store), []
    exporting.export({"p": store}, True, SimpleNamespace(write=write))
    assert b"".join(lines) == before != exported(store)
