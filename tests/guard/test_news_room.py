"""News keeps to its room, however much has changed, and to the time that a hold leaves it."""

import random
import time

import pytest

from tests.support.sessions import Claude

APP = "from near import load\n\n\ndef run():\n    pass\n"
NEAR = "def _parse():\n    return 'sku'\n\n\ndef load():\n    return _parse()\n"


def module(sizes, value):
    bodies = ("".join(f"    step_{n}('{value}')\n" for n in range(size)) for size in sizes)
    return "\n\n".join(f"def job_{n}({value}):\n{body}" for n, body in enumerate(bodies))


def change_much(world, seed):
    """Return an agent that has read many files, of which all but its own have changed since."""
    chance = random.Random(seed)
    sizes = {
        f"{'folder/' * chance.randrange(8)}part_{n}.py": chance.choices([1, 2, 30], k=3)
        for n in range(chance.choice([1, 3, 25]))
    }
    files = {path: module(each, "old") for path, each in sizes.items()}
    world.start({"near.py": NEAR, "app.py": APP, **files})
    agent = Claude(world)
    for path in ("near.py", "app.py", *files):
        agent.read(path)
    for path, each in sizes.items():
        world.put(path, module(each, "größer"))
    world.put("near.py", NEAR.replace("sku", "article"))
    world.run("git commit -qam 'Rework every job, and give the parser another key to return'")
    return agent


@pytest.mark.parametrize("seed", range(6))
def test_news_with_a_write_fits_in_800_bytes_and_starts_with_what_the_edit_reaches(world, seed):
    agent = change_much(world, seed)
    notice = agent.edit("app.py", "pass", "return load()").notice
    assert len(notice.encode()) <= 800
    assert notice.split("\n\n")[1].startswith("near.py:1 _parse: body changed")
    assert "article" in notice
    assert not agent.prompt().notice


@pytest.mark.parametrize("seed", range(3))
def test_news_at_a_pause_fits_in_1500_bytes(world, seed):
    notice = change_much(world, seed).prompt().notice
    assert "+ def job_0(größer):" in notice
    assert len(notice.encode()) <= 1500


def test_news_waits_if_the_deadline_is_near(world, monkeypatch):
    agent = change_much(world, 1)
    call = agent.edit_call("app.py", "pass", "return load()")
    with monkeypatch.context() as patch:
        patch.setattr("memex_v1.guard.handlers.news._SPARE_SECONDS", 3_600)
        assert not agent.fire("PreToolUse", deadline=time.time() + 600, **call).notice
    assert "article" in agent.prompt().notice
