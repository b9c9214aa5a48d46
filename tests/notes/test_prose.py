import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.knowledge.notes import prose


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ok",
        "asdf",
        "...",
        "Fixed the bug.",
        "Made some changes to the code.",
        "Task completed successfully!",
        "This is a test note",
        "Remember this for later",
        "Everything works fine now.",
    ],
)
def test_text_that_says_nothing_is_objected_to(text):
    assert prose.objection(text)


@pytest.mark.parametrize(
    "text",
    [
        "Use pnpm",
        "Fixed the login bug",
        "Port 8080",
        "Run `make check`, not `make test`",
        "請求書は毎月送る",
        "ใบแจ้งหนี้ส่งทุกเดือน",
    ],
)
def test_a_short_statement_is_enough(text):
    assert prose.objection(text) == ""


@pytest.mark.parametrize(
    ("text", "importance", "type"),
    [
        ("I'm currently debugging the retry loop.", 3, "working"),
        ("Staging is down until tomorrow.", 3, "short_term"),
        ("Staging is down until tomorrow.", 4, "long_term"),
        ("Yesterday we reverted the cache change.", 3, "episodic"),
        ("Amounts are always in cents, even today.", 3, "semantic"),
        ("A job that is in progress cannot be cancelled.", 3, "long_term"),
        ("CI skips pull requests whose title starts with WIP", 3, "long_term"),
        ("The wizard checks the address before the next step.", 3, "long_term"),
        ("The cron parser treats 'tomorrow' as UTC midnight.", 3, "long_term"),
        ("Debugging the worker needs gdb; an outage pages Ann.", 3, "long_term"),
        ("WIP: moving the mailboxes", 3, "working"),
        ("The parser currently lacks streaming.", 3, "long_term"),
        ("Next steps are below. " + "The cache is keyed by tenant. " * 20, 3, "long_term"),
    ],
)
def test_the_type_errs_towards_keeping(text, importance, type):
    assert prose.type_of(text, importance) == type


def test_a_summary_has_the_heading_and_the_central_sentence_and_no_code():
    text = """# Flaky uploads

I spent the morning on this with a coffee and little luck, and then lunch came around as it does.
Uploads fail because the proxy closes uploads after sixty seconds.

```sh
curl --upload-file big.bin
```

- The proxy setting for uploads lives in the ops repository, which few of us can see or change.
"""
    summary = prose.summarize(text)
    assert summary.startswith("Flaky uploads. Uploads fail because the proxy closes")
    assert "curl" not in summary and "coffee" not in summary


def test_japanese_is_summarized_by_its_sentences():
    assert prose.summarize("請求書は毎月送る。" + "あ" * 300 + "。") == "請求書は毎月送る。"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(["```", "\n", "# ", "- ", ". ", "。", "word ", "x" * 99]), min_size=1)
)
def test_a_summary_is_one_short_line(parts):
    summary = prose.summarize("Start " + "".join(parts))
    assert 0 < len(summary) <= prose.SUMMARY_LENGTH and "\n" not in summary
