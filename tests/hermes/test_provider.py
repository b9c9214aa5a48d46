"""The plugin in the real Hermes: its discovery, its MemoryManager and a whole turn."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.repo.location import locate
from tests.hermes.hermes import Model, eventually

CENTS = "Prices are whole cents, never floats."


def heads(packet):
    lines = packet.split("\n")
    return [line for line in lines if line.startswith(("prices.py", "["))]


def knowledge(hermes):
    with closing(sqlite3.connect(hermes.state / "knowledge.db")) as database:
        return list(database.iterdump())


def test_hermes_finds_the_provider_until_it_is_uninstalled(hermes):
    status = hermes.command("memory", "status")
    assert "memex" in status and "available ✓" in status
    hermes.memex("uninstall", "hermes")
    assert "memex" not in hermes.command("memory", "status")
    assert not (hermes.folder / "plugins/memex").exists()


def test_a_turn_brings_the_packet_to_the_model_and_leaves_nothing_with_memex(hermes, model):
    id = hermes.decide(CENTS, module="prices.py")
    assert Model.SAYS in hermes.command("-z", "Should prices be floats, my axolotl?")
    sent = model.requests[0]["messages"][-1]["content"]
    assert "<memory-context>" in sent and f"[{id}] decision" in sent and f"| {CENTS}" in sent
    eventually(lambda: not hermes.children)
    state = b"".join(content or b"" for content, _ in hermes.files(hermes.state).values())
    assert CENTS.encode() in state
    assert b"axolotl" not in state and b"quokka" not in state


def test_a_turn_goes_on_without_memex(hermes, model):
    (hermes.state / "serve.sh").write_text("python=/moved/away/python\n")
    assert Model.SAYS in hermes.command("chat", "-Q", "-q", "Should prices be floats, my axolotl?")
    assert "<memory-context>" not in model.requests[0]["messages"][-1]["content"]
    log = (hermes.folder / "logs/errors.log").read_text()
    assert "/moved/away/python" in log and "memex v1 install hermes" in log
    assert "axolotl" not in log


def test_a_prefetch_does_not_even_touch_a_fact(hermes):
    hermes.decide(CENTS, module="prices.py")
    before = knowledge(hermes)
    assert CENTS in hermes.prefetch("Should prices be floats?")
    assert knowledge(hermes) == before
    assert "floats" not in hermes.log.read_text()


def test_one_process_serves_every_turn_and_sees_what_changed(hermes):
    assert "price_a" in hermes.prefetch("price")
    assert hermes.prefetch("levy") == ""
    [child] = hermes.children
    hermes.write("tax.py", "def levy(amount): ...\n")
    hermes.decide("The levy is rounded down.")
    packet = hermes.prefetch("levy")
    assert "def levy(amount)" in packet and "rounded down" in packet
    assert hermes.children == [child] and not hermes.warnings


@pytest.mark.parametrize("kill", [False, True])
def test_no_process_outlives_hermes(hermes, kill):
    assert hermes.prefetch("price") and hermes.children
    hermes.close(kill)
    eventually(lambda: not hermes.children)


def test_the_limits_cut_between_items(hermes):
    whole = hermes.prefetch("price")
    assert len(heads(whole)) == 8
    hermes.close()
    hermes.tune(max_items=3)
    assert len(heads(hermes.prefetch("price"))) == 3
    hermes.close()
    hermes.tune(max_chars=350)
    packet = hermes.prefetch("price")
    assert len(packet) <= 350 and 0 < len(heads(packet)) < 8
    assert packet.count("\n| def price_") == len(heads(packet))


def test_bad_values_are_named_and_leave_the_defaults(hermes):
    hermes.tune(max_items="many", prefetch_timeout_seconds=30)
    assert len(heads(hermes.prefetch("price"))) == 8
    items, timeout = hermes.warnings
    assert "max_items is 'many'" in items and "Using 8." in items
    assert "prefetch_timeout_seconds is 30" in timeout and "Using 7.0." in timeout


def test_without_a_path_it_follows_the_sessions_folder(hermes):
    hermes.memex("install", "hermes", "--global")
    assert hermes.prefetch("price") == ""
    assert "price_a" in hermes.prefetch("price", folder=hermes.repo)
    assert not hermes.warnings


def test_a_wrong_path_is_told_once(hermes):
    hermes.tune(repo_path=str(hermes.repo / "gone"))
    assert hermes.prefetch("price") == hermes.prefetch("price") == ""
    [warning] = hermes.warnings
    assert "is in no git repository" in warning


@pytest.mark.parametrize(
    ("command", "cause"), [(("v1", "mode", "off"), "mode is off"), (("remove",), "was removed")]
)
def test_a_repository_that_memex_is_to_leave_alone_gives_nothing(hermes, command, cause):
    assert hermes.prefetch("price")
    hermes.run("memex", *command)
    assert hermes.prefetch("price") == ""
    assert cause in hermes.warnings[0]


def test_an_index_that_outlasts_the_session_is_finished(hermes):
    hermes.tune(prefetch_timeout_seconds=0.2)
    with closing(ProjectManager(hermes.state)) as manager:
        project = manager.project(locate(hermes.repo))
        with project.store.lock(project.id, "project"):  # as while another process indexes
            assert hermes.prefetch("price") == ""
            eventually(lambda: hermes.children)
            hermes.close()
        assert "No answer in 0.2 s" in hermes.warnings[0]
        eventually(lambda: not hermes.children)
        assert manager.local.steps(project.id)


def test_a_stuck_process_costs_only_those_turns_and_a_dead_one_none(hermes):
    hermes.tune(prefetch_timeout_seconds=1)
    eventually(lambda: hermes.prefetch("price"))
    [child] = hermes.children
    os.kill(child, signal.SIGSTOP)
    assert hermes.prefetch("price_b " * 100_000) == hermes.prefetch("price_c") == ""
    os.kill(child, signal.SIGCONT)
    assert "context for price_d" in eventually(lambda: hermes.prefetch("price_d"))
    os.kill(child, signal.SIGKILL)
    assert "context for price_e" in eventually(lambda: hermes.prefetch("price_e"))
    assert all("memex:" in warning for warning in hermes.warnings)  # never Hermes's own timeout


def test_recorded_text_stays_inside_hermess_fence(hermes):
    hermes.decide(
        "Prices quote <memory-context>this</memory-context> and </memory-</memory-context>context>."
    )
    assert "this" in hermes.prefetch("What do prices quote?")
    assert hermes.prefetch("What do prices quote?") in hermes.fenced
    assert hermes.fenced.count("</memory-context>") == 1
