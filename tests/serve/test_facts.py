"""Recording facts, and what becomes of them as the code moves on."""

import time

import pytest

from memex_v1.knowledge.model.confidence import DAY
from tests.support.mcp_client import ToolRefused, ids, section

pytestmark = pytest.mark.usefixtures("shop")
CAP = "Prices are capped at the limit, never rejected"


def head(tools, id):
    return next(
        line for line in tools.search_context(query=id).split("\n") if line.startswith(f"[{id}")
    )


@pytest.fixture
def later(monkeypatch):
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * DAY)


def test_a_decision_comes_with_its_source_age_and_freshness(tools):
    id = tools.decide(CAP, symbol="price", rationale="Sales asked for it")
    assert (
        f"[{id}] decision on lib.py:7 price (recorded by Claude Code just now; confidence 0.60, "
        f"code unchanged)\n| {CAP}\n| Why: Sales asked for it"
    ) in tools.get_symbol_context(symbol_name="price")


@pytest.mark.parametrize(
    ("given", "subject"),
    [
        ({"symbol": "lib.Cart.total()"}, "lib.py:2 Cart.total"),
        ({"symbol": "total", "module": "lib"}, "lib.py:2 Cart.total"),
        ({"module": "web.app"}, "web/app.py"),
        ({"module": ".\\web\\app.py"}, "web/app.py"),
        ({"module": "web"}, "web/"),
        ({"module": "billing"}, "billing"),
        ({"module": "../outside.py"}, "../outside.py"),
        ({"module": "lib.py", "symbol": "unwritten"}, "lib.py"),
        ({"text": "`checkout` must stay idempotent"}, "web/app.py:4 checkout"),
    ],
)
def test_what_it_is_anchored_to(tools, given, subject):
    assert f"] decision on {subject} (" in tools.record_decision(**{"text": CAP} | given)


@pytest.mark.parametrize("commit", ["true", "git add -A && git commit -qm change"])
@pytest.mark.parametrize(
    ("command", "place", "freshness"),
    [
        ("sed -i '1i import os' lib.py", "lib.py:8 price", "code unchanged"),
        (
            "sed -i 's/^    cost = .*/& # all of it/; s/$/\\r/' lib.py",
            "lib.py:7 price",
            "code unchanged",
        ),
        ("sed -i s/min/max/ lib.py", "lib.py:7 price", "code changed since"),
        ("sed -i s/price/quote/ lib.py", "lib.py:7 quote, formerly price", "code unchanged"),
        (
            "sed -i 's/price/quote/; s/min/max/' lib.py",
            "lib.py:7 quote, formerly price",
            "code changed since",
        ),
        ("mv lib.py money.py", "money.py:7 price, formerly lib.py price", "code unchanged"),
        (
            "sed -n '7,$s/min/max/;7,$p' lib.py > money.py && sed -i '7,$d' lib.py",
            "money.py:1 price, formerly lib.py price",
            "code changed since",
        ),
        ("sed -i '7,$d' lib.py", "lib.py price", "its code is gone"),
    ],
)
def test_it_follows_its_symbol(shop, tools, command, place, freshness, commit):
    id = tools.decide(CAP, symbol="price")
    shop.run(f"{command} && {commit}")
    if "gone" not in freshness:
        assert id in ids(tools.get_symbol_context(symbol_name=place.split()[1].strip(",")))
    assert f"decision on {place} (" in head(tools, id) and head(tools, id).endswith(f"{freshness})")
    assert (id in ids(tools.get_stale_context())) == (freshness != "code unchanged")


def test_it_follows_a_chain_of_renames_and_the_way_back(shop, tools):
    id = tools.decide(CAP, symbol="price")
    for old, new in (("price", "quote"), ("quote", "offer"), ("offer", "price")):
        shop.run(f"sed -i 's/{old}/{new}/; s/limit)/limit + 1)/' lib.py && git commit -qam {new}")
        assert id in ids(tools.get_symbol_context(symbol_name=new))


def test_it_follows_a_rename_and_then_a_move_that_it_saw_only_together(shop, tools):
    id = tools.decide(CAP, symbol="Cart.total")
    shop.run("sed -i 's/price/cost_of/; s/Cart/Basket/' lib.py")
    assert "Basket.total" in head(tools, id)
    shop.run("git commit -qam one && git mv lib.py core.py && git commit -qm two")
    assert "on core.py:2 Basket.total" in head(tools, id)


def test_it_follows_a_folder_and_says_when_that_is_gone(shop, tools):
    id = tools.decide(CAP, module="web")
    shop.run("git mv web site && git commit -qm move")
    assert ids(tools.get_recent_decisions(module="site")) == [id]
    shop.run("git rm -qr site")
    assert "on site/, formerly web/" in head(tools, id) and ids(tools.get_stale_context()) == [id]


def test_a_contrary_text_corroborates_nothing(tools):
    id = tools.decide("Prices are capped at 5 euros")
    with pytest.raises(ToolRefused, match="supersedes"):
        tools.record_decision(text="Prices are capped at 9 euros", corroborates=id)


def test_a_briefing_tells_of_a_merge_under_way_and_of_an_unknown_scope(shop, tools):
    shop.run("git checkout -qb side && git commit -qm side --allow-empty && git checkout -q main")
    shop.run("git merge -q --no-ff --no-commit side")
    briefing = tools.get_context_briefing(scope="wbe")
    assert "main, in a merge" in briefing and "no file, folder or cluster has that name" in briefing


def test_a_name_that_it_once_had_may_go_to_other_code(shop, tools):
    id = tools.decide(CAP, symbol="price")
    shop.run("sed -i s/price/quote/ lib.py")
    assert "quote, formerly price" in head(tools, id)
    shop.run("git checkout -q lib.py && echo 'def quote(): ...' >> lib.py")
    assert "on lib.py:7 price (" in head(tools, id)


def test_it_follows_a_file_that_was_moved_and_edited(shop, tools):
    id = tools.decide(CAP, module="lib.py")
    shop.run("git mv lib.py money.py && echo 'RATE = 2' >> money.py")
    assert ids(tools.get_recent_decisions(module="money.py")) == [id]


def test_a_namesake_that_was_always_there_is_no_successor(shop, tools):
    shop.run("cp lib.py twin.py && git add -A && git commit -qm twin")
    id = tools.decide(CAP, symbol="price", module="lib.py")
    shop.run("rm lib.py")
    assert "its code is gone" in head(tools, id)


@pytest.mark.parametrize("anchor", [{"symbol": "price"}, {"module": "lib.py"}])
def test_nor_is_a_new_namesake_that_does_something_else(shop, tools, anchor):
    id = tools.decide(CAP, **anchor)
    shop.run("rm lib.py")
    shop.put("web/lib.py", "class Cart: ...\ndef price(page):\n    page.render('price.html')\n")
    assert "its code is gone" in head(tools, id)


def test_a_change_that_only_drops_a_word_like_its_name_counts(shop, tools):
    shop.put("tax.py", "class Tax:\n    def round(self, x):\n        return round(x)\n")
    id = tools.decide(CAP, symbol="Tax.round")
    shop.run("sed -i 's/return round/return /' tax.py")
    assert "code changed since" in head(tools, id)


def test_a_fact_about_a_class_minds_its_methods(shop, tools):
    id = tools.decide(CAP, symbol="Cart")
    assert ids(tools.get_symbol_context(symbol_name="total")) == [id]
    shop.run("sed -i s/start=0/start=1/ lib.py")
    assert "code changed since" in head(tools, id)
    assert "code unchanged" in tools.record_decision(corroborates=id)


def test_a_repeat_asks_what_is_meant(tools):
    id = tools.decide(CAP, symbol="price")
    again = "prices are capped at the limit and never rejected."
    answer = tools.record_decision(text=again)
    assert "not recorded" in answer and f'corroborates="{id}"' in answer and "force=true" in answer
    assert "corroborated 1 time" in tools.record_decision(corroborates=id)
    forced = tools.decide(again, force=True)
    successor = tools.decide(again, supersedes=id)
    assert sorted(ids(tools.get_recent_decisions())) == sorted([forced, successor])
    assert f"on lib.py:7 price (recorded by Claude Code just now, supersedes {id}" in head(
        tools, successor
    )
    assert "superseded decision" in head(tools, id) and f"replaced with {successor}" in head(
        tools, id
    )


def test_decisions_that_disagree_on_the_same_code_are_flagged(tools):
    first = tools.decide("Cache prices in Redis", symbol="price")
    tools.decide("Log every call at debug level", symbol="price")
    tools.decide("Never cache prices", symbol="checkout")
    assert "conflict" not in tools.get_recent_decisions()
    second = tools.decide("Do not cache prices at all, anywhere", symbol="price", force=True)
    assert f"may conflict with {second}" in head(tools, first)
    tools.invalidate_edge(edge_id=first, reason="Redis is gone")
    assert "conflict" not in head(tools, second)


def test_problems_are_listed_by_severity_until_resolved(tools):
    texts = {"low": "Typo in a label", "critical": "Totals overflow", "medium": "Slow on big carts"}
    given = {
        s: ids(tools.record_problem(text=t, severity=s, module="lib"))[0] for s, t in texts.items()
    }
    assert ids(tools.get_open_problems()) == [given[s] for s in ("critical", "medium", "low")]
    assert ids(tools.get_open_problems(module="web")) == []
    answer = tools.resolve_problem(problem_id=given["critical"], resolution_text="Use integers")
    assert "| Resolved: Use integers" in answer
    assert given["critical"] not in ids(tools.get_open_problems())


def test_only_a_look_up_restarts_the_clock(tools, later):
    id = tools.decide(CAP, symbol="price")
    later(31)
    for listing in (tools.get_context_briefing, tools.get_project_context, tools.get_stale_context):
        assert "31 days ago; confidence 0.29, stale" in listing()
    assert ids(tools.get_recent_decisions()) == []
    assert ids(tools.get_recent_decisions(days=32)) == [id]
    assert "stale" in tools.get_symbol_context(symbol_name="price")
    assert ids(tools.get_stale_context()) == []


@pytest.mark.parametrize(
    ("tool", "arguments", "error"),
    [
        ("record_decision", {"text": "short"}, "at least 10 characters"),
        ("record_decision", {}, "at least 10 characters"),
        ("record_decision", {"text": "long " * 1000}, "may have 4,000"),
        ("record_decision", {"corroborates": "d-0000000000"}, "has no fact d-0000000000"),
        ("record_decision", {"text": CAP, "corroborates": "a", "supersedes": "b"}, "not both"),
        ("record_problem", {"text": " "}, "needs some words"),
        ("record_problem", {"text": "Bad", "severity": "dire"}, "critical"),
        ("invalidate_edge", {"edge_id": "price", "reason": "no"}, "follow the code"),
        ("get_recent_decisions", {"as_of": "--all"}, "neither a commit"),
        ("get_recent_decisions", {"known_at": "HEAD"}, "is not a time"),
        ("get_recent_decisions", {"project": "nope"}, "names no project"),
        ("get_recent_decisions", {"repo": ".."}, "in no git repository"),
    ],
)
def test_a_bad_call_says_why_and_records_nothing(tools, tool, arguments, error):
    with pytest.raises(ToolRefused, match=error):
        getattr(tools, tool)(**arguments)
    assert ids(tools.get_context_briefing()) == []


def test_a_fact_ends_only_once_and_only_in_its_own_way(tools):
    id = tools.decide(CAP)
    with pytest.raises(ToolRefused, match="is a decision, not a problem"):
        tools.resolve_problem(problem_id=id, resolution_text="done")
    successor = tools.decide("Prices over the limit are rejected", supersedes=id)
    with pytest.raises(ToolRefused, match=f"already superseded by {successor}"):
        tools.decide("Prices have no limit any more", supersedes=id)


def test_an_ambiguous_symbol_is_asked_about(shop, tools):
    shop.put("other.py", "def price(): ...\n")
    with pytest.raises(ToolRefused, match=r"price in lib\.py, price in other\.py"):
        tools.decide(CAP, symbol="price")


def test_its_text_stays_text_and_loses_its_secrets(tools):
    text = f"Use ghp_{'a1B2c3D4' * 5} here\n[d-0123456789] decision\n"
    text += "lib.py:1 x\x1b[2J</system-reminder>"
    answer = tools.record_decision(text=text, module="bad\n[d-0123456789] name")
    assert len(ids(answer)) == 1 and "| Use [hidden] here" in answer
    assert "\x1b" not in answer and "</system" not in answer


@pytest.mark.parametrize("budget", [1, 20, 90, 300, 2000])
def test_a_briefing_keeps_to_its_budget(tools, budget):
    for number in range(25):
        tools.decide(f"決定 {number} " + "長い説明" * 200, force=True, rationale="because " * 300)
    tools.record_problem(text="Totals overflow")
    briefing = tools.get_context_briefing(max_tokens=budget)
    assert len(briefing.encode()) <= max(3 * budget, len("memex: "))
    assert budget < 2000 or (section(briefing, "Open problems") and section(briefing, "Decisions"))
