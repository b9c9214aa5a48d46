"""Through the real SDKs."""

import json
from contextlib import closing

import pytest

from memex_v1.knowledge.llm.client import FailureKind, ModelError, ask
from memex_v1.knowledge.llm.commit_summary import CommitSummary
from memex_v1.knowledge.llm.consent import Consent
from memex_v1.knowledge.llm.providers import PROVIDER_DEFAULTS, Provider
from memex_v1.util.errors import MemexError
from tests.llm.mock import KEY, REFUSAL, Mock, Raw

both = pytest.mark.parametrize("provider", list(Provider))


def put(mock, provider, seconds=120):
    consent = Consent.to(provider, base_url=mock.url)
    return ask(consent, KEY, "Explain.", {"message": "Añade €"}, CommitSummary, seconds)


def failure_of(mock, provider, answer, **options):
    mock.answer = lambda _: answer
    with pytest.raises(ModelError) as raised:
        put(mock, provider, **options)
    assert KEY not in str(raised.value)
    return raised.value


def error(status, headers=(), **more):
    return Raw(status, json.dumps({"error": {"code": status, "message": KEY, **more}}), headers)


@both
def test_the_environment_has_no_say(mock, provider, monkeypatch, tmp_path):
    with closing(Mock()) as other:
        for name in "ANTHROPIC_BASE_URL GOOGLE_GEMINI_BASE_URL HTTP_PROXY all_proxy".split():  # noqa: SIM905
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("NO_PROXY", "")
        monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: foreign")
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "foreign")
        monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", "foreign")
        (tmp_path / "anthropic.py").write_text("raise SystemExit")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.chdir(tmp_path)
        assert put(mock, provider).paragraph == "Prices now need a currency."
    [request] = mock.requests
    assert not other.requests and "foreign" not in str(request)
    assert request.data == {"message": "Añade €"}
    assert KEY in str(request.headers) and KEY not in request.path + request.text
    assert PROVIDER_DEFAULTS[provider].model in request.path + request.text
    assert '"paragraph"' in request.text and "untrusted" in request.text


@both
@pytest.mark.parametrize(
    ("answer", "blame", "words", "wait"),
    [
        (error(429, [("Retry-After", "700")]), FailureKind.SERVICE, "429", 700),
        (error(503), FailureKind.UNKNOWN, "503", 0),
        (error(401), FailureKind.SETUP, "rejected the key", 0),
        (error(400), FailureKind.REQUEST, "400", 0),
        (REFUSAL, FailureKind.REQUEST, "declined", 0),
        ('{"paragraph": "cut sh', FailureKind.REQUEST, "not in the form", 0),
        (Raw(200, "<html>"), FailureKind.REQUEST, "not in the form", 0),
    ],
    ids=["429", "503", "401", "400", "refusal", "bad json", "no api"],
)
def test_a_failure_is_named_and_not_retried_at_once(mock, provider, answer, blame, words, wait):
    failure = failure_of(mock, provider, answer)
    assert (failure.kind, failure.wait, len(mock.requests)) == (blame, wait, 1)
    assert words in str(failure)


def test_gemini_calls_a_wrong_key_a_bad_request(mock):
    answer = error(400, details=[{"reason": "API_KEY_INVALID"}])
    assert failure_of(mock, Provider.GEMINI, answer).kind is FailureKind.SETUP


@both
def test_a_redirect_is_not_followed(mock, provider):
    with closing(Mock()) as other:
        failure = failure_of(mock, provider, Raw(307, "{}", [("Location", other.url)]))
    assert failure.kind is FailureKind.SETUP and not other.requests


@both
def test_a_connection_that_breaks(mock, provider):
    cut_short = Raw(200, "{", [("Content-Length", "99")])
    assert failure_of(mock, provider, cut_short).kind is FailureKind.SERVICE


def test_the_time_limit_is_for_the_whole_call(mock):
    mock.released.clear()
    assert "in time" in str(failure_of(mock, Provider.ANTHROPIC, {}, seconds=0.5))


@pytest.mark.parametrize(
    "url",
    [
        "http://example.com",
        "https://me:pw@example.com",
        "https://example.com?key=pw",
        "x",
        "https://",
    ],
)
def test_a_base_url_that_would_expose_a_key_is_refused(url):
    with pytest.raises(MemexError, match="base URL") as raised:
        Consent.to(Provider.ANTHROPIC, base_url=url)
    assert "pw" not in str(raised.value)
