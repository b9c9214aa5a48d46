import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.knowledge.text.similarity import disagree, similarity


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use Redis for the session cache", "use redis for the session cache."),
        ("Use Redis for the session cache", "We should use Redis for caching sessions"),
        ("Prices are stored as integer cents", "Item prices are always stored as integer cents"),
        ("Retry failed payment calls three times", "Retry failing payment requests three times"),
        ("`parse_config` rejects unknown keys", "parseConfig rejects any unknown key"),
        ("会话缓存使用内存数据库", "会话缓存使用内存数据库。"),
    ],
)
def test_a_light_rewording_is_a_repeat(one, other):
    assert similarity(one, other) >= 0.85


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use Redis for the session cache", "Use Redis for rate limits"),
        ("The email field is required", "The phone field is optional"),
        ("Access tokens expire after 15 minutes", "Refresh tokens expire after 30 days"),
        ("It is what it is", "Use it"),
    ],
)
def test_another_statement_is_no_repeat(one, other):
    assert similarity(one, other) < 0.85


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Cache the price list", "Never cache the price list, because it changes"),
        ("`find` returns None for a missing key", "`find` doesn't return None"),
        ("Use tabs rather than spaces", "Use spaces rather than tabs"),
        ("Parse dates with arrow", "Replace arrow with pendulum"),
        ("Requests time out after 30 seconds", "The request timeout is 2 minutes"),
        ("Retry three times", "Retry 5 times"),
        ("Cache sessions in Redis", "Keep sessions in Postgres only"),
        ("Use JWT for authentication", "Use server-side session cookies"),
        ("Compression is enabled by default", "Compression is disabled by default"),
        ("Render the charts with Plotly", "Charts are rendered with Bokeh"),
        ("Use zstd for archives", "Use brotli for archives"),
        ("Sort the invoices by date", "Sort the invoices by amount"),
    ],
)
def test_rival_decisions_disagree(one, other):
    assert disagree(one, other)
    assert disagree(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Cache sessions in Redis", "Log every failed login"),
        ("Cache sessions in Redis", "Keep orders in Postgres"),
        ("Cache sessions in Redis", "Sessions expire after an hour"),
        ("Cache sessions in Redis, not Postgres", "Use Redis instead of Postgres for sessions"),
        ("Cache pages for 5 minutes", "Pages are cached for 300 seconds"),
        ("Cache product pages", "Do not cache product pages for signed-in admins"),
        ("Access tokens expire after 15 minutes", "Refresh tokens expire after 30 days"),
        ("Return None when the user does not exist", "Check that the user exists"),
        ("Never log passwords", "Do not log passwords or tokens"),
    ],
)
def test_compatible_decisions_do_not(one, other):
    assert not disagree(one, other)
    assert not disagree(other, one)


WORDS = "use not never Redis Postgres 5 3.1.4 s min , ; instead of because cache ` ( İ daily two"
texts = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=12).map(" ".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts, texts)
def test_order_does_not_matter_and_a_text_agrees_with_itself(one, other):
    assert 0 <= similarity(one, other) == similarity(other, one) <= 1
    assert disagree(one, other) == disagree(other, one)
    assert similarity(one, one) == 1
    assert not disagree(one, one)
