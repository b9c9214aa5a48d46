"""Reading sets, matches and places in a series, from files as people save them."""

import pytest

from memex_v1.code import series
from memex_v1.code.completeness.sets import member_sets
from memex_v1.code.source import Source

SETS = {
    "a.ts": (
        "interface I {\n  größe(): void;\n  b?(): void;\n}\n"
        "type U =\n  | 'x' // one\n  | null\n  | 'y';\n",
        {"I": ["größe"], "U": ['"x"', '"y"']},
    ),
    "a.py": (
        "class I(Protocol[T]):\n  a: int\n  b: int = 1\n  def c(self):\n    # soon\n    pass\n"
        "class E(StrEnum):\n  A = auto()\n  _b = 2\nU = Union[E, I]\nMASK = 1 | 2\n",
        {"I": ["a", "c"], "E": ["A"], "U": ["E", "I"]},
    ),
    "a.go": (
        'package a\ntype K string\nconst (\n  A K = "a"\n  B K = "b"\n)\nconst C K = "c"\n'
        'const (\n  X = iota\n  _\n  Y\n)\nconst (\n  Host = "h"\n  Port = 1\n)\n',
        {"K": ["A", "B", "C"], "X": ["X", "Y"]},
    ),
    "a.rs": (
        "trait T {\n  type A;\n  const B: u8;\n  const C: u8 = 1;\n  fn d() {}\n}\n",
        {"T": ["A", "B"]},
    ),
    "a.cpp": (
        "class K {\n  enum M { A, B };\n  int n = 0;\n};\nenum class N { C };\n"
        "typedef enum { D } o;\n",
        {"K.M": ["A", "B"], "N": ["C"], "o": ["D"]},
    ),
}
SAVED = {
    "clean": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("  ", "\t"),
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("path", SETS)
def test_the_members_of_sets(path, saved):
    text, expected = SETS[path]
    found = member_sets(Source.of(path, SAVED[saved](text))).values()
    assert {each.symbol.name: list(each.members) for each in found if each.members} == expected


@pytest.mark.parametrize(
    ("known", "theirs", "ours", "clashes"),
    [
        ("", "0001_initial.py", "0001_carts.py", True),
        ("1_a.sql", "2_b.sql", "2_c.sql", True),
        ("100_a.sql 110_b.sql", "120_c.sql", "120_d.sql", True),
        ("001_a.sql 002_b.go", "003_c.go", "003_d.sql", True),
        ("0001_a.sql", "0002_2fa.sql", "0002_2024_rates.sql", True),
        ("V1_1__a.sql", "V1_2__b.sql", "V1_2__c.sql", True),
        ("V1_1__a.sql", "V1_2__b.sql", "V1_3__c.sql", False),
        ("V1__a.sql", "V2__b.sql", "U2__c.sql", False),
        ("adr-001-a.md", "adr-002-b.md", "adr-002-c.md", True),
        ("", "20260101120000_a.rb", "20260101120000_b.rb", True),
        ("", "2026_01_01_000001_a.php", "2026_01_01_000002_b.php", False),
        ("001_a_up.sql", "002_b_up.sql", "002_b_down.sql", False),
        ("1233.bugfix.md", "1234.bugfix.md", "1234.feature.md", False),
        ("400-bad.html 403-denied.html", "404-gone.html", "404-shop.html", False),
        ("utf7_a.py", "utf8_b.py", "utf8_c.py", False),
        ("", "01-05-2026-a.md", "01-06-2026-b.md", False),
    ],
)
def test_which_numbers_clash(known, theirs, ours, clashes):
    found = series.with_same_number(ours, known.split(), [*known.split(), theirs])
    assert [name for name, _ in found] == [theirs] * clashes


@pytest.mark.parametrize(
    ("text", "parents"),
    [
        ("down_revision = None\r\n", []),
        ('down_revision: str | None = "users"\r\n', ["users"]),
        ("down_revision = (\n\t'ab1',\n\t'cd2',\n)", ["ab1", "cd2"]),
        ('    dependencies = [\n        ("shop", "0001_initial"),\n    ]', ["0001_initial"]),
        ("-- depends: 0001_users\n", ["0001_users"]),
        ("parent: guide\n", []),
    ],
)
def test_the_parents_that_a_file_names(text, parents):
    assert list(series.parents(text)) == parents
