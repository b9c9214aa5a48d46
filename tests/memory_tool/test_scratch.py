import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.serve.memory_tool import scratch
from memex_v1.serve.memory_tool.commands import CreateCommand, DeleteCommand, RenameCommand
from memex_v1.util.errors import MemexError
from tests.memory_tool.client import Failed, S, ToolClient

PLAN = f"{S}/plan.md"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def stored(manager):
    return manager.local.get_meta(manager.local.projects()[0], "scratch")


def test_the_six_commands(memory):
    assert memory.create(PLAN, "one\ntwo\n") == f"File created successfully at: {PLAN}"
    edited = memory("str_replace", path=PLAN, old_str="two", new_str="2")
    assert edited == "The memory file has been edited.\n     1\tone\n     2\t2"
    memory("insert", path=PLAN, insert_line=0, insert_text="zero\n")
    memory("insert", path=PLAN, insert_line=3, insert_text="three")
    assert memory.view(PLAN, [2, 3]) == (
        f"Here's the content of {PLAN} with line numbers:\n     2\tone\n     3\t2"
    )
    memory("rename", old_path=PLAN, new_path=f"{S}/old/a/plan.md")
    memory("rename", old_path=f"{S}/old", new_path=f"{S}/new/")
    assert memory.view(S).split("\n")[1:] == [f"17B\t{S}/new/", f"17B\t{S}/new/a/"]
    assert memory.text(f"{S}/new/a/plan.md") == "zero\none\n2\nthree"
    assert memory("delete", path=f"{S}/new") == f"Successfully deleted {S}/new"
    assert memory.view(S) == f"The directory {S} is empty."


@pytest.mark.parametrize(
    ("command", "fields", "error"),
    [
        ("view", {"path": f"{S}/none"}, "does not exist"),
        ("view", {"path": PLAN, "view_range": [3, -1]}, r"within the range \[1, 2\]"),
        ("view", {"path": PLAN, "view_range": [2, 1]}, "Invalid `view_range`"),
        ("view", {"path": PLAN, "view_range": [1]}, "two line numbers"),
        ("view", {}, "`path` of view: Field required"),
        ("view", {"path": 7}, "`path` of view: .* string"),
        ("erase", {"path": PLAN}, "`command` is view, create"),
        ("create", {"path": PLAN, "file_text": ""}, "already exists"),
        ("create", {"path": f"{S}/d", "file_text": ""}, "already exists"),
        ("create", {"path": f"{PLAN}/x", "file_text": ""}, "is a file"),
        ("create", {"path": f"{S}/x", "file_text": "\ud800"}, "JSON"),
        ("create", {"path": f"{S}/x", "file_text": "é" * 50_001}, "100,002 bytes"),
        ("str_replace", {"path": PLAN, "old_str": "z"}, "did not appear verbatim"),
        ("str_replace", {"path": PLAN, "old_str": "b"}, "in lines: 1, 2"),
        ("str_replace", {"path": PLAN, "old_str": "aa"}, "in lines: 1\\."),
        ("str_replace", {"path": PLAN, "old_str": ""}, "at least 1 character"),
        ("str_replace", {"path": f"{S}/d", "old_str": "a"}, "is a directory"),
        ("insert", {"path": PLAN, "insert_line": 3, "insert_text": ""}, r"\[0, 2\]"),
        ("insert", {"path": PLAN, "insert_line": -1, "insert_text": ""}, r"\[0, 2\]"),
        ("delete", {"path": f"{S}/plan"}, "does not exist"),
        ("delete", {"path": "/memories"}, "read-only"),
        ("rename", {"old_path": PLAN, "new_path": f"{S}/d/e"}, "already exists"),
        ("rename", {"old_path": f"{S}/d", "new_path": f"{S}/d/f"}, "into itself"),
        ("rename", {"old_path": S, "new_path": f"{S}/f"}, "into itself"),
        ("rename", {"old_path": f"{S}/d", "new_path": f"{S}/{'f' * 255}"}, "255 characters"),
        ("rename", {"old_path": PLAN, "new_path": "/memories/plan.md"}, f"Only {S}/"),
        ("rename", {"old_path": "/memories/notes.md", "new_path": f"{S}/f"}, f"Only {S}/"),
    ],
)
def test_a_command_that_fails_says_why_and_changes_nothing(memory, manager, command, fields, error):
    memory.create(PLAN, "aaab\nb\n")
    memory.create(f"{S}/d/e", "e")
    with pytest.raises(Failed, match=f"^Error: .*{error}"):
        memory(command, **fields)
    assert stored(manager) == {"plan.md": "aaab\nb\n", "d/e": "e"}


def test_odd_paths_are_refused_by_every_command(memory, shop, manager):
    below = ["..", "../x", "a/../../x", "%2e%2e/x", "%252E%252E%252Fx", "..\\x", "a\\b", "a\0b"]
    below += ["a\nb", "a\tb", "a\u202eb", "a\u2028b", "x" * 256, "x/" * 5_000, TOKEN]
    paths = ["", "/", "x", "memories/scratch/x", "/memories-x/scratch/x", "/memories/scratch-x/x"]
    paths += ["/Memories/scratch/x", "/memories\\scratch\\x", str(shop.repo / "lib.py")]
    memory.create(PLAN)
    for path in [*paths, *(f"{S}/{name}" for name in below)]:
        for command, fields in [
            ("view", {"path": path}),
            ("create", {"path": path, "file_text": "x"}),
            ("str_replace", {"path": path, "old_str": "item"}),
            ("insert", {"path": path, "insert_line": 0, "insert_text": "x"}),
            ("delete", {"path": path}),
            ("rename", {"old_path": PLAN, "new_path": path}),
            ("rename", {"old_path": path, "new_path": f"{S}/x"}),
        ]:
            with pytest.raises(Failed, match=r"^Error: [\t -~…]{1,400}\Z"):
                memory(command, **fields)
    assert stored(manager) == {"plan.md": "text\n"}
    assert shop.run("git status --porcelain") == ""


def test_names_in_any_script_and_either_composition(memory):
    for name in ("計画/メモ.md", "50% done", "cafe\u0301", ".hidden", "a..b"):
        memory.create(f"{S}//./{name}", name)
    assert memory.text(f"{S}/caf\u00e9") == "cafe\u0301"
    names = [".hidden", "50% done", "a..b", "caf\u00e9", "計画/", "計画/メモ.md"]
    assert memory.listed("/memories/")[-6:] == [f"{S}/{name}" for name in names]


def test_only_line_feeds_count_and_carriage_returns_are_kept(memory, manager):
    memory.create(PLAN, "\ufeffa\r\nb\u2028c\r\nd\r\n")
    assert memory.view(PLAN, [3, 99]).endswith(":\n     3\td\r")
    memory("str_replace", path=PLAN, old_str="c\nd", new_str="C\nD")
    assert stored(manager) == {"plan.md": "\ufeffa\r\nb\u2028C\r\nD\r\n"}


def test_a_long_file_is_viewed_in_pages_that_leave_nothing_out(memory):
    lines = [f"line {number} " + "x" * 60 for number in range(1_000)]
    memory.create(PLAN, "\n".join(lines))
    seen, span = [], [1, -1]
    while span:
        page = memory.view(PLAN, span)
        assert len(page) < 16_300
        seen += re.findall(r"\t(.*)", page)
        more = re.search(r"view_range \[(\d+), (\d+)\]", page)
        span = more and [int(more[1]), int(more[2])]
    assert seen == lines


def test_a_full_area_takes_no_more_but_can_be_emptied(memory, monkeypatch):
    for number in range(20):
        memory.create(f"{S}/{number}", f"{number:02}" + "word " * 19_999)
    with pytest.raises(Failed, match="may have 2,000,000"):
        memory.create(PLAN, "word " * 20)
    monkeypatch.setattr(scratch, "FILES", 20)
    with pytest.raises(Failed, match="is full"):
        memory.create(PLAN)
    monkeypatch.setattr(scratch, "AREA_BYTES", 10)  # as after an import that merged two areas
    memory("str_replace", path=f"{S}/7", old_str="07")
    memory("delete", path=S)
    assert memory.listed(S) == []


def test_no_secret_is_stored_even_if_it_is_written_in_pieces(memory, shop):
    assert "stored as [hidden]" in memory.create(
        PLAN, f"Push with {TOKEN}.\npassword = 'x8Kq2mZ9vL'\n"
    )
    assert "hidden" not in memory("insert", path=PLAN, insert_line=2, insert_text="ghp_REST")
    assert "stored as" in memory("str_replace", path=PLAN, old_str="REST", new_str=TOKEN[4:])
    assert memory.text(PLAN) == "Push with [hidden].\npassword = '[hidden]'\n[hidden]"
    state = b"".join(file.read_bytes() for file in shop.home.glob("knowledge.db*"))
    assert b"Push with" in state and TOKEN[4:].encode() not in state and b"x8Kq2m" not in state


def test_worktrees_share_the_area_and_other_projects_do_not(memory, shop, tmp_path):
    memory.create(PLAN)
    shop.run("git worktree add -q ../linked && git init -q ../other")
    for folder, files in (("linked", [PLAN]), ("other", [])):
        asker = ToolClient(shop, tmp_path / folder)
        assert asker.listed(S) == files
        asker.backend.close()


def test_a_purge_takes_the_area_with_it(memory, manager):
    memory.create(PLAN)
    manager.purge(manager.local.projects()[0])
    assert memory.listed(S) == []


PARTS = st.sampled_from(["a", "b", "ab", "é", "", ".", "..", "%2e%2e", "a\\b", "\0", "scratch"])
STARTS = st.sampled_from([S] * 6 + ["/memories", "/memories-x/scratch", f"{S}-x", ""])
PATHS = st.builds(
    lambda start, parts: "/".join([start, *parts]), STARTS, st.lists(PARTS, max_size=3)
)
STEPS = st.lists(st.tuples(st.sampled_from(["create", "create", "delete", "rename"]), PATHS, PATHS))


def place(path):
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    is_plain = set(parts[2:]) <= {"a", "b", "ab", "é", "scratch"}
    return (
        parts[2:] if path[:1] == "/" and parts[:2] == ("memories", "scratch") and is_plain else None
    )


def modelled(files, verb, one, other, text):
    """The files afterwards, by the parts of their paths, or None if it must be refused."""

    def is_free(new):
        return new and all(new[: len(old)] != old[: len(new)] for old in files)

    if one is None:
        return None
    if verb == "create":
        return files | {one: text} if is_free(one) else None
    taken = {parts: text for parts, text in files.items() if parts[: len(one)] == one}
    rest = {parts: text for parts, text in files.items() if parts not in taken}
    if verb == "delete":
        return rest if taken or not one else None
    if not (taken and is_free(other)) or other[: len(one)] == one:
        return None
    return rest | {other + parts[len(one) :]: text for parts, text in taken.items()}


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(STEPS)
def test_any_commands_agree_with_a_model_of_a_tree(steps):
    model = {("a", "a"): "1", ("a", "b", "a"): "2", ("ab",): "3"}
    for number, (verb, one, other) in enumerate(steps):
        area = scratch.ScratchArea({"/".join(parts): text for parts, text in model.items()})
        command = {
            "create": CreateCommand(command="create", path=one, file_text=str(number)),
            "delete": DeleteCommand(command="delete", path=one),
            "rename": RenameCommand(command="rename", old_path=one, new_path=other),
        }[verb]
        if (after := modelled(model, verb, place(one), place(other), str(number))) is None:
            with pytest.raises(MemexError):
                area.write(command)
        else:
            area.write(command)
            model = after
            assert area.files == {"/".join(parts): text for parts, text in model.items()}
