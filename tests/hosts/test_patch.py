"""The expected texts are what the `apply_patch` of Codex 0.177.3 wrote for the same input."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.guard.edits import Mismatch
from memex_v1.hosts.shell.apply_patch import parse_patch
from tests.hosts.drafts import MemoryDraft

ROOT = Path("/repo")
UPDATE = "*** Update File: f\n"


def wrap(body):
    return f"*** Begin Patch\n{body}\n*** End Patch"


def apply(patch, texts, root=ROOT):
    draft = MemoryDraft(root, texts)
    parse_patch(patch, root)(draft)
    return draft


UPDATES = {
    "plain": ("a\nb\nc\n", "@@\n a\n-b\n+x", "a\nx\nc\n"),
    "no first @@": ("a\nb\n", "-a", "b\n"),
    "first match wins": ("a\nb\na\n", "-a\n+x", "x\nb\na\n"),
    "hunks go on from the last": ("a\nb\na\n", "-b\n@@\n-a\n+x", "a\nx\n"),
    "anchor": ("a\nb\na\n", "@@ b\n-a\n+x", "a\nb\nx\n"),
    "anchor matches loosely": ("a\n  b\na\n", "@@ b\n-a\n+x", "a\n  b\nx\n"),
    "end of file": ("a\nb\na\n", "-a\n+x\n*** End of File", "a\nb\nx\n"),
    "exact beats trailing space": ("a \na\n", "-a\n+x", "a \nx\n"),
    "trailing space beats indentation": (" a\na \n", "-a\n+x", " a\nx\n"),
    "indentation beats typography": ("a\u2013b\n a-b\n", "-a-b\n+x", "a\u2013b\nx\n"),
    "typography": ("\u201ca\u201d\u00a0\u2014\n", '-"a" -\n+x', "x\n"),
    "context stays as it is": ("    a\n    b\n", " a\n-b\n+x", "    a\nx\n"),
    "addition ignores its anchor": ("a\nb\n", "@@ a\n+x", "a\nb\nx\n"),
    "addition after a blank last line": ("a\n\n", "+x", "a\n\nx\n"),
    "addition before a later hunk": ("a\nb\n", "+x\n@@\n-b\n+y", "a\ny\nx\n"),
    "empty line is context": ("a\n\nb\n", " a\n\n-b", "a\n\n"),
    "blank last line is optional": ("a\nb\n", "-a\n+x\n", "x\nb\n"),
    "final newline is added": ("a\nb", "-a\n+x", "x\nb\n"),
    "empty file": ("", "+x", "x\n"),
    "all lines removed": ("a\n", "-a", ""),
    "CRLF in the patch": ("a\n", "-a\r\n+x\r", "x\n"),
    "form feed is no line end": ("a\fb\n", "-a\fb\n+x", "x\n"),
    "header as context": (
        "*** Delete File: g\na\n",
        " *** Delete File: g\n-a",
        "*** Delete File: g\n",
    ),
}


@pytest.mark.parametrize(("before", "hunks", "after"), UPDATES.values(), ids=UPDATES)
def test_update(before, hunks, after):
    assert apply(wrap(UPDATE + hunks), {"f": before}).texts == {"f": after}


def test_every_kind_of_operation():
    body = (
        "*** Add File: new/a b\n+x\n+\n*** Add File: empty\n*** Delete File: /repo/old\n"
        f"{UPDATE}*** Move to: new/../g\n-a\n+b"
    )
    draft = apply(wrap(body), {"old": "x\n", "f": "a\n"})
    assert draft.texts == {"new/a b": "x\n\n", "empty": "", "g": "b\n"}
    assert draft.calls == [
        "overwrite new/a b",
        "overwrite empty",
        "delete old",
        "move f g",
        "edit g",
    ]


def test_a_move_onto_itself_loses_the_file():
    assert apply(wrap(UPDATE + "*** Move to: f\n-a"), {"f": "a\nb\n"}).texts == {}


@pytest.mark.parametrize(
    "patch",
    [
        f"<<'EOF'\n{wrap(UPDATE + '-a')}\nEOF\n",
        f" \n {wrap(UPDATE + '-a')} \n",
        wrap(f"  {UPDATE}-a"),
        wrap(f"*** Environment ID: local\n{UPDATE}-a"),
        wrap(f"{UPDATE}-a\n*** End Patch"),
    ],
)
def test_tolerated_wrapping(patch):
    assert apply(patch, {"f": "a\nb\n"}).texts == {"f": "b\n"}


@pytest.mark.parametrize(
    "patch",
    [
        "",
        "*** Begin Patch\n*** End Patch",
        f"*** Begin Patch\n{UPDATE}-a",
        f"<<'X'\n{wrap(UPDATE + '-a')}\nX",
        wrap("*** Add File: n\nx"),
        wrap("*** Add File: n\n+x\n\n+y"),
        wrap(UPDATE + "*** Move to: g"),
        wrap(UPDATE + "@@\n@@\n-a"),
        wrap(UPDATE + "@@a\n-b"),
        wrap(UPDATE + "-a\njunk"),
        wrap(UPDATE + "-a\n*** End of File\n-b"),
        wrap(f"{UPDATE}-a\n{UPDATE}-b"),  # The tool refuses it, though the program does not.
    ],
)
def test_rejected_syntax(patch):
    assert parse_patch(patch, ROOT) is None


@pytest.mark.parametrize(
    ("body", "name", "expected"),
    [
        (UPDATE + " a\n-x\n+y", "f", ["a", "x"]),
        (UPDATE + "-b\n@@\n-a", "f", ["a"]),
        (UPDATE + "-a\n*** End of File", "f", ["a"]),
        (UPDATE + "@@ -1,1 +1,1 @@\n-a", "f", ["-1,1 +1,1 @@", "a"]),
        ("*** Update File: gone\n-a", "gone", ["a"]),
        ("*** Delete File: gone", "gone", []),
    ],
)
def test_a_mismatch_writes_nothing(body, name, expected):
    draft = MemoryDraft(ROOT, {"f": "a\nb\n"})
    with pytest.raises(Mismatch) as caught:
        parse_patch(wrap(f"*** Add File: n\n+x\n{body}"), ROOT)(draft)
    assert (caught.value.path, list(caught.value.expected)) == (ROOT / name, expected)
    assert draft.calls == []


def test_a_file_that_is_not_covered_does_not_hide_the_others(tmp_path):
    (tmp_path / "logo.png").write_bytes(b"\0")
    draft = apply(wrap(f"*** Delete File: logo.png\n{UPDATE}-a"), {"f": "a\n"}, tmp_path)
    assert draft.calls == ["edit f"]


LINES = st.sampled_from(
    ["@@", "@@ a", "-a", "+a", " a", " b", "", "-", "+", "*** End of File", "*** Move to: g"]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(LINES | st.text(max_size=4), max_size=8), st.text("ab \n", max_size=8))
def test_any_patch_applies_or_mismatches(lines, text):
    if edit := parse_patch(wrap(UPDATE + "\n".join(lines)), ROOT):
        with suppress(Mismatch):
            edit(MemoryDraft(ROOT, {"f": text}))
