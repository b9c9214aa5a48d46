"""Too much, too often, and a store that fails."""

import gzip
import http.client
import signal
import threading

import anyio
import pytest
from starlette.requests import Request

from memex_v1.serve.http import auth, body
from memex_v1.serve.team.app import ENDPOINTS, MCP
from memex_v1.serve.team.endpoints import MAX_BODY
from memex_v1.serve.team.health import HealthCheck
from memex_v1.util.http import HttpError
from tests.support.team_server import bearer

ME, KEYS = "/team/v1/me", "/team/v1/keys"
SIZES = {each.path: each.max_body for each in ENDPOINTS if each.method == "POST"}
SIZES[MCP] = MAX_BODY
PACKED = {"Content-Encoding": "gzip"}


@pytest.fixture(scope="module")
def admin(shared_server):
    return bearer(shared_server.key("root", "admin"))


@pytest.mark.parametrize("path", SIZES)
def test_a_body_declared_too_large_is_refused_unsent(shared_server, admin, path):
    connection = http.client.HTTPConnection("127.0.0.1", shared_server.port, timeout=30)
    connection.request("POST", path, headers=admin | {"Content-Length": SIZES[path] + 1})
    response = connection.getresponse()
    assert response.status == 413 and f"{SIZES[path]:,} bytes" in response.read().decode()
    connection.close()


@pytest.mark.parametrize("path", [KEYS, MCP])
def test_a_body_that_turns_out_too_large(shared_server, admin, path):
    def status(content, headers=()):
        url = shared_server.url + path
        return shared_server.http.post(
            url, headers=admin | dict(headers), content=content
        ).status_code

    whole = b" " * SIZES[path]
    assert status(whole) == status(iter([whole])) == status(gzip.compress(whole), PACKED) == 400
    assert status(iter([whole, b" "])) == 413
    assert status(gzip.compress(whole + b" "), PACKED) == 413
    assert status(gzip.compress(whole) * 100, PACKED) == 413


def test_packed_bodies(shared_server, admin):
    def post(content, headers=PACKED):
        return shared_server.http.post(
            shared_server.url + KEYS, headers=admin | headers, content=content
        )

    packed = gzip.compress(b'\xef\xbb\xbf{"name": "ana"}\r\n')
    assert post(packed[:-9]).status_code == post(b"{}").status_code == 400
    assert post(gzip.compress(b"[" * 100_000)).status_code == 400
    assert post(packed, {"Content-Encoding": "br"}).status_code == 415
    assert post(packed).json()["name"] == "ana"


def test_a_body_may_be_slow_but_not_stall(monkeypatch):
    monkeypatch.setattr(body, "_STALL_TIMEOUT", 0.5)

    def read(*pauses):
        left = list(pauses)

        async def receive():
            await anyio.sleep(left.pop(0))
            return {"type": "http.request", "body": b"x", "more_body": bool(left)}

        return anyio.run(body.read_unpacked, Request({"type": "http", "headers": []}, receive), 99)

    assert read(*[0.05] * 12) == b"x" * 12
    with pytest.raises(HttpError, match="No more of the request") as stalled:
        read(0, 60)
    assert stalled.value.status == 503


def test_a_key_that_calls_too_often_holds_up_no_other(start_server):
    server = start_server("--rate", "3")
    busy, calm = server.key("busy"), server.key("calm")
    assert [server.get(ME, busy).status_code for _ in range(4)] == [200, 200, 200, 429]
    assert 0 < int(server.post(MCP, busy, {}).headers["Retry-After"]) <= 20
    assert server.get(ME, calm).status_code == server.get("/health").status_code == 200


def test_guesses_from_a_shared_address_bar_no_valid_key(server):
    key = server.key("ana")
    guesses = [server.get(ME, f"mxk_{number:048}") for number in range(2 * auth.MAX_FAILURES)]
    assert {each.status_code for each in guesses[: auth.MAX_FAILURES]} == {401}
    assert any(each.status_code == 429 and each.headers["Retry-After"] for each in guesses)
    assert server.get(ME, key).status_code == 200


def test_a_rate_limit_refills_and_remembers_only_so_many(monkeypatch):
    now = [0]
    monkeypatch.setattr(auth.time, "monotonic", lambda: now[0])
    limiter = auth.RateLimiter(1, "calls")
    limiter.spend("ana")
    now[0] = 45
    with pytest.raises(HttpError, match="in 15 s"):
        limiter.spend("ana")
    now[0] = 60
    limiter.spend("ana")
    for number in range(10_000):
        limiter.spend(str(number))
    assert "ana" not in limiter


def test_many_probes_are_few_checks_and_one_that_hangs_is_not_piled_on():
    checks, answers, may_end = [], [], threading.Event()

    def check():
        checks.append(1)
        may_end.wait()

    async def probe(health):
        answers.append(await health.is_good())

    async def run():
        health = HealthCheck(check)
        for _ in range(2):
            async with anyio.create_task_group() as tasks:
                for _ in range(200):
                    tasks.start_soon(probe, health)
        assert (len(checks), any(answers)) == (1, False)
        may_end.set()
        while not await health.is_good():
            pass

    try:
        anyio.run(run)
    finally:
        may_end.set()


def test_a_store_that_fails_is_told_to_the_operator_alone(start_server, tmp_path):
    file = tmp_path / "server/knowledge.db"
    file.parent.mkdir()
    file.write_bytes(b"not a database" * 100)
    server = start_server()
    health, refusal = server.get("/health"), server.get(ME, "mxk_" + "0" * 48)
    assert (health.status_code, health.json()) == (503, {"status": "unavailable"})
    assert refusal.status_code == 503 and "knowledge.db" not in refusal.text
    assert server.get("/live").status_code == 200
    assert server.output.count("is damaged") == 1
    file.unlink()
    assert server.get("/health").json() == {"status": "ok"}
    assert "answers again" in server.output


def test_sigterm_ends_it_cleanly_with_clients_connected(server):
    server.tools(server.key("ana"), "shop").decide("Prices are kept in cents")
    owner = server.tools((server.home / "serve.token").read_text(), "shop", mode="legacy")
    assert "kept in cents" in owner.get_recent_decisions()
    before = server.output
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(30) == 0 and server.output == before
