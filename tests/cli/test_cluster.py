import sys

from memex_v1.cli.cluster import cluster
from memex_v1.knowledge.clusters.overrides import FILE
from tests.support.clustered_shop import BILLING, SHIPPING, SHOP, coupled_modules


def test_clusters_are_made_once_and_again_when_asked(world, command):
    world.start(SHOP)
    assert "Nothing was stored." in command("cluster", "--dry-run")
    first = command("cluster")
    assert first.startswith("2 clusters of 10 files, by Leiden") and first.endswith("Stored.\n")
    for path, text in coupled_modules(["post", "feed", "tag"], "blog").items():
        world.put(path, text)
    world.run("git add -A && git commit -qm blog")
    tried = command("cluster", "--rerun", "--dry-run")
    assert tried.startswith("3 clusters") and "Ids: 2 kept, 1 new, 0 gone" in tried
    assert command("cluster").startswith("2 clusters of 13 files")
    assert command("cluster", "--rerun") == tried.replace("Nothing was stored", "Stored")
    assert world.run("git status --porcelain") == ""


def test_init_clusters_despite_a_bad_overrides_file(world, command):
    world.start(SHOP)
    world.put(FILE, "pay:\n  - *.py\n")
    assert f"{FILE} is ignored until it is mended: line 2" in command("init")
    assert "line 2" in command("cluster", code=1)
    world.put(FILE, "pay: shop/tax.py\nlost: nowhere/\n")
    shown = command("cluster")
    assert "\npay " in shown and "lost gets no source file" in shown and "Stored" not in shown


def test_without_the_extra_they_are_folders_until_it_is_there(world, command, monkeypatch, capsys):
    world.start(coupled_modules(BILLING, "pay") | coupled_modules(SHIPPING, "send"))
    monkeypatch.setenv("MEMEX_HOME", str(world.home))
    monkeypatch.setitem(sys.modules, "graspologic_native", None)
    cluster(repo=world.repo)
    shown = capsys.readouterr().out
    assert "by folders" in shown and "\npay/ " in shown and "memex-v1[clusters]" in shown
    upgraded = command("cluster", "--rerun")
    assert "by Leiden" in upgraded and "Ids: 2 kept" in upgraded


def test_before_the_first_commit(world, command):
    world.run("git init -q")
    assert "no source file" in command("cluster")
    world.put("pay/tax.py", "X = 1\n")
    assert "folders until the code is committed" in command("cluster")
