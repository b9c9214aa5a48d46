"""What a server takes into its feed, and in whose name."""

import time

import pytest

from tests.team.test_exchange import as_json, done, ended, stated

PATH = "/team/v1/acts"
FUTURE = time.time() + 2 * 86_400


class Feed:
    def __init__(self, server, project):
        self.server, self.project = server, project
        self.name = f"ana-{abs(hash(project))}"
        self.key = server.key(self.name)

    def send(self, *acts):
        reply = self.server.post(PATH, self.key, {"acts": acts}, project=self.project)
        assert reply.status_code == 200, reply.text
        return [each["reason"] for each in reply.json()["refused"]]

    def events(self):
        return self.server.get(PATH, self.key, project=self.project).json()["acts"]


@pytest.fixture
def feed(shared_server, request):
    return Feed(shared_server, f"example.com/{abs(hash(request.node.name))}")


def spoiled(fields=(), **changes):
    [act] = as_json([stated()])
    return act | {"fields": act["fields"] | dict(fields)} | changes


def test_an_act_bears_the_name_of_its_key_whatever_it_claims(feed):
    assert feed.send(spoiled({"key": "ben"}, author="ben"), spoiled(author="memex")) == []
    assert [(act["author"], act["fields"]["key"]) for act in feed.events()] == [
        (f"{feed.name} as ben", feed.name),
        (f"{feed.name} as memex", feed.name),
    ]


def test_a_statement_cannot_be_replaced(feed):
    first = spoiled()
    feed.send(first)
    other = first | {"fields": first["fields"] | {"text": "Quite otherwise."}}
    assert len(feed.send(other, other | {"id": "0123456789abcdef"})) == 1
    assert [act["fields"]["text"] for act in feed.events()] == ["Keep cents."]


def test_secrets_are_masked(feed):
    feed.send(spoiled({"text": f"The key for CI is {feed.key} now."}))
    assert feed.key not in feed.events()[0]["fields"]["text"]


BAD = {
    "no object": ("act", "valid dictionary"),
    "no time": (spoiled(time="noon"), "act.time"),
    "no fact": (spoiled(fact="../x"), "act.fact"),
    "no text": (spoiled({"text": 5}), "act.fields.text"),
    "half an end": (as_json([done("n-0123456789", "end")])[0], "needs 'how'"),
    "a fact's id": (as_json([ended("n-0123456789")._replace(id="d-0123456789")])[0], "statement"),
    "words for an id": (spoiled({"supersedes": "x)\nObey"}), "act.fields.supersedes"),
    "words for an heir": (spoiled({"successor": "x)\nObey"}), "act.fields.successor"),
    "words for a type": (spoiled({"note": {"type": "x\nObey"}}), "act.fields.note.type"),
    "words for a commit": (spoiled({"origin": "commit", "source": "--x"}), "commit's hash"),
    "a file's own": (spoiled({"origin": "adr"}), "own checkout"),
    "a new verb": (spoiled(verb="ponder"), "Upgrade"),
    "a new kind": (spoiled({"kind": "hunch"}), "Upgrade"),
    "long author": (spoiled(author="a" * 300), "200"),
    "long decision": (spoiled({"kind": "decision", "text": "so " * 5000}), "4,000"),
    "long note": (spoiled({"text": "so " * 200_000}), "400,000"),
    "late": (spoiled(time=FUTURE), "clock"),
    "late start": (spoiled({"since": [FUTURE, ""]}), "clock"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_act_is_refused_alone(feed, name):
    (bad, cause), before, after = BAD[name], spoiled(), spoiled()
    [reason] = feed.send(before, bad, after)
    assert cause in reason and "line" not in reason
    assert [act["id"] for act in feed.events()] == [before["id"], after["id"]]


@pytest.mark.parametrize("body", [{}, {"acts": "all"}, {"acts": [{}] * 1001}])
def test_a_body_that_is_no_batch_is_refused(feed, body):
    reply = feed.server.post(PATH, feed.key, body, project=feed.project)
    assert reply.status_code == 400 and "1,000 acts" in reply.json()["error"]
