"""Prune."""

import time

import pytest

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import MEMEX, Ending, EndKind, FactKind, Instant
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.storage.archive import IdleFilter
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.transfer import pruning
from tests.transfer.helpers import add, texts

USES = {
    "looked up": lambda store, id, now: store.touch("p", [id], now),
    "confirmed": lambda store, id, now: act(store, id, EventType.CORROBORATE, now),
    "revised": lambda store, id, now: act(store, id, EventType.REVISE, now, to={"area": "tax"}),
    "restored": lambda store, id, now: act(store, id, EventType.RESTORE, now),
    "raised": lambda store, id, now: act(store, id, EventType.REVISE, 2, to={"importance": 3}),
}


def act(store, id, verb, time, author="Ann", **fields):
    store.append("p", [fact_events.new_event(id, verb, time, author, **fields)])


def test_only_old_unimportant_notes_go_and_a_dry_run_lists_them(store, run):
    now = time.time()
    live, marked, ended = (add(store, text, importance=2) for text in ["live", "marked", "ended"])
    act(store, marked, EventType.MARK, now, MEMEX, mark="outdated")
    store.append(
        "p", [fact_events.ending(ended, now, Ending(EndKind.DELETED, Instant(now), "Ann"))]
    )
    add(store, "important"), add(store, "recent", now - 29 * 86_400, importance=1)
    add(store, "live", project="q", importance=1)
    command = "prune", "--project", "p", "--older-days", 30, "--max-importance", 2
    listed = run(*command, "--dry-run")
    assert len(texts(store)) == 5 and listed.splitlines() == [
        "p: would delete 3 notes.",
        f"  [{live}] (importance 2) live",
        f"  [{marked}] (importance 2) marked",
        f"  [{ended}] (importance 2, deleted) ended",
    ]
    assert run(*command) == listed.replace("would delete", "deleted")
    assert (texts(store), texts(store, "q")) == ({"important", "recent"}, {"live"})
    assert "--max-importance" in run(*command[:-2], fails=2)


def test_decisions_and_problems_stay(store, run):
    add(store, "decision", kind=FactKind.DECISION), add(store, "problem", kind=FactKind.PROBLEM)
    add(store, "note", importance=5), add(store, "note", project="q")
    run("prune", "--all", "--older-days", 0, "--max-importance", 5)
    assert (texts(store), texts(store, "q")) == ({"decision", "problem"}, set())


@pytest.mark.parametrize("use", USES)
def test_a_note_that_is_used_meanwhile_survives(store, use):
    used, unused, idle = (
        add(store, "a", importance=1),
        add(store, "b", importance=1),
        IdleFilter(50, 2),
    )
    listed = [*pruning.summaries(store, "p", idle, 70)]
    USES[use](store, used, 100)
    assert listed == [used, unused]
    assert pruning.prune(store, "p", listed, idle) == [unused]
    assert texts(store) == {"a"}


def test_nothing_of_it_is_left_in_the_files(world, store, run):
    store.query("PRAGMA secure_delete = OFF")  # as many builds of SQLite have it
    for number in range(30):
        text = f"{number} " + "zanzibar " * 3_000
        id = add(store, text, importance=1, tags=["quokka"], summary="xylophone")
        act(store, id, EventType.REVISE, 2, to={"text": f"wombat {number}"})
        store.put_vectors("p", "narwhal", {id: ("digest", [1.0])})
    kept = add(store, "kept")

    def stored():
        return b"".join(file.read_bytes() for file in world.home.glob("knowledge.db*"))

    before = len(stored())
    run("prune", "--all", "--older-days", 1, "--max-importance", 1)
    for word in (b"zanzibar", b"quokka", b"xylophon", b"wombat", b"narwhal", id.encode()):
        assert word not in stored()
    assert len(stored()) < min(before / 3, 400_000)
    new = add(store, "new")  # in the place of one that has gone
    assert store.ids("p", FactFilter(terms=["wombat"])) == []
    assert store.ids("p", FactFilter(paths=["lib.py"])) == [new, kept]
    assert store.query("SELECT count(*) FROM anchors") == [(2,)]
