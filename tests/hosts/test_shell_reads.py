"""Claimed reads, from the output of real commands."""

import subprocess

import pytest

from memex_v1.hosts.shell import parse_command, search_hits
from tests.hosts.drafts import write_files

PATHLIB = "from pathlib import Path; "
ODD = "d/v-1-x y:2:.py"
FILES = {"a": "one\n\n  two\n", "b": "three\ntwo\n", "d/v": "two\n", ODD: "4:four\ntwo\n"}


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path, FILES)
    return tmp_path


def run(command, root):
    return subprocess.run(
        ["bash", "-c", command], cwd=root, capture_output=True, text=True, stdin=subprocess.DEVNULL
    ).stdout


def claims(excerpts, root):
    """Lines by their files' names. A numbered line is written as "2|text"."""
    return {
        "+".join(path.relative_to(root).as_posix() for path in excerpt.paths): [
            f"{number}|{text}" if number else text for text, number in excerpt.lines
        ]
        for excerpt in excerpts
    }


def shown(command, root, output=None):
    output = run(command, root) if output is None else output
    return claims(parse_command(command, root).shown(output), root)


TWOS = {"a": ["3|  two"], "b": ["2|two"], "d/v": ["1|two"], ODD: ["2|two"]}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a b", {"a+b": ["one", "", "  two", "three", "two"]}),
        ("cd d && cat v ../b | head -n 2", {"d/v+b": ["two", "three"]}),
        ("sort < b", {"b": ["three", "two"]}),
        ("tail -n 1 a; awk 'NR==1' b", {"a+b": ["  two", "three"]}),
        ("for f in [ab]; do sed -n 1p $f; done", {"a+b": ["one", "three"]}),
        ("cat a > /dev/null; cat b | head > n; X=$(cat a); echo one", {}),
        ("{ cat a; } > n; cat d/v | tee n", {"d/v": ["two"]}),
        ("sed -i s/one/1/ a; wc -l b; grep -l two a b; grep -c two a", {}),
        ("nl -ba a | sed -n '2,3p'", {"a": ["2|", "3|  two"]}),
        ("cat b | cat -n", {"b": ["1|three", "2|two"]}),
        ("cat d/v; nl -ba b", {"d/v+b": ["two", "1|three", "2|two"]}),
        ("nl -ba -w2 -s': ' b", {"b": ["1|three", "2|two"]}),
        ("""awk '{print NR": "$0}' b""", {"b": ["1|three", "2|two"]}),
        ("""awk '{printf "%4d\\t%s\\n", NR, $0}' b""", {"b": ["1|three", "2|two"]}),
        # These numbers are not those of the file.
        ("nl a", {"a": ["one", "", "  two"]}),
        ("sed -n 2p b | cat -n", {"b": ["two"]}),
        ("tail -1 b | grep -n two", {"b": ["two"]}),
        ("cat -n d/v b", {"d/v+b": ["two", "three", "two"]}),
        ("cat d/v-*", {ODD: ["4:four", "two"]}),
        ("grep -n -B 1 two a", {"a": ["2|", "3|  two"]}),
        ("grep -h -e two a b", {"a+b": ["  two", "two"]}),
        ("grep -Hn two b", {"b": ["2|two"]}),
        ("grep -rn two", TWOS),
        ("grep --color=always -rn two $PWD", TWOS),
        ("find . -type f -exec grep -n two {} +", TWOS),
        ("find . -type f -print0 | xargs -0 grep -n two", TWOS),
        ("cd d; grep -rn -C1 two .", {"d/v": ["1|two"], ODD: ["1|4:four", "2|two"]}),
        ("grep -r -B1 two d", {"d/v": ["two"], ODD: ["4:four", "two"]}),
        ("grep -r four .", {ODD: ["4:four"]}),
        ("grep -n one a b; cat d/v", {"a": ["1|one"], "d/v": ["two"]}),
        ("head -2 a b", {"a": ["one", ""], "b": ["three", "two"]}),
        ("ls a b | xargs tail -n1", {"a": ["  two"], "b": ["two"]}),
    ],
)
def test_claims(command, expected, root):
    assert shown(command, root) == expected


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("rg -n -g '*' -t py two", "b:2:two\n", {"b": ["2|two"]}),
        ("rg -n two b", "2:two\n", {"b": ["2|two"]}),
        ("cat b | rg -n two", "2:two\n", {"b": ["2|two"]}),
        ("rg --vimgrep two", "a:3:3:  two\n", {"a": ["3|  two"]}),
        (
            "rg --heading -n -B1 two",
            "b\n1-three\n2:two\n\nd/v\n1:two\n",
            {"b": ["1|three", "2|two"], "d/v": ["1|two"]},
        ),
        ("rg --files", "a\nb\n", {}),
    ],
)
def test_ripgrep(command, output, expected, root):
    assert shown(command, root, output) == expected


@pytest.mark.parametrize(
    ("command", "starts"),
    [("sed -n '10,20p;30,40p' a", {10, 30}), ("tail -n +7 a | head -3", {7}), ("head a", {1})],
)
def test_starts(command, starts, root):
    (excerpt,) = parse_command(command, root).shown("x\n")
    assert excerpt.starts == starts


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tac b", {"b": ["two", "three"]}),
        ("""python3 -c "print(open('b').read(), end='')" """, {"b": ["three", "two"]}),
        (
            "python3 - b <<E\nimport sys; print(open(sys.argv[1]).readline())\nE",
            {"b": ["three", ""]},
        ),
        (f"""python3 -c "{PATHLIB}print((Path('d') / 'v').read_text())" """, {"d/v": ["two", ""]}),
        (
            f"""python3 -c "{PATHLIB}[print(p.read_text()) for p in Path('d').glob('*.py')]" """,
            {ODD: ["4:four", "two", ""]},
        ),
        ("python3 -c 'print(1)'", {}),
    ],
)
def test_any_program_may_show_the_files_that_it_is_given(command, expected, root):
    assert claims(parse_command(command, root).shown(run(command, root))[:1], root) == expected


@pytest.mark.parametrize("form", ["{}: {}", "{}:{}", "{}\t{}", "{} {}", "{:4} | {}", "{}|{}"])
def test_a_script_may_number_the_lines(form, root):
    code = f"for n, line in enumerate(open('a'), 1): print({form!r}.format(n, line), end='')"
    assert shown(f"python3 <<'E'\n{code}\nE", root) == {"a": ["1|one", "2|", "3|  two"]}


@pytest.fixture
def repository(root):
    write_files(root, {"é": "old\n"})
    run("git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm x", root)
    write_files(root, {"a": "one\n\n++ b/b\n", ODD: "4:four\nnew", "é": "new\n"})
    return root


def test_git_diff_gives_the_new_side(repository):
    assert shown("cd d && git diff; cat v", repository) == {
        "a": ["1|one", "2|", "3|++ b/b"],
        ODD: ["1|4:four", "2|new"],
        "é": ["1|new"],
        "d/v": ["two"],
    }


def test_git_grep(repository):
    assert shown("git -C d grep -n two", repository) == {"d/v": ["1|two"]}


@pytest.mark.parametrize(
    ("command", "revision"),
    [("cd d; git show HEAD:b", "HEAD"), ("git -C d show @~0:../b", "@~0"), ("git show :b", ":0")],
)
def test_git_show_names_the_revision(command, revision, repository):
    excerpts = parse_command(command, repository).shown(run(command, repository))
    assert claims(excerpts, repository) == {"b": ["three", "two"]}
    assert excerpts[0].revision == revision


@pytest.mark.parametrize(
    "output",
    [
        "one\r\ntwo",
        "\ufeffone\ntwo\n",
        "Exit code 1\none\ntwo",
        "Warning: truncated output (original token count: 9)\nTotal output lines: 9\n\n"
        "one\ncu…5 tokens truncated…t\ntwo\n",
        "one\ncu\n\n... [5 characters truncated] ...\n\nt\ntwo",
        "<persisted-output>\nOutput too large (365KB). Full output saved to: /x.txt\n\n"
        "Preview (first 2KB):\none\ntwo\ncu\n...\n</persisted-output>",
    ],
)
def test_host_decoration_is_dropped(output, root):
    assert shown("cat a", root, output) == {"a": ["one", "two"]}


def test_a_cut_ends_the_hunk(root):
    output = "+++ b/a\n@@ -1,9 +1,9 @@\n one\n …5 tokens truncated…\n later\n"
    assert shown("git diff", root, output) == {"a": ["1|one"]}


def test_at_most_200_files(root):
    write_files(root, {f"many/{number}": "x\n" for number in range(250)})
    assert len(shown("grep -rn x many", root)) == 200


@pytest.mark.parametrize(
    ("output", "file", "expected"),
    [
        ("b-1-three\nb:2:two\n--\nd/v:1:two", None, {"b": ["1|three", "2|two"], "d/v": ["1|two"]}),
        ("b:two", None, {"b": ["two"]}),
        ("1-three\n2:two", "b", {"b": ["1|three", "2|two"]}),
        ("two", "b", {"b": ["two"]}),
        ("No matches found", None, {}),
    ],
)
def test_the_grep_tool(output, file, expected, root):
    assert claims(search_hits(output, root, file and root / file), root) == expected
