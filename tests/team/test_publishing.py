"""Laptops publish the default branch's graph to a real server that has no checkout."""

import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from memex_v1.knowledge.clusters import clusterings
from memex_v1.knowledge.graph import file_index
from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.knowledge.team import graph_upload, publishing
from memex_v1.knowledge.team.client import TeamClient
from memex_v1.repo.location import locate
from tests.support.publishers import (
    DAY,
    EXCLUDE,
    FORCE,
    PULL,
    PUSH,
    TO_COST,
    TO_TAX,
    Publisher,
    PublishingTeam,
    commit,
    rows,
)
from tests.support.team_server import bearer


def test_the_graph_is_that_of_a_local_index_after_each_change(team, ann):
    assert team.is_at(ann)
    for change in (TO_TAX, "git mv shop/lib.py shop/rates.py", "git rm -qr web", TO_COST):
        ann.run(change, commit("work"), PUSH).publish()
        assert team.is_at(ann)
    assert len(team.steps) == 5
    assert team.steps[-1].keeper.startswith("key ann-")


def test_no_source_text_and_no_secret_leaves_the_laptop(team, ann):
    ann.run(TO_TAX, commit("The password is hunter2hunter2 now"), PUSH).publish()
    sent = b"".join(ann.client.uploads).decode().lower()
    assert "cart.total" in sent and "2.31.0" in sent
    text = "xylophon quokka zeppelin marzipan narwhal atlanti kumquat walrus hunter2 @example"
    assert [word for word in (*text.split(), ".env", "secrets.json") if word in sent] == []
    assert team.commits[0][2:] == ("Teammate", "The password is [hidden] now", ["app.py"])


def test_tools_answer_from_it_without_a_checkout(team, ann):
    first = ann.head
    ann.run(TO_TAX, commit("Charge the tax"), PUSH).publish()
    tools = team.server.tools(team.server.key("reader", "viewer"), team.id)
    assert "Cart.total" in tools.get_symbol_context(symbol_name="tax")
    assert "Cart.total" not in tools.get_symbol_context(symbol_name="price")
    assert "Cart.total" in tools.get_symbol_context(symbol_name="price", as_of=first)
    assert "app.py" in tools.predict_impact(file_path="shop/lib.py")
    assert "Cart.total" in tools.search_context(query="cart total")
    assert "6 files: 3 python" in tools.get_project_context()
    assert "Charge the tax" in tools.get_context_briefing()


def test_clusters_follow(team, ann):
    deadline = time.monotonic() + 60
    while not (clustering := clusterings.load(team.store, team.id)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert clustering.homes.keys() == team.graph.modules.keys()


def test_a_step_is_one_request_with_only_the_changed_files(team, ann):
    ann.client.uploads.clear()
    ann.run(TO_TAX, commit("tax"), "echo 'x = 1' > new.py", commit("new"), PUSH).publish()
    files = (
        [json.loads(each) for each in parcel.splitlines()[1:]] for parcel in ann.client.uploads
    )
    assert [[file["path"] for file in each] for each in files] == [["app.py"], ["new.py"]]
    assert team.subjects == ["new", "tax", "start"]


def test_work_that_is_not_on_the_default_branch_stays_at_home(team):
    ann = team.clone("ann")
    ann.run("git checkout -qb topic", TO_TAX, commit("topic"), "git push -qu origin topic")
    ann.run("git checkout -q main", TO_COST, commit("unpushed"), "echo 'x = 1' > draft.py")
    ann.publish()
    assert team.subjects == ["start"]
    assert team.is_at(team.clone("bob"))


def test_until_more_is_fetched_the_server_is_not_asked(team, ann, monkeypatch):
    said = publishing.last_outcome(ann.manager, team.id)
    monkeypatch.setattr(TeamClient, "_send", lambda *_, **__: pytest.fail("a request was made"))
    assert ann.run(TO_TAX, commit("unpushed")).publish() == said != ""


def test_a_server_that_has_lost_the_graph_gets_it_again(team, ann):
    team.store.purge(team.id)
    ann.publish(always=True)
    assert team.is_at(ann)


def test_what_failed_while_the_server_was_down_is_sent_later(world, server):
    with ExitStack() as stack:
        team = PublishingTeam(world, server, stack)
        ann = team.clone("ann")
        server.kill()
        with pytest.raises(Unavailable):
            ann.publish()
        server.start()
        ann.publish()
        assert team.is_at(ann)


@pytest.mark.parametrize("has_the_tip", [False, True])
def test_a_clone_that_is_behind_leaves_it(team, ann, has_the_tip):
    bob = team.clone("bob")
    ann.run(TO_TAX, commit("tax"), PUSH).publish()
    line = team.steps
    if has_the_tip:
        bob.run("git fetch -q ../ann main:anns")
    assert "this clone has only fetched" in bob.publish()
    assert team.steps == line
    bob.run(PULL, TO_COST, commit("cost"), PUSH).publish()
    assert team.steps[:-1] == line
    assert team.is_at(bob)


@pytest.mark.parametrize(
    ("rewrite", "subjects"),
    [
        ("git reset -q --hard HEAD^", ["start"]),
        (f"git reset -q --hard HEAD^ && {TO_COST} && {commit('cost')}", ["cost", "start"]),
        (f"git checkout -q --orphan new && git rm -qrf web && {commit('anew')}", ["anew"]),
    ],
    ids=["dropped", "replaced", "unrelated"],
)
def test_a_force_push_is_followed_and_not_undone_by_a_stale_clone(team, ann, rewrite, subjects):
    ann.run(TO_TAX, commit("tax"), PUSH).publish()
    stale = team.clone("stale")
    ann.run(rewrite, f"{FORCE} origin HEAD:main").publish()
    assert "stays at" in stale.publish()
    assert team.is_at(ann)
    assert team.subjects == subjects
    stale.run("git fetch -q", "git reset -q --hard origin/main")
    stale.run("echo 'x = 1' > new.py", commit("new"), PUSH).publish()
    assert team.is_at(stale)


def test_a_force_push_is_followed_by_a_clone_that_never_had_the_tip(team, ann):
    bob = team.clone("bob")
    ann.run(TO_TAX, commit("tax"), "git rm -qr web", commit("less"), PUSH).publish()
    bob.run(TO_COST, commit("cost"), FORCE).publish()
    assert team.is_at(bob)
    assert team.subjects == ["cost", "start"]


def test_a_shallow_clone_does_not_take_a_gap_for_a_force_push(team, ann):
    ann.run(TO_TAX, commit("tax"), PUSH).publish()
    ann.run(TO_COST, commit("cost"), "git rm -qr web", commit("less"), PUSH)
    line = team.steps
    team.clone("runner", flags="--depth=1").publish()
    assert team.steps == line


def test_a_partial_clone_publishes_only_while_it_has_the_files(team, ann):
    team.run("git -C ../origin.git config uploadpack.allowFilter true")
    bob = team.clone("bob", flags="--filter=blob:none")
    ann.run(TO_TAX, commit("tax"), PUSH)
    assert "lacks some of the files" in bob.run("git fetch -q").publish()
    bob.run(PULL).publish(always=True)
    assert team.is_at(ann)


def test_only_committed_exclusions_count(team, ann):
    bob = team.clone("bob")
    bob.run(TO_TAX, commit("tax"), PUSH, EXCLUDE).publish()
    assert team.is_at(ann.run(PULL))
    assert len({step.recipe for step in team.steps}) == 1
    bob.run("echo '// more' | tee -a web/*", commit("exclude"), PUSH)
    ann.run("git fetch -q").publish()
    assert team.is_at(bob)
    assert team.commits[0].paths == [".memex/config.toml"]


def test_nothing_goes_while_it_is_not_known_what_to_exclude(team, ann):
    ann.run("mkdir .memex", "echo 'exclude = web' > .memex/config.toml", commit("oops"), PUSH)
    assert ".memex/config.toml is ignored until it is mended" in ann.publish()
    assert team.subjects == ["start"]


def test_a_later_memex_takes_over_and_an_earlier_one_says_so(team, ann, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(file_index, "FORMAT", file_index.FORMAT + 1)
        later.setattr(publishing, "FORMAT", file_index.FORMAT)
        ann.publish()
    line = team.steps
    assert len({step.recipe for step in line}) == 2
    assert "upgrade" in ann.run(TO_TAX, commit("tax"), PUSH).publish()
    assert team.steps == line


def test_one_who_is_overtaken_goes_on_from_there(team, ann):
    bob = team.clone("bob").run(TO_TAX, commit("tax"), PUSH)
    ann.run(PULL, TO_COST, commit("cost"), PUSH).client.before_a_post = bob.publish
    ann.publish()
    assert [step.keeper[:7] for step in team.steps] == ["key ann", "key bob", "key ann"]
    assert team.is_at(ann)


def test_several_at_once_make_one_line(team):
    laptops = [team.clone(name) for name in ("ann", "bob", "cy")]
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(Publisher.publish, laptops))) == 1
    assert len(team.steps) == 1
    assert team.is_at(laptops[0])


def test_a_viewer_publishes_nothing(team):
    assert "takes the role contributor" in team.clone("eve", "viewer").publish()
    assert team.steps == []


def test_without_a_remote_its_own_main_branch_is_published(team, world):
    ann = Publisher(team, world.repo, "contributor")
    ann.run("git checkout -qb topic", TO_TAX, commit("topic"))
    assert ann.publish().endswith(" of main.")
    assert team.subjects == ["start"]


def test_a_remote_that_was_added_counts_from_the_first_push(team, world):
    ann = Publisher(team, world.repo, "contributor").run("git remote add hub ../origin.git")
    assert "no default branch has been fetched or pushed" in ann.publish()
    assert ann.run(TO_TAX, commit("tax"), "git push -q hub main").publish().endswith("hub/main.")
    assert team.is_at(ann)


def test_a_line_that_a_checkout_keeps_is_left_to_it_for_a_day(team):
    ann, bob = team.clone("ann"), team.clone("bob")
    with team.server.manager() as manager:
        manager.project(locate(bob.root)).catch_up()
    assert "a checkout" in ann.run(TO_TAX, commit("tax"), PUSH).publish()
    assert team.subjects == ["start"]
    team.clock += 2 * DAY
    ann.run(TO_COST, commit("cost"), PUSH).publish()
    assert team.is_at(ann)


STEP = ["a" * 40, 1, "5:0"]
FILE = {"path": "a.py", "module": ["b" * 40, "python", 1, {}]}


@pytest.mark.parametrize(
    ("label", "last", "status", "says"),
    [
        ({"tip": 1}, FILE, 409, "meanwhile"),
        ({"tip": None}, FILE, 409, "meanwhile"),
        ({"rewind": 1}, FILE, 400, "no step of that time"),
        ({"step": None}, FILE, 400, "no step"),
        ({"step": ["--all", 1, "5:0"]}, FILE, 400, "step.0"),
        ({"step": ["a" * 40, math.nan, "5:0"]}, FILE, 400, "step.1"),
        ({}, FILE | {"path": "../a.py"}, 400, "Line 3"),
        ({}, FILE | {"path": "\ud800.py"}, 400, "Line 3"),
        ({}, FILE | {"path": "app.py"}, 400, "app.py twice"),
        ({}, FILE | {"nodes": {"f": ["def f():", ""]}}, 400, "nodes.f.0"),
        ({}, FILE | {"edges": [0] * 2_000_000}, 400, "edges.0"),
        ({}, FILE | {"edges": [["is fond of", "", "b.py", ""]]}, 400, "edges.0.0"),
        ({}, FILE | {"pins": {"a": "1" * 2**23}}, 400, "over 8 MB"),
        ({}, [], 400, "Line 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nothing_of_a_bad_parcel_is_kept(team, ann, label, last, status, says):
    before = team.steps, rows(team.graph), team.commits
    good = {"tip": team.steps[-1].recorded, "step": STEP, "come": [["a" * 40, 1, "", "", []]]}
    parcel = "\n".join(map(json.dumps, [good | label, {"path": "app.py"}, last]))
    request = {"headers": bearer(ann.key), "params": {"project": team.id}, "content": parcel}
    response = team.server.http.post(team.server.url + graph_upload.ROUTE, **request)
    assert response.status_code == status
    assert says in response.json()["error"]
    assert (team.steps, rows(team.graph), team.commits) == before


def test_a_graph_that_is_too_large_is_refused_with_the_fix(team, monkeypatch):
    monkeypatch.setattr(graph_upload, "MAX_BYTES", 100)
    assert "Exclude the largest" in team.clone("ann").publish()
    assert team.steps == []
