"""The exchange of events, between real stores and with a server's rules, but with no network."""

import json
import time
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import (
    MEMEX,
    EndKind,
    Fact,
    FactKind,
    FactOrigin,
    Instant,
    new_id,
)
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.model.note import ARTICLE_TAG, HANDOFF_TAG, Note
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.archive import IdleFilter
from memex_v1.knowledge.storage.protocol import FactFilter, Unavailable
from memex_v1.knowledge.storage.sqlite import schema
from memex_v1.knowledge.storage.sqlite.store import SqliteStore
from memex_v1.knowledge.team import exchange as exchanging
from memex_v1.knowledge.team import sync_rules, validation
from memex_v1.knowledge.team.exchange import (
    Checkpoint,
    EventPage,
    StorePeer,
    UnknownCursor,
    exchange,
)
from memex_v1.knowledge.transfer import pruning
from memex_v1.repo.database import Database

P = "shop"
_ticks = count(1_700_000_000)


def new_store(acts=()):
    store = SqliteStore(Database(None, schema.MIGRATIONS))
    store.append(P, acts)
    return store


def stated(
    text="Keep cents.", kind=FactKind.NOTE, origin=FactOrigin.AGENT, author="Codex", **fields
):
    now = float(next(_ticks))
    fact = Fact(new_id(kind, now), kind, origin, text, author, Instant(now), now, **fields)
    return fact_events.statement(fact)


def done(fact, verb, author="Codex", **fields):
    now = float(next(_ticks))
    return fact_events.new_event(fact, verb, now, author, **fields)._replace(id=str(now))


def ended(fact, author="Codex"):
    return done(
        fact, EventType.END, author, how=EndKind.INVALIDATED, at=Instant(1), reason="No longer."
    )


def as_json(acts):
    return json.loads(json.dumps([act._asdict() for act in acts]))


class Server:
    def __init__(self):
        self.store = new_store()


class Teammate:
    """A laptop, and the server as it looks from there."""

    def __init__(self, hub, name):
        self.hub, self.store, self.checkpoint = hub, new_store(), Checkpoint()
        self.key, self.sent = ApiKey(name, KeyRole.CONTRIBUTOR, (), "", 0), []

    def write(self, *acts):
        self.store.append(P, acts)
        return acts[0].fact

    def sync(self, answers=float("inf")):
        self._answers = answers
        near = StorePeer(self.store, P, sync_rules.own_shareable)
        exchange(near, self, self.checkpoint, lambda mark: setattr(self, "checkpoint", mark))

    def events_after(self, cursor):
        page = StorePeer(self.hub.store, P, sync_rules.shareable).events_after(cursor)
        self._answer()
        return page._replace(events=list(map(validation.accept_from_server, as_json(page.events))))

    def append(self, acts):
        self.sent += acts
        acts, refusals = validation.validate_each(
            as_json(acts), lambda act: validation.accept_from_client(act, self.key, time.time())
        )
        StorePeer(self.hub.store, P).append(acts)
        self._answer()
        return refusals

    def _answer(self):
        self._answers -= 1
        if self._answers < 0:
            raise Unavailable("The answer was lost.")


def facts(store):
    found = store.facts(P, FactFilter(ended=True))
    return {f.id: (f.text, f.ending and f.ending.how, len(f.evidence)) for f in found}


@pytest.fixture
def hub():
    return Server()


@pytest.fixture
def ana(hub):
    return Teammate(hub, "ana")


@pytest.fixture
def ben(hub):
    return Teammate(hub, "ben")


def settle(*mates):
    for mate in (*mates, *mates):
        mate.sync()


STEPS = ("state", "revise", "corroborate", "end", "sync", "sync", "sync", "back up", "restore")


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(STEPS), st.integers(0, 2), st.integers(0, 6)),
        min_size=10,
        max_size=50,
    )
)
def test_any_order_of_writes_broken_syncs_and_restores_converges(steps):
    hub, backup, written = Server(), [], new_store()
    mates = [Teammate(hub, name) for name in ("ana", "ben", "cy")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exchanging, "PAGE_EVENTS", 2)
        for step, who, number in steps:
            mate, known = mates[who], sorted(facts(mates[who].store))
            if step == "sync":
                with pytest.raises(Unavailable):
                    mate.sync(answers=number)
                    raise Unavailable
            elif step == "back up":
                backup = hub.store.events(P)
            elif step == "restore":
                hub.store = new_store(backup)
            else:
                act = _write(step, known[number % len(known)]) if known else stated()
                mate.write(act)
                written.append(P, [act])
        settle(*mates)
    for store in (hub.store, *(mate.store for mate in mates)):
        assert facts(store) == facts(written)
        assert sorted(act.id for act in store.events(P)) == sorted(a.id for a in written.events(P))
    assert all(act.author == f"{act.fields['key']} as Codex" for act in hub.store.events(P))


def _write(step, fact):
    return {
        "state": stated,
        "revise": lambda: done(fact, EventType.REVISE, to={"text": f"As of {next(_ticks)}."}),
        "corroborate": lambda: done(fact, EventType.CORROBORATE),
        "end": lambda: ended(fact),
    }[step]()


def test_a_restore_is_noticed_even_if_an_act_gets_its_old_number_again(hub, ana, ben):
    cy = Teammate(hub, "cy")
    ids = {ben.write(stated()), ana.write(stated())}
    settle(ben, ana)
    hub.store = new_store()
    ids.add(cy.write(stated()))
    settle(cy, ana, ben)
    assert set(facts(ben.store)) == set(facts(hub.store)) == ids


def test_what_was_acknowledged_just_before_a_restore_is_sent_again(hub, ana):
    id = ana.write(stated())
    with pytest.raises(Unavailable):
        ana.sync(answers=2)
    assert id in facts(hub.store)
    hub.store = new_store()
    ana.sync()
    assert id in facts(hub.store)


def test_nothing_is_sent_twice_and_nothing_is_sent_back(hub, ana, ben):
    hub.store.append(P, [stated("Written on the server itself.")])
    id = ana.write(stated())
    settle(ana, ben)
    ben.checkpoint = ana.checkpoint = Checkpoint()
    settle(ana, ben)
    hub.store = new_store()
    ben.sync()
    assert [act.id for act in ana.sent] == [id] and ben.sent == []


@pytest.mark.parametrize("where", ["laptop", "server"])
def test_a_pruned_note_stays_pruned_and_only_there(hub, ana, ben, where):
    id = ana.write(stated())
    settle(ana, ben)
    store, everything = {"laptop": ana, "server": hub}[where].store, IdleFilter(time.time(), 5)
    assert pruning.prune(store, P, [id], everything) == [id]
    settle(ana, ben)
    ben.write(done(id, EventType.CORROBORATE))
    settle(ben, ana)
    assert store.events(P) == [] and id in facts(ben.store)


def test_a_note_that_is_imported_again_after_a_prune_is_synced_again(ana, ben):
    id = ana.write(statement := stated())
    settle(ana, ben)
    pruning.prune(ana.store, P, [id], IdleFilter(time.time(), 5))
    ana.write(statement)
    ben.write(ended(id))
    settle(ben, ana)
    assert facts(ana.store)[id][1] == EndKind.INVALIDATED


def test_a_store_in_memory_makes_no_file_to_lock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with new_store().lock(P, "facts"):
        assert not any(tmp_path.iterdir())


def test_pages_are_bounded_and_keep_a_write_together():
    large, pairs = [stated("x" * 90_000) for _ in range(8)], []
    for _ in range(300):
        pairs += [first := stated(), ended(first.fact)._replace(time=first.time)]
    peer, pages = StorePeer(new_store([*large, *pairs]), P), [EventPage((), "", True)]
    while pages[-1].has_more:
        pages.append(peer.events_after(pages[-1].cursor))
    assert [len(page.events) for page in pages[1:]] == [5, 499, 104]
    assert [act.id for page in pages for act in page.events] == [a.id for a in (*large, *pairs)]


@pytest.mark.parametrize("cursor", ["x", ":", "-1:a", "1:other", "9" * 5000, "²:a", "0:"])
def test_a_cursor_that_names_no_act_is_lost(cursor):
    with pytest.raises(UnknownCursor):
        StorePeer(new_store([stated()]), P).events_after(cursor)


def test_a_commits_decision_travels_once_someone_acts_on_it(hub, ana, ben):
    mined = [
        stated(kind=FactKind.DECISION, origin=FactOrigin.COMMIT, author="Cy") for _ in range(2)
    ]
    ana.write(*mined)
    settle(ana, ben)
    assert hub.store.events(P) == []
    ana.write(done(mined[0].fact, EventType.VALIDATE))
    settle(ana, ben)
    assert [f.id for f in ben.store.facts(P, FactFilter(trusted=True))] == [mined[0].fact]
    assert list(facts(hub.store)) == [mined[0].fact]


def test_the_feed_keeps_back_what_a_laptop_would(hub, ana):
    comment = stated("TODO: round", FactKind.PROBLEM, FactOrigin.COMMENT, MEMEX)
    handoff, note, end = stated(note=Note(tags=[HANDOFF_TAG])), stated(), ended(comment.fact)
    hub.store.append(P, [comment, handoff, note, end, done(note.fact, EventType.MARK, MEMEX)])
    ana.sync()
    assert [act.id for act in ana.store.events(P)] == [note.id, end.id]


def test_a_note_travels_by_the_tags_that_it_began_with(hub, ana):
    handoff, note = ana.write(stated(note=Note(tags=["Handoff"]))), ana.write(stated())
    ana.sync()
    ana.write(done(handoff, EventType.REVISE, to={"tags": []}))
    ana.write(done(note, EventType.REVISE, to={"tags": [HANDOFF_TAG]}))
    ana.sync()
    assert [act.fact for act in hub.store.events(P)] == [note, note]


def test_an_article_keeps_back_a_source_that_has_since_been_pruned(hub, ana):
    handoff = ana.write(stated("I stopped at the echidna.", note=Note(tags=[HANDOFF_TAG])))
    pruning.prune(ana.store, P, [handoff], IdleFilter(time.time(), 5))
    text = f"# Money\n\nI stopped at the echidna.\n(from {handoff})"
    article = ana.write(stated(text, note=Note(tags=[ARTICLE_TAG])))
    ana.sync()
    assert facts(hub.store)[article][0] == f"# Money\n\n(from {handoff})"
