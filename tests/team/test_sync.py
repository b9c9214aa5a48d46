"""Teammates with real daemons, around a real server."""

import shutil
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import pytest

from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.team import sync_loop, sync_status
from memex_v1.knowledge.team.channels import TeamChannel
from memex_v1.serve.hermes import HermesPrefetcher
from tests.support.mcp_client import ids
from tests.support.teammates import (
    NEW,
    OLD,
    PROJECT,
    Proxy,
    check_that_a_reversal_holds,
    teammate,  # noqa: F401
)
from tests.team.test_exchange import done, stated

ADR = "# Round\n\n## Status\n\nAccepted\n\n## Decision\n\nWe will round `price` like a quokka.\n"
TAX = "def tax(item):\n    # TODO: the wombat rate is wrong\n    return item.numbat * 7\n"


@pytest.fixture
def proxy(server):
    with closing(Proxy(server)) as proxy:
        yield proxy


@pytest.fixture
def mate(teammate, server, proxy):  # noqa: F811
    def join(name):
        (machine := teammate(name)).join(proxy.url, server.key(name))
        return machine

    return join


def acts_on(server):
    with server.manager() as manager:
        return manager.shared.events(PROJECT)


def mined(machine, origin):
    machine.memex("init")
    with machine.store() as store:
        return store.ids(PROJECT, FactFilter(origins=[origin]))[0]


def test_a_decision_that_a_teammate_supersedes_holds_an_edit_once(mate):
    assert "by ana as Claude Code" in check_that_a_reversal_holds(mate("ana"), mate("ben"))


def test_facts_flow_every_way_in_the_background(server, mate):
    mates = mate("ana"), mate("ben"), mate("cy")
    for each in mates[:2]:
        each.new_session()
    mates[2].spawn(sys.executable, "-m", "memex_v1", "watch", stdout=subprocess.DEVNULL)
    written = [
        mates[0].tools.decide(OLD),
        mates[1].tools.note("The staging database is reset every Monday at noon."),
        ids(mates[2].tools.record_problem(text="Totals overflow past a million items."))[0],
        server.tools(server.key("dee"), PROJECT).decide("Invoices are numbered per year."),
    ]
    for each in mates:
        each.tools.close()  # which would sync too
        each.wait_until(lambda each=each: all(map(each.fact, written)))
    assert [mates[1].fact(id).author.split()[0] for id in written] == ["ana", "Claude", "cy", "dee"]


def test_a_client_without_hooks_gets_the_news_from_its_own_server(server, mate):
    ana = mate("ana")
    ana.tools.service.warm_up()  # as `memex serve` does
    ours = ana.tools.decide(OLD)
    theirs = server.tools(server.key("ben"), PROJECT).decide("Invoices are numbered per year.")
    ana.wait_until(lambda: ana.fact(theirs) and ours in [act.id for act in acts_on(server)])
    assert ana.pid is None


def test_hermes_gets_the_news_by_itself(server, mate, monkeypatch):
    monkeypatch.setattr(sync_loop, "ACTIVE_INTERVAL", 0)
    ana = mate("ana")
    server.tools(server.key("ben"), PROJECT).decide(OLD)
    request = {"folder": str(ana.repo), "query": "prices", "max_chars": 2_000, "max_items": 5}
    prefetcher = HermesPrefetcher(ana.home)
    with closing(prefetcher._manager):
        ana.wait_until(lambda: OLD in prefetcher.reply(request)["packet"])


def test_a_round_is_due_after_a_pause_or_a_write_and_not_soon_after_a_failure(proxy, mate):
    with closing(ProjectManager(mate("ana").home)) as manager:
        team, asked = TeamChannel.of(manager, PROJECT), len(proxy.requests)
        assert team.is_due(0) and not team.is_due(3_600)
        sync_loop.request_sync(manager, PROJECT, 0, wait=60)
        assert len(proxy.requests) == asked + 1
        manager.local.append(PROJECT, [stated()])
        assert team.is_due(3_600)
        team.record(tried=time.time(), failures=9, trouble="It is down.")
        assert not team.is_due(0)
        team.record(tried=time.time() - 20)
        assert team.is_due(0)


def test_an_offline_write_is_sent_later_and_once(server, mate):
    ana = mate("ana")
    server.kill()
    id = ana.tools.decide(OLD)
    assert "HTTP 502" in ana.sync(code=1) and ana.status["waiting"] == 1
    ana.new_session()
    server.start()
    ana.wait_until(lambda: ana.status["trouble"] is None)
    assert ana.status["waiting"] == 0 and [act.id for act in acts_on(server)] == [id]


def test_a_lost_acknowledgement_doubles_nothing(server, proxy, mate):
    ana, id = mate("ana"), (note := stated()).id
    proxy.loses_acknowledgements = True
    with ana.store() as store:
        store.append(PROJECT, [note, done(id, EventType.CORROBORATE)])
    assert "cannot be reached" in ana.sync(code=1)
    assert len(acts_on(server)) == ana.status["waiting"] == 2
    proxy.loses_acknowledgements = False
    ana.sync()
    assert len(acts_on(server)) == 2 and len(mate("ben").fact(id).evidence) == 1


def test_a_server_that_is_restored_gets_back_what_it_lost(server, proxy, mate, tmp_path):
    ana, ben = mate("ana"), mate("ben")
    assert server.memex("backup", str(tmp_path / "backup.db")).returncode == 0
    lost = ana.tools.decide(OLD)
    ana.sync()
    ben.sync()
    proxy.answer = 503, {}, b""
    assert server.memex("restore", str(tmp_path / "backup.db"), "--yes").returncode == 0
    assert acts_on(server) == []
    proxy.answer = None
    later = ben.tools.decide("Invoices are numbered per year.")
    ben.sync()
    ana.sync()
    assert {act.id: act.fields["key"] for act in acts_on(server)} == {lost: "ana", later: "ben"}
    assert ana.fact(later)


def test_a_new_laptop_gets_its_owners_facts_back(server, proxy, mate):
    ana = mate("ana")
    ana.memex("note", "add", "The staging database is reset every Monday at noon.")
    ana.sync()
    shutil.rmtree(ana.home)
    assert "1 new fact" in ana.join(proxy.url, server.key("ana-2"))


def test_two_who_supersede_one_decision_both_see_a_conflict(server, mate):
    ana, ben = mate("ana"), mate("ben")
    old = ana.tools.decide(OLD, symbol="price")
    ana.sync()
    ben.sync()
    server.kill()
    hers = ana.tools.decide(NEW, supersedes=old)
    his = ben.tools.decide("Money goes through the Amount class.", supersedes=old)
    server.start()
    for each in (ana, ben, ana):
        each.sync()
    for each in (ana, ben):
        shown = each.tools.get_symbol_context(symbol_name="price")
        assert all(f"conflicts with {id}: both supersede {old}" in shown for id in (hers, his))

    session = ben.new_session()  # which is given both
    ana.tools.memory_relate(source_id=hers, relation="supersedes", target_id=his)
    ana.sync()
    ben.sync()
    assert his in ben.edit(session)[0] and not ben.edit(session)[0]


def test_a_revoked_key_shows_in_each_write_and_at_a_sessions_start(server, proxy, mate):
    ana, line = mate("ana"), "not yet sent to the team: the server refuses the key."
    assert "not yet sent" not in ana.memex("note", "add", "Invoices are numbered per year.")
    assert server.memex("keys", "revoke", "ana").returncode == 0
    assert line in ana.memex("note", "add", "The staging database is reset every Monday at noon.")
    assert line in ana.tools.record_problem(text="Totals overflow past a million items.")
    unwritten = ana.tools.record_problem(text="Totals overflow past a million items.")
    assert line not in unwritten + ana.tools.get_open_problems() + ana.memex("note", "list")

    session = ana.new_session()
    reply = ana.hook()
    assert "has revoked it" in reply["systemMessage"]
    assert "revoked" not in str(reply["hookSpecificOutput"])
    assert ana.hook(ana.payload(session=session, source="resume")) is None
    ana.join(proxy.url, server.key("ana-2"))
    assert "systemMessage" not in ana.hook()


def test_a_server_that_is_down_is_worth_a_warning_after_an_hour_if_writes_wait(proxy, mate):
    ana = mate("ana")
    with closing(ProjectManager(ana.home)) as manager:
        team, warning = (
            TeamChannel.of(manager, PROJECT),
            partial(sync_status.warning, manager.local, PROJECT),
        )
        proxy.answer = 503, {}, b""
        ana.sync(code=1)
        since = team.status.failing_since
        team.record(failing_since=since - 3_601)
        assert not warning()
        team.record(failing_since=since)
        assert "not yet sent to the team: the sync failed" in ana.tools.record_decision(text=OLD)
        assert not warning()
        team.record(failing_since=since - 3_601)
        ana.sync(code=1)
        assert "writes are waiting" in warning()
        proxy.answer = None
        ana.sync()
        assert not warning() and not team.status.failing_since


@pytest.mark.parametrize("trouble", ["down", "hanging"])
def test_the_guard_and_the_index_go_on_without_the_server(server, proxy, mate, trouble):
    ana = mate("ana")
    server.kill()
    proxy.hangs, proxy.requests = trouble == "hanging", []
    session = ana.stale_session()
    ana.wait_until(lambda: proxy.requests)
    assert ana.holds(session)
    ana.commit("Add tax", **{"tax.py": TAX})
    with ana.store() as store:
        ana.wait_until(lambda: store.ids(PROJECT, FactFilter(origins=[FactOrigin.COMMENT])))
    assert ana.tools.decide(OLD)


def test_no_source_text_snapshot_or_prompt_crosses(proxy, mate):
    ana = mate("ana")
    ana.commit("Add tax", **{"tax.py": TAX, "docs/adr/0001-round.md": ADR})
    record, comment = mined(ana, FactOrigin.ADR), mined(ana, FactOrigin.COMMENT)
    (ana.repo / "draft.py").write_text("def bilby():\n    return 1\n")
    session = ana.new_session()
    ana.read(session, "tax.py")
    ana.hook(ana.payload("UserPromptSubmit", session, prompt="Ask the platypus."))
    handoff = ids(
        ana.tools.memory_summarize_session(conclusion="I stopped at the echidna's rounding.")
    )[0]
    decision = ana.tools.decide(OLD, symbol="tax")
    ana.tools.record_decision(corroborates=record)
    ana.tools.resolve_problem(problem_id=comment, resolution_text="It was right after all.")
    sources = [record, decision, handoff]
    article = ids(ana.tools.memory_compile(title="Money", source_ids=sources))[0]
    ana.sync()

    sent = "\n".join(proxy.requests)
    assert OLD in sent and "right after all" in sent
    for word in ("quokka", "wombat", "numbat", "bilby", "platypus", "echidna", session):
        assert word not in sent

    ben = mate("ben")
    assert ben.fact(record) is None and ben.fact(handoff) is None
    assert ben.fact(article).text == (
        f"# Money\n\n(from {record})\n\n{OLD}\n(from {decision})\n\n(from {handoff})"
    )
    ben.memex("init")
    assert ben.fact(record).evidence and ben.fact(comment).ending.author.startswith("ana")


def test_a_verdict_on_a_comment_that_moves_is_not_sent_in_anothers_name(server, mate):
    ana = mate("ana")
    ana.commit("Add tax", **{"tax.py": TAX})
    ana.tools.invalidate_edge(edge_id=mined(ana, FactOrigin.COMMENT), reason="It is right.")
    ana.sync()
    ben = mate("ben")
    ben.memex("init")
    ben.git("mv", "tax.py", "duty.py")
    ben.commit("Move tax")
    ben.memex("init")
    ben.sync()
    assert {act.fields["key"] for act in acts_on(server)} == {"ana"}


def test_a_fact_finds_code_that_was_renamed_before_it_came(mate):
    ana, ben = mate("ana"), mate("ben")
    ben.commit("Rename", **{"lib.py": (ben.repo / "lib.py").read_text().replace("price", "cost")})
    ben.memex("init")
    id = ana.tools.decide(OLD, symbol="price")
    ana.sync()
    ben.new_session()
    ben.wait_until(lambda: (fact := ben.fact(id)) and ("lib.py", "cost") in fact.places)


def test_a_viewer_who_restores_a_backup_gets_back_what_it_lacks(teammate, server, tmp_path):  # noqa: F811
    (vic := teammate("vic")).join(server.url, server.key("vic", "viewer"))
    vic.memex("backup", tmp_path / "backup.db")
    id = server.tools(server.key("ben"), PROJECT).decide(OLD)
    vic.sync()
    vic.memex("restore", tmp_path / "backup.db", "--yes")
    vic.sync()
    assert vic.fact(id)


def test_a_joined_project_stays_out_of_neo4j(server, mate):
    ana, uri = mate("ana"), server.url.replace("http:", "bolt:")
    assert "memex team leave" in ana.memex("init", "--neo4j-uri", uri, code=1)
    ana.memex("note", "add", "The staging database is reset on Mondays.", NEO4J_URI=uri)
    ana.sync()
    assert len(acts_on(server)) == 1


def test_a_new_id_is_told_that_it_has_not_joined(mate):
    assert "memex team join" in mate("ana").memex("init", "--project-id", "mall")


def test_what_a_person_named_memex_writes_is_sent(server, mate):
    (ana := mate("ana")).git("config", "user.name", "memex")
    ana.memex("note", "add", "The staging database is reset on Mondays.")
    ana.sync()
    assert len(acts_on(server)) == 1
