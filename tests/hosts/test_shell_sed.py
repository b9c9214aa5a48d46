"""The sed interpreter, against GNU sed."""

import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.guard.events import Target
from memex_v1.hosts.shell import parse_command
from memex_v1.hosts.shell.limits import Unpredictable
from memex_v1.hosts.shell.sed import Sed
from memex_v1.hosts.shell.sed_syntax import parse_invocation
from tests.hosts.drafts import MemoryDraft

TEXT = "def f(a, b):  \n\treturn a+b*2 # a|b\n\nbaac aab\nx = d['a/b'] ^ $1\nDef\\end"

gnu = pytest.mark.skipif(
    b"GNU" not in subprocess.run(["sed", "--version"], capture_output=True).stdout,
    reason="needs GNU sed",
)


def ours(arguments, text):
    return Sed(parse_invocation(arguments)).run(text)


def real(arguments, text):
    return subprocess.run(["sed", *arguments], input=text, capture_output=True, text=True).stdout


@gnu
@pytest.mark.parametrize("text", [TEXT, TEXT + "\n", ""])
@pytest.mark.parametrize(
    ("flags", "script"),
    [
        ("-e", "s/a/x/; s/b/y/2; s/ /_/2g; s/def/&&/Ig"),
        ("-e", r"s/f(a, b)/f(a)/; s/a+b\*2/\&/; s/a|b/\n\t\\/"),
        ("-e", r"s/\(a\), \(b\)/\2, \1/; s/a\+/-/; s/b\{1,2\}c\?/=/"),
        ("-E", r"s/\((\w+), (\w+)\)/(\2, \1)/; s/a{2}/-/; s/(def|return) /\1_/"),
        ("-e", r"s/def\|return/x/g"),
        ("-e", "s/a*/x/g"),
        ("-e", "s/[[:space:]]*$//; s/^/> /; s/$/;/"),
        ("-e", r"s/\ba\b/x/g; s/\<b/y/; s/c\>/z/"),
        ("-e", r"s/[]['\]/_/g; s/[^a-z ]/./"),
        ("-e", r"s/a\/b/c/; s|a\|b|/|; s#^ $1##; s/ ^ $1/!/"),
        ("-e", "2d; $d"),
        ("-e", "/^$/d; /def/I!s/a/x/"),
        ("-e", "2,4s/a/x/; /baac/,$s/^/#/; /def/,/return/d"),
        ("-e", "/return/,+1d; 4,2d"),
        ("-e", "1i import os"),
        ("-e", r"/def/a\    pass\n    pass"),
        ("-e", "$a\\\n  one\\\n  two"),
        ("-e", "2,3c gone"),
        ("-n", "2,3p;$p"),
    ],
)
def test_as_gnu_sed(flags, script, text):
    assert ours([flags, script], text) == real([flags, script], text)


@pytest.mark.parametrize(
    "script",
    [
        "s/a|ab/x/",  # POSIX takes the longer alternative.
        "s/a*(ab)?/x/",
        "s/(a+)+b/x/",
        r"s/(a)\1/x/",
        "s/a*?/x/",
        "s/(?i)a/x/",
        r"s/\d/x/",
        r"s/a/\U&/",
        r"s/a/\1/",
        "s//x/",
        "s/a/b/w out",
        "s/a/b",
        "0,/a/d",
        "1~2d",
        "/a/{d}",
        "y/a/b/",
    ],
)
def test_refused(script):
    with pytest.raises(Unpredictable):
        ours(["-E", script], "")


def test_a_costly_pattern_is_not_run():
    root = Path("/repo")
    call = parse_command("sed -i 's/.*a.*a.*a.*a.*a.*[bc]/x/' f", root).call("")
    draft = MemoryDraft(root, {"f": "a" * 5000})
    call.edit(draft)
    assert draft.calls == []
    assert call.targets == [Target(root / "f")]


ATOMS = ["a", "b", "c", ".", "[ab]", "[^a]", "*", "+", "?", "{1,2}", "(a|bc)", "(b*)", "^", "$"]
ADDRESSES = st.sampled_from(
    ["", "2", "$", "/a/", "2,3", "3,1", "2,/b/", "/a/,3", "/a/,/b/", "/b/,+1", "2,$", "/a/!"]
)
SUBSTITUTIONS = st.builds(
    "s/{}/<&>/{}".format,
    st.lists(st.sampled_from(ATOMS), min_size=1, max_size=5).map("".join),
    st.sampled_from(["", "g", "2"]),
)
RULES = st.builds(
    "{}{}".format, ADDRESSES, SUBSTITUTIONS | st.sampled_from(["d", "p", "a x", "i y", "c z"])
)


@gnu
@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(RULES, min_size=1, max_size=3), st.text("abc\n", max_size=20))
def test_whatever_is_predicted_is_right(rules, text):
    arguments = ["-E", "\n".join(rules)]
    try:
        predicted = ours(arguments, text)
    except Unpredictable:
        return
    assert predicted == real(arguments, text)
