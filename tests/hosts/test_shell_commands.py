import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.guard.edits import Mismatch
from memex_v1.guard.events import Call
from memex_v1.hosts import shell
from memex_v1.hosts.shell import UNKNOWN, parse_command, search_hits
from tests.hosts.drafts import MemoryDraft, write_files

ROOT = Path("/repo")


def listed(command):
    commands = parse_command(command, ROOT).commands
    lines = [f"{each.cwd or '?'}: {' '.join(each.words)}" for each in commands]
    return [
        line.replace(UNKNOWN, "?") for line in lines if not line.split()[1].endswith(("cd", "shd"))
    ]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("a 1 && b | c; d\ne # f", ["/repo: a 1", "/repo: b", "/repo: c", "/repo: d", "/repo: e"]),
        ("cd x && a; cd ../y; b; cd -; c", ["/repo/x: a", "/repo/y: b", "/repo/x: c"]),
        ("(cd x; a); b", ["/repo/x: a", "/repo: b"]),
        ("{ cd x; a; }; b", ["/repo/x: a", "/repo/x: b"]),
        ("cd x | a; cd y & b", ["/repo: a", "/repo: b"]),
        ("cd x && a > f | b; c", ["/repo/x: a", "/repo/x: b", "/repo/x: c"]),
        ("pushd x; a; popd; b", ["/repo/x: a", "/repo/x: popd", "/repo: b"]),
        ("cd $WHERE; a; cd /x; b", ["?: a", "/x: b"]),
        ("cd x || exit; a", ["/repo/x: exit", "/repo/x: a"]),
        ("if a; then cd x; b; fi; c", ["/repo: a", "/repo/x: b", "?: c"]),
        ("if a; then cd x; else b; fi", ["/repo: a", "/repo: b"]),
        ("git -C x -c a=b --no-pager diff", ["/repo/x: git diff"]),
        ("A=1 time env -C x B=2 timeout -k 1 5 command a b", ["/repo/x: a b"]),
        ("""bash -lc 'cd x && sh -c "a 1"'; b""", ["/repo/x: a 1", "/repo: b"]),
        ("bash <<'E'\na\nE", ["/repo: a"]),
        ("for f in 1 2; do a $f; done", ["/repo: a 1", "/repo: a 2"]),
        ("for f in $(a); do b $f; done", ["/repo: a", "/repo: b ?"]),
        ("F=1; a || F=2; b $F", ["/repo: a", "/repo: b ?"]),
        ("F=1; read F; a $F", ["/repo: read F", "/repo: a ?"]),
        ("a > f 1 2>&1 2", ["/repo: a 1 2"]),
        ("a\n\\b", ["/repo: a", "/repo: b"]),
        ("a | xargs -n 1 b 1", ["/repo: a", "/repo: b 1 ?"]),
        ("find -exec a {} +", ["/repo: find -exec a {} +", "/repo: a ?"]),
        ("a \"$(b <<'E'\nit's )\nE\n)\"; c", ["/repo: b", "/repo: a ?", "/repo: c"]),
    ],
)
def test_commands(command, expected):
    assert listed(command) == expected


@pytest.mark.parametrize(
    "words",
    [
        r"""a\ b 'c "d' "e \" \$ \x" $'f\t\'' '' x$ g'h'"i" """,
        'a\\\nb "c\n  d" " " \\\n e',
        '$A "$A" ${A}x $E "$E" x$E $A/$A " $A $A " $C',
        "*.py '*'.py ?.txt */*.py [ab].py [!a].py none* .* */ $G \"$G\"",
        "{a,b}.py x{1..3} {a,b}{c,d} '{a,b}' {} {a} HEAD@{1} {,x}y",
        '~ ~/x "~" a~ $PWD "$(pwd)/x" é a#b',
    ],
)
def test_words_are_expanded_as_by_bash(words, tmp_path):
    write_files(tmp_path, dict.fromkeys(["a.py", "b.py", ".c.py", "d/e f.py", "1.txt"], ""))
    command = f"A='1  2'; E=; export G=*.py; C=x; C+=$A; printf '%s\\0' {words}"
    real = subprocess.run(
        ["bash", "-c", "LC_ALL=C; " + command], cwd=tmp_path, capture_output=True, text=True
    )
    printed = [word for word in real.stdout.split("\0")[:-1] if word not in (".", "..")]
    assert list(parse_command(command, tmp_path).commands[-1].words[2:]) == printed


@pytest.mark.parametrize(
    "command",
    [
        "",
        "ls -la && pwd; cat a 2>/dev/null | head -5 >&2",
        "rg -n 'a > b' . | sort | uniq -c",
        "sed -n '1,5p;/w/{p;q}' a",
        "awk 'NR>=3 && NR<=9 {print NR \">\" $0}' a",
        "find . -name '*.py' -exec grep -n x {} +",
        "git ls-files | xargs wc -l",
        "git status --short; git diff; git stash list; git fetch",
        "git branch -a; git branch --contains x; git tag -l 'v*'; git remote -v; git reflog",
        "git apply --check p; git apply --stat p; patch --dry-run < p",
        "[ -f a ] && [[ -d b ]] && echo $(date) $((1<<2))",
        "command -v python",
        "gh pr view 1",
    ],
)
def test_read_only(command):
    assert parse_command(command, ROOT).call("1") == Call("1", text=command)


@pytest.mark.parametrize(
    "command",
    [
        "make",
        "./cat a",
        "$EDITOR a",
        "echo $(make)",
        "X=`make`",
        "cat <(make)",
        "cat <<E\n$(make)\nE",
        "cat() { make; }; cat",
        "python - <<E\nE",
        "bash script.sh",
        "sort -no a b",
        "uniq a b",
        "find . -delete",
        "find . -exec rm {} +",
        "ls | xargs sed -i s/a/b/",
        "sed -n 'w out' a",
        "sed s/a/b/e a",
        "sed -f script a",
        "awk '{print > \"out\"}' a",
        "awk -i inplace 1 a",
        "git commit -m x",
        "git add .",
        "git rm --cached a",
        "git branch x",
        "git branch -D x",
        "git tag v1",
        "git remote remove x",
        "git reflog expire --all",
        "git symbolic-ref HEAD refs/heads/x",
        "git apply p",
        "git apply --stat --apply p",
        "git diff --output=a",
        "git rm '*.py'",
        "echo x > $OUT",
        "cd $DIR && rm a",
        "cp -n a b",
        "exec make",
        "rm a; echo 'unclosed",
    ],
)
def test_opaque(command):
    call = parse_command(command, ROOT).call("")
    assert (call.edit, call.opaque, call.moves_tree) == (None, True, False)
    assert call.command


@pytest.mark.parametrize(
    "command",
    [
        "git merge x",
        "git -C a pull",
        "ls && git stash pop",
        "sh -c 'git switch x'",
        "gh pr checkout 1",
    ],
)
def test_moves_tree(command):
    call = parse_command(command, ROOT).call("")
    assert call.moves_tree and call.opaque


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "\n", True),
        ("cd 'a b' && ", "", True),
        ("cd a; ", "", False),
        ("ls && ", "", False),
        ("", "\nls", False),
    ],
)
def test_only_patches(before, after, expected):
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nEOF"
    assert parse_command(before + patch + after, ROOT).only_patches == expected


PAST_LIMITS = {
    "size": "cat <<E\n" + "x" * 2_000_000,
    "syntax": "echo " + "x " * 50_000,
    "nesting": "( " * 100 + "ls" + " )" * 100,
    "pipeline": "cat | " * 100 + "cat",
    "prefixes": "env " * 100 + "ls",
    "loops": "for a in {1..99}; do for b in {1..99}; do ls; done; done",
    "words": "for a in {1..99}; do echo " + "x " * 1000 + "; done",
    "NUL": "ls \0",
    "surrogate": "ls \ud800",
}


@pytest.mark.parametrize("command", PAST_LIMITS.values(), ids=PAST_LIMITS)
def test_past_a_limit_nothing_is_known(command):
    script = parse_command(command, ROOT)
    assert not script.commands
    assert script.call("") == Call("", opaque=True, command="a shell command", text=command)


@pytest.mark.parametrize(
    "command", ["rm " + "{a,b}" * 40, "rm *", "A=x;" + "A=$A$A;" * 60 + "rm $A"]
)
def test_an_expansion_past_its_limit_is_unknown(command, tmp_path):
    write_files(tmp_path, dict.fromkeys(map(str, range(501)), ""))
    call = parse_command(command, tmp_path).call("")
    assert call.opaque and call.edit is None


@pytest.mark.parametrize("start", ["{", "{1", "{1..", "{1..2"])
def test_a_wide_character_in_braces_does_not_crash_the_grammar(start):
    assert parse_command(f"echo {start}\U0010ffff}}", ROOT).call("").opaque


def test_threads_parse_at_once():
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(listed, ["a | b; " * 50] * 64))
    assert results == [["/repo: a", "/repo: b"] * 50] * 64


PROGRAMS = """cat echo printf sed tee mv cp rm cd pushd popd git rg grep nl head tail awk xargs find
    env timeout bash apply_patch for if then fi do done in while case esac A=a diff show
    python perl patch apply black ls read push reset stash drop branch -pi -name -l -f -D"""
PIECES = r"""a b/ . .. / * - -- -i -n -r -c -e -t -s -exec + 1,2p s/a*/&\1/g %s HEAD:a $A ${ $(
    ` ' " \ ( ) { } {a,b} [ ] ; && || | & > >> 2>&1 < <<E <<< E ~ é"""
TOKENS = st.sampled_from([*PROGRAMS.split(), *PIECES.split(), "\n", "''"]) | st.text(max_size=3)
OUTPUT_LINES = st.text(max_size=8) | st.sampled_from(
    ["a:1:x", "+++ b/a", '+++ "\\777', "@@ -1 +1 @@", "==> a <==", "…1 tokens truncated…", "1:"]
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(TOKENS, max_size=12), st.sampled_from([" ", ""]), st.lists(OUTPUT_LINES))
def test_no_input_raises(tokens, separator, output):
    script = parse_command(separator.join(tokens), ROOT)
    script.shown("\n".join(output))
    search_hits("\n".join(output), ROOT, None)
    call = script.call("")
    assert bool(call.command) == call.opaque and len(call.command) <= 200
    assert all(
        each.path.is_absolute() and UNKNOWN not in f"{each.path}{each.glob}"
        for each in call.targets
    )
    if call.edit:
        with suppress(Mismatch):
            call.edit(MemoryDraft(ROOT, {"a": "a\n", "b/a": ""}))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.text("ab '\"\\$`<>|&;#*{},~()\n\té", max_size=8), max_size=4))
def test_quoted_words_come_back(words):
    (command,) = parse_command(shlex.join(["echo", *words]), ROOT).commands
    assert list(command.arguments) == words


def test_no_pattern_has_a_possessive_group():
    """Python before 3.11.5, such as Debian 12's, matches those wrongly."""
    sources = Path(shell.__file__).parents[2].rglob("*.py")
    patterns = (path for path in sources if path.name != "__init__.py")
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert not [path.name for path in patterns if possessive.search(path.read_text("utf-8"))]
