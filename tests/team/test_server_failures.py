"""What goes wrong on the server's side, and what a key can make of names and numbers."""

import http.client
import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from memex_v1.knowledge.background import jobs
from memex_v1.knowledge.team import graph_upload
from memex_v1.knowledge.vectors.config import VectorConfig
from memex_v1.serve.service import QueryService
from memex_v1.serve.team import background
from tests.support.command import MEMEX
from tests.support.mcp_client import ToolRefused, ids
from tests.support.team_server import bearer
from tests.vectors import conftest as vectors

default_model = vectors.default_model

SHOP = "github.com/acme/shop"


def call(tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def test_a_failure_past_the_gate_is_told_to_the_operator_alone(server):
    key = server.key("ana")
    tools = server.tools(key, SHOP)
    tools.decide("Prices are kept in cents")
    with closing(sqlite3.connect(server.home / "knowledge.db")) as database:
        database.execute("ALTER TABLE facts RENAME TO lost")
    told = [server.get(path, key, project=SHOP) for path in ("/stats", "/page/review")]
    assert [each.status_code for each in told] == [503, 503]
    told += (
        server.post("/mcp", key, call(tool), project=SHOP)
        for tool in ("get_open_problems", "memory_list_projects")
    )
    for each in told:
        assert "log has the cause" in each.text and str(server.home) not in each.text
    assert server.output.count("no such table") == 1
    with pytest.raises(ToolRefused, match="no such table"):
        server.tools((server.home / "serve.token").read_text(), SHOP).get_open_problems()


def test_the_caretaker_makes_vectors_and_a_key_learns_no_path_of_the_model(
    server, default_model, tmp_path
):
    tools = server.tools(server.key("ana"), SHOP)
    id = tools.note("The automobile must be washed every week")
    folder = shutil.copytree(default_model, tmp_path / "private-model")
    with closing(QueryService(server.home, server.home)) as service:
        service.manager.semantic.configs.save(VectorConfig.local(str(folder)))
        background.maintain_projects(service)
        assert service.manager.semantic.coverage(SHOP) == (1, 1)
    assert ids(tools.memory_search(query="clean the car")) == [id]
    shutil.rmtree(folder)
    answers = tools.memory_search(query="clean the car") + tools.memory_stats()
    assert "By keyword alone" in answers and str(tmp_path) not in answers
    assert str(folder) in server.output


def test_one_project_that_fails_keeps_the_caretaker_from_no_other(server, monkeypatch):
    def look_after(project, *_):
        seen.append(project.id)
        raise KeyError("odd")

    seen, said, tools = [], [], server.tools(server.key("ana"))
    for project in "ab":
        tools.decide("Prices are kept in cents", project=project)
    monkeypatch.setattr(jobs, "maintain", look_after)
    with closing(QueryService(server.home, server.home, write_log=said.append)) as service:
        background.maintain_projects(service)
        assert seen == ["a", "b"] and "odd" in said[0]
        assert not service.manager.is_published("a")


def test_a_write_that_is_refused_begins_no_project(server):
    writer, reader = (server.tools(server.key(role, role)) for role in ("contributor", "viewer"))
    with pytest.raises(ToolRefused, match="10 characters"):
        writer.record_decision(text="Short", project="shop")
    with pytest.raises(ToolRefused, match="names no project"):
        reader.get_open_problems(project="shop")
    id = writer.decide("Prices are kept in cents", project=SHOP)
    assert ids(reader.get_recent_decisions(project="shop")) == [id]


def test_an_id_as_a_browser_shows_it_begins_no_twin(server):
    tools = server.tools(server.key("ana", "contributor", "github.com/acme/*"))
    for id in (SHOP, "github.com/Acme/Shop", "github.com/acme/shop.git", f"{SHOP}/"):
        tools.decide("Prices are kept in cents", project=id, force=True)
    with server.manager() as manager:
        assert manager.shared.projects() == [SHOP]


def test_calls_that_wait_take_few_threads_and_hold_up_no_other_key(server):
    busy, calm = server.key("busy"), server.tools(server.key("calm"), SHOP)
    id = calm.decide("Prices are kept in cents")
    message = call("record_problem", project=SHOP, text="Totals overflow", force=True)
    with ThreadPoolExecutor(80) as pool:
        with server.manager() as manager, manager.shared.lock(SHOP, "facts"):
            calls = [pool.submit(server.post, "/mcp", busy, message) for _ in range(80)]
            for _ in range(10):
                assert server.get("/health").status_code == 200
                assert ids(calm.get_recent_decisions()) == [id]
            threads = list(Path(f"/proc/{server.process.pid}/task").glob("*"))  # on Linux
            assert not any(each.done() for each in calls)
        assert all("recorded" in each.result().text for each in calls)
    assert len(threads) < 60


def test_only_two_graphs_are_taken_in_at_once(server):
    def begin(name):
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
        headers = bearer(server.key(name)) | {"Content-Length": 2, "Expect": "100-continue"}
        connection.request("POST", f"{graph_upload.ROUTE}?project=shop", headers=headers)
        return connection.sock

    with begin("a") as first, begin("b") as second:
        assert b" 100 " in first.recv(100) and b" 100 " in second.recv(100)
        with begin("c") as third:
            third.settimeout(0.5)
            with pytest.raises(TimeoutError):
                third.recv(100)
            first.sendall(b"{}")
            third.settimeout(30)
            assert b" 100 " in third.recv(100)


@pytest.mark.parametrize("uri", ["http://localhost", "bolt://neo4j:hunter2@localhost"])
def test_a_wrong_neo4j_uri_stops_the_server(tmp_path, uri):
    environment = os.environ | {"MEMEX_HOME": str(tmp_path), "NEO4J_URI": uri}
    command = [*MEMEX, "serve", "--transport", "http", "--port", "0"]
    ended = subprocess.run(
        command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=30
    )
    assert ended.returncode and "Neo4j" in ended.stderr and "hunter2" not in ended.stderr
