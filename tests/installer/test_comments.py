"""Settings with comments, for the hosts that allow them."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.hosts.cursor.install import CURSOR
from memex_v1.hosts.install.parts import HooksPart, SettingsRevision, load, parse
from memex_v1.util.errors import MemexError

SERVER = CURSOR.mcp.part
HOOKS = HooksPart(
    {"Stop": [{"hooks": [{"type": "command", "command": "memex v1 hook x", "timeout": 5}]}]}
)
TEXT = """\
// My servers
{
  "mcpServers": {
    /* "old": {}, */
    "db": { "url": "http://localhost/*" } // the "staging" one
  }
}
"""
FORMS = {
    "plain": TEXT.encode(),
    "CRLF and a BOM": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "only a comment": b"// later",
    "in an empty object": b"{ // later\n}",
    "in an empty table": b'{"mcpServers": { /* later */ }}',
    "before the closing brace": b'{"a": 1 // later\n}',
}


def commented(text):
    return parse(Path("mcp.json"), text.encode(), comments=True)


def revise(home, file, wanted=(), unwanted=()):
    for change in SettingsRevision(file, [*wanted], [*unwanted], comments=True).changes(home):
        change.apply(home)


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_adding_then_removing_gives_back_the_same_bytes(tmp_path, content):
    home, file = tmp_path / "state", tmp_path / "mcp.json"
    file.write_bytes(content)
    revise(home, file, [HOOKS, SERVER])
    assert SERVER.found(load(file, comments=True)) == SERVER.wanted
    revise(home, file, unwanted=[HOOKS, SERVER])
    assert file.read_bytes() == content


def test_a_comment_stays_beside_its_member_and_needs_no_backup():
    after = SERVER.added(commented(TEXT))
    assert '}, // the "staging" one\n    "memex": {' in after.text
    assert SERVER.removed(after, commented("")).text == TEXT


def test_a_comment_that_was_added_around_the_entry_stays():
    text = SERVER.added(commented("{}")).text.replace('"memex"', '// memory\n    "memex"')
    rest = SERVER.removed(commented(text), commented(""))
    assert "// memory" in rest.text and rest.data == {"mcpServers": {}}


@pytest.mark.parametrize(
    ("text", "cause"), [('// a\n{"a": 1, /* b */}', "comma.*line 2"), ("{} /* open", "line 1")]
)
def test_a_malformed_file_is_refused_with_its_place(text, cause):
    with pytest.raises(MemexError, match=cause):
        commented(text)


gaps = st.sampled_from(["", " ", "\n  ", "/*N, }*/", ' //N "\n', "\r\n//N,\r\n "])
shapes = st.sampled_from(
    [
        "{ }",
        '{ "a" : "//" }',
        '{ "mcpServers" : { } , "hooks" : { "Stop" : [ ] } }',
        '{ "hooks" : { "Stop" : [ 1 , 2 ] } , "mcpServers" : { "db" : { } } }',
        '{ "mcpServers" : { "memex":{"args":["exec_memex_serve"]} } }',
        '{ "mcpServers" : { "memex":{"args":["exec_memex_serve"]} , "db" : 1 } }',
        '{ "mcpServers" : { "a" : 1 , "memex":{"args":["exec_memex_serve"]} , "db" : 1 } }',
    ]
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(shapes, st.data())
def test_no_comment_and_no_setting_is_lost_wherever_comments_stand(shape, drawn):
    words = [*shape.split(), ""]
    text = "".join(drawn.draw(gaps).replace("N", f"#{n}#") + word for n, word in enumerate(words))
    before = commented(text.replace("_", " "))
    theirs = {k: v for k, v in (before.at("mcpServers") or {}).items() if k != "memex"}
    after = SERVER.added(HOOKS.added(before))
    assert after.at("mcpServers") == theirs | {"memex": SERVER.wanted} and after.entries()
    undone = HOOKS.removed(SERVER.removed(after, before), before)
    assert (undone.at("mcpServers") or {}) == theirs and undone.hooks == before.hooks
    assert re.findall(r"#\d+#", undone.text) == re.findall(r"#\d+#", text)
