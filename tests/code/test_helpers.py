import pytest

from memex_v1.code.helpers import helpers_of
from memex_v1.code.source import Source

PYTHON = """
def price(item):
    return _round(_cost(item)) + public() + _shared()
def _cost(item):
    return _tax(item) + _cost(item.part)
def _tax(item): ...
def _round(amount): ...
def public(): ...
def _shared(): ...
def other():
    # unlike _round
    return _shared()
"""


@pytest.mark.parametrize(
    ("path", "text", "owner", "expected"),
    [
        ("a.py", PYTHON, "price", {"_cost", "_round", "_tax"}),
        ("a.py", PYTHON, "other", set()),
        ("a.py", "def f():\n    _g()\ndef _g(): ...\nTABLE = [_g]\n", "f", set()),
        ("a.py", "class A:\n def f(self):\n  self._g()\n def _g(self): ...\n", "A.f", {"A._g"}),
        ("a.py", "class A:\n def f(self):\n  _g()\ndef _g(): ...\n", "A", {"_g"}),
        ("a.go", "package a\nfunc F() { g(); H() }\nfunc g() {}\nfunc H() {}\n", "F", {"g"}),
        ("a.ts", "function f() { g(); h() }\nfunction g() {}\nexport function h() {}", "f", {"g"}),
        ("a.ts", "class A {\nf() { this.#g(); this.h() }\n#g() {}\nh() {}\n}", "A.f", {"A.#g"}),
        ("a.js", "function f() { g() }\nfunction g() {}\nmodule.exports = { f, g }", "f", set()),
        ("a.rs", "fn f() { g(); h() }\nfn g() {}\npub fn h() {}", "f", {"g"}),
        ("a.c", "static int g() {}\nint h() {}\nint f() { g(); h(); }", "f", {"g"}),
        (
            "A.java",
            "class A {\nvoid f() { g(); h(); }\nprivate void g() {}\nvoid h() {}\n}",
            "A.f",
            {"A.g"},
        ),
        ("a.rb", "class A\ndef f\nok?\nend\nprivate\ndef ok?\nend\nend", "A.f", {"A.ok?"}),
    ],
)
def test_a_helper_is_private_and_has_no_other_user(path, text, owner, expected):
    assert {each.name for each in helpers_of(Source.of(path, text), owner)} == expected
