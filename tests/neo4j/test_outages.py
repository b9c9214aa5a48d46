"""A Neo4j that is not there, refuses, freezes or dies, and holders of locks that do."""

import logging
import socket
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import count

import pytest

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.storage.neo4j import connection
from memex_v1.knowledge.storage.neo4j import store as neo4j_store
from memex_v1.knowledge.storage.protocol import FactFilter, Unavailable, Usage
from tests.knowledge.test_store import decision
from tests.neo4j.launcher import PASSWORD, free_port
from tests.transfer.helpers import add, texts


def eventually(call, seconds=240):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(Unavailable):
            return call()
        time.sleep(0.1)
    return call()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"uri": "bolt://127.0.0.1:{free}"}, "cannot be reached .*refused.* Start it"),
        ({"uri": "neo4j://127.0.0.1:{free}"}, "cannot be reached .* Start it"),
        ({"uri": "bolt://127.0.0.1:{silent}"}, "does not answer"),
        ({"uri": "neo4j://127.0.0.1:{silent}"}, "does not answer"),
        ({"uri": "bolt+s://127.0.0.1:{port}"}, "cannot be reached .* scheme"),
        ({"uri": "http://127.0.0.1:{port}"}, "is no address"),
        ({"uri": "bolt://127.0.0.1:{port}x"}, "cannot be reached .* the port"),
        ({"uri": f"bolt://neo4j:{PASSWORD}@127.0.0.1:{{port}}"}, "is no address"),
        ({"password": f"{PASSWORD}!"}, "NEO4J_PASSWORD"),
        ({"password": ""}, "NEO4J_PASSWORD"),
        ({"database": "absent"}, "no such database"),
        ({"uri": "neo4j://127.0.0.1:{port}", "database": "absent"}, "no such database"),
    ],
)
def test_a_wrong_login_is_named(neo4j, new_neo4j_store, caplog, capfd, change, complaint):
    caplog.set_level(logging.DEBUG)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = {"free": free_port(), "silent": silent.getsockname()[1], "port": neo4j.port}
        store_config = replace(
            neo4j.store_config, **{k: v.format(**ports) for k, v in change.items()}
        )
        store = new_neo4j_store(store_config)
        for call in (store.check, lambda: add(store, "first"), store.lock("p", "facts").__enter__):
            with pytest.raises(Unavailable, match=complaint) as raised:
                call()
            assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    assert PASSWORD not in caplog.text and capfd.readouterr() == ("", "")


def test_a_frozen_server_is_given_up_and_what_was_given_up_is_not_written(neo4j, store):
    add(store, "before")
    neo4j.freeze()
    for call in (lambda: add(store, "meanwhile"), store.check):
        with pytest.raises(Unavailable, match="does not answer"):
            call()
    neo4j.thaw()
    eventually(lambda: add(store, "after"))
    assert texts(store) == {"before", "after"}


def test_a_kill_in_mid_write_loses_and_doubles_nothing(neo4j, store, second_store, new_neo4j_store):
    acknowledged, is_over = [], threading.Event()

    def write(store, writer):
        for number in count():
            pair = [fact_events.statement(decision(f"d-{writer}-{number}{half}")) for half in "ab"]
            eventually(lambda pair=pair: store.append("p", pair))
            acknowledged.extend(act.id for act in pair)
            if is_over.is_set():
                return

    def wait_for(more):
        enough = len(acknowledged) + more
        while len(acknowledged) < enough and not any(writer.done() for writer in writers):
            time.sleep(0.05)

    holder = new_neo4j_store()
    routed = new_neo4j_store(
        replace(neo4j.store_config, uri=neo4j.store_config.uri.replace("bolt", "neo4j"))
    )
    with ThreadPoolExecutor(3) as pool, holder.lock("q", "project"):
        writers = [pool.submit(write, each, n) for n, each in enumerate([store, store, routed])]
        try:
            wait_for(20)
            neo4j.kill()
            with pytest.raises(Unavailable, match="cannot be reached"):
                second_store.check()
            neo4j.start()
            wait_for(20)
        finally:
            is_over.set()
        with pytest.raises(Unavailable, match="dropped a lock"):
            add(holder, "under a lock that has ended", project="q")
    assert [writer.exception() for writer in writers] == [None] * 3
    assert sorted(act.id for act in eventually(lambda: second_store.events("p"))) == sorted(
        acknowledged
    )
    assert second_store.count("p", FactFilter(terms=["money"])) == len(acknowledged)
    assert second_store.projects() == ["p"]


HOLDER = """
import sys
from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j.store import Neo4jStore
with Neo4jStore(StoreConfig(sys.argv[1], password=input())).lock("p", "facts"):
    print("held", flush=True)
    input()
"""


def test_the_wait_for_a_lock_is_bounded_and_it_ends_with_its_holder(neo4j, store, monkeypatch):
    store.check()
    command = [sys.executable, "-c", HOLDER, neo4j.store_config.uri]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdin.write(f"{PASSWORD}\n".encode()), holder.stdin.flush()
        assert holder.stdout.readline() == b"held\n"
        with monkeypatch.context() as hasty:
            hasty.setitem(neo4j_store._LOCKS, "facts", (1, "recording"))
            with pytest.raises(Unavailable, match="Another memex has been recording for over 1 s"):
                store.lock("p", "facts").__enter__()
        store.check()
        holder.kill()
    with store.lock("p", "facts"):
        add(store, "first")
    assert texts(store) == {"first"}


def test_who_takes_a_lock_sees_the_write_that_was_under_way(store, second_store):
    def look():
        with second_store.lock("p", "facts"):
            return texts(second_store)

    second_store.check()
    with ThreadPoolExecutor(1) as pool:
        for written in (["first"], ["first", "second"]):
            with store.writing():
                add(store, written[-1])
                seen = pool.submit(look)
                time.sleep(1)
            assert seen.result() == set(written)


def test_many_who_wait_for_one_node_do_not_deadlock(store, second_store, monkeypatch):
    def write(number):
        each = (store, second_store)[number % 2]
        with each.lock("p", "facts") if number % 4 == 0 else nullcontext():
            add(each, f"note {number}")
        each.touch("p", [first], 5)
        each.add_usage("p", Usage("2026-01-01", "tool", "client", 1, 0, 0))

    first = add(store, "first")
    second_store.check(), write(0)
    monkeypatch.setattr(connection, "_CONTENTION_TIMEOUT", 0)  # so that none is retried
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(1, 96)))
    assert len(texts(store)) == 97
    assert (store.accesses("p"), store.usage("p")[0].calls) == ([(first, 96, 5)], 96)
