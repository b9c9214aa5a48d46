"""The files that a command says it writes, and its short form."""

import subprocess
from fnmatch import fnmatchcase

import pytest

from memex_v1.hosts.shell import parse_command
from memex_v1.hosts.shell.needles import needle_of
from tests.hosts.drafts import read_files, write_files

FILES = {
    "a.py": "old_name\n",
    "Makefile": "all:\n",
    "src/lib.py": "old_name\n",
    "src/deep/b.py": "other\n",
    "src/c.txt": "old_name\n",
}
DIFF = "--- a/src/lib.py\n+++ b/src/lib.py\n@@ -1 +1 @@\n-old_name\n+new_name\n"
RENAME = "diff --git a/a.py b/z.py\nsimilarity index 100%\nrename from a.py\nrename to z.py\n"


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path / "repo", FILES)
    (tmp_path / "repo/.git").mkdir()
    return tmp_path / "repo"


def described(command, root):
    return parse_command(command, root).call("")


def targets(command, root):
    """Each target as "path glob needle", with "!" before one that is by a tool."""
    return [
        "!" * by_tool + " ".join(filter(None, [str(path.relative_to(root)), glob, needle]))
        for path, glob, needle, by_tool in described(command, root).targets
    ]


def python(code):
    return f"python3 - <<'E'\nimport os, sys, glob\nfrom pathlib import Path\n{code}\nE"


EDIT = "sed -i s/old_name/x/"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"{EDIT} a.py src/lib.py", ["a.py old_name", "src/lib.py old_name"]),
        ("cd src && perl -0777 -pi.bak -e 's/a/b/' lib.py", ["src/lib.py"]),
        ("ruby -i -pe 'x' a.py", ["a.py"]),
        ("awk -i inplace -v a=1 '{print}' b=2 a.py", ["a.py"]),
        ("sd old new a.py; ed -s Makefile <<< w", ["a.py", "Makefile"]),
        ("yq -i '.a = 1' c.yml; yq '.a' d.yml", ["c.yml"]),
        ("perl -ne print a.py", []),
        (f"find src -name '*.py' -exec {EDIT} {{}} +", ["src *.py old_name"]),
        ("find . -name lib.py | xargs sed -i 1d", [". lib.py", ". */lib.py"]),
        ("find . ! -name '*.txt' | xargs sed -i 1d", [". *"]),
        ("find -name '*.a' -o -name '*.b' | xargs sed -i 1d", [". *.a", ". *.b"]),
        ("find -name '*.a' -o -type f | xargs sed -i 1d", [". *"]),
        ("find . -name .git -prune -o -name '*.a' -print | xargs sed -i 1d", [". *.a"]),
        ("git ls-files 'src/*.py' | grep -v x | xargs sed -i 1d", ["src *.py"]),
        ("sed -i 1d $(grep -rl 'def old_name' src --include '*.py')", ["src *.py old_name"]),
        ("rg -l old_name -g '*.py' | xargs sed -i 1d", [". *.py old_name"]),
        ("grep -rli old_name src | xargs sed -i 1d", ["src *"]),
        ("grep -rL old_name src | xargs sed -i 1d", ["src *"]),
        ("find src -name '*.py' | xargs grep -l old | xargs sed -i 1d", ["src *.py old"]),
        ('for f in $(git grep -l old -- src); do sed -i 1d "$f"; done', ["src * old"]),
        ("for f in $(git grep -l old -- src); do sed -i 1d $OTHER; done", [". *"]),
        ('F=$(find src); sed -i 1d $F; F=$G; sed -i 1d "$F"', ["src *", ". *"]),
        ('find src | while read -r f; do sed -i 1d "$f"; done', ["src *"]),
        ("echo a.py Makefile | xargs sed -i 1d", ["a.py", "Makefile"]),
        ("ls src/*.py | xargs sed -i 1d", ["src/lib.py"]),
        ("cat list | xargs perl -pi -e 's/\\bold_name\\b/x/g'", [". * old_name"]),
        ("cat list | xargs sed -i 's/old/x/;1d'", [". *"]),
        ("cat list | xargs sed -n -i s/old/x/p", [". *"]),
        ("sed -i 1d src/$NAME.py", ["src *.py"]),
        ("cd $WHERE; sed -i 1d lib.py", [". lib.py", ". */lib.py"]),
    ],
)
def test_in_place_editors(command, expected, root):
    assert targets(command, root) == expected


@pytest.mark.parametrize(
    ("pattern", "needle"),
    [
        (r"\bold_name\(x", "old_name"),
        ("colou?r", "colo"),
        (r"abcd\{0,1\}", "abc"),
        ("a[bcdefg]hi", "hi"),
        ("[[:alpha:]]*_id", "_id"),
        (r"one\|two", ""),
        ("(prefix)?x", ""),
        ("(?i)name", ""),
        (r"\x41bc", ""),
        ("$name", ""),
    ],
)
def test_a_needle_is_in_every_match(pattern, needle):
    assert needle_of(pattern) == needle


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (python("p = Path('a.py')\np.write_text(p.read_text().replace('x', 'y z'))"), ["a.py"]),
        (python("open('Makefile', 'a').close()"), ["Makefile"]),
        (python("open('src/new.py', mode='w').write(open('a.py', 'r').read())"), ["src/new.py"]),
        (python("Path('a.py').write_text(Path('Makefile').read_text())"), ["a.py"]),
        (python("(Path('src') / 'lib.py').unlink()"), ["lib.py", ". */lib.py"]),
        (
            python("# don't write\np = 'a.py'\nsys.stdout.write(open(p).read().replace('b', 'a'))"),
            [],
        ),
        (python("p = Path('a.py'); print('write' in p.read_text())"), []),
        (python("for p in Path('src').rglob('*.py'): p.write_text('')"), ["src *.py"]),
        (python("for p in glob.glob('src/**/*.txt'): os.remove(p)"), ["src *.txt"]),
        (python("for n in os.listdir('src'):\n  if n.endswith('.py'): os.remove(n)"), ["src *.py"]),
        (python("for p in Path().iterdir(): p.unlink()"), [". *"]),
        ("python <<E\nopen('a.py', 'w').write('$(date) $X')\nE", ["a.py"]),
        ("uv run --with x python -c 'import os, sys; os.remove(sys.argv[1])' a.py", ["a.py"]),
        (""".venv/bin/python3.12 -c "open('a.py', 'w')" """, ["a.py"]),
        ("""node -e "fs.writeFileSync('a.py', fs.readFileSync('Makefile'))" """, ["a.py"]),
        ("""ruby -e 'File.write("a.py", "")'""", ["a.py"]),
        ("""perl -e 'open(my $f, ">", "a.py")'""", ["a.py"]),
        ("""php -r 'file_put_contents("a.py", "");'""", ["a.py"]),
        ("""deno eval 'Deno.removeSync("a.py")'""", ["a.py"]),
        ("cat > fix.py <<'E'\nopen('a.py', 'w')\nE\npython fix.py", ["a.py"]),
        ("pytest src/lib.py; python src/lib.py a.py; make", []),
    ],
)
def test_inline_scripts(command, expected, root):
    assert targets(command, root) == expected


def test_a_temporary_script_is_read_but_not_the_projects_own(root, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(root.parent))
    code = "open('a.py', 'w')"
    write_files(root.parent, {"fix.py": code, "repo/fix.py": code})
    assert targets("python ../fix.py", root) == ["a.py"]
    assert described("python ../fix.py", root).text == f"python ../fix.py\n{code}"
    assert targets("python fix.py", root) == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"git apply <<'E'\n{DIFF}E", ["src/lib.py"]),
        (f"cd src; echo '{RENAME}' | git apply -", ["z.py", "a.py"]),
        ("git apply --directory=x p.diff", ["x/src/lib.py"]),
        ("cat p.diff | patch -p1", ["src/lib.py"]),
        ("patch -d src -p2 -i ../p.diff", ["src/lib.py"]),
        ("patch < p.diff", ["lib.py"]),
        ("patch a.py p.diff", ["a.py"]),
        (f"cat > q <<'E'\n{DIFF}E\ngit apply q", ["src/lib.py"]),
        ("git diff > p.diff; git apply -R p.diff", ["!p.diff", "!. *"]),
        ("git apply missing", ["!. *"]),
        ("git apply --cached p.diff", []),
    ],
)
def test_patches(command, expected, root):
    write_files(root, {"p.diff": DIFF})
    assert targets(command, root) == expected


def test_a_patch_file_is_part_of_the_text(root):
    write_files(root, {"p.diff": DIFF})
    assert described("git apply p.diff", root).text == f"git apply p.diff\n{DIFF}"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("black a.py src", ["!a.py", "!src *"]),
        ("uv run ruff check --fix --config Makefile", ["!. *"]),
        ("python -m ruff format a.py", ["!a.py"]),
        ("npx prettier --write 'src/**/*.ts'", ["!src *.ts"]),
        ("gofmt -w src; go fmt ./...", ["!src *", "!. *"]),
        ("cd src; cargo fmt", ["!src *"]),
        ("black --check .; ruff check .; gofmt -l .", []),
        ("make > out; make | tee -a a.py; echo x > known", ["!out", "!a.py"]),
        ("cp /x/y.png src; mv src new", ["!src/y.png", "!new *"]),
        ("find src -name '*.csv' -delete", ["!src *.csv"]),
        ("find src -name '*.d' | xargs rm -r", ["!src *.d", "!src *.d/*"]),
        ("rm a.py $X", ["!. *"]),
    ],
)
def test_what_a_tool_writes(command, expected, root):
    assert targets(command, root) == expected


@pytest.mark.parametrize(
    "command",
    [
        "grep -rl old_name . | xargs perl -pi -e 's/old_names?/x/'",
        "find . -type f \\( -name 'l*.py' -o -name '*.txt' \\) -exec sed -i 1d {} +",
        "find src -name deep -prune -exec rm -r {} +",
        "for f in $(find src -type f); do mv $f $f.old; done",
        python("for p in Path('.').glob('**/*.py'): p.write_text('')"),
        python("open(os.path.join('src', 'deep', 'b.py'), 'w')"),
    ],
)
def test_each_file_that_really_changes_is_a_target(command, root):
    def covers(target, name):
        if not target.glob or not (root / name).is_relative_to(target.path):
            return target.path == root / name
        below = str((root / name).relative_to(target.path))
        return fnmatchcase(below, target.glob) and target.needle in FILES.get(name, "")

    found = described(command, root).targets
    subprocess.run(["bash", "-c", command], cwd=root, check=True)
    changed = {name for name, _ in FILES.items() ^ read_files(root).items()}
    assert changed
    assert [name for name in changed if not any(covers(each, name) for each in found)] == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git status && git clean -fd | tail", "git clean -fd"),
        ("cp .env.example .env", "cp .env.example .env"),
        ("perl -pi -e s/made-up/x/ a.py", "perl -pi -e … a.py"),
        ("sd madeup x a.py", "sd … a.py"),
        ("find . -name '*.csv' -delete", "find . -name '*.csv' -delete"),
        ("cat > src/n.py <<E\nmade-up\nE\nnpm run build", "cat > src/n.py; npm run build"),
        ("echo madeup >> .env", "echo … >> .env"),
        (
            "git commit -am madeup; git reset --hard HEAD~1",
            "git commit -am …; git reset --hard HEAD~1",
        ),
        ("KEY=madeup mysql -pmadeup -u root --password=madeup", "mysql … -u … --password=…"),
        ("python3 -c madeup", "python3 -c …"),
        ("$EDITOR", "a shell command"),
    ],
)
def test_the_short_form(command, expected, root):
    assert described(command, root).command == expected


def test_the_short_form_is_cut(root):
    command = described("rm " + " ".join(f"file{n}.txt" for n in range(99)), root).command
    assert len(command) == 200 and command.endswith("…")
