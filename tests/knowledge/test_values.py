import pytest

from memex_v1.knowledge.text import values


@pytest.mark.parametrize(
    ("format", "text", "stored"),
    [
        ("python", "def f(a: int = 3, b='x', c=''):  # x", "def f(a: int = 3, b='…', c=''):"),
        ("python", 'def f(a="""x\ny""",\n  b=1):', 'def f(a="…"\n,\n  b=1):'),
        ("python", 'A = "cut short', 'A = "…"'),
        ("rust", "fn f<'a>(x: &'a str) -> &'a str {", "fn f<'a>(x: &'a str) -> &'a str {"),
        ("go", "var k = []byte{0x1f, 0x2e, 3, 4, 5, 6}", "var k = []byte{…}"),
        (
            "typescript",
            "const a = /it's/, b = 'x', c = 1 / 2",
            "const a = \"…\", b = '…', c = 1 / 2",
        ),
        ("c", "#define PW sunshine", "#define PW …"),
        ("java", "long k = 0x9f3a77c1d2e4b508L;", "long k = …;"),
        ("yaml", "  - {a: b, leaf: c}", "leaf: …"),
    ],
)
def test_a_signature_keeps_names_and_types(format, text, stored):
    assert values.signature(format, "leaf", text) == stored
    assert values.signature(format, "leaf", stored) == stored


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("Use sha256 and base64 in getElementById (#1234) for timeout=30", None),
        ("Bump @types/node from 20.11.5 to 20.12.0 on x86_64", None),
        ("Drop Tr0ub4dor&3 from the tests", "Drop … from the tests"),
        ('Set PW = "sunshine" and pin=hunter2', "Set PW = … and pin=…"),
        ("Dial root:sunshine@tcp(db)/app", "Dial root:…@tcp(db)/app"),
    ],
)
def test_prose_keeps_its_words(text, stored):
    assert values.prose(text) == values.prose(stored or text) == (stored or text)


def test_a_key_is_stored_if_its_name_is_plain():
    plain = "steps.[0].run", "steps.[actions/checkout@v4 1]", "[Run tests (unit)]", "python311"
    assert all(map(values.is_plain_key, plain))
    assert not any(map(values.is_plain_key, ["a.[hunter2].id", "a.[p$ss]", "a.9f3a77c1d2e4"]))
