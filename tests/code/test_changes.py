"""How a symbol changed: before, after and the expected change, beside an unchanged neighbour."""

import pytest

from memex_v1.code.changes import Change, compare, is_cosmetic
from memex_v1.code.source import Source

REMOVED, RENAMED, MOVED, INTERFACE, EXTENDED, BODY = Change

# Each text is put in front of a symbol called `same`, which so moves but must never be reported.
NEIGHBOURS = {
    "a.py": "def same(a): return a",
    "a.ts": "function same(a: number) { return a }",
    "a.go": "func same(a int) int { return a }",
    "a.rs": "fn same(a: u8) -> u8 { a }",
    "a.java": "class same { int a; }",
    "a.yaml": "same: 1",
    "a.sql": "create table same (a int);",
}
CHANGES = {
    "a.py": [
        ("def f(a): return 'x'", 'def f(\n  a,\n):\n  """Doc."""\n  return ("x")  # why', {}),
        ("def f(a): return 1", "def f(a): return 2", {"f": BODY}),
        ("def f(a):\n if a:\n  g()\n  h()", "def f(a):\n if a:\n  g()\n h()", {"f": BODY}),
        ("def f(a): ...", "def f(a, b=1): ...", {"f": EXTENDED}),
        ("def f(a: int): ...", "def f(a: int | None): ...", {"f": EXTENDED}),
        ("def f(a): ...", "def f(a, b): ...", {"f": INTERFACE}),
        ("def f(a, b): ...", "def f(b, a): ...", {"f": INTERFACE}),
        ("def f(a): ...", "def f(*, a): ...", {"f": INTERFACE}),
        ("def f(): ...", "async def f(): ...", {"f": INTERFACE}),
        ("def f() -> int: ...", "def f() -> int | None: ...", {"f": INTERFACE}),
        ("def f(): ...", "", {"f": REMOVED}),
        ("class C:\n def m(self): 1", "class C:\n def m(self): 2", {"C.m": BODY}),
        (
            "@dataclass\nclass C:\n a: int",
            "@dataclass\nclass C:\n a: int\n b: int",
            {"C": INTERFACE},
        ),
    ],
    "a.ts": [
        ("const f = a => 'x'", 'const f = (a) =>\n  "x";', {}),
        ("function f(a: A) {}", "function f(a: A, b?: B) {}", {"f": EXTENDED}),
        ("function f(a: A) {}", "function f(a: B) {}", {"f": INTERFACE}),
        ("export function f() {}", "function f() {}", {"export f": REMOVED, "f": BODY}),
        ("interface I { a: A }", "interface I { a: A; b?: B }", {"I": EXTENDED}),
        ("interface I { a: A }", "interface I extends B { a: A }", {"I": INTERFACE}),
        ("interface I { a: A }", "interface I { a: A; b: B }", {"I": INTERFACE}),
    ],
    "a.go": [
        ("func f(a A) { g(a) }", "func f(a A) {\n\tg(a)\n}", {}),
        ("func f(a A) {}", "func f(b A) {}", {"f": EXTENDED}),
        ("func f() A { g() }", "func f() (A, error) { g() }", {"f": INTERFACE}),
    ],
    "a.rs": [
        ("fn f(a: A) { g(a) }", "fn f(\n  a: A,\n) {\n  g(a)\n}", {}),
        ("fn f() {}", "pub fn f() {}", {"f": EXTENDED}),
        ("pub fn f() {}", "fn f() {}", {"f": INTERFACE}),
        ("fn f(a: &A) {}", "fn f(a: &mut A) {}", {"f": INTERFACE}),
    ],
    "a.java": [
        ("class C { void m() {} }", "class C { void m() {} void m(int a) {} }", {"C.m": EXTENDED}),
        ("class C { void m() {} }", "class C { private void m() {} }", {"C.m": INTERFACE}),
    ],
    "a.yaml": [
        ("db: {port: 1, host: a}", "db:\n  host: 'a'\n  port: 1", {}),
        ("db:\n  port: 1\n  host: a", "db:\n  port: 2\n  host: a", {"db.port": BODY}),
    ],
    "a.sql": [
        ("create table t (a int);", 'CREATE TABLE t (\n  "a" INT\n);', {}),
        ("create table t (a int, b int);", "create table t (a int);", {"t.b": REMOVED}),
    ],
}


def sources(path, *texts):
    return [Source.of(path, f"{text}\n{NEIGHBOURS[path]}\n") for text in texts]


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"), [(p, *case) for p in CHANGES for case in CHANGES[p]]
)
def test_only_the_changed_symbol_is_reported(path, before, after, expected):
    old, new = sources(path, before, after)
    assert "same" in old.outline.symbols and not old.outline.damage | new.outline.damage
    assert compare(old, new, old.outline.symbols) == expected
    assert is_cosmetic(old, new) == (not expected)


@pytest.mark.parametrize(
    ("after", "expected"),
    [("def f(a):\n  return g(a,", {}), ("def f(a, b):\n  return g(a,", {"f": INTERFACE})],
)
def test_a_half_written_body_is_no_change_but_its_signature_counts(after, expected):
    old, new = sources("a.py", "def f(a):\n  return g(a)", after)
    assert compare(old, new, ["f", "same"]) == expected
    assert not is_cosmetic(old, new)
