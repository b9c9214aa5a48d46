import re
import sys

import pytest

from tests.support.shop import SHOP

TEXT = "`price` is capped \u2014 for the café's till"


@pytest.fixture
def note(world, command):
    world.start(SHOP)
    return lambda *arguments, **options: command("note", *arguments, **options)


def added(note, *arguments):
    return re.search(r"n-\w{10}", note("add", *arguments))[0]


def test_a_notes_life(world, note, command):
    id = added(note, TEXT, "--tag", "till", "--area", "shop", "--metadata", '{"a": 1}')
    other = added(note, "Tills reboot at midnight", "--type", "short-term")
    note("edit", id, "--importance", "5")
    note("relate", id, "depends-on", other)
    world.put("lib.py", SHOP["lib.py"].replace("item.cost", "item.cost + 1"))
    shown = note("show", id, "--json")
    assert (shown["content"], shown["importance"], shown["metadata"]) == (TEXT, 5, {"a": 1})
    assert shown["anchors"] == [{"file": "lib.py", "symbol": "price", "state": "changed"}]
    assert shown["relations"] == [{"relation": "depends_on", "to": other}]
    assert f"changed: 1\n  {id}" in command("maintain", "--dry-run")
    assert [deed["fact"] for deed in command("maintain", "--json")] == [id]
    assert "code unchanged" in note("edit", id, "--confirm")
    note("delete", other)
    assert [each["id"] for each in note("search", "till", "--json")] == [id]
    assert f"[{other}] deleted" in note("list", "--all") and other not in note("list")
    note("restore", other)
    assert other in note("list")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_however_it_was_saved(note, tmp_path, encoding):
    (file := tmp_path / "my note.md").write_bytes(f"{TEXT}\r\n  more\r\n".encode(encoding))
    assert note("show", added(note, "--file", file), "--json")["content"] == f"{TEXT}\n  more"


def test_what_was_typed_in_the_editor_is_never_lost(note, tmp_path, monkeypatch):
    id = added(note, TEXT)
    (editor := tmp_path / "editor.py").write_text(
        "import sys; open(sys.argv[2], 'w').write(sys.argv[1])"
    )
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("VISUAL", f"{sys.executable} {editor} 'Tills have six digits'")
    assert "| Tills have six digits" in note("edit", id)
    monkeypatch.setenv("VISUAL", f"{sys.executable} {editor} 'All done'")
    error = note("edit", id, code=1)
    [kept] = tmp_path.glob("memex-note-*")
    assert "generic" in error and str(kept) in error and kept.read_text() == "All done"


def test_refusals_name_the_fix(note, tmp_path):
    (file := tmp_path / "note.txt").write_bytes("Перед релизом".encode("cp1251"))
    assert "Save it as UTF-8" in note("add", "--file", file, code=1)
    assert "may hold secrets" in note("add", "--file", ".env", code=1)
    id = added(note, TEXT)
    assert "--force" in note("add", "For the café's till, `price` is capped", code=1)
    assert "JSON object" in note("add", TEXT, "--metadata", "[1]", code=2)
    assert "relates_to" in note("relate", id, "likes", id, code=2)
    assert "has no fact" in note("show", "n-0000000000", code=1)


def test_traces_are_off_until_turned_on(note):
    assert [note("traces", *switch).split()[4] for switch in ([], ["on"], [], ["off"])] == [
        *("off", "on", "on", "off")
    ]
