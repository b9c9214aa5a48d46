import os
import pty
import subprocess
import sys
import time

import pytest

from memex_v1.daemon import process as daemon
from memex_v1.knowledge.llm.consent import Consents
from memex_v1.knowledge.storage.keyring import SecretFile
from tests.llm.mock import KEY, Raw

CENTS = "Money is held in whole cents."


def holders(home):
    return [
        file for file in home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()
    ]


def start(world, *arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "memex_v1", *arguments],
        cwd=world.repo,
        env=os.environ | {"MEMEX_HOME": str(world.home)},
        **options,
    )


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
def test_from_opting_in_to_opting_out(shop, mock, world, command, monkeypatch, provider):
    shop.commit("Add prices", says=[CENTS])
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    assert "nothing is sent" in command("model", "distil", code=1)
    said = command("model", "on", provider, "--model", "small-1", "--base-url", mock.url)
    assert f"send this project's commits to small-1 at {mock.url}" in said
    assert "1 commit waiting" in said and not mock.requests
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")

    mock.answer = lambda _: Raw(401, f'{{"error": {{"message": "{KEY} is wrong"}}}}')
    said += command("model", "distil", code=1) + command("model")
    assert "1 commit left for later: the provider rejected the key" in said
    assert "Last failure" in said and "Next request" in said and KEY not in said
    mock.answer = mock.usual
    assert command("model", "distil") == "Distilled 1 commit into 1 decision.\n"
    assert shop.decisions() == [CENTS]

    file = SecretFile(world.home, shop.id).file
    assert holders(world.home) == [file] and file.stat().st_mode & 0o777 == 0o600
    command("model", "off")
    assert not holders(world.home) and shop.decisions() == [CENTS]
    assert "nothing is sent" in command("model", "status")
    assert "does not exist" in command("model", "--repo", "nowhere", "status", code=1)


def test_without_a_key_there_is_no_consent(shop, mock, world):
    arguments = "model", "on", "anthropic", "--base-url", mock.url
    process = start(world, *arguments, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert b"Set ANTHROPIC_API_KEY" in process.communicate()[1]
    assert Consents(world.home, shop.manager.registry).get(shop.id) is None


def test_the_prompt_hides_the_key(shop, mock, world):
    ours, theirs = pty.openpty()
    arguments = "model", "on", "anthropic", "--base-url", mock.url
    terminal = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with start(world, *arguments, start_new_session=True, **terminal) as process:
        os.close(theirs)
        shown = b""
        for awaited, typed in ((b"(hidden):", f"{KEY}\n"), (b"deletes the key", "")):
            while awaited not in shown:
                shown += os.read(ours, 1000)
            os.write(ours, typed.encode())
    os.close(ours)
    assert process.returncode == 0 and KEY.encode() not in shown and holders(world.home)


def test_a_key_goes_only_where_it_was_given_for(shop, mock):
    shop.commit("Add prices")
    shop.opt_in()
    shop.manager.registry.set(shop.id, "model", ["gemini", "other", f"{mock.url}/elsewhere"])
    assert shop.distil() == 1 and not mock.requests


def test_consent_is_for_one_project_and_ends_with_a_purge(shop, mock, world, command):
    shop.opt_in()
    world.run("git init -q ../other")
    assert "nothing is sent" in command("model", "status", "--repo", "../other")
    command("remove", "--purge", "--yes")
    assert not list(world.home.glob("keys/*"))
    assert "nothing is sent" in command("model")


def await_decisions(shop):
    until = time.monotonic() + 180
    while not shop.decisions() and time.monotonic() < until:
        time.sleep(0.3)


def test_the_worker_distils_with_no_environment(shop, world):
    shop.commit("Add prices", says=[CENTS])
    shop.opt_in()
    worker = daemon.python_command("worker", str(world.home))
    environment = {name: os.environ[name] for name in ("PATH", "HOME")}
    with subprocess.Popen(worker, 0, stdin=subprocess.PIPE, env=environment) as process:
        process.stdin.write(os.fsencode(world.repo).hex().encode() + b"\n")
        await_decisions(shop)
    assert shop.decisions() == [CENTS]


def test_watch_distils(shop, world):
    shop.commit("Add prices", says=[CENTS])
    shop.opt_in()
    with start(world, "watch", stdout=subprocess.DEVNULL) as process:
        await_decisions(shop)
        process.terminate()
    assert shop.decisions() == [CENTS]


def test_no_lasting_process_imports_an_sdk():
    modules = "memex_v1.daemon.worker, memex_v1.serve.mcp.graph_tools, memex_v1.cli.model"
    script = f"import sys, {modules}; print({{'anthropic', 'google.genai'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
