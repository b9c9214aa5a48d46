import json
import re

from tests.support.clustered_shop import SHOP


def data_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def test_the_page_is_one_file_that_names_no_other(world, command):
    world.start(SHOP)
    assert "2 clusters, 10 files, 0 facts" in command("graph", "--output", "../out/g.html")
    page = (world.repo.parent / "out/g.html").read_text()
    assert [row[0] for row in data_in(page)["files"]] == sorted(SHOP)
    assert re.findall(r'\b(?:src|href)="([^"]*)"', page) == ["data:,"]
    assert "default-src 'none'" in page and world.run("git status --porcelain") == ""


def test_excluded_files_and_secrets_are_not_in_it(world, tools, command):
    hidden = "def zebra_plan():\n    # TODO: tell nobody of the zebra\n    return 1\n"
    key = "sk-ant-api03-" + "a1B2c3D4" * 6
    files = {"zebra/plan.py": hidden, ".env": "ZEBRA=1\n", "shop/conf.py": f'API_KEY = "{key}"\n'}
    world.start(SHOP | files)
    tools.decide("The zebra launches in the spring.", module="zebra/plan.py", symbol="zebra_plan")
    tools.decide("All of the zebra is on hold for now.", module="zebra/")
    command("graph")
    assert "zebra_plan" in world.text("graph.html")
    world.put(".memex/config.toml", 'exclude = ["zebra/"]\n')
    command("graph")
    page = world.text("graph.html")
    assert "zebra" not in page.lower() and "API_KEY" in page and key not in page


def test_it_refuses_what_it_cannot_do_safely(world, command):
    world.start(SHOP)
    assert "is a folder" in command("graph", "--output", "shop", code=1)
    assert "cannot be written" in command("graph", "--output", "shop/tax.py/g.html", code=1)
    world.put(".memex/config.toml", 'exclude = ["shop/"\n')
    assert "might show excluded files" in command("graph", code=1)
    assert not (world.repo / "graph.html").exists()


def test_it_replaces_only_its_own_pages(world, command):
    others = {"README.md": "# Shop\n", "index.html": "<!doctype html>\n<title>Shop</title>\n"}
    world.start(SHOP | others)
    (world.repo / "graph.html").symlink_to("../elsewhere")
    for name in (*others, "graph.html"):
        assert "not a page that memex wrote" in command("graph", "--output", name, code=1)
    assert {name: world.text(name) for name in others} == others
    assert not (world.repo.parent / "elsewhere").exists()
    for _ in range(2):
        command("graph", "--output", "map.html")
