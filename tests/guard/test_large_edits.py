"""What a check parses follows the edit, and to parse less hides no change."""

import pytest

from memex_v1.code.changes import is_cosmetic
from memex_v1.code.lines import diff
from memex_v1.code.parse import syntax
from memex_v1.code.source import Source
from tests.support.sessions import Claude
from tests.support.shop import BROKEN, LIB

STEP = "def step{0}(item):\n    first = item.parts[{0}]\n    return first.weight + {0}\n\n\n"
APP = "from lib import price\n\n\n" + "".join(map(STEP.format, range(800)))
INSERTION = "app.py", "item.parts[7]\n", "item.parts[7]\n    price(item)\n"
C_STEP = "int step{0}(int n) {{\n    int total = weigh(n, {0});\n    return total;\n}}\n\n"
MACRO = "int walk(int s) {\n    EACH_ITEM(s, int *, item) { use(item); }\n    return s;\n}\n\n"
C_FILE = "".join(map(C_STEP.format, range(500))) + MACRO + C_STEP.format("Last")


@pytest.fixture
def parsed(monkeypatch):
    """The texts that have been given to a grammar."""
    texts, parse = [], syntax.parse

    def counted(language, text):
        texts.append(text)
        return parse(language, text)

    monkeypatch.setattr(syntax, "parse", counted)
    return texts


def size(texts):
    return sum(len(text.replace("\n", "")) for text in texts)


@pytest.fixture
def agent(world):
    world.start({"lib.py": LIB, "app.py": APP})
    agent = Claude(world)
    agent.read("app.py")
    return agent


def test_nothing_is_parsed_while_nothing_is_stale(agent, parsed):
    agent.read("lib.py")
    assert agent.edit(*INSERTION).verdict == "pass"
    assert not parsed


def test_a_change_in_a_read_file_holds_a_large_edit(world, agent):
    agent.read("lib.py")
    world.put("lib.py", BROKEN)
    assert agent.edit(*INSERTION).verdict == "hold"


def test_a_change_known_from_a_use_holds_a_large_edit(world, agent):
    assert agent.edit(*INSERTION).verdict == "pass"
    world.put("lib.py", BROKEN)
    answer = agent.edit("app.py", "item.parts[9]\n", "item.parts[9]\n    price(item)\n")
    assert answer.verdict == "hold"


@pytest.mark.parametrize("is_raced", [False, True])
def test_a_clean_check_is_repeated_only_after_a_change(world, agent, parsed, is_raced):
    agent.read("lib.py")
    world.put("other.py", "x = 1\n")
    call = agent.edit_call(*INSERTION)
    assert agent.fire("PreToolUse", **call).verdict == "pass"
    world.put("app.py", APP.replace(*INSERTION[1:]))
    if is_raced:
        world.put("lib.py", BROKEN)
    parsed.clear()
    assert ("price" in agent.end(call, "Done.").notice) is is_raced
    assert bool(parsed) is is_raced


def test_repair_tries_only_the_blocks_around_an_error(parsed):
    outline = Source("c", C_FILE).outline
    assert [name for name, symbol in outline.symbols.items() if symbol.damaged] == ["walk"]
    assert size(parsed) < 2.3 * size([C_FILE])


@pytest.mark.parametrize("line", ["return s;", "int total = weigh(n, 7);"])
def test_an_error_does_not_make_the_whole_file_count_as_edited(parsed, line):
    old, new = Source("c", C_FILE), Source("c", C_FILE.replace(line, f"{line} added();"))
    assert old.outline.damage
    parsed.clear()
    outline, references, _ = old.edited(new, diff(old.lines, new.lines))
    assert outline.symbols.keys() == old.outline.symbols.keys()
    assert ("added",) in [reference.chain for reference in references]
    assert size(parsed) < 500


def test_repair_has_a_budget(parsed):
    text = "".join(f"a{n} = ) b ? : ]\n" for n in range(2_000))
    assert Source("ruby", text).outline.damage
    assert size(parsed) < 10 * len(text)


def test_one_function_shows_that_a_rename_is_not_cosmetic(parsed):
    old = Source("python", APP)
    assert old.outline.symbols
    parsed.clear()
    assert not is_cosmetic(old, Source("python", APP.replace("weight", "mass")))
    assert size(parsed) < 1_000
    assert is_cosmetic(old, Source("python", APP.replace("[7]\n", "[7]  # the seventh\n")))


def test_a_long_run_of_comments_reaches_the_grammar_as_one(parsed):
    comments = "    # a comment\n\n" * 2_500
    source = Source("python", f"def a():\n    x = 1\n{comments}    return x\ndef b(): pass\n")
    assert [symbol.row for symbol in source.outline.symbols.values()] == [0, 5_003]
    assert sum("#" in line for line in parsed[0].split("\n")) == 1


def test_such_a_run_in_a_string_still_counts():
    text = 'A = f("""\n' + "# words\n" * 50 + '# end""", 1)\n# more\nB = 2\n'
    old, new = Source("python", text), Source("python", text.replace("words", "other", 1))
    assert old.outline.symbols["B"].row == 53
    assert not is_cosmetic(old, new)


C_HEADER = "struct box { int width; };\nint price(int n);\n"
C_USER = '#include "user.h"\n\n' + "".join(map(C_STEP.format, range(400)))
C_FILES = {
    "lib.h": C_HEADER,
    "user.h": "int pack(struct box *b);\n",
    "user.c": C_USER.replace("weigh(n, 9)", "price(n)"),
    "other.c": C_USER.replace("step", "stage"),
}


def patch_c_files(world, header, line, step=7, top=""):
    """Add a line to two large files after a change in a header, and return the answer."""
    world.start(C_FILES | {"other.c": top + C_FILES["other.c"]})
    agent = Claude(world)
    for path in ("lib.h", "user.c", "other.c"):
        agent.read(path)
    world.put("lib.h", header)
    parts = (
        f"*** Update File: user.c\n@@\n int step{step}(int n) {{\n+    {line}\n"
        "*** Update File: other.c\n@@\n int stage7(int n) {\n+    n++;\n"
    )
    command = f"apply_patch <<'EOF'\n*** Begin Patch\n{parts}*** End Patch\nEOF"
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "patch"}
    return agent.fire("PreToolUse", **call)


def test_a_changed_header_has_only_itself_parsed_if_no_edit_names_the_change(world, parsed):
    header = C_HEADER.replace("int n", "int n, int m")
    top = '/* No price. */\n#include "price.h"\n'
    assert patch_c_files(world, header, "n++;", top=top).verdict == "pass"
    assert not any("step" in text or "stage" in text for text in parsed)


@pytest.mark.parametrize(
    ("old", "new", "line", "step", "word"),
    [
        ("int n", "int n, int m", "price(n);", 7, "price"),
        ("int price(int n);", "", "price(n);", 7, "price"),
        ("int n", "int n, int m", "n++;", 9, "price"),  # a use beside the edit
        ("int width", "int depth", "pack(0);", 7, "box"),  # through a header that was not read
    ],
)
def test_a_changed_header_is_found_in_the_file_that_uses_it(
    world, parsed, old, new, line, step, word
):
    answer = patch_c_files(world, C_HEADER.replace(old, new), line, step)
    assert word in answer.notice
    assert answer.verdict == "hold" or "price" not in line
    assert not any("stage" in text for text in parsed)
