import shutil
from functools import partial

import pytest

from memex_v1.errors import MemexError
from memex_v1.knowledge import vectors
from memex_v1.knowledge.facts.model import Origin
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.vectors.choice import Choice
from tests.vectors.shelf import ASKED, DISK, LOGIN, MONEY, Shelf

KEY = "sesame-1234"


@pytest.fixture
def shelf(library, server):
    library.meaning.choices.make(Choice.served(server.url, "mini"), KEY)
    server.requests.clear()
    return Shelf(library)


def test_notes_are_found_through_a_server(shelf, server):
    ids = {text: shelf.add(text, learn=False) for text in (MONEY, LOGIN, DISK)}
    assert shelf.fill() == 3 and shelf.found(ASKED[MONEY]) == [ids[MONEY]]
    path, headers, body = server.requests[0]
    assert (path, headers["Authorization"]) == ("/v1/embeddings", f"Bearer {KEY}")
    assert body["model"] == "mini" and sorted(body["input"]) == sorted(ids)


def test_a_write_embeds_once(shelf, server):
    shelf.near(f"{MONEY} \n")
    shelf.add(MONEY)
    assert shelf.fill() == 0 and server.texts == [MONEY]


def test_no_secret_and_no_file_s_text_is_sent(shelf, server):
    shelf.add(LOGIN, Origin.COMMENT, learn=False)
    shelf.add(DISK, Origin.ADR)
    shelf.fill()
    shelf.near(f"why is ghp_{'aB3x' * 9} refused")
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
def test_a_failure_is_explained_and_followed_by_a_pause(shelf, server, status, body, cause):
    server.reply = lambda texts: (status, body)
    assert shelf.found("money") == []
    shelf.add(MONEY)
    assert shelf.fill() == 0 and server.texts == ["money"]
    assert cause in shelf.meaning.trouble and KEY not in shelf.meaning.trouble


def test_a_slow_server_is_left_behind_and_caught_up_with(shelf, server, monkeypatch):
    with monkeypatch.context() as hurried:
        hurried.setattr(vectors, "_HURRY", 0.05)
        hurried.setattr(vectors, "_PAUSE", 0)
        server.reply = server.hang
        id = shelf.add(MONEY)
    assert "did not answer in 0.05 s" in shelf.meaning.trouble
    server.reply = server.embeddings
    assert (shelf.fill(), shelf.found(ASKED[MONEY]), shelf.meaning.trouble) == (1, [id], "")


def test_a_server_that_has_stopped_fails_nothing(shelf, server):
    server.shutdown()
    server.socket.close()
    shelf.add(MONEY)
    assert "cannot be reached (Connection refused). Start it" in shelf.meaning.trouble


def test_a_text_that_is_too_long_for_the_server_holds_nothing_up(shelf, server):
    server.reply = lambda ts: (413, {}) if max(map(len, ts)) > 300 else server.embeddings(ts)
    long, _ = shelf.add(MONEY * 30, learn=False), shelf.add(LOGIN, learn=False)
    assert shelf.fill() == 2 and shelf.found(ASKED[MONEY]) == [long]


def test_another_model_under_the_same_name_embeds_again(shelf, server):
    id, choose = (
        shelf.add(MONEY),
        partial(shelf.meaning.choices.make, Choice.served(server.url, "mini")),
    )
    choose()
    assert shelf.fill() == 0
    server.reply = partial(server.embeddings, width=256)
    choose()
    assert shelf.fill() == 1 and shelf.found(ASKED[MONEY]) == [id]
    assert "Authorization" not in server.requests[-1][1]


def test_what_is_embedded_while_vectors_are_turned_off_is_made_again(shelf, server):
    def turn_off(texts):
        shelf.meaning.choices.withdraw()
        return server.embeddings(texts)

    id, server.reply = shelf.add(MONEY, learn=False), turn_off
    shelf.fill()
    server.reply = server.embeddings
    shelf.meaning.choices.make(Choice.served(server.url, "mini"))
    assert shelf.fill() == 1 and shelf.found(ASKED[MONEY]) == [id]


def test_a_server_answers_a_long_write_before_it_is_embedded(shelf, server):
    def when_released(texts):
        server.released.wait()
        return server.embeddings(texts)

    shelf.meaning.warm_up("shop")
    assert shelf.found(MONEY) == []
    server.reply = when_released
    assert shelf.meaning.repeats("shop", MONEY * 5, Wanted()) == []
    id = shelf.add(MONEY * 5)
    assert shelf.meaning.coverage("shop") == (0, 1) and not shelf.meaning.trouble
    server.released.set()
    assert shelf.found(ASKED[MONEY]) == [id]


def test_a_late_vector_does_not_oust_that_of_a_newer_text(shelf, server):
    def revise_meanwhile(texts):
        server.reply = server.embeddings
        shelf.revise(id, LOGIN)
        shelf.fill()
        return server.embeddings(texts)

    id, server.reply = shelf.add(MONEY, learn=False), revise_meanwhile
    shelf.meaning.learn("shop", shelf.library.local.facts("shop", Wanted()))
    assert shelf.found(ASKED[LOGIN]) == [id]


def test_a_database_from_elsewhere_sends_nothing(shelf, server, world):
    shutil.rmtree(world.home / "keys")
    shelf.add(MONEY)
    assert server.requests == [] and "not chosen on this machine" in shelf.meaning.trouble


@pytest.mark.parametrize("url", ["http://example.invalid/v1", "https://me:pw@example.invalid", "x"])
def test_an_unsafe_url_is_refused_unseen(url):
    with pytest.raises(MemexError, match="must start with https") as refusal:
        Choice.served(url, "mini")
    assert "invalid" not in str(refusal.value)
