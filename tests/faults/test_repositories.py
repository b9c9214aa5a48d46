"""Repositories in every state that git allows, and in some that it does not."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.sessions import Claude, Codex

SECOND = "echo 2 >notes && git add notes && git commit -qm second"
RIVALS = f"git branch side && {SECOND} && git checkout -q side && echo 3 >notes && git add notes"
RIVALS += " && git commit -qm third"
ORIGIN = "file://$PWD"

# What to run in a repository with one commit, and the folder to work in afterwards.
STATES = {
    "no commits": ("rm -rf .git && git init -q", "."),
    "an orphan branch": ("git checkout -q --orphan fresh", "."),
    "a detached head": ("git checkout -q --detach", "."),
    "a rebase in progress": (f"{RIVALS} && ! git rebase main", "."),
    "a merge in progress": (f"{RIVALS} && ! git merge main", "."),
    "a lock left behind": ("touch .git/index.lock", "."),
    "SHA-256": ("rm -rf .git && git init -q --object-format=sha256 && git add . && " + SECOND, "."),
    "a shallow clone": (f"{SECOND} && git clone -q --depth 1 {ORIGIN} ../clone", "../clone"),
    "a sparse clone": (f"git clone -q --sparse {ORIGIN} ../clone", "../clone"),
    "a partial clone": (
        "git config uploadpack.allowFilter true && "
        f"git clone -q --sparse --filter=blob:none {ORIGIN} ../clone",
        "../clone",
    ),
    "a linked worktree": ("git worktree add -q ../linked", "../linked"),
    "a worktree of a bare clone": (
        "git clone -q --bare . ../bare && git -C ../bare worktree add -q ../linked",
        "../linked",
    ),
    "a path through a link": ("ln -s repo ../link", "../link"),
    "an odd path": ("git clone -q . $'../it\\'s \"é\"\\n\\xff'", '../it\'s "é"\n\udcff'),
}
INNER = {
    "a submodule": f"git -c protocol.file.allow=always submodule -q add {ORIGIN} inner && {SECOND}",
    "a nested repository": "git clone -q . inner",
    "an ignored repository": "echo inner >.gitignore && git clone -q . inner",
}
DAMAGE = {
    "a damaged index": "echo damaged >.git/index",
    "a damaged configuration": "echo '[' >.git/config",
    "lost objects": "rm -rf .git/objects/??",
}


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("shop", [Claude, Codex], indirect=True)
def test_an_odd_repository_is_guarded(world, shop, state):
    command, folder = STATES[state]
    shop.start({"far/away.py": "LIMIT = 1\n"})
    world.run(command)
    session = shop.session(folder)
    assert session.greeting.warning == ""
    shop.hold(session)
    assert session.prompt().warning == ""


@pytest.mark.parametrize("inner", INNER)
def test_a_repository_inside_another_is_guarded_with_it(world, shop, inner):
    shop.start()
    world.run(INNER[inner])
    session = shop.session()
    shop.hold(session, "inner")
    shop.hold(session)


def test_outside_a_repository_the_user_is_told_once(world, shop):
    shop.put()
    session = shop.session()
    assert "no git repository" in session.greeting.warning
    quiet = session.read("lib.py") + session.edit("lib.py", "1", "2") + session.resume()
    assert (quiet.notice, quiet.warning) == ("", "")
    shop.start()
    shop.hold(session)


def test_without_the_git_program_reads_are_still_guarded(world, shop, monkeypatch):
    shop.start()
    (tools := world.repo.parent / "tools").mkdir()
    for name in ("bash", "cat"):
        (tools / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tools))
    session = shop.session()
    assert "git could not be run" in session.greeting.warning
    assert shop.hold(session).warning == ""


@pytest.mark.parametrize("damage", DAMAGE)
def test_where_git_fails_reads_are_still_guarded(world, shop, damage):
    shop.start()
    world.run(DAMAGE[damage])
    session = shop.session()
    assert "only files that the agent reads" in session.greeting.warning
    assert shop.hold(session).warning == ""


def test_a_session_outlives_the_commit_that_it_began_at(world, shop):
    shop.start()
    session = shop.session()
    world.run("git commit -q --amend -m other && git reflog expire --expire=now --all")
    world.run("git gc -q --prune=now")
    shop.hold(session)


def test_a_session_outlives_its_clone(world, shop):
    shop.start()
    session = shop.session()
    session.read("lib.py")
    shutil.rmtree(world.repo)
    assert session.prompt().notice == ""
    world.repo.mkdir()
    shop.start({"new.py": ""})
    shop.hold(session)


def test_a_hundred_commits_among_hooks_meet_no_lock(world, shop):
    shop.start({"notes": ""})
    session = shop.session()
    session.read("notes")
    commits = "for n in $(seq 100); do echo $n >notes; touch *.py; git commit -qam $n || exit; done"
    with ThreadPoolExecutor() as pool:
        committing = pool.submit(world.run, commits)
        while not committing.done():
            assert (session.prompt() + session.shell("true")).warning == ""
        assert committing.result() == ""
    assert world.run("git rev-list --count HEAD") == "101\n"
    shop.hold(session)


def test_nothing_is_written_in_a_repository(world, shop):
    def listing():
        paths = (path for path in world.repo.rglob("*") if path.name not in shop.files)
        return {path: path.stat().st_mtime_ns for path in paths}

    shop.start({"notes": ""})
    os.utime(world.repo / "notes", (1, 1))  # which `git status` would note in the index
    before = listing()
    session = shop.session()
    shop.hold(session)
    session.prompt()
    assert listing() == before
