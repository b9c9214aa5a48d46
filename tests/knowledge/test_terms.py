import pytest

from memex_v1.knowledge.text.terms import distinct_terms, terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("caching users", "def cache_user(id):"),
        ("http server", "class HTTPServer:"),
        ("get_user", "getUser()"),
        ("cafe", "Café"),
        ("STRASSE", "Straße"),
        ("小数", "金額は小数で持つ"),
        ("redis", "セッションはRedisに置く"),
        ("ภาษาไทย", "ค้นหาภาษาไทยได้"),
    ],
)
def test_every_term_of_the_query_is_in_the_text(query, text):
    assert terms(query) and set(terms(query)) <= set(distinct_terms(text))


def test_a_negation_is_a_term_and_an_article_is_not():
    assert terms("not the cache") == ["not", "cach"]


def test_no_term_can_end_a_quoted_query():
    assert all(term.isalnum() for term in terms('a"b OR c* (d) NEAR/2 e:f ^g'))
