import json
import time

import pytest
from filelock import FileLock

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import Fact, FactKind, FactOrigin, Instant, new_id
from memex_v1.repo.location import locate
from tests.memory_tool.client import Failed, S
from tests.support.shop import APP, BROKEN

M = "/memories"


def add(manager, shop, kind, texts):
    """The ids of new facts."""
    now = time.time()
    facts = [
        Fact(new_id(kind), kind, FactOrigin.AGENT, text, "A", Instant(now), now) for text in texts
    ]
    for fact in facts:
        fact.severity = "high" if kind is FactKind.PROBLEM else ""
    manager.local.append(
        manager.project(locate(shop.repo)).id, list(map(fact_events.statement, facts))
    )
    return [fact.id for fact in facts]


def test_all_that_is_listed_can_be_viewed(memory, tools):
    tools.decide("Prices leave out the tax", symbol="price")
    paths = [path for path in memory.listed(M) if path not in (f"{M}/search/", f"{M}/symbols/")]
    paths += [*memory.listed(f"{M}/facts"), *memory.listed(f"{M}/code")]
    assert len(paths) == 11
    for path in paths:
        assert path.rstrip("/") in memory.view(path).partition("\n")[0]


def test_a_fact_is_in_each_file_that_bears_on_it(memory, tools):
    id = tools.decide("Prices leave out the tax", symbol="price")
    tools.record_problem(text="Totals are always zero", symbol="total")
    files = ["briefing.md", "overview.md", "decisions.md", f"facts/{id}.md", "code/lib.py"]
    for file in [*files, "symbols/price", "symbols/lib.py/price", "search/what about tax"]:
        assert "| Prices leave out the tax" in memory.text(f"{M}/{file}"), file
    assert "| Totals are always zero" in memory.text(f"{M}/problems.md")
    assert "Totals" not in memory.text(f"{M}/code/lib.py")
    assert memory.text(f"{M}/briefing.md").startswith(tools.get_context_briefing()[:300])


def test_it_shows_the_disk_as_it_is_now(memory, shop, tools):
    id = tools.decide("Prices leave out the tax", symbol="price")
    assert "code unchanged" in memory.text(f"{M}/facts/{id}.md")
    shop.put("lib.py", BROKEN)
    shop.put("new dir/né.py", APP)
    assert "code changed since" in memory.text(f"{M}/facts/{id}.md")
    assert "| def price(item, currency):" in memory.text(f"{M}/code/lib.py")
    assert f"{M}/code/new dir/né.py" in memory.listed(f"{M}/code")
    assert "| def total(item):" in memory.text(f"{M}/code/new dir/né.py")


def test_a_long_note_is_listed_and_can_be_read_to_its_end(memory, shop, manager):
    text = "\n".join(f"Step {number} of the release takes a while." for number in range(2_000))
    [id] = add(manager, shop, FactKind.NOTE, [text])
    assert f"[{id}]" in memory.text(f"{M}/notes.md")
    assert "| Step 1999 of" in memory.view(f"{M}/facts/{id}.md", [1_900, -1])


def test_listings_are_bounded(memory, shop, manager):
    for kind in FactKind:
        add(manager, shop, kind, [f"Thing {number} " + "is so " * 50 for number in range(400)])
    for number in range(120):
        shop.put(f"many/{'long' * 40}{number}.py", "x = 1\n")
    for path in ("briefing.md", "decisions.md", "problems.md", "notes.md", "facts", "code/many"):
        assert 1_000 < len(memory.view(f"{M}/{path}")) < 16_300, path
    assert " of 400):" in memory.text(f"{M}/notes.md")
    assert memory.listed(f"{M}/code") == [f"{M}/code/{n}" for n in ("app.py", "lib.py", "many/")]
    assert memory.view(f"{M}/code/many", [120, 120]).endswith("long99.py")


@pytest.mark.parametrize("file", ["secrets.json", "excluded/a.py", "denied/a.py"])
def test_closed_files_stay_closed(memory, shop, file):
    code = "# TODO: the walrus must be fed daily\ndef feed(walrus):\n    pass\n"
    shop.put(file, '{"feed": "walrus"}' if file.endswith("json") else code)
    shop.put(".memex/config.toml", 'exclude = ["excluded/"]\n')
    shop.put(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(./denied/**)"]}}))
    shop.run("git add -A && git commit -qm more")
    with pytest.raises(Failed, match="does not exist"):
        memory.view(f"{M}/code/{file}")
    assert file.partition("/")[0] not in memory.view(f"{M}/code")
    for path in ("briefing.md", "problems.md", "facts", "symbols/feed", "search/feed"):
        assert "walrus" not in memory.view(f"{M}/{path}"), path


@pytest.mark.parametrize(
    "path", ["progress.md", "briefing.md/x", "facts/d-0000000000.md", "code/li", "code/.git/config"]
)
def test_what_is_not_there_is_an_error_and_cannot_be_made(memory, path):
    with pytest.raises(Failed, match="does not exist"):
        memory.view(f"{M}/{path}")
    with pytest.raises(Failed, match=f"read-only. Only {S}/ can be written"):
        memory.create(f"{M}/{path}")


def test_odd_paths_in_the_projection_show_no_file_outside_it(memory, shop):
    (shop.repo.parent / "outside.py").write_text("def walrus():\n    pass\n")
    (shop.repo / "link.py").symlink_to("../outside.py")
    outside = str(shop.repo.parent / "outside.py")
    for top in ("code", "facts", "symbols", "search"):
        for rest in ("link.py", "../outside.py", outside, "~/outside.py", "a\0b", "%2e%2e", '"*'):
            for path in (f"{M}/{top}/{rest}", f"{M}/{top}/{rest}/walrus"):
                try:
                    answer = memory.view(path)
                except Failed as error:
                    answer = str(error)
                assert "def walrus" not in answer and "\0" not in answer


def test_the_first_listing_and_the_scratch_area_wait_for_no_index(memory, shop):
    memory.view(f"{M}/briefing.md")
    shop.run("git commit -q --allow-empty -m more")
    with FileLock(next(shop.home.glob("project-*.lock"))):
        memory.backend.warm_up()
        memory.create(f"{S}/a")
        assert memory.listed(M)[-1] == f"{S}/a"
    assert "| more" in memory.text(f"{M}/briefing.md")
