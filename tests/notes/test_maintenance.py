import pytest

from memex_v1.knowledge.background import jobs
from memex_v1.knowledge.background.maintenance import Maintenance
from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import FactKind, FactOrigin
from memex_v1.repo.location import locate
from tests.notes.conftest import LIB
from tests.support.mcp_client import ids


def maintained(project, **options):
    return [
        (str(d.task), {d.fact.id, d.other} - {""})
        for d in Maintenance(project, project.view(), **options).run()
    ]


@pytest.mark.parametrize(
    ("type", "importance", "kept", "archived"),
    [
        ("working", 3, 1, 3),
        ("short_term", 1, 1, 3),
        ("episodic", 3, 110, 130),
        ("long_term", 3, 700, 750),
        ("semantic", 1, 10_000, None),
        ("working", 5, 10_000, None),
    ],
)
def test_what_has_faded_is_archived(project, store_aged_note, type, importance, kept, archived):
    store_aged_note(kept, "Tills reboot at midnight", type=type, importance=importance)
    old = archived and store_aged_note(
        archived, "The relay drops mail", type=type, importance=importance
    )
    assert maintained(project) == ([("archived", {old})] if old else [])


def test_a_look_up_or_a_restore_keeps_a_note(project, tools, store_aged_note):
    used, unused = (
        store_aged_note(9, text, type="working") for text in ("Relay drops", "Till reboots")
    )
    tools.memory_search(query="relay")
    assert maintained(project) == [("archived", {unused})]
    assert ids(tools.memory_search(query="relay till")) == [used]
    assert f"can be restored: {unused}" in tools.memory_search(query="till")
    tools.memory_update(point_id=unused, restore=True)
    assert maintained(project) == []


def test_facts_are_marked_as_their_code_changes_goes_and_returns(shop, project, tools):
    note, decision = tools.note("`price` is capped"), tools.decide("Stay negative", symbol="refund")
    shop.put("lib.py", LIB.replace("min(", "max(").partition("def refund")[0])
    assert sorted(maintained(project)) == [("changed", {note}), ("gone", {decision})]
    assert "changed (1), gone (1)" in tools.memory_stats() and maintained(project) == []
    shop.put("lib.py", LIB)
    assert [task for task, _ in maintained(project)] == ["current", "current"]


def test_a_dry_run_reports_the_same_and_changes_nothing(project, tools, store_aged_note):
    store_aged_note(9, "Large mail is dropped by the relay today", type="working")
    related = {tools.note("The relay drops large mail"), tools.note("The relay logs dropped mail")}
    rivals = {
        tools.decide("Cap prices at 5 euros", symbol="price"),
        tools.decide("Cap prices at 9 euros", symbol="price", force=True),
    }
    bare = FactRecorder(project.view(), "Ann", FactOrigin.PERSON).new(FactKind.NOTE, "Tills reboot")
    project.store.append(project.id, [fact_events.statement(bare)])
    before = project.store.events(project.id)
    planned = maintained(project, dry_run=True)
    assert project.store.events(project.id) == before
    assert sorted(planned[-2:]) == [("contradicts", rivals), ("related", related)]
    assert ("summarized", {bare.id}) in planned and len(planned) == 4
    assert maintained(project) == planned and maintained(project) == []


def test_a_link_that_someone_removed_is_not_made_again(project, tools):
    one = tools.decide("Cap prices at 5 euros", symbol="price")
    other = tools.decide("Cap prices at 9 euros", symbol="price", force=True)
    maintained(project)
    tools.memory_relate(source_id=one, target_id=other, relation="contradicts", remove=True)
    assert maintained(project) == [] and "conflict" not in tools.memory_search(query="euros")


def test_the_background_sweeps_once_an_hour(project, tools, store_aged_note):
    jobs.maintain(project, project.view())
    id = store_aged_note(9, "The relay drops mail", type="working")
    jobs.maintain(project, project.view())
    assert not project.view().fact(id).ending
    project.store.put_meta(project.id, {"local swept": project.view().now - 3_601})
    jobs.maintain(project, project.view())
    assert project.view().fact(id).ending.how == "archived"


def test_memexs_own_links_follow_revisions(project, tools):
    one, other = (
        tools.note(f"`price` rounds up to {to}") for to in ("whole cents", "cents on tills")
    )
    assert maintained(project) == [("related", {one, other})]
    tools.memory_update(point_id=other, content="`price` never rounds up to whole cents")
    assert maintained(project) == [("contradicts", {one, other})]
    tools.memory_update(point_id=other, content="The relay drops large mail")
    assert maintained(project) == [] and other not in tools.memory_get(point_id=one)


def test_a_linked_worktree_sets_no_marks(shop, manager, tools):
    tools.note("`price` is capped")
    shop.run("git worktree add -q ../linked && echo > ../linked/lib.py")
    assert maintained(manager.project(locate(shop.repo.parent / "linked"))) == []
