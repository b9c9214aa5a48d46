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
        ("Use timeout=30s in Int32ToUInt64 of npm:lodash@4.17.21, see 3f2a1c9d8e", None),
        ("Drop zqkey8Hn3Vb6Mc1 from the tests", "Drop [hidden] from the tests"),
        ('Set PW = "sunshine"', 'Set PW = "[hidden]"'),
        ("Dial root:sunshine@tcp(db)/app", "Dial root:[hidden]@tcp(db)/app"),
    ],
)
def test_a_subject_keeps_its_words(text, stored):
    assert values.subject(text) == values.subject(stored or text) == (stored or text)


@pytest.mark.parametrize(
    "name",
    [
        *("steps.[0].run", "steps.[actions/checkout@v4 1]", "[Run tests (unit)]", "python311"),
        "steps.[actions/checkout@8f4b7f84864484a7bf31766abe9204da3cbe65b3]",
        "steps.[Test on ${{ matrix.os }}]",
    ],
)
def test_an_ordinary_key_is_stored(name):
    assert values.is_plain_key(name)


@pytest.mark.parametrize(
    "name",
    [
        *("a.[zqlabel9Xw2Lp7Rt4].id", "a.[k7$Qz!9xW#2vLp]", "a.[root:sunshine@tcp(db)/app]"),
        *("a.9f3a77c1d2e4b508", "a.8f4b7f84864484a7bf31766abe9204da3cbe65b3"),
    ],
)
def test_a_key_that_could_be_a_secret_is_not(name):
    assert not values.is_plain_key(name)


def test_search_terms_have_no_generated_words():
    code = "key = zqkey8Hn3Vb6Mc1Tq5  # was xKqZvBnWpLmRtY before"
    assert values.searchable("python", code).split() == ["key", "=", "…", "was", "…", "before"]
