import contextlib
import http.client
import socket

import pytest

from memex_v1.daemon import client, control
from memex_v1.daemon.dispatch import DuplicateFilter

BAD_PAYLOADS = {
    "empty": lambda: b"",
    "truncated": lambda: b'{"session_id": "s", "prompt": "PRIVATE',
    "not an object": lambda: b'["PRIVATE"]',
    "not UTF-8": lambda: b'{"session_id": "s", "prompt": "PRIVATE \xff"}',
    "deep": lambda: b'{"PRIVATE": ' + b"[" * 200_000 + b"]" * 200_000 + b"}",
    "huge": lambda: b'{"prompt": "PRIVATE' + b"x" * client.MAX_PAYLOAD + b'"}',
}


@pytest.fixture
def over_tcp(machine):
    (machine.home / client.SOCKET).mkdir()  # so that no socket can be bound there
    assert machine.greets()
    port, token = (machine.home / "daemon.port").read_text().split()
    return int(port), {"Authorization": f"Bearer {token}"}


def status(port, path, headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as server:
        server.request("GET", path, headers=headers)
        return server.getresponse().status


@pytest.mark.parametrize("kind", BAD_PAYLOADS)
def test_a_bad_payload_fails_alone_and_is_not_kept(machine, kind):
    assert machine.greets()
    daemon, payload = machine.pid, BAD_PAYLOADS[kind]()
    assert "payload" in machine.hook(payload)["systemMessage"]
    assert machine.hook(payload) is None
    assert "payload" in machine.failures()
    assert machine.greets()
    assert machine.pid == daemon
    control.stop(machine.home)
    files = [path for path in machine.home.rglob("*") if path.is_file()]
    assert not any(b"PRIVATE" in path.read_bytes() for path in files)


def test_a_large_payload_arrives_whole(machine):
    assert machine.greets()
    assert machine.is_greeting(machine.hook(machine.payload(source="startup", pad="é" * 10**6)))


def test_a_request_that_stalls_delays_no_other(machine):
    assert machine.greets()
    with socket.socket(socket.AF_UNIX) as stalled:
        with contextlib.chdir(machine.home):
            stalled.connect(client.SOCKET)
        stalled.sendall(b"POST /hook/claude HTTP/1.1\r\nHost: memex\r\nMemex-Deadline: 0\r\n")
        stalled.sendall(b"Content-Length: 10\r\n\r\n{")
        assert machine.greets()
    daemon = machine.pid
    assert machine.greets()
    assert machine.pid == daemon


@pytest.mark.parametrize("hosts", [("claude", "plugin"), ("plugin", "claude")])
def test_a_plugin_beside_a_project_install_is_answered_once(machine, hosts):
    assert machine.greets()
    payload = machine.payload()
    first, second = (machine.hook(payload, host=host) for host in hosts)
    assert machine.is_greeting(first) and second is None
    payload = machine.payload()
    replies = machine.hooks_at_once((host, payload) for host in hosts)
    assert sum(map(machine.is_greeting, replies)) == replies.count(None) == 1


@pytest.mark.parametrize(
    ("calls", "duplicates"),
    [
        ("claude claude", []),
        ("plugin plugin", []),
        ("claude plugin plugin claude", [1, 3]),
        ("codex codex plugin plugin plugin", [2, 3]),
        ("global codex plugin codex", [1, 2]),
    ],
)
def test_only_pairs_are_duplicates(calls, duplicates):
    seen = DuplicateFilter()
    found = [n for n, host in enumerate(calls.split()) if seen.is_duplicate(host, b"", 0)]
    assert found == duplicates


def test_duplicates_are_alike_and_close_in_time():
    seen = DuplicateFilter()
    assert not seen.is_duplicate("claude", b"a", 0)
    assert not seen.is_duplicate("plugin", b"b", 0)
    assert not seen.is_duplicate("plugin", b"a", 60)


def test_loopback_carries_the_whole_flow(machine, over_tcp):
    assert control.health(machine.home).transport == "tcp"
    assert not (machine.home / "daemon.port").stat().st_mode & 0o077
    assert machine.holds(machine.stale_session())
    assert control.stop(machine.home)
    assert not (machine.home / "daemon.port").exists()


def test_loopback_admits_only_the_token_and_no_browser(over_tcp):
    port, token = over_tcp
    assert status(port, "/health", token) == 200
    assert status(port, "/health", {}) == 403
    assert status(port, "/health", {"Authorization": "Bearer é"}) == 403
    assert status(port, "/health", token | {"Host": f"example.test:{port}"}) == 403
    assert status(port, "/health", token | {"Origin": f"http://127.0.0.1:{port}"}) == 403
    assert {status(port, path, token) for path in ("/docs", "/redoc", "/openapi.json")} == {404}


def test_whoever_has_a_dead_daemons_port_gets_no_payload(machine):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        (machine.home / client.SOCKET).mkdir()
        (machine.home / "daemon.port").write_text(f"{stranger.getsockname()[1]} token\n")
        assert machine.greets()
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()
