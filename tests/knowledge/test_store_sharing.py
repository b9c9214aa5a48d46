"""The contract of a store, continued: what lets several processes share one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import MEMEX, FactOrigin
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.model.rows import CommitRow, GraphVersion
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.protocol import FactFilter, Usage
from tests.knowledge.test_store import NOW, callees, decision, part, step


def stated(*ids, **fields):
    return [fact_events.statement(replace(decision(id), **fields)) for id in ids]


def test_arrivals_are_read_from_a_cursor_and_each_comes_once(store):
    store.append("p", stated("d-2", "d-1"))
    store.append("q", stated("d-9"))
    store.append("p", stated("d-1", "d-3", "d-3"))
    [(_, first), (cursor, second)] = store.events_after("p", 0, 2)
    [(last, third)] = store.events_after("p", cursor, 9)
    assert [first.id, second.id, third.id] == ["d-2", "d-1", "d-3"]
    assert store.events_after("p", last, 9) == []
    store.purge("p")
    store.append("p", stated("d-4"))
    assert [act.id for _, act in store.events_after("p", last, 9)] == ["d-4"]


def test_a_reader_of_arrivals_misses_none_while_others_write(store, second_store):
    def write(writer):
        for number in range(8):
            (store, second_store)[writer % 2].append("p", stated(f"d-{writer}{number}", "d-all"))
            store.touch("p", ["d-all"], 5)
            second_store.add_usage("p", Usage("2026-01-01", "tool", "client", 1, 0, 0))

    seen, cursor, is_over = [], 0, False
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, writer) for writer in range(4)]
        while not is_over:
            is_over = all(writer.done() for writer in writers)
            for cursor, act in second_store.events_after("p", cursor, 99):  # noqa: B020, B007
                seen.append(act.id)
    assert [writer.exception() for writer in writers] == [None] * 4
    assert seen == [act.id for act in store.events("p")] and len(seen) == len(set(seen)) == 33
    assert (store.accesses("p"), store.usage("p")[0].calls) == ([("d-all", 32, 5)], 32)


def test_an_append_is_all_or_none(store):
    broken = fact_events.new_event("d-1", EventType.FOLLOW, 2, "Ann")
    with pytest.raises(KeyError):
        store.append("p", [*stated("d-2", "d-1"), broken])
    assert (store.events("p"), store.count("p", FactFilter())) == ([], 0)


def test_writes_that_are_made_together_are_undone_together(store, second_store):
    with pytest.raises(KeyboardInterrupt), store.writing():
        store.append("p", stated("d-1"))
        store.put_meta("p", {"mark": 1})
        assert (store.ids("p", FactFilter()), second_store.ids("p", FactFilter())) == (["d-1"], [])
        raise KeyboardInterrupt
    assert (store.projects(), store.events("p"), store.all_meta("p")) == ([], [], {})


def test_activity_is_what_people_and_agents_did(store):
    store.append("p", stated("d-1") + stated("d-2", "d-3", origin=FactOrigin.COMMIT))
    store.append("p", [fact_events.new_event("d-1", EventType.MARK, 2, MEMEX, mark="outdated")])
    store.append("p", [fact_events.new_event("d-3", EventType.VALIDATE, 3, "Ann")])
    deeds = [(act.fact, act.verb) for act in store.activity("p", 9)]
    assert deeds == [("d-3", "validate"), ("d-3", "state"), ("d-1", "state")]
    assert [act.verb for act in store.activity("p", 1)] == ["validate"]


def test_what_another_process_changes_is_seen_at_once(store, second_store):
    def seen():
        facts, at = second_store.facts("p", FactFilter()), GraphVersion("p", NOW, NOW)
        commits = [commit.id for commit in second_store.commits(at, None, 9)]
        return (
            [fact.text for fact in facts],
            second_store.tip("p"),
            callees(second_store, 10, 100),
            commits,
        )

    assert seen() == ([], None, [], [])
    for text in "bc":  # the same times and ids, with other content
        store.append("p", stated("d-1", text=text))
        store.extend("p", step(10, 100), [{"a": part("a", text)}])
        assert seen() == ([text], step(10, 100), [text], [])
        store.add_commits("p", [CommitRow(text, 10, "Ann", "One", ["a"])], 100)
        assert seen()[-1] == [text]
        store.purge("p")
    assert seen() == ([], None, [], [])


def test_a_lock_keeps_out_only_those_who_want_the_same(store, second_store):
    has_it = threading.Event()

    def take(project, purpose):
        with second_store.lock(project, purpose):
            has_it.set()

    with ThreadPoolExecutor(1) as pool:
        with store.lock("p", "facts"):
            take("p", "project"), take("q", "facts")
            second_store.append("p", stated("d-1"))
            has_it.clear()
            pool.submit(take, "p", "facts")
            assert not has_it.wait(1)
        assert has_it.wait(30)


def test_a_name_has_one_key_in_force(store, second_store):
    store.check()
    old, new = (
        ApiKey("ann", KeyRole.ADMIN, ("a/*", "b"), "x", 1),
        ApiKey("ann", KeyRole.VIEWER, (), "y", 3),
    )
    assert [store.add_key(old), second_store.add_key(new)] == [True, False]
    assert (second_store.key("x"), second_store.key("y")) == (old, None)
    assert [store.revoke_key("ann", 2), store.revoke_key("ann", 4)] == [True, False]
    assert store.add_key(new) and not store.add_key(new._replace(name="bo"))
    assert second_store.keys() == [second_store.key("x"), new] == [old._replace(revoked=2), new]
    assert store.projects() == []
