"""A file whose parse fails is guarded by its lines."""

from uuid import uuid4

import pytest

from memex_v1.code.changes import compare, is_cosmetic
from memex_v1.code.parse import failures, syntax
from memex_v1.code.source import Source
from tests.support.sessions import Claude

TEXT = "def a(x):\n    y = 1\n    z = 2\n    return y\n\n\ndef b():\n    return 3\n"
CHANGES = {
    "replaced": ("y = 1", "y = 5"),
    "added": ("    z = 2\n", "    z = 2\n    y += z\n"),
    "removed": ("    z = 2\n", ""),
}


@pytest.fixture
def poison(monkeypatch):
    """A line that makes the parse of any text fail. `tried` lists those texts."""
    line, parse = f"# {uuid4().int % 10**9}\n", syntax.parse
    tried = []

    def failing(language, text):
        if line.strip() in text:
            tried.append(text)
            raise failures.ParseFailure
        return parse(language, text)

    monkeypatch.setattr(syntax, "parse", failing)
    return line, tried


def test_a_failed_text_has_no_symbols_and_is_not_parsed_again(poison):
    line, tried = poison
    for source in (Source("python", TEXT + line), Source("python", TEXT + line)):
        assert not source.outline.symbols and source.is_unparsed
        assert not source.shapes(["a", ""]) and not source.references(source.rows)
        assert not source.calls_and_imports().calls
        assert not compare(Source("python", TEXT), source, ["a", "b"])
        assert not is_cosmetic(source, Source("python", TEXT.replace("3", "4") + line))
    assert tried == [TEXT + line]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("failing", ["old", "new", "both"])
def test_a_stale_edit_is_held(world, poison, failing, change):
    line, _ = poison
    world.start({"m.py": TEXT + ("" if failing == "new" else line)})
    agent = Claude(world)
    agent.read("m.py")
    theirs = TEXT.replace(*CHANGES[change])
    world.put("m.py", theirs + ("" if failing == "old" else line))
    answer = agent.edit("m.py", theirs.partition("\n\n")[0], "def a(y):\n    return 0")
    assert answer.verdict == "hold"
    assert "removed" not in answer.notice


def test_the_symbols_of_a_failed_text_are_not_reported_as_removed(world, poison):
    world.start({"m.py": TEXT, "app.py": "from m import b\n\n\ndef c():\n    return 0\n"})
    agent = Claude(world)
    agent.read("m.py")
    agent.read("app.py")
    world.put("m.py", TEXT + poison[0])
    assert agent.edit("app.py", "return 0", "return b()").verdict == "pass"
    assert "removed" not in agent.prompt().notice
