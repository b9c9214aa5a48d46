"""Changes in a function's body that can, and cannot, matter to a call.

The examples are in `behaviour/LANGUAGE.txt`. A line that starts with `@` is the text around the
following examples, with `BODY` in it. A line that starts with `#` is a title. One that starts with
`-` is the old text. Each `=` below it is a new text that behaves alike, and each `!` one that may
not. `⏎` is a line break. Calls pass `a`, `b` and `x`.
"""

from pathlib import Path

import pytest

from memex_v1.code.behaviour import behaves_alike
from memex_v1.code.source import Source, SymbolInSource

FOLDER = Path(__file__).parent / "behaviour"


def function(format, text):
    source = Source(format, f"{text}\n")
    (symbol,) = (symbol for symbol in source.outline.symbols.values() if symbol.leaf == "f")
    assert not source.outline.damage, text
    return SymbolInSource(source, symbol)


def are_alike(old, new, given=("a", "b", "x"), format="python"):
    return behaves_alike(function(format, old), function(format, new), given)


def examples(file):
    around = title = old = ""
    for line in filter(None, file.read_text("utf-8").splitlines()):
        mark, rest = line[0], line[2:]
        text = around.replace("BODY", rest).replace("⏎", "\n")
        if mark == "@":
            around = rest
        elif mark == "#":
            title = rest
        elif mark == "-":
            old = text
        else:
            yield title, old, text, {"=": True, "!": False}[mark]


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.txt")), ids=lambda file: file.stem)
def test_examples(file):
    wrong = [
        f"{title}: {new!r} should be {expected}"
        for title, old, new, expected in examples(file)
        if are_alike(old, new, format=file.stem) != expected
    ]
    assert not wrong, "\n".join(wrong)


OLD = "def f(a, deep=False):\n if deep: return 1\n return a"
NEW = "def f(a, deep=False, strict=False):\n if deep: return 2\n if strict: g()\n return a"


@pytest.mark.parametrize(
    ("given", "expected"),
    [(["a"], True), (["a", "deep"], False), (["a", "strict"], False), (None, False)],
)
def test_only_parameters_that_are_surely_left_out_have_their_defaults(given, expected):
    assert are_alike(OLD, NEW, given) == expected


def test_a_new_parameter_may_take_what_a_rest_parameter_took():
    old = "def f(a, **more):\n return a"
    new = "def f(a, strict=False, **more):\n if strict: g()\n return a"
    assert are_alike(old, new, ["a"])
    assert not are_alike(old, new, ["a", "more"])


def test_a_changed_default_matters_to_a_call_that_leaves_it_out():
    old, new = "def f(a, k=1):\n return a * k", "def f(a, k=2):\n return a * k"
    assert are_alike(old, new, ["a", "k"])
    assert not are_alike(old, new, ["a"])
    assert not are_alike(old, new, None)


def test_what_is_no_function_is_never_alike():
    assert not are_alike("f = 1", "f = 1")
    assert not are_alike("class f: pass", "class f: pass")


def test_a_body_past_the_bounds_is_not_judged():
    def long(lines, name):
        return f"def f(a):\n {name} = g()\n" + f" g({name}, a)\n" * lines

    assert are_alike(long(100, "c"), long(100, "d"))
    assert not are_alike(long(2_000, "c"), long(2_000, "d"))


def test_variables_that_double_each_other_do_not_blow_up():
    def doubling(name):
        lines = (f" {name}{i + 1} = {name}{i} + {name}{i}\n" for i in range(200))
        return f"def f(a):\n {name}0 = a\n{''.join(lines)} return {name}200"

    assert are_alike(doubling("c"), doubling("d"))


@pytest.mark.parametrize(
    ("parameter", "statement", "expected"),
    [
        ("limit=None", "self._limit = limit", True),
        ("size=None", "self.size = size", False),  # the class has read it all along
        ("limit=None", "self.limit = start(limit)", False),
        ("limit=None", "self.a = limit", False),
    ],
)
def test_a_constructor_may_keep_a_new_parameter_in_a_new_field(parameter, statement, expected):
    text = (
        "class A:\n def g(self): return self.size\n def __init__(self, a{}):\n  self.a = a\n  {}\n"
    )
    sources = (
        Source("python", text.format("", "")),
        Source("python", text.format(f", {parameter}", statement)),
    )
    before, after = (SymbolInSource(s, s.outline.symbols["A.__init__"]) for s in sources)
    assert behaves_alike(before, after, ["a"]) == expected
