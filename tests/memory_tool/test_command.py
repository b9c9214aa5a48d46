"""`memex memory-tool serve`, as a real process."""

import json
import re
import socket
import subprocess
import sys

import httpx2

from tests.memory_tool.client import S

SERVE = [sys.executable, "-m", "memex_v1", "memory-tool", "serve"]
CREATE = {"command": "create", "path": f"{S}/a.md", "file_text": "税\n"}
VIEW = {"command": "view", "path": f"{S}/a.md"}
HUGE = CREATE | {"file_text": "x" * 2_500_000}


def test_each_line_gets_one_result_whatever_is_on_it(shop):
    lines = [
        json.dumps(CREATE, ensure_ascii=False).encode("utf-8-sig"),
        b"",
        b"{",
        b"[]",
        b'"\xff"',
    ]
    lines += [b"[" * 100_000, json.dumps(HUGE).encode(), json.dumps(VIEW).encode()]
    done = subprocess.run(SERVE, cwd=shop.repo, input=b"\r\n".join(lines), capture_output=True)
    results = list(map(json.loads, done.stdout.splitlines()))
    assert (done.returncode, done.stderr) == (0, b"")
    assert [result["is_error"] for result in results] == [False, *[True] * 5, False]
    assert "over 1,000,000 bytes" in results[-2]["content"]
    assert results[-1]["content"].endswith("1\t税")


def test_over_http_only_with_the_token(shop):
    command = [*SERVE, "--transport", "http", "--port", "0", "--repo", shop.repo]
    with subprocess.Popen(command, text=True, stderr=subprocess.PIPE) as server:
        try:
            url = re.search(r"http://127.0.0.1:\d+/memory", server.stderr.readline())[0]
            bearer = {"Authorization": f"Bearer {(shop.home / 'serve.token').read_text()}"}

            def post(body, headers=bearer):
                return httpx2.post(url, json=body, headers=headers, trust_env=False, timeout=60)

            assert post(CREATE, {}).status_code == 401
            assert post(CREATE, {"Authorization": "Bearer wrong"}).status_code == 401
            missing = post(VIEW)
            assert (missing.status_code, missing.json()["is_error"]) == (200, True)
            created = f"File created successfully at: {S}/a.md"
            assert post(CREATE).json() == {"content": created, "is_error": False}
            assert post(HUGE).status_code == 413
            source = post(VIEW | {"path": "/memories/code/lib.py"})
            assert "| def price(item):" in source.json()["content"]
        finally:
            server.terminate()
        assert server.stderr.read() == ""


def test_a_taken_port_and_a_folder_that_is_no_repository(shop, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        http = ["--transport", "http", "--port", str(taken.getsockname()[1])]
        for options, error in ((http, "cannot be used"), (["--repo", tmp_path], "not in a git")):
            done = subprocess.run([*SERVE, *options], cwd=shop.repo, capture_output=True, text=True)
            assert (done.returncode, error in done.stderr) == (1, True), done.stderr


def test_an_export_and_a_backup_bring_the_scratch_area_back(shop, memory, tmp_path):
    def memex(*arguments):
        subprocess.run([*SERVE[:3], *arguments], cwd=shop.repo, check=True, capture_output=True)

    memory.create(f"{S}/a.md", "税\n")
    for save, load in (("export", ["import"]), ("backup", ["restore", "--yes"])):
        memex(save, file := tmp_path / save)
        memory("delete", path=S)
        memex(*load, file)
        assert memory.text(f"{S}/a.md") == "税"
