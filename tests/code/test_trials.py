"""Trial parses in a child process, and the memory of those that fail."""

import os
import signal
import subprocess
import sys
import threading
from importlib import metadata
from uuid import uuid4

import pytest
import tree_sitter_kotlin
import tree_sitter_python

from memex_v1.code.languages import LANGUAGES, language_named
from memex_v1.code.parse import failures, syntax
from memex_v1.code.source import Source
from memex_v1.hosts.shell import grammar
from memex_v1.hosts.shell.limits import Unpredictable
from memex_v1.util import limits, trial_child, trials, unparsed
from memex_v1.util.trials import Outcome, try_parse


def try_new_text():
    return try_parse(tree_sitter_python.language, f"a = '{uuid4()}'".encode())


def forget_in_this_process(monkeypatch):
    for name in ("_failed", "_looked_up"):
        monkeypatch.setattr(failures, name, failures.Cache(10))


def test_a_child_that_was_killed_fails_no_text():
    try_new_text()
    os.kill(trials._idle[-1]._process.pid, signal.SIGKILL)
    assert try_new_text() is Outcome.PARSED


def test_a_hang_delays_no_other_thread(monkeypatch):
    monkeypatch.setattr(limits, "PARSE_SECONDS", 60)
    try_new_text()
    child = trials._idle[-1]
    text = f"// {uuid4()}\nval a = 1\n\n@Composable".encode()
    hanging = threading.Thread(target=try_parse, args=[tree_sitter_kotlin.language, text])
    hanging.start()
    while child in trials._idle:
        hanging.join(0.01)
    assert try_new_text() is Outcome.PARSED and hanging.is_alive()
    os.kill(child._process.pid, signal.SIGPROF)
    hanging.join()


def test_files_are_still_parsed_where_no_child_can_start(monkeypatch):
    monkeypatch.setattr(trials, "_idle", [])
    monkeypatch.setattr(sys, "executable", os.devnull)
    assert try_new_text() is Outcome.UNTRIED
    assert "a" in Source("python", f"a = '{uuid4()}'\n").outline.symbols


def test_a_command_that_fails_its_trial_is_unpredictable(monkeypatch):
    monkeypatch.setattr(syntax, "try_parse", lambda *_: Outcome.TIMED_OUT)
    with pytest.raises(Unpredictable):
        grammar.parse("echo")


def test_an_error_is_remembered_without_its_message_until_an_upgrade(monkeypatch):
    text = str(uuid4())
    with failures.surviving("python", text):
        raise KeyError(text)
    forget_in_this_process(monkeypatch)
    why = failures.reason("python", text)
    assert why.startswith("KeyError in ") and text not in why
    forget_in_this_process(monkeypatch)
    monkeypatch.setattr(failures, "_versions", lambda _: "newer")
    assert not failures.has_failed("python", text)


@pytest.mark.parametrize("name", [name for name in LANGUAGES if name != "sql"])
def test_the_key_has_the_version_of_the_grammar(name):
    wheel = language_named(name).grammar.__module__.partition(".")[0]
    assert failures._versions(name).endswith(f" {metadata.version(wheel)}")


def test_only_so_many_failures_are_kept(monkeypatch, tmp_path):
    monkeypatch.setattr(unparsed, "state_folder", lambda: tmp_path)
    monkeypatch.setattr(unparsed, "_KEPT", 3)
    for number in range(5):
        unparsed.add(f"c-{number}", "why")
    assert len(unparsed.names()) == 3


LISTS = "[" * 350 + "1" + "]" * 350
KEYS = "".join(f"{' ' * depth}a:\n" for depth in range(390)) + " " * 390 + "b: 1"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("json", f'{{"a": {LISTS}}}'),
        ("toml", f"a = {LISTS}"),
        ("yaml", f"a: {LISTS}"),
        ("yaml", KEYS),
    ],
    ids=["json", "toml", "yaml lists", "yaml keys"],
)
def test_a_change_at_the_bottom_of_deep_data_shows_in_a_shape(language, text):
    old, new = (Source(language, f"{text.replace('1', value)}\n") for value in "12")
    assert "a" in old.outline.symbols
    assert old.shapes(old.outline.symbols) != new.shapes(new.outline.symbols)


@pytest.mark.parametrize("ending", ["@Composable\n", "@Composable", "@Preview("])
def test_kotlin_that_ends_in_an_annotation_keeps_its_symbols(ending):
    source = Source("kotlin", f"val a = 1\n\n{ending}")
    assert source.shapes(["a"]) and not failures.has_failed("kotlin", source.text)


def test_the_timer_for_windows_ends_a_looping_grammar():
    code = """if True:
        import tree_sitter, tree_sitter_kotlin
        from memex_v1.util.trial_child import _ClockTimer
        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_kotlin.language()))
        _ClockTimer().start(0.05)
        parser.parse(b"val a = 1\\n\\n@Composable")
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60)
    assert done.returncode == trial_child.OUT_OF_TIME and b"Timeout" in done.stderr
