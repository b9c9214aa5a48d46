"""Predicted writes, against what bash and the GNU tools really do."""

import subprocess

import pytest

from memex_v1.guard.edits import Mismatch
from memex_v1.hosts.shell import parse_command
from tests.hosts.drafts import MemoryDraft, read_files, write_files

FILES = {"a.py": "one\ntwo\n", "b.py": "three", "d/c.py": "four\n", "d/e/f g.txt": "five\n"}
PATCH = "*** Begin Patch\n*** Update File: c.py\n-four\n+4\n*** End Patch\n"


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path / "repo", FILES)
    return tmp_path / "repo"


def predict(command, root):
    call, draft = parse_command(command, root).call(""), MemoryDraft(root, FILES)
    if call.edit:
        call.edit(draft)
    return call, draft


def really(command, root):
    subprocess.run(["bash", "-c", command], cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
    return read_files(root)


@pytest.mark.parametrize(
    "command",
    [
        "cat > n <<'E'\n\n  $a `b` \\\n\\begin\nEx\n E\nE\n",
        "cat <<E > n; echo x >> n\nbody\nE",
        "A=1; cat <<E > n\n$A ${A} \\$A \\\\ \\x 'q' \"r\" $ a\\\nb\nE",
        "cat <<-E > n\n\t\ta\n\t b\n\tE",
        "cat <<\\E > n\n$a\nE",
        "cat <<E > n\nE",
        "cat <<E > n\nnever closed",
        "cat <<A > m && cat <<B > n\na\nA\nb\nB",
        "cat > m <<'E'\nit's\nE\n# don't\ncat > n <<'E'\n<<X\nE\necho '<<Y' >> n",
        "cd d && cat <<E | tee m n > o && rm c.py\nx\nE",
        "mkdir -p x/y && cd x/y && echo z > n",
        "cat > n <<< 'a b'",
        "echo a   'b  c' > a.py",
        "echo -n a > n; echo -e 'b\\tc\\n' >> n; echo 'd\\n' -n >> n",
        "echo x >> b.py; echo y >> n",
        "printf '%s=%d%%\\n' a 1 b 2 > n; printf -- '-%b%s' '\\t' >> n",
        "> a.py; : > b.py; cat /dev/null > d/c.py",
        "echo x >| a.py 2>&1; echo y &> b.py; echo z 1>>n",
        "echo x | tee -a a.py b.py >/dev/null",
        "{ echo x; echo w; } > n; (echo y; echo z) >> n",
        "for f in a b; do echo $f; done > n",
        "bash -c 'echo x; echo y' > n",
        "sed -i s/o/0/ *.py d/c.py missing",
        "sed -i -e 1d -e s/two/2/ a.py",
        'for f in a b; do sed --in-place "s/e/$f/" $f.py; done',
        "mv a.py b.py",
        "mv a.py b.py d",
        "mv -t d a.py",
        "mv d x; mv a.py x",
        "mkdir x && mv d x/",
        "mv a.py{,.old}",
        "cp a.py n && echo x >> n",
        "cp -r d x; cp -r d x",
        "mkdir x; cp -a d/. x",
        "cp d x",
        "rm a.py missing d",
        "rm -rf d/e *.py",
        "rm -r -- d/",
        "mv missing a.py",
        "rm a.py; echo x >> a.py",
    ],
)
def test_exact(command, root):
    call, draft = predict(command, root)
    assert draft.texts == really(command, root)
    assert call.opaque


def test_git_mv_and_rm(root):
    really("git init -q && git add .", root)
    command = "git mv a.py d && git -C d rm -rfq e && git rm -q --cached b.py"
    _, draft = predict(command, root)
    assert draft.texts == really(command, root)
    assert draft.calls == ["move a.py d/a.py", "delete d/e/f g.txt"]


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        ("echo x > a.py", ["overwrite a.py"]),
        ("echo x >> a.py", ["edit a.py"]),
        ("cp a.py b.py", ["copy a.py b.py"]),
        ("sed -i s/absent/x/ a.py", []),
        ("sed -i '' s/one/1/ a.py", ["edit a.py"]),
        ("sed -i .bak s/one/1/ a.py", ["edit a.py"]),
        (f"cd d && ls && apply_patch <<'E'\n{PATCH}E", ["edit d/c.py"]),
        (f"cd d; apply_patch '{PATCH}'", ["edit d/c.py"]),
        (f"cd d; cat <<E | apply_patch\n{PATCH}E", ["edit d/c.py"]),
        ("echo x > n && python n", ["overwrite n"]),
        ("make >> a.py; sed -i 1d a.py", []),
        ("make > a.py; echo x >> a.py", ["discard a.py"]),
        ("{ make; } > a.py", ["overwrite a.py", "discard a.py"]),
        ("rm a.py $MORE", ["delete a.py", "discard a.py"]),
        ("rm d", []),
        ("rm -r d/e", ["delete d/e/f g.txt", "discard d/e"]),
        ("grep -q x a.py || echo x >> a.py", ["edit a.py"]),
        ("sed -i 'N;s/a/b/' a.py", []),
        ("git show HEAD:a.py > a.py; echo x >> a.py", []),
    ],
)
def test_calls(command, calls, root):
    assert predict(command, root)[1].calls == calls


@pytest.mark.parametrize(
    "command",
    [
        "make > a.py",
        "make 2> a.py",
        "make | tee a.py",
        "echo $USER > a.py",
        "cat > a.py <<E\n$(date)\nE",
        "printf '%5s' x > a.py",
        "cat b.py > a.py",
        "git show HEAD:b.py > a.py",
        "sort a.py > ../n && mv ../n a.py",
        "make && mv made a.py",
        "cp ../outside/a.py a.py",
        "cp -r ../outside/. .",
        "cp $SOURCE a.py",
        "cp $FOLDER/a.py .",
        "mv image.png a.py",
    ],
)
def test_unknown_content_discards_the_old(command, root):
    write_files(root.parent, {"outside/a.py": "x\n", "repo/image.png": "\0"})
    assert predict(command, root)[1].calls == ["discard a.py"]


def test_removing_a_link_leaves_its_file(root):
    (root / "link").symlink_to("a.py")
    assert predict("rm link", root)[1].calls == []


def test_an_embedded_patch_can_mismatch(root):
    with pytest.raises(Mismatch):
        predict(f"apply_patch <<E\n{PATCH}E", root)


def test_an_edit_can_be_played_again_after_the_command_ran(root):
    command = "mv d x && sed -i 1,2d a.py && echo y >> x/c.py"
    call, _ = predict(command, root)
    real, draft = really(command, root), MemoryDraft(root, FILES)
    call.edit(draft)
    assert draft.texts == real
