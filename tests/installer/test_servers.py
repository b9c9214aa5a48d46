"""Lists of MCP servers as people keep them."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.hosts.claude.install import CLAUDE
from memex_v1.hosts.codex.install import CODEX
from memex_v1.hosts.install import entry
from memex_v1.hosts.install.parts import HooksPart, SettingsRevision, load, parse
from memex_v1.util.errors import MemexError

JSON = json.dumps({"mcpServers": {"db": {"command": "Zoë 🙂"}}}, indent=2, ensure_ascii=False)
TOML = '# Zoë 🙂\nmodel = "m"\n\n[mcp_servers.db] # mine\ncommand = "db"\n\n[tui]\nx = nan\n'
SERVER = CODEX.mcp.part
TABLE = SERVER.added(parse(Path("c.toml"), b"")).text


def saved(text):
    return {
        "plain": text.encode(),
        "BOM": text.encode("utf-8-sig"),
        "CRLF": text.replace("\n", "\r\n").encode(),
        "UTF-16": text.encode("utf-16"),
        "Latin-1": text.encode("latin-1", "ignore"),
        "no last line end": text.rstrip().encode(),
        "empty": b"",
        "blank": b" \r\n",
    }


FORMS = {
    **{f"JSON, {name}": (CLAUDE, content) for name, content in saved(JSON + "\n").items()},
    **{f"TOML, {name}": (CODEX, content) for name, content in saved(TOML).items()},
    "no servers": (CLAUDE, b'{ "mcpServers" : { } }'),
    "only a comment": (CODEX, b"# later"),
    "a schema": (CODEX, b"#:schema ./codex.json\n[tui]\n"),
    "dotted keys": (CODEX, b'mcp_servers.db.command = "db"\n'),
    "a lookalike in a string": (CODEX, b'note = """\n[mcp_servers.memex]\n"""\n'),
}


@pytest.fixture(autouse=True)
def no_global_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))


def revise(home, path, wanted=(), unwanted=()):
    changes = list(SettingsRevision(path, [*wanted], [*unwanted]).changes(home))
    for change in changes:
        change.apply(home)
    return changes


def toml(text):
    return parse(Path("c.toml"), text.encode())


@pytest.mark.parametrize(("host", "content"), FORMS.values(), ids=FORMS)
def test_adding_then_removing_gives_back_the_same_bytes(tmp_path, host, content):
    home, file, server = tmp_path / "state", tmp_path / Path(host.mcp.file).name, host.mcp.part
    file.write_bytes(content)
    parts = [server, *host.mcp.beside]
    revise(home, file, parts)
    assert server.found(load(file)) == host.mcp.entry
    assert load(file).encoding == parse(file, content).encoding
    assert revise(home, file, parts) == []
    revise(home, file, unwanted=parts)
    assert file.read_bytes() == content


def test_hooks_and_server_can_share_a_file(tmp_path):
    home, file = tmp_path / "state", tmp_path / "settings.json"
    hooks, server = (
        HooksPart(entry.groups(CLAUDE.hooks.events, CLAUDE.hooks.command)),
        CLAUDE.mcp.part,
    )
    file.write_bytes(content := b"{\n\n}")
    assert len(revise(home, file, [hooks, server])) == 1
    revise(home, file, [hooks], [server])
    assert list(load(file).data) == ["hooks"]
    revise(home, file, unwanted=[hooks, server])
    assert file.read_bytes() == content


def test_a_table_follows_the_line_ends():
    assert SERVER.added(toml("a = 1\r\n")).text == f"a = 1\n\n{TABLE}".replace("\n", "\r\n")


def test_what_was_added_to_the_table_stays_until_it_goes():
    more = 'tool_timeout_sec = 9\n\n[mcp_servers."memex".tools.x]\nlist = [\n[1],\n]\n'
    rest = "\n# about the tui\n[tui]\nx = 1\n"
    tuned = toml(f"a = 1\n\n{TABLE}{more}{rest}")
    assert SERVER.added(tuned) == tuned
    assert SERVER.removed(tuned, toml("")).text == f"a = 1\n{rest}"


def test_an_outdated_table_is_replaced():
    assert SERVER.added(toml(TABLE.replace('"MEMEX_HOME", ', ""))).text == TABLE


def test_a_table_that_was_rewritten_inline_is_removed():
    inline = toml('[mcp_servers]\nmemex = { args = ["exec memex serve"] }\ndb = { url = "u" }\n')
    assert SERVER.removed(inline, toml("")).text == '[mcp_servers]\ndb = { url = "u" }\n'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.toml", b"a = 1\na = 2\n", "line 2"),
        ("c.toml", b"mcp_servers = 1", "should map names"),
        ("c.toml", b"[[mcp_servers]]", "should map names"),
        ("c.toml", b'mcp_servers = { db = { url = "u" } }', r"\[mcp_servers.NAME\]"),
        ("c.toml", "a = 1".encode("utf-16-le"), "byte-order mark"),
        ("c.json", b'{"mcp_servers": null}', "should map names"),
    ],
)
def test_a_file_that_cannot_take_the_server_is_refused_with_the_cause(name, content, cause):
    with pytest.raises(MemexError, match=cause):
        SERVER.added(parse(Path(name), content))


lines = st.sampled_from(
    [
        "",
        " ",
        "# [x]",
        "a = 1",
        "b = [\n[1],\n]",
        "c = '''\n[t]\n'''",
        "[t]",
        "[[u]]",
        "[mcp_servers]",
    ]
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(lines, unique=True), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_table_is_taken_out_exactly_without_a_backup(chosen, newline, ends_line):
    before = toml(("\n".join(chosen) + "\n" * ends_line).replace("\n", newline))
    after = SERVER.added(before)
    assert after.text.startswith(before.text)
    assert tomllib.loads(after.text)["mcp_servers"]["memex"] == SERVER.wanted
    assert SERVER.removed(after, toml("")) == before
