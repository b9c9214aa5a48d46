import pytest

from memex_v1.repo.identity import id_from_url


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/Acme/Shop.git",
        "https://ann:p@ss@example.com:8443/acme/shop/",
        "git@example.com:acme/shop.git",
        "example.com:/acme/shop",
        "ssh://git@Example.com:22/acme/shop.git",
        "git://example.com/acme/shop?token=secret",
    ],
)
def test_every_way_to_reach_a_repository_gives_one_id(url):
    assert id_from_url(url) == "example.com/acme/shop"


@pytest.mark.parametrize("url", ["/srv/shop", "../shop", "file:///srv/shop", "C:\\shop"])
def test_a_folder_is_no_url(url):
    assert id_from_url(url) == ""


def test_worktrees_and_clones_share_an_id_and_a_fork_does_not(world, project):
    world.start({"a.py": ""})
    made = project().id
    world.run("git worktree add -q ../linked; git clone -q . ../clone; git clone -q . ../fork")
    world.run("git -C ../fork remote set-url origin https://example.com/bo/shop")
    ids = [project(world.repo.parent / name).id for name in ("linked", "clone", "fork")]
    assert made.startswith("repo-") and ids == [made, made, "example.com/bo/shop"]


def test_a_project_keeps_its_id_when_it_gains_a_remote(world, project):
    world.start({"a.py": ""})
    made = project().id
    world.run("git remote add origin https://example.com/acme/shop")
    assert project().id == made


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_id_that_was_saved_by_an_editor(world, project, encoding):
    world.start({"a.py": ""})
    world.put(".git/memex/project", "acme/café\r\n".encode(encoding))
    assert project().id == "acme/café"
