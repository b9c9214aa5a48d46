import pytest

from memex_v1.knowledge import upkeep
from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.model import Origin
from memex_v1.knowledge.facts.recording import Recorder
from memex_v1.knowledge.notes.maintenance import Maintenance
from memex_v1.repo.location import locate
from tests.notes.conftest import LIB
from tests.support.asking import ids


def deeds(project, **options):
    return [
        (str(d.chore), {d.fact.id, d.other} - {""})
        for d in Maintenance(project, project.outlook(), **options).run()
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
def test_what_has_faded_is_archived(project, written, type, importance, kept, archived):
    written(kept, "Tills reboot at midnight", type=type, importance=importance)
    old = archived and written(archived, "The relay drops mail", type=type, importance=importance)
    assert deeds(project) == ([("archived", {old})] if old else [])


def test_a_look_up_or_a_restore_keeps_a_note(project, tools, written):
    used, unused = (written(9, text, type="working") for text in ("Relay drops", "Till reboots"))
    tools.memory_search(query="relay")
    assert deeds(project) == [("archived", {unused})]
    assert ids(tools.memory_search(query="relay till")) == [used]
    assert f"can be restored: {unused}" in tools.memory_search(query="till")
    tools.memory_update(point_id=unused, restore=True)
    assert deeds(project) == []


def test_facts_are_marked_as_their_code_changes_goes_and_returns(shop, project, tools):
    note, decision = tools.note("`price` is capped"), tools.decide("Stay negative", symbol="refund")
    shop.put("lib.py", LIB.replace("min(", "max(").partition("def refund")[0])
    assert sorted(deeds(project)) == [("changed", {note}), ("gone", {decision})]
    assert "changed (1), gone (1)" in tools.memory_stats() and deeds(project) == []
    shop.put("lib.py", LIB)
    assert [chore for chore, _ in deeds(project)] == ["current", "current"]


def test_a_dry_run_reports_the_same_and_changes_nothing(project, tools, written):
    written(9, "Large mail is dropped by the relay today", type="working")
    related = {tools.note("The relay drops large mail"), tools.note("The relay logs dropped mail")}
    rivals = {
        tools.decide("Cap prices at 5 euros", symbol="price"),
        tools.decide("Cap prices at 9 euros", symbol="price", force=True),
    }
    bare = Recorder(project.outlook(), "Ann", Origin.PERSON).new(model.Kind.NOTE, "Tills reboot")
    project.store.append(project.id, [model.statement(bare)])
    before = project.store.acts(project.id)
    planned = deeds(project, dry_run=True)
    assert project.store.acts(project.id) == before
    assert sorted(planned[-2:]) == [("contradicts", rivals), ("related", related)]
    assert ("summarized", {bare.id}) in planned and len(planned) == 4
    assert deeds(project) == planned and deeds(project) == []


def test_a_link_that_someone_removed_is_not_made_again(project, tools):
    one = tools.decide("Cap prices at 5 euros", symbol="price")
    other = tools.decide("Cap prices at 9 euros", symbol="price", force=True)
    deeds(project)
    tools.memory_relate(source_id=one, target_id=other, relation="contradicts", remove=True)
    assert deeds(project) == [] and "conflict" not in tools.memory_search(query="euros")


def test_the_background_sweeps_once_an_hour(project, tools, written):
    upkeep.look_after(project, project.outlook())
    id = written(9, "The relay drops mail", type="working")
    upkeep.look_after(project, project.outlook())
    assert not project.outlook().fact(id).ending
    project.store.put(project.id, {"local swept": project.outlook().now - 3_601})
    upkeep.look_after(project, project.outlook())
    assert project.outlook().fact(id).ending.how == "archived"


def test_memexs_own_links_follow_revisions(project, tools):
    one, other = (
        tools.note(f"`price` rounds up to {to}") for to in ("whole cents", "cents on tills")
    )
    assert deeds(project) == [("related", {one, other})]
    tools.memory_update(point_id=other, content="`price` never rounds up to whole cents")
    assert deeds(project) == [("contradicts", {one, other})]
    tools.memory_update(point_id=other, content="The relay drops large mail")
    assert deeds(project) == [] and other not in tools.memory_get(point_id=one)


def test_a_linked_worktree_sets_no_marks(shop, library, tools):
    tools.note("`price` is capped")
    shop.run("git worktree add -q ../linked && echo > ../linked/lib.py")
    assert deeds(library.project(locate(shop.repo.parent / "linked"))) == []
