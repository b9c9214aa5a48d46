"""What a script does to git's index, stashes and history."""

from pathlib import Path

import pytest

from memex_v1.guard.events import DirtyKinds, GitCommand, GitRewrite, StashDrop
from memex_v1.hosts.shell import parse_command

ROOT = Path("/repo")
STAGED, TRACKED = DirtyKinds.STAGED, DirtyKinds.STAGED | DirtyKinds.UNSTAGED
COMMIT = GitCommand("git commit", ROOT, STAGED, (), "commit")
HARD = GitCommand("git reset --hard", ROOT, TRACKED, ())


def actions(command):
    return list(parse_command(command, ROOT).call("").git_actions)


def rewrites(command):
    return [each for each in actions(command) if isinstance(each, GitRewrite)]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('git commit -m "$(cat m)"', [COMMIT]),
        ("git commit --dry-run", []),
        (
            "git commit --amend",
            [COMMIT, GitRewrite("git commit --amend", ROOT, "HEAD", ["HEAD^@"], True)],
        ),
        ("git reset -q", [GitCommand("git reset", ROOT, STAGED, [], "unstage")]),
        (
            "git reset HEAD a",
            [GitCommand("git reset", ROOT, STAGED, ["HEAD", "a"], "unstage", (), True, True)],
        ),
        ("git restore -S a", [GitCommand("git restore --staged", ROOT, STAGED, ["a"], "unstage")]),
        (
            "git reset --hard --recurse-submodules",
            [HARD, GitCommand("git reset --hard", ROOT, TRACKED, (), in_submodules=True)],
        ),
        (
            "git submodule update --init -f a",
            [GitCommand("git submodule update", ROOT, TRACKED, ["a"], in_submodules=True)],
        ),
        (
            "git submodule deinit -f --all",
            [GitCommand("git submodule deinit", ROOT, ~DirtyKinds(0), [], in_submodules=True)],
        ),
        ("git submodule update", []),
        ("git show HEAD:a > a", [GitCommand("git show", ROOT, TRACKED, [":(literal)a"])]),
        ("git show HEAD:a > b; git show HEAD:a >> a", []),
        ("cd $X; git reset --hard", []),
        ("git restore $F; git worktree remove -f $W", []),
        ("git stash; git reset --hard; git stash pop", []),
        ("git stash; git stash pop; git reset --hard", [HARD]),
        ("git stash list; git stash drop", [StashDrop("git stash drop", ROOT, 0)]),
        ("git stash drop -q stash@{2}", [StashDrop("git stash drop", ROOT, 2)]),
        ("git stash clear", [StashDrop("git stash clear", ROOT, None)]),
        ("git stash apply; git stash drop", []),
        ("git stash drop $N", []),
    ],
)
def test_actions(command, expected):
    assert actions(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git reset --soft HEAD~2", [("HEAD", ["HEAD~2"], True)]),
        ("git reset --hard origin/main", [("HEAD", ["origin/main"], False)]),
        ("git reset HEAD~1 a; git reset -- a; git reset $R", []),
        ("git branch -D a b", [("refs/heads/a", [], False), ("refs/heads/b", [], False)]),
        ("git branch -d a", []),
        ("git branch -f a", [("refs/heads/a", ["HEAD"], False)]),
        ("git checkout -B a b", [("refs/heads/a", ["b"], False)]),
        ("git switch -C a", [("refs/heads/a", ["HEAD"], False)]),
        ("git push -f", [("@{push}", ["HEAD"], False)]),
        ("git push --force-with-lease up", [("refs/remotes/up/HEAD", ["HEAD"], False)]),
        ("git push up a +b:refs/heads/c", [("refs/remotes/up/c", ["b"], False)]),
        ("git push up :a", [("refs/remotes/up/a", [], False)]),
        ("git push --delete up a", [("refs/remotes/up/a", [], False)]),
        ("git push; git push -fn; git push -f --dry-run", []),
    ],
)
def test_rewrites(command, expected):
    found = rewrites(command)
    assert [(each.tip, list(each.kept), each.counts_back) for each in found] == expected
    assert all(each.sure and each.pushes == ("push" in command) for each in found)


@pytest.mark.parametrize(
    ("command", "sure"),
    [
        ("git add . && git commit --amend", True),
        ("git commit -m x && git reset HEAD~1", False),
        ("git switch a && git commit --amend", False),
        ("git switch a && git branch -D b", True),
        ("git merge b && git branch -D b", False),
        ("git commit --amend && git push -f", True),
        ("git pull --rebase && git push -f", False),
    ],
)
def test_a_rewrite_is_unsure_after_a_branch_moved(command, sure):
    assert rewrites(command)[-1].sure == sure
