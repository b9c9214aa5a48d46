import shutil
from functools import partial

import pytest

from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.vectors import search
from memex_v1.knowledge.vectors.config import VectorConfig
from memex_v1.util.errors import MemexError
from tests.vectors.samples import ASKED, DISK, LOGIN, MONEY, SampleNotes

KEY = "sesame-1234"


@pytest.fixture
def samples(manager, server):
    manager.semantic.configs.save(VectorConfig.endpoint(server.url, "mini"), KEY)
    server.requests.clear()
    return SampleNotes(manager)


def test_notes_are_found_through_a_server(samples, server):
    ids = {text: samples.add(text, embed_facts=False) for text in (MONEY, LOGIN, DISK)}
    assert samples.backfill() == 3 and samples.found(ASKED[MONEY]) == [ids[MONEY]]
    path, headers, body = server.requests[0]
    assert (path, headers["Authorization"]) == ("/v1/embeddings", f"Bearer {KEY}")
    assert body["model"] == "mini" and sorted(body["input"]) == sorted(ids)


def test_no_proxy_is_taken_from_the_environment(samples, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    samples.add(MONEY)
    assert [path for path, _, _ in server.requests] == ["/v1/embeddings"]  # a proxy gets the URL


def test_an_answer_is_read_only_up_to_a_limit(samples, monkeypatch):
    monkeypatch.setattr("memex_v1.knowledge.vectors.endpoint._ANSWER_BYTES", 100)
    samples.add(MONEY)
    assert "gave no embeddings" in samples.semantic.trouble


def test_a_write_embeds_once(samples, server):
    samples.near(f"{MONEY} \n")
    samples.add(MONEY)
    assert samples.backfill() == 0 and server.texts == [MONEY]


def test_no_secret_and_no_file_s_text_is_sent(samples, server):
    samples.add(LOGIN, FactOrigin.COMMENT, embed_facts=False)
    samples.add(DISK, FactOrigin.ADR)
    samples.backfill()
    samples.near(f"why is ghp_{'aB3x' * 9} refused")
    assert server.texts == ["why is [hidden] refused"]


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, {"error": f"{KEY} is wrong"}, "HTTP 401. Check the key"),
        (404, {}, "HTTP 404. Check the model's name"),
        (400, {}, "HTTP 400"),
        (307, {}, "HTTP 307"),
        (503, {}, "HTTP 503. Wait"),
        (200, b"<html>", "gave no embeddings"),
        (200, {"data": []}, "gave no embeddings"),
        (200, {"data": [{"embedding": "AAAA"}]}, "gave no embeddings"),
        (200, {"data": [{"embedding": [0, 0]}]}, "other than vectors"),
        (200, {"data": [{"embedding": None}]}, "other than vectors"),
        (200, b'{"data": [{"embedding": [NaN]}]}', "other than vectors"),
        (200, {"data": [{"embedding": [1, 2]}]}, "another size"),
    ],
)
def test_a_failure_is_explained_and_followed_by_a_pause(samples, server, status, body, cause):
    server.reply = lambda texts: (status, body)
    assert samples.found("money") == []
    samples.add(MONEY)
    assert samples.backfill() == 0 and server.texts == ["money"]
    assert cause in samples.semantic.trouble and KEY not in samples.semantic.trouble


def test_a_slow_server_is_left_behind_and_caught_up_with(samples, server, monkeypatch):
    with monkeypatch.context() as hurried:
        hurried.setattr(search, "_FOREGROUND_TIMEOUT", 0.05)
        hurried.setattr(search, "_FAILURE_PAUSE", 0)
        server.reply = server.hang
        id = samples.add(MONEY)
    assert "did not answer in 0.05 s" in samples.semantic.trouble
    server.reply = server.embeddings
    assert (samples.backfill(), samples.found(ASKED[MONEY]), samples.semantic.trouble) == (
        1,
        [id],
        "",
    )


def test_a_server_that_has_stopped_fails_nothing(samples, server):
    server.shutdown()
    server.socket.close()
    samples.add(MONEY)
    assert "cannot be reached (Connection refused). Start it" in samples.semantic.trouble


def test_a_server_that_hangs_up_fails_nothing(samples, server):
    def hang_up(texts):
        raise ConnectionAbortedError

    server.reply = hang_up
    samples.add(MONEY)
    assert "cannot be reached (RemoteDisconnected). Start it" in samples.semantic.trouble


def test_a_text_that_is_too_long_for_the_server_holds_nothing_up(samples, server):
    server.reply = lambda ts: (413, {}) if max(map(len, ts)) > 300 else server.embeddings(ts)
    long, _ = samples.add(MONEY * 30, embed_facts=False), samples.add(LOGIN, embed_facts=False)
    assert samples.backfill() == 2 and samples.found(ASKED[MONEY]) == [long]


def test_another_model_under_the_same_name_embeds_again(samples, server):
    id, choose = (
        samples.add(MONEY),
        partial(samples.semantic.configs.save, VectorConfig.endpoint(server.url, "mini")),
    )
    choose()
    assert samples.backfill() == 0
    server.reply = partial(server.embeddings, width=256)
    choose()
    assert samples.backfill() == 1 and samples.found(ASKED[MONEY]) == [id]
    assert "Authorization" not in server.requests[-1][1]


def test_what_is_embedded_while_vectors_are_turned_off_is_made_again(samples, server):
    def turn_off(texts):
        samples.semantic.configs.delete()
        return server.embeddings(texts)

    id, server.reply = samples.add(MONEY, embed_facts=False), turn_off
    samples.backfill()
    server.reply = server.embeddings
    samples.semantic.configs.save(VectorConfig.endpoint(server.url, "mini"))
    assert samples.backfill() == 1 and samples.found(ASKED[MONEY]) == [id]


def test_a_server_answers_a_long_write_before_it_is_embedded(samples, server):
    def when_released(texts):
        server.released.wait()
        return server.embeddings(texts)

    samples.semantic.warm_up("shop")
    assert samples.found(MONEY) == []
    server.reply = when_released
    assert samples.semantic.duplicates("shop", MONEY * 5, FactFilter()) == []
    id = samples.add(MONEY * 5)
    assert samples.semantic.coverage("shop") == (0, 1) and not samples.semantic.trouble
    server.released.set()
    assert samples.found(ASKED[MONEY]) == [id]


def test_a_late_vector_does_not_oust_that_of_a_newer_text(samples, server):
    def revise_meanwhile(texts):
        server.reply = server.embeddings
        samples.revise(id, LOGIN)
        samples.backfill()
        return server.embeddings(texts)

    id, server.reply = samples.add(MONEY, embed_facts=False), revise_meanwhile
    samples.semantic.embed_facts("shop", samples.manager.local.facts("shop", FactFilter()))
    assert samples.found(ASKED[LOGIN]) == [id]


def test_a_database_from_elsewhere_sends_nothing(samples, server, world):
    shutil.rmtree(world.home / "keys")
    samples.add(MONEY)
    assert server.requests == [] and "not chosen on this machine" in samples.semantic.trouble


@pytest.mark.parametrize("url", ["http://example.invalid/v1", "https://me:pw@example.invalid", "x"])
def test_an_unsafe_url_is_refused_unseen(url):
    with pytest.raises(MemexError, match="must start with https") as refusal:
        VectorConfig.endpoint(url, "mini")
    assert "invalid" not in str(refusal.value)
