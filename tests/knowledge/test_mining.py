import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.code.source import Source
from memex_v1.knowledge.extractors import Mined, in_adr, in_comments, in_commit, is_adr

WHY = "Floats lose cents when many small amounts are summed."


@pytest.mark.parametrize(
    ("subject", "body", "text"),
    [
        ("Use Decimal instead of float (#12)", "", "Use Decimal instead of float"),
        ("Use Decimal for prices", "Floats lose cents.", "Use Decimal for prices"),
        ("refactor(db): switch to asyncpg", "", "refactor(db): switch to asyncpg"),
        ("Drop support for Python 3.8", "", "Drop support for Python 3.8"),
        ("feat!: return a list", "", "feat!: return a list"),
        ("Fix totals", "Decision: prices are\nwhole cents.", "prices are whole cents."),
        ("chore: tidy", "BREAKING CHANGE: `load` takes a path.", "`load` takes a path."),
        ("Add totals", "We chose Decimal here.", "Add totals. We chose Decimal here."),
        ("Add a lock", "- Callers must hold it.", "Add a lock. Callers must hold it."),
    ],
)
def test_a_commit_that_states_a_choice(subject, body, text):
    assert [found.text for found in in_commit(subject, body)] == [text]


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ("", ""),
        ("Fix rounding of totals", WHY),
        ("Use Decimal", "Signed-off-by: Some One <one@example.com>"),
        ("Don't crash on an empty cart", "The total was divided by the number of items."),
        ("docs: use a table instead of a list", WHY),
        ("build(deps): Bump left from 1 to 2", "This is a breaking change. We chose it."),
        ("Merge branch 'switch-to-decimal'", "We decided to merge."),
        ('Revert "Use Decimal instead of float"', "This reverts commit 3f2a1c9."),
        ("Add totals", "<!-- You must not\n\nskip this -->\n- [x] This is a breaking change"),
        ("Add totals", "```\nsize must not be 0\n```\n> we decided\nValueError: n must not be 0"),
        ("Add totals (#4)", "* We chose a name\n\n* lint"),
    ],
)
def test_a_commit_that_only_reports(subject, body):
    assert in_commit(subject, body) == []


def test_the_rationale_is_the_prose_alone():
    body = f"# Why\n{WHY}\nSee `Cart.total()` in shop/cart.py, e.g. here.\n\nFixes #4\nAcked-by: A"
    (found,) = in_commit("Use Decimal instead of float", body)
    assert found.rationale == f"{WHY} See `Cart.total()` in shop/cart.py, e.g. here."
    assert found.names == ("Cart.total", "shop/cart.py")


def test_each_declared_decision_is_one():
    found = in_commit("Add carts", "Decision: Use cents.\nDecision: Round up.\nReason: It is law.")
    assert found == [Mined("Use cents.", "It is law."), Mined("Round up.", "It is law.")]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("docs/adr/0007-use-postgres.md", True),
        ("docs/adr/0008-use-a-template-engine.md", True),
        ("doc/architecture/decisions/api/0001-rest.rst", True),
        ("architecture-decision-records/queues.adoc", True),
        ("docs/ADR-012-queues.md", True),
        ("docs/adr/README.md", False),
        ("docs/adr/0000-template.md", False),
        ("docs/decisions/adr-template.md", False),
        ("docs/adr/diagram.png", False),
        ("tests/project/adr/0001-first.md", False),
        ("docs/quadrants/0001-first.md", False),
    ],
)
def test_which_paths_are_records(path, expected):
    assert is_adr(path) is expected


NYGARD = """\
{0}7. Storage{1}

Date: 2024-03-01

{2}Status{3}

{status}

{2}Context{3}

Writers collide.

{2}Decision{3}

We will use Postgres
in `store.py`.

{2}Consequences{3}

A server is needed.
"""
MARKDOWN = "# ", "", "## ", ""


@pytest.mark.parametrize(
    "markup",
    [MARKDOWN, ("", "\n====", "", "\n----"), ("= ", "", "== ", ""), ("= ", "", "", "::")],
)
def test_a_record_in_each_markup(markup):
    text = NYGARD.format(*markup, status="Accepted")
    found = in_adr(text)
    assert "Decision" in text.split("\n")[found.row]
    assert found._replace(row=0) == Mined(
        "Storage: We will use Postgres in `store.py`.",
        "Writers collide.",
        names=("store.py",),
        date="2024-03-01",
    )


@pytest.mark.parametrize(
    ("status", "ended"),
    [
        ("Accepted\n\nSupersedes [2. Files](0002-files.md)", ""),
        ("Proposed in May, accepted in June", ""),
        ("Partly superseded by [9](0009-cloud.md)", ""),
        ("Accepted\n\nSuperseded by [9. Cloud](./0009-cloud.md)", "superseded by 0009-cloud.md"),
        ("Superseded by ADR-9", "superseded by ADR-9"),
        ("**Rejected**", "rejected"),
        ("Proposed", None),
        ("Draft", None),
    ],
)
def test_a_records_status(status, ended):
    found = in_adr(NYGARD.format(*MARKDOWN, status=status))
    assert (found and found.ended) == ended


def test_madr_with_front_matter():
    found = in_adr(
        '---\nstatus: "deprecated"\ndate: 2023-05-06\nnav: 1\n---\n# Queue\n\n'
        "## Context and Problem Statement\n\nJobs get lost.\n\n## Decision Outcome\n\n"
        'Chosen option: "SQS", because it is managed.\n\n### Consequences\n\n* Good, because cheap'
    )
    why = "because it is managed. Jobs get lost."
    assert found == Mined("Queue: SQS", why, 11, ended="deprecated", date="2023-05-06")


def test_a_y_statement():
    found = in_adr(
        "# Sessions\n\nIn the context of the shop, facing load,\nwe decided for Redis\n"
        "to achieve fast reads, accepting a server."
    )
    assert found[:2] == (
        "Sessions: we decided for Redis",
        "to achieve fast reads, accepting a server.",
    )


def test_a_page_without_decision_or_status_is_no_record():
    assert in_adr("# Notes\n\nSome links.\n") is None


def problems(path, text):
    return [found.text for found in in_comments(Source.of(path, text))]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'x = "# TODO: no"\n"""\n# TODO: no\n"""\ny = 1  # TODO(ann): mend it  # noqa'),
        ("a.py", "# TODO: mend\n#   it\n#\n# Another matter."),
        ("a.py", "a = 1  # TODO mend it\nb = 2  # another matter"),
        ("a.py", "# FIXME(ann):\n#\n# mend it"),
        ("a.ts", "const a = `\n// TODO: no\n`, b = /\\/*/;\n/**\n * @todo mend\n * it\n */"),
        ("a.js", "// TODO: mend it\n// eslint-disable-next-line"),
        ("a.go", "var a = `\n// TODO: no\n`\nvar c = context.TODO() // BUG(ann): mend it"),
        ("a.rs", 'fn f<\'a>(x: &\'a str) { r#"\n// TODO: "no"#; } /// TODO: mend it'),
        ("a.c", "char q = '\"'; /* XXX - mend it */"),
        ("a.cpp", 'auto a = R"(\n// TODO: no\n)"; // HACK: mend it'),
        ("a.cs", 'var a = @"c:\\"; // TODO: mend it'),
        ("a.java", 'var a = "http://x TODO: no"; // Slow. TODO: mend it'),
        ("a.kt", 'fun f() = TODO("no") // TODO mend it'),
        ("a.swift", 'let a = """\n// TODO: no\n""" // TODO: mend it'),
        ("a.rb", "a = <<~SQL\n  # TODO: no\nSQL\n=begin\nTODO: mend it\n=end"),
        ("a.php", "<?php $a = '// TODO: no'; # TODO: mend it"),
        ("a.sql", "SELECT '-- TODO: no'; -- TODO: mend it"),
        ("a.yaml", "a: b#TODO: no\nc: it's so # TODO: mend it"),
        ("a.toml", 'a = "# TODO: no" # TODO: mend it'),
    ],
)
def test_a_marker_counts_only_in_a_comment(path, text):
    assert problems(path, text) == ["mend it"]


@pytest.mark.parametrize(
    "text",
    ["# TODO", "# the TODO list is shown", "# TODO_LIMIT is 3", "# TODO.md has it", "TODO = 1"],
)
def test_what_is_no_problem(text):
    assert problems("a.py", text) == []


def test_rows_and_severities():
    text = "a = 1\n# TODO: tidy\n# FIXME: wrong sum\n\n# TODO: race condition in `save`\n"
    found = in_comments(Source.of("a.py", text))
    assert [(f.row, f.severity) for f in found] == [(1, "low"), (2, "medium"), (4, "high")]
    assert found[2].names == ("save",)


def test_markers_are_capped():
    assert len(problems("a.py", "# TODO: mend it\n" * 10_000)) == 100


PIECES = (
    'Decision: |Status: |Title: |# |// |TODO |Use a instead of b |\n|\n\n|---|```|`|"|[|](|)|. '
)
texts = st.lists(
    st.sampled_from([*PIECES.split("|"), "word " * 90]) | st.text(max_size=3), max_size=20
).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts)
def test_whatever_is_found_is_short_and_not_empty(text):
    subject, _, body = text.partition("\n")
    found = [*in_commit(subject, body), in_adr(text), *in_comments(Source("python", text))]
    for fact in filter(None, found):
        assert 0 < len(fact.text) <= 300
        assert len(fact.rationale) <= 600
