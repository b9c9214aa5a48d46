"""Files under a clean filter are judged as the user's own git would, and no filter is run."""

import hashlib
import os
import subprocess
import sys
from contextlib import closing

import pytest

from memex_v1.repo import filters
from memex_v1.repo.git import Git
from memex_v1.repo.location import locate

UPPER = "tr a-z A-Z"
POINTER = """cat >"$0.in"
echo version https://git-lfs.github.com/spec/v1
echo oid sha256:$( (sha256sum || shasum -a 256) <"$0.in" | cut -c-64)
echo size $(wc -c <"$0.in")"""
FILES = {
    ".gitattributes": "*.bin filter=lfs\n*.up filter=upper\n*.odd filter=odd.name\n",
    ".gitignore": "ignored*\n",
    **dict.fromkeys(("a.bin", "a.up", "a.odd", "sub/b.bin", "sub/b.up", "plain"), "one\n"),
}
FILTERED = ["a.bin", "a.odd", "a.up", "sub/b.bin", "sub/b.up"]


class Repo:
    """A repository with three filters, which leave a mark when they run."""

    def __init__(self, world, home):
        self.world, self.root, self.mark = world, world.repo, home / "ran"
        self.run("git init -qb main")
        for name, script in {"lfs": POINTER, "upper": UPPER, "odd.name": UPPER}.items():
            (home / name).write_text(f'touch "{self.mark}"\n{script}\n')
            self.run(f"git config filter.{name}.clean 'sh {home / name}'")
        for name, text in FILES.items():
            world.put(name, text)
        self.run("touch -t 200101010000 a.* sub/* plain && git add -A && git commit -qm start")
        self.git = Git(locate(self.root))

    def run(self, command):
        output = self.world.run(command)
        self.mark.unlink(missing_ok=True)
        return output

    def touch(self):
        self.run(f"touch -t 200201010000 {' '.join(FILTERED)}")

    def ask(self, question):
        index = (self.root / ".git/index").read_bytes()
        answer = question()
        assert not self.mark.exists() and (self.root / ".git/index").read_bytes() == index
        return answer

    def status(self):
        return sorted(self.ask(self.git.status).paths)

    def dirty(self, *pathspecs, folder=""):
        files = self.ask(lambda: self.git.dirty(self.root / folder, pathspecs, ignored=True))
        return sorted(f"{f.state} {f.path}{'' if f.sure else ' (unsure)'}" for f in files)


@pytest.fixture(params=["hidden by name", "hidden by filter"])
def repo(request, world, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(tmp_path / "system"))
    if request.param == "hidden by filter":
        monkeypatch.setattr(filters, "_MOST_NAMED", 0)
    repo = Repo(world, tmp_path)
    with closing(repo.git):
        yield repo


@pytest.fixture
def hashed(monkeypatch):
    """The files that are hashed as LFS files, with every stamp taken as settled."""
    calls, real = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *a: calls.append(a) or real(*a))
    monkeypatch.setattr(filters, "is_settled", lambda _: True)
    return calls


def test_a_touched_file_is_clean(repo):
    assert repo.status() == []
    repo.touch()
    assert repo.status() == repo.dirty() == []


def test_a_touched_file_that_was_never_seen_clean_is_unsure(repo):
    repo.touch()
    assert repo.status() == []
    assert repo.dirty() == [".M a.odd (unsure)", ".M a.up (unsure)", ".M sub/b.up (unsure)"]


def test_an_edit_of_the_same_size_is_found(repo):
    repo.status()
    repo.run("for f in a.*; do echo two >$f; touch -t 200101010000 $f; done")
    assert repo.status() == ["a.odd", "a.up"]
    assert repo.dirty() == [".M a.bin", ".M a.odd", ".M a.up"]


@pytest.mark.parametrize(
    "change",
    [
        "echo longer | tee a.bin a.up a.odd plain",
        "rm a.bin sub/b.up",
        "git rm -q a.up && git rm -q --cached sub/b.bin",
        "echo two >a.bin && touch -t 200301010000 a.bin && git add a.bin && touch a.bin",
        "echo two | tee a.up >n.bin && git add . && echo longer | tee a.up n.bin",
        "mkdir new ignored && touch n.bin new/n.up new/ignored.bin ignored/n.bin sub/ignored.up",
        "mkdir only && touch only/ignored.bin && git init -q nested",
        "echo new >sub/n.bin && git add -N sub/n.bin",
        "chmod +x a.bin a.up",
        "ln -sf plain a.bin && rm a.up && mkdir a.up && touch a.up/file",
        "ln -s plain l.bin && ln -s plain m.bin && git add ?.bin && ln -sf other m.bin",
        "git update-index --assume-unchanged a.bin && echo longer >a.bin",
        "git update-index --skip-worktree a.up && rm a.up",
        "git checkout -q --orphan unborn",
        "echo 'plain filter=lfs' >>.gitattributes && echo longer >plain",
        "echo '* filter=lfs' >.git/info/attributes && git rm -q --cached a.up a.odd sub/b.up plain"
        " .git?* && mkdir new && touch new/file",
        "git checkout -qb side && echo side >a.bin && git commit -qm side a.bin"
        " && git checkout -q main && echo main >a.bin && git commit -qm main a.bin"
        " && ! git merge side",
    ],
)
def test_the_answer_is_that_of_the_users_own_git(repo, change):
    repo.status()
    repo.touch()
    repo.run(change)
    for folder, pathspecs in [("", []), ("sub", []), ("sub", ["."]), ("sub", ["../a.*"])]:
        command = "git --no-optional-locks status --porcelain --no-renames -uall --ignored=matching"
        lines = repo.run(f"set -f; cd ./{folder} && {command} {' '.join(pathspecs)}").splitlines()
        states = {"??": "?", "!!": "!"}
        expected = [states.get(line[:2], line[:2].replace(" ", ".")) + line[2:] for line in lines]
        assert repo.dirty(*pathspecs, folder=folder) == sorted(set(expected) - {"? nested/"})


def test_a_staged_change_stays_sure_when_the_disk_is_not(repo):
    repo.run("echo two >a.up && git add a.up && touch -t 200201010000 a.up")
    assert repo.status() == ["a.up"]
    assert repo.dirty() == [".M a.up (unsure)", "M. a.up"]
    blobs = repo.run("git rev-parse HEAD:a.up :a.up").split()
    assert all([f.committed, f.staged] == blobs for f in repo.git.dirty(repo.root, [], False))


def test_an_lfs_file_is_hashed_once_and_only_when_asked_about(repo, hashed):
    repo.run("touch sub/b.bin && echo two >a.bin")
    assert repo.status() == repo.dirty("plain") == hashed == []
    assert repo.dirty() == repo.dirty() == [".M a.bin"]
    assert repo.status() == ["a.bin"] and len(hashed) == 2


def test_an_lfs_file_too_large_to_hash_is_unsure(repo, hashed, monkeypatch):
    monkeypatch.setattr(filters, "_THOROUGH_BYTES", 100_000)
    repo.world.put("big.bin", bytes(100_000))
    repo.run("git add big.bin && git commit -qm big && touch -t 200201010000 big.bin")
    assert repo.dirty() == [".M big.bin (unsure)"] and not hashed


def test_a_pointer_that_was_never_downloaded_is_clean(repo):
    repo.run("rm a.bin && git checkout a.bin && touch -t 200201010000 a.bin")
    assert repo.dirty() == []


def test_an_entry_without_a_size_is_judged_by_content(repo):
    repo.status()
    repo.run("git read-tree HEAD")
    assert repo.status() == repo.dirty() == []
    repo.run(": >a.up && : >a.bin && echo two | tee sub/b.bin sub/b.up")
    assert repo.status() == ["a.bin", "a.up", "sub/b.up"]
    assert repo.dirty() == [".M a.bin", ".M a.up", ".M sub/b.bin", ".M sub/b.up"]


def test_an_edit_as_old_as_the_index_is_not_taken_for_clean(repo):
    repo.run("git config core.trustctime false && echo two | tee a.bin a.up")
    repo.run("touch -t 200101010000 a.bin a.up .git/index")
    repo.status()
    assert repo.dirty("a.bin", "a.up") == [".M a.bin", ".M a.up (unsure)"]


def test_the_digest_follows_what_git_finds_clean(repo):
    repo.status()
    repo.run("echo ONe >a.up && touch -t 200301010000 a.up && git add a.up")
    repo.status()
    repo.touch()
    assert repo.dirty() == []


@pytest.mark.skipif(sys.platform != "linux", reason="watches the files with inotify")
def test_status_reads_no_lfs_file(repo):
    from inotify_simple import INotify, flags

    repo.touch()
    repo.run("echo longer >sub/b.bin")
    with INotify() as watch:
        for name in ("a.bin", "sub/b.bin"):
            watch.add_watch(repo.root / name, flags.OPEN)
        assert repo.status() == ["sub/b.bin"]
        assert not watch.read(timeout=0)


@pytest.mark.parametrize("place", [".gitconfig", ".config/git/config", "system", "included"])
def test_a_filter_that_is_defined_later_is_seen(repo, tmp_path, place):
    repo.run("git config --remove-section filter.lfs")
    (tmp_path / ".config/git").mkdir(parents=True)
    (tmp_path / ".gitconfig").write_text("[include]\npath = included\n")
    repo.status()
    repo.status()
    repo.run(f"git config -f {tmp_path / place} filter.lfs.clean 'sh {tmp_path}/lfs'")
    repo.run("touch a.bin")
    assert repo.status() == repo.dirty() == []


def test_status_is_one_command_without_filtered_files(repo, monkeypatch):
    repo.run(f"git rm -q {' '.join(FILTERED)} && git config include.path {os.devnull}")
    repo.status()
    repo.status()
    commands, real = [], subprocess.run
    monkeypatch.setattr("subprocess.run", lambda *a, **k: commands.append(a) or real(*a, **k))
    assert repo.status() == FILTERED and len(commands) == 1
