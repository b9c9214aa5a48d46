"""Settings as people keep them."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.hosts.claude.install import CLAUDE
from memex_v1.hosts.install import entry, git_exclude
from memex_v1.hosts.install.formats.json_settings import JsonSettings
from memex_v1.hosts.install.planner import InstallRequest
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError

OURS = {"type": "command", "command": "memex v1 hook claude", "timeout": 5}
THEIRS = {"type": "command", "command": "ruff check memex_v1"}
WANTED = {"Stop": [{"hooks": [OURS]}]}
FIRST, SECOND = ({"matcher": matcher, "hooks": [OURS]} for matcher in "ab")
KEPT = {"env": {"NAME": "Zoë 日本 🙂"}, "hooks": {"Stop": [{"hooks": [THEIRS]}], "SessionEnd": []}}
TEXT = json.dumps(KEPT, indent=2, ensure_ascii=False) + "\n"

FORMS = {
    "plain": TEXT.encode(),
    "BOM": TEXT.encode("utf-8-sig"),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "tabs": TEXT.replace("  ", "\t").encode(),
    "UTF-16": ("\ufeff" + TEXT).encode("utf-16-le"),
    "UTF-16, big-endian": ("\ufeff" + TEXT).encode("utf-16-be"),
    "Latin-1": TEXT.encode("latin-1", "ignore"),
    "one line": json.dumps(KEPT, separators=(",", ":")).encode(),
    "empty": b"",
    "blank": b" \r\n",
    "only a BOM": b"\xef\xbb\xbf",
    "empty object": b"{}",
    "open braces": b"{\n\n}\n",
    "empty hooks": b'{ "hooks" : { } }',
    "empty event": b'{"hooks": {"Stop": [\n]}}',
    "duplicate keys": b'{"hooks": {"Stop": []}, "a": 1.50, "a": 1e3, "hooks": {}}',
    "escaped key": rb'{"ho\u006fks": {"Stop": []}, "brackets": "}],\"["}',
}


def parse(content):
    if isinstance(content, dict):
        content = json.dumps(content)
    return JsonSettings.parse(
        Path("s.json"), content.encode() if isinstance(content, str) else content
    )


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_install_then_uninstall_gives_back_the_same_bytes(tmp_path, monkeypatch, content):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    location, home = Location(tmp_path, tmp_path / ".git", tmp_path / ".git"), tmp_path / "state"
    (file := tmp_path / ".claude/settings.json").parent.mkdir()
    file.write_bytes(content)
    for change in CLAUDE.plan_install(InstallRequest(home, location, shared=True)).changes:
        change.apply(home)
    installed = JsonSettings.load(file)
    assert {found.event for found in installed.entries()} == set(CLAUDE.hooks.events)
    assert installed.encoding == parse(content).encoding
    assert CLAUDE.plan_install(InstallRequest(home, location, shared=True)).changes == []
    for change in CLAUDE.plan_uninstall(InstallRequest(home, location)).changes:
        change.apply(home)
    assert file.read_bytes() == content


@pytest.mark.parametrize(
    "layout", [{"indent": 2}, {"indent": 4}, {"indent": "\t"}, {}, {"separators": (",", ":")}]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("data", [KEPT, {"model": "opus"}, {"hooks": {}}])
def test_new_entries_follow_the_layout(data, layout, newline):
    def written(value):
        return json.dumps(value, **layout).replace("\n", newline)

    after = parse(written(data)).with_hooks(entry.groups(CLAUDE.hooks.events, CLAUDE.hooks.command))
    assert after.text == written(after.data)


def test_entries_go_after_those_of_other_tools():
    assert parse(KEPT).with_hooks(WANTED).hooks["Stop"] == [{"hooks": [THEIRS]}, {"hooks": [OURS]}]


def test_an_outdated_entry_is_replaced_where_it_stands():
    old = {"hooks": {"Stop": [{"matcher": "x", "hooks": [OURS]}, {"hooks": [THEIRS]}]}}
    assert parse(old).with_hooks(WANTED).hooks["Stop"] == [{"hooks": [OURS]}, {"hooks": [THEIRS]}]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([FIRST, {"hooks": [THEIRS]}], [FIRST, {"hooks": [THEIRS]}, SECOND]),
        ([SECOND], [SECOND, FIRST]),
        ([SECOND, FIRST], [SECOND, FIRST]),
        ([FIRST | {"matcher": "x"}, SECOND], [FIRST, SECOND]),
        ([FIRST, SECOND | {"matcher": "x"}], [FIRST, SECOND]),
        ([FIRST, SECOND, SECOND, FIRST], [FIRST, SECOND]),
        ([{"hooks": [OURS, THEIRS]}, SECOND], [{"hooks": [THEIRS]}, SECOND, FIRST]),
    ],
)
def test_an_event_gets_one_entry_for_each_matcher(before, after):
    found = parse({"hooks": {"Stop": before}}).with_hooks({"Stop": [FIRST, SECOND]})
    assert found.hooks["Stop"] == after


def test_doubled_and_retired_entries_go():
    old = {"hooks": {"Stop": [{"hooks": [OURS, OURS]}] * 2, "Retired": [{"hooks": [OURS]}]}}
    assert parse(old).with_hooks(WANTED).hooks == {"Stop": [{"hooks": [OURS]}]}


def test_a_tuned_timeout_stays():
    tuned = parse({"hooks": {"Stop": [{"hooks": [OURS | {"timeout": 9}]}]}})
    assert tuned.with_hooks(WANTED) == tuned


def test_a_handler_that_was_added_to_our_group_stays():
    shared = parse({"hooks": {"Stop": [{"hooks": [OURS, THEIRS]}]}})
    assert shared.without_hooks(parse(b"")).hooks == {"Stop": [{"hooks": [THEIRS]}]}


def test_removal_does_not_wake_a_duplicate_key():
    text = '{"hooks": {"Stop": [1]}, "hooks": {}}'
    assert parse(text).with_hooks(WANTED).without_hooks(parse(b"")).text == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n  // mine\n  "a": 1}', r"no comments \(line 2, column 3\)"),
        (b'{"a": [1,]}', "comma"),
        (b'{"a": "unfinished', "line 1"),
        (b"[]", "one JSON object"),
        (b'{"hooks": null}', '"hooks" should be an object'),
        (b'{"hooks": {"Stop": {}}}', '"hooks.Stop" should be a list'),
        (b"\xff\xfe{", "UTF-16"),
        ("{}".encode("utf-16-le"), "byte-order mark"),
        (b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(MemexError, match=cause):
        parse(content)


texts = st.text('a"\\}],: é', max_size=4)
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
hooks = st.dictionaries(st.sampled_from(["Stop", "Other"]), st.lists(values, max_size=2))
spaces = st.text(" \t\r\n", max_size=3)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.fixed_dictionaries({}, optional={"a": values, "hooks": hooks, "z": values}), st.data())
def test_splicing_is_undone_in_any_layout(data, drawn):
    a, b, c, d = (drawn.draw(spaces) for _ in range(4))
    indent = drawn.draw(st.sampled_from([None, 0, 3, "\t"]))
    before = parse(a + json.dumps(data, indent=indent, separators=(f"{b},{c}", f"{d}:{c}")) + b)
    after = before.with_hooks(WANTED)
    stop = [*before.hooks.get("Stop", []), *WANTED["Stop"]]
    assert after.data == data | {"hooks": before.hooks | {"Stop": stop}}
    assert after.without_hooks(before) == before


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([b"\n", b"\r\n", b"*.log", b"/a.json", b"# \xff"])).map(b"".join))
def test_an_exclusion_is_undone(content):
    after = git_exclude.with_pattern(content, "a.json")
    assert b"/a.json" in after.splitlines()
    assert git_exclude.without_pattern(after, "a.json") == content
