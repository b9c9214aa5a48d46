import shutil
from datetime import date, timedelta

from memex_v1.knowledge.answers import stats
from memex_v1.knowledge.facts.review import Reviewer
from memex_v1.knowledge.projects.published import view_without_indexing
from memex_v1.knowledge.storage.protocol import Usage
from memex_v1.repo.location import locate
from memex_v1.repo.mode import Mode, set_mode
from tests.support.sessions import Claude
from tests.support.shop import BROKEN, LIB, SHOP

PERIODS = "today", "last_7_days", "last_30_days", "lifetime"


def hold_in(world, root):
    (root / "lib.py").write_text(LIB)
    agent = Claude(world, cwd=root)
    agent.read("lib.py")
    (root / "lib.py").write_text(BROKEN)
    return agent.edit("lib.py", "item.cost", "item.net").verdict


def test_the_whole_report_with_no_data_makes_nothing(user):
    before = user.files(user.root)
    assert "never" in user.run("memex", "stats")
    assert "All projects (0)" in user.run("memex", "stats", cwd=user.home)
    assert "git init" in user.run("memex", "stats", "--repo", user.home, code=1)
    assert user.files(user.root) == before


def test_the_released_keys(world, manager, command):
    world.start(SHOP)
    spent = {"calls": 0, "tokens_returned": 0, "tokens_saved_estimate": 0}
    counts = "live validated unvalidated stale code_changed possible_conflicts ended"
    assert command("stats", "--json") == {
        "projects": [],
        "date": date.today().isoformat(),
        "usage": dict.fromkeys(PERIODS, spent | {"by_tool": {}, "by_client": {}}),
        "decisions": dict.fromkeys(counts.split(), 0)
        | {"mined": {"live": 0, "stale": 0}, "last_review": None},
        "holds": {period: {"live": 0, "shadow": 0, "by_host": {}} for period in PERIODS},
    }
    assert not manager.local.projects() and not manager.registry.checkouts()
    assert not (world.repo / ".git/memex/project").exists()


def test_periods_include_today(manager):
    today = date(2025, 3, 1)
    for age in (0, 1, 6, 7, 29, 30):
        day = (today - timedelta(age)).isoformat()
        manager.local.add_usage("shop", Usage(day, "search_context", f"client {age % 2}", 1, 2, 3))
    usage = stats.report([view_without_indexing(manager.local, "shop")], today)["usage"]
    assert [usage[period]["calls"] for period in PERIODS] == [1, 3, 5, 6]
    assert usage["last_7_days"]["by_client"] == {
        "client 0": {"calls": 2, "tokens_returned": 4, "tokens_saved_estimate": 6},
        "client 1": {"calls": 1, "tokens_returned": 2, "tokens_saved_estimate": 3},
    }


def test_real_calls_are_counted(world, tools, command):
    world.start(SHOP | {"lib.py": LIB + "# filler\n" * 2_000})
    tools.get_symbol_context(symbol_name="price")
    today = command("stats", "--json")["usage"]["today"]
    assert today["by_tool"]["get_symbol_context"] == today["by_client"]["Claude Code"]
    assert today["tokens_saved_estimate"] > today["tokens_returned"] > 0
    text = command("stats")
    assert "An estimate" in text and max(map(len, text.splitlines())) <= 80


def test_health_follows_the_disk_and_indexes_nothing(world, tools, manager, command):
    world.start(SHOP)
    world.put("cart.py", "def add():\n    pass\n")
    world.run("git add -A && git commit -qm 'Use a list instead of a set for the cart'")
    cents = tools.decide("Prices are whole cents.", symbol="price")
    wrong = tools.decide("Nothing is ever free.")
    for count in (3, 5):
        tools.decide(f"Retry a failed payment {count} times.", symbol="total", force=True)
    project = manager.project(locate(world.repo))
    Reviewer(project.view(), "Ada").retire(wrong, "Some things are.")
    assert command("stats", "--json")["decisions"]["last_review"]
    Reviewer(project.view(), "Ada").validate(cents)
    line = manager.local.steps(project.id)
    world.put("lib.py", BROKEN)
    world.run("echo '# cosmetic' >> app.py && git commit -qam Change")
    health = command("stats", "--json")["decisions"]
    assert manager.local.steps(project.id) == line
    assert health | {"last_review": None} == {
        "live": 4,
        "validated": 1,
        "unvalidated": 3,
        "stale": 0,
        "code_changed": 1,
        "possible_conflicts": 2,
        "ended": 1,
        "last_review": None,
        "mined": {"live": 1, "stale": 0},
    }
    project.catch_up()
    without_checkout = stats.report(
        [view_without_indexing(manager.local, project.id)], date.today()
    )
    assert without_checkout["decisions"] == health


def test_holds_of_every_worktree_and_clone(world, tools, command):
    world.start(SHOP)
    tools.get_project_context()
    beside = world.repo.parent
    world.run("git worktree add -q ../linked && git worktree add -q ../deleted")
    world.run("git worktree add -q .claude/worktrees/pruned && git clone -q . ../clone")
    world.run("git init -q nested && git -C nested commit -qm start --allow-empty")
    own = [beside / name for name in ("repo", "linked", "deleted", "clone")]
    for root in (*own, world.repo / ".claude/worktrees/pruned", world.repo / "nested"):
        assert hold_in(world, root) == "hold"
    set_mode(locate(world.repo), Mode.SHADOW)
    assert hold_in(world, world.repo) == "pass"
    world.run("git worktree remove --force .claude/worktrees/pruned")
    shutil.rmtree(beside / "deleted")
    counts = {"live": 5, "shadow": 1}
    for root in (world.repo, beside / "linked"):
        holds = command("stats", "--json", "--repo", root)["holds"]
        assert holds["today"] == holds["lifetime"] == counts | {"by_host": {"claude": counts}}
    assert "shadow mode" in command("stats")


def test_outside_a_repository_it_is_all_projects(world, tools, manager, command):
    world.start(SHOP)
    tools.decide("Prices are whole cents.", symbol="price")
    hold_in(world, world.repo)
    manager.local.add_usage("other", Usage(date.today().isoformat(), "t", "c", 4, 0, 0))
    assert command("stats", "--json")["usage"]["today"]["calls"] == 1
    shutil.rmtree(world.repo / ".git")
    report = command("stats", "--json")
    assert len(report["projects"]) == 2 and report["usage"]["today"]["calls"] == 5
    assert report["decisions"]["live"] == report["holds"]["today"]["live"] == 1
