"""The contract of a store, continued: what lets several processes share one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.model import MEMEX, Origin, Verb
from memex_v1.knowledge.graph.rows import At, Commit
from memex_v1.knowledge.store import Usage, Wanted
from memex_v1.knowledge.team.keys import Key, Role
from tests.knowledge.test_store import NOW, callees, decision, part, step


def stated(*ids, **fields):
    return [model.statement(replace(decision(id), **fields)) for id in ids]


def test_arrivals_are_read_from_a_cursor_and_each_comes_once(store):
    store.append("p", stated("d-2", "d-1"))
    store.append("q", stated("d-9"))
    store.append("p", stated("d-1", "d-3", "d-3"))
    [(_, first), (cursor, second)] = store.arrivals("p", 0, 2)
    [(last, third)] = store.arrivals("p", cursor, 9)
    assert [first.id, second.id, third.id] == ["d-2", "d-1", "d-3"]
    assert store.arrivals("p", last, 9) == []
    store.purge("p")
    store.append("p", stated("d-4"))
    assert [act.id for _, act in store.arrivals("p", last, 9)] == ["d-4"]


def test_a_reader_of_arrivals_misses_none_while_others_write(store, twin):
    def write(writer):
        for number in range(8):
            (store, twin)[writer % 2].append("p", stated(f"d-{writer}{number}", "d-all"))
            store.touch("p", ["d-all"], 5)
            twin.add_usage("p", Usage("2026-01-01", "tool", "client", 1, 0, 0))

    seen, cursor, is_over = [], 0, False
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, writer) for writer in range(4)]
        while not is_over:
            is_over = all(writer.done() for writer in writers)
            for cursor, act in twin.arrivals("p", cursor, 99):  # noqa: B020, B007
                seen.append(act.id)
    assert [writer.exception() for writer in writers] == [None] * 4
    assert seen == [act.id for act in store.acts("p")] and len(seen) == len(set(seen)) == 33
    assert (store.accesses("p"), store.usage("p")[0].calls) == ([("d-all", 32, 5)], 32)


def test_an_append_is_all_or_none(store):
    broken = model.act("d-1", Verb.FOLLOW, 2, "Ann")
    with pytest.raises(KeyError):
        store.append("p", [*stated("d-2", "d-1"), broken])
    assert (store.acts("p"), store.count("p", Wanted())) == ([], 0)


def test_writes_that_are_made_together_are_undone_together(store, twin):
    with pytest.raises(KeyboardInterrupt), store.writing():
        store.append("p", stated("d-1"))
        store.put("p", {"mark": 1})
        assert (store.ids("p", Wanted()), twin.ids("p", Wanted())) == (["d-1"], [])
        raise KeyboardInterrupt
    assert (store.projects(), store.acts("p"), store.marks("p")) == ([], [], {})


def test_activity_is_what_people_and_agents_did(store):
    store.append("p", stated("d-1") + stated("d-2", "d-3", origin=Origin.COMMIT))
    store.append("p", [model.act("d-1", Verb.MARK, 2, MEMEX, mark="outdated")])
    store.append("p", [model.act("d-3", Verb.VALIDATE, 3, "Ann")])
    deeds = [(act.fact, act.verb) for act in store.activity("p", 9)]
    assert deeds == [("d-3", "validate"), ("d-3", "state"), ("d-1", "state")]
    assert [act.verb for act in store.activity("p", 1)] == ["validate"]


def test_what_another_process_changes_is_seen_at_once(store, twin):
    def seen():
        facts, at = twin.facts("p", Wanted()), At("p", NOW, NOW)
        commits = [commit.id for commit in twin.commits(at, None, 9)]
        return [fact.text for fact in facts], twin.tip("p"), callees(twin, 10, 100), commits

    assert seen() == ([], None, [], [])
    for text in "bc":  # the same times and ids, with other content
        store.append("p", stated("d-1", text=text))
        store.extend("p", step(10, 100), [{"a": part("a", text)}])
        assert seen() == ([text], step(10, 100), [text], [])
        store.add_commits("p", [Commit(text, 10, "Ann", "One", ["a"])], 100)
        assert seen()[-1] == [text]
        store.purge("p")
    assert seen() == ([], None, [], [])


def test_a_lock_keeps_out_only_those_who_want_the_same(store, twin):
    has_it = threading.Event()

    def take(project, purpose):
        with twin.lock(project, purpose):
            has_it.set()

    with ThreadPoolExecutor(1) as pool:
        with store.lock("p", "facts"):
            take("p", "project"), take("q", "facts")
            twin.append("p", stated("d-1"))
            has_it.clear()
            pool.submit(take, "p", "facts")
            assert not has_it.wait(1)
        assert has_it.wait(30)


def test_a_name_has_one_key_in_force(store, twin):
    store.check()
    old, new = Key("ann", Role.ADMIN, ("a/*", "b"), "x", 1), Key("ann", Role.VIEWER, (), "y", 3)
    assert [store.add_key(old), twin.add_key(new)] == [True, False]
    assert (twin.key("x"), twin.key("y")) == (old, None)
    assert [store.revoke_key("ann", 2), store.revoke_key("ann", 4)] == [True, False]
    assert store.add_key(new) and not store.add_key(new._replace(name="bo"))
    assert twin.keys() == [twin.key("x"), new] == [old._replace(revoked=2), new]
    assert store.projects() == []
