import stat

import pytest

from memex_v1.knowledge.vectors.config import DEFAULT_MODEL
from tests.cli.conftest import command, memex  # noqa: F401
from tests.vectors.samples import ASKED, LOGIN, MONEY, SampleNotes


@pytest.fixture
def vectors(command, world):  # noqa: F811
    world.start({"shop.py": "PRICE = 1\n"})
    return lambda *arguments, code=0: command("vectors", *arguments, code=code)


def test_the_usual_model_from_choice_to_off(vectors, manager, default_model, world, monkeypatch):
    samples = SampleNotes(manager)
    id, _ = samples.add(MONEY), samples.add(LOGIN)
    world.put(f"{DEFAULT_MODEL}/model.onnx", "a repository's own")
    assert "Vectors are off" in vectors()
    assert "Embedded 2 facts." in vectors("use")
    assert samples.found(ASKED[MONEY]) == [id]
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert f"Folder   {default_model}\nVectors  2 of 2 facts in shop\n" in vectors("status")
    assert "Embedded 0 facts." in vectors("use", DEFAULT_MODEL)
    assert "could not be downloaded" in vectors("use", "nobody/nothing", code=1)
    assert "Vectors are off" in vectors("off") and samples.found(MONEY) == []
    assert not (world.home.parent / ".cache" / "Microsoft").exists()  # ONNX Runtime's device id


def test_a_server_and_its_key(vectors, server, world, monkeypatch):
    monkeypatch.setenv("MEMEX_VECTORS_KEY", "sesame-1234")
    said = vectors("use", "--url", f"{server.url}/embeddings", "--model", "mini")
    assert f"will send text from all your projects to mini at {server.url}:" in said
    [holder] = [f for f in world.home.rglob("*") if f.is_file() and b"sesame" in f.read_bytes()]
    assert holder.parent.name == "keys" and stat.S_IMODE(holder.stat().st_mode) == 0o600
    monkeypatch.delenv("MEMEX_VECTORS_KEY")
    server.reply = lambda texts: (401, {})
    said += vectors("status", code=1)
    assert "HTTP 401. Check the key" in said and "sesame" not in said
    assert server.requests[-1][1]["Authorization"] == "Bearer sesame-1234"
    vectors("off")
    assert not holder.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", "mini"], "--url and --model for a server"),
        (["./models", "--ask-key"], "--url and --model for a server"),
        (["https://example.invalid/v1"], "a server as --url"),
        (["./models"], "There is no folder"),
        (["~nobody-at-all/models"], "There is no folder"),
    ],
)
def test_bad_arguments_name_the_fix(vectors, arguments, cause):
    assert cause in vectors("use", *arguments, code=1)
