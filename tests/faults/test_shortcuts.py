"""What memex remembers to be quick gives the answers that it would work out afresh."""

import os
import random
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.code import bloom, secrets
from memex_v1.guard import schema
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database
from memex_v1.repo.location import locate
from memex_v1.repo.watch import Watcher
from memex_v1.repo.worktree import Worktree

NAMES = ("a", "b", "sub/c", "sub/deep/d", "ignored")
STEPS = (
    *["mkdir -p sub/deep && echo word{n} >{name}"] * 5,
    *["git add -A && git commit -qm {n}"] * 2,
    *("rm {name}", "mv sub moved{n}", "git commit -qm {n} {name}", "git checkout -q {name}"),
    *("git reset -q --soft HEAD^", "git reset -q --hard HEAD^", "git commit -qa --amend -m {n}"),
    *("git stash -q", "git checkout -qb b{n}", "git checkout -q main", "git pack-refs --all"),
)


@pytest.fixture
def worktree(world):
    world.start({".gitignore": "ignored\n", "a": "1\n", "sub/c": "1\n"})
    database = Database(world.home / "own.db", schema.MIGRATIONS)
    worktree = Worktree(locate(world.repo), ContentStore(database))
    yield worktree
    worktree.close()
    database.close()


@pytest.fixture
def unwatched(monkeypatch):
    """As on the systems that have no watcher."""
    monkeypatch.setattr(Watcher, "start", lambda *_: None)


@pytest.mark.parametrize("seed", range(3))
def test_a_followed_view_is_the_worktree(world, worktree, seed):
    chance = random.Random(seed)
    for n in range(60):
        step = chance.choice(STEPS).format(n=n, name=chance.choice(NAMES))
        world.run(step, check=False)
        view, status = worktree.view(), worktree.git.status()
        assert (view.commit, view.branch) == (status.commit, status.branch), step
        for name in NAMES:
            now = worktree.read(name)
            assert worktree.source(view, name).version == now.version * (name != "ignored"), step
            assert worktree.version(name) == now.version, step
            assert bool(worktree.mentioning([name], f"word{n}")) == (f"word{n}" in now.text), step
            worktree.tracker.index_words(name)


def test_a_prompt_finds_what_the_watcher_cannot_see(world, shop):
    shop.start()
    os.link(world.repo / "lib.py", other_name := world.repo.parent / "lib.py")
    session = shop.session()
    session.read("lib.py")
    assert session.prompt().notice == ""
    for parameter in ("currency", "discount"):
        other_name.write_text(shop.files["lib.py"].replace("item", f"item, {parameter}"))
        assert parameter in session.prompt().notice


def test_without_a_watcher_the_guard_works_alike(world, shop, unwatched):
    shop.start()
    session = shop.session()
    shop.hold(session)
    world.put("lib.py", "def price():\n    return 1\n")
    assert "+ def price():" in session.prompt().notice


def test_a_git_process_that_was_killed_is_replaced_at_once(worktree):
    commit = worktree.view().commit
    assert worktree.committed(commit, "a").text == "1\n"
    for reader in (worktree.git._git.cat_file_header, worktree.git._git.cat_file_all):
        reader.proc.send_signal(signal.SIGKILL)
        reader.proc.wait()
    assert worktree.committed(commit, "sub/c").text == "1\n"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("xyz"), st.text("ab_é -"))), st.text("ab_é-", max_size=3))
def test_the_index_agrees_with_the_filters(additions, word):
    index, filters, wanted = bloom.WordIndex(), {}, bloom.word_filter(word)
    for path, text in additions:
        index.add(path, bloom.word_filter(text))
        filters[path] = filters.get(path, 0) | bloom.word_filter(text)
    assert index.paths_with(word) == {path for path in filters if filters[path] & wanted == wanted}


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["", "", "x = 1", "token = 'hunter22'", "pwd: hunter22"])),
    st.booleans(),
)
def test_masking_a_text_is_masking_its_lines(lines, code):
    masked = secrets.mask("\n".join(lines), code=code)
    assert masked == "\n".join(secrets.mask(line, code=code) for line in lines)
    assert "'hunter22'" not in masked
