"""One bad file never turns the guard off for the others, and limits are stated, not suffered."""

import os

import pytest

from memex_v1.code.source import is_parsable
from memex_v1.util import limits
from tests.support.sessions import Claude, Codex, tool

on_both_hosts = pytest.mark.parametrize("shop", [Claude, Codex], indirect=True)

DEEP = 5000
CONTENTS = {
    "huge": b"value = 1\n" * (limits.FILE_BYTES // 10 + 1),
    "large": b"# " + b"filler " * 1000 + b"\n" + (b"#" * 999 + b"\n") * 1001,
    "binary": bytes(range(256)) * 100,
    "minified": b"value = 1;" * 50_000,
    "nested brackets": b"value = " + b"[\n" * DEEP + b"]\n" * DEEP,
    "nested among siblings": b"value = " + b"[[],\n" * DEEP + b"]\n" * DEEP,
    "unclosed brackets": b"value = " + b"f(g(),\n" * 1000,
    "nested blocks": b"".join(b" " * n + b"if value:\n" for n in range(600))
    + b" " * 600
    + b"f()\n",
    "a long sum": b"def value():\n    return (1\n" + b"+ f(x)\n" * 2000 + b")\n",
    "a long chain": b"def value():\n    return (f\n" + b".g()\n" * 2000 + b")\n",
    "half of UTF-16": "value = 1\n".encode("utf-16")[:-1],
    "a lone surrogate": b"value = '\xed\xa0\x80'\n",
    "empty": b"",
}
SPECIAL = {
    "a pipe": os.mkfifo,
    "a folder": os.mkdir,
    "a link to itself": lambda path: path.symlink_to(path.name),
    "a link to nothing": lambda path: path.symlink_to("absent"),
    "a link to its folder": lambda path: path.symlink_to("."),
    "a link to a device": lambda path: path.symlink_to("/dev/zero"),
    "an unreadable file": lambda path: path.touch(mode=0),
}
USER = "from odd import value\n\n\ndef use():\n    return value() + 1\n"


def propose(session, call):
    return session.fire("PreToolUse", **call) + session.end(call, None)


def meet(session, name, text="value = 1"):
    """Every way in which a file reaches the guard. None of them needs the test to open it."""
    path = str(session.cwd / name)
    answer = session.prompt(f"See @{name}")
    answer += session.use(tool("Bash", command=f"cat {name}"), lambda: text)
    answer += propose(session, session.write_call(name, f"{text}\nmore = 2\n"))
    answer += propose(session, tool("Bash", command=f"echo 'more = 2' >>{name}"))
    answer += propose(session, tool("Edit", file_path=path, old_string="value", new_string="other"))
    return answer + propose(session, session.edit_call("user.py", "+ 1", "+ value.size"))


@pytest.mark.parametrize("kind", CONTENTS)
def test_odd_content_spoils_nothing(world, shop, kind):
    shop.start({"odd.py": CONTENTS[kind], "user.py": USER})
    session = shop.session()
    session.read("user.py")
    meet(session, "odd.py", CONTENTS[kind][:30_000].decode(errors="replace"))
    world.put("odd.py", CONTENTS[kind].replace(b"f(", b"h(", 1) + b"\nmore = 1\n")
    meet(session, "odd.py")
    world.restart()
    shop.hold(session)


@pytest.mark.parametrize("kind", SPECIAL)
@on_both_hosts
def test_what_is_no_regular_file_spoils_nothing(world, shop, kind):
    shop.start({"odd.py": "value = 1\n", "user.py": USER})
    session = shop.session()
    session.read("odd.py")
    (world.repo / "odd.py").unlink()
    SPECIAL[kind](world.repo / "odd.py")
    meet(session, "odd.py")
    shop.hold(session)


@pytest.mark.parametrize("kind", SPECIAL)
@pytest.mark.parametrize("name", [".memex/config.toml", ".claude/settings.json", "AGENTS.md"])
@on_both_hosts
def test_what_stands_in_for_a_settings_file_spoils_nothing(world, shop, name, kind):
    shop.start()
    (world.repo / name).parent.mkdir(exist_ok=True)
    SPECIAL[kind](world.repo / name)
    shop.hold(shop.session())


@pytest.mark.parametrize("name", ["x" * 5000, "x" * 300 + "/y.py", "\ud800.py", "lib.py/below.py"])
@on_both_hosts
def test_a_name_that_no_file_can_have_spoils_nothing(shop, name):
    shop.start({"user.py": USER})
    session = shop.session()
    assert meet(session, name).verdict == "pass"
    shop.hold(session)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_a_source_in_another_encoding_is_guarded(world, shop, encoding):
    lib = "# café\n" + shop.files["lib.py"]
    shop.start({"lib.py": lib.encode(encoding)})
    session = shop.session()
    session.use(tool("Bash", command="cat lib.py"), lambda: lib)
    world.put("lib.py", lib.encode())
    assert session.edit("app.py", "return price", "return 2 * price").verdict == "pass"
    world.put("lib.py", lib.replace("(item)", "(item, währung)").encode(encoding))
    assert "+ def price(item, währung):" in session.edit("app.py", "2 *", "3 *").notice


@pytest.mark.parametrize(
    ("kind", "told"),
    [
        ("huge", "is not guarded"),
        ("large", "only its lines"),
        ("minified", "only its lines"),
        ("nested brackets", "only its lines"),
        ("nested among siblings", "only its lines"),
    ],
)
def test_an_edit_past_a_limit_passes_and_the_user_is_told_once(world, shop, kind, told):
    shop.start({"odd.py": CONTENTS[kind]})
    session = shop.session()
    first, second = (session.shell("echo '# more' >>odd.py") for _ in range(2))
    assert (first.verdict, second.verdict, second.warning) == ("pass", "pass", "")
    assert "odd.py" in first.warning and told in first.warning


def test_a_file_that_is_not_parsed_is_guarded_by_its_lines(world, shop):
    shop.start({"odd.py": b"first = 1\n" + CONTENTS["large"]})
    session = shop.session()
    session.read("odd.py", 1, 1)
    world.run("sed -i.old 's/first = 1/first = 2/' odd.py")
    assert "+ first = 2" in session.write("odd.py", "first = 3\n").notice


def test_nesting_is_depth_and_not_the_number_of_brackets():
    assert is_parsable("f(g(), [1])\n" * DEEP)
    assert is_parsable("opening = '('; f()\n" * DEEP)
    assert is_parsable("[[],\n" * (limits.NESTING - 2) + "]\n" * (limits.NESTING - 2))
    assert not is_parsable("[[],\n" * limits.NESTING + "]\n" * limits.NESTING)


def test_a_call_with_too_many_files_is_checked_in_part_and_says_so(world, shop):
    shop.start({f"many/{n}.txt": "text\n" for n in range(limits.FILES_PER_CALL + 1)})
    session = shop.session()
    answer = session.shell("rm -r many")
    assert answer.verdict == "pass" and f"only {limits.FILES_PER_CALL} files" in answer.warning
    shop.hold(session)


def test_more_changes_than_a_pause_looks_into_are_counted(world, shop, monkeypatch):
    monkeypatch.setattr(limits, "NEWS_FILES", 2)
    names = ["first.txt", "second.txt", "third.txt"]
    shop.start(dict.fromkeys(names, "old\n"))
    session = shop.session()
    for name in names:
        session.read(name)
        world.put(name, "new\n")
    notice = session.prompt().notice
    assert [name for name in names if name in notice] == names[1:] and "Up to 1 more" in notice
    assert session.prompt().verdict == "pass"
    assert session.write("first.txt", "mine\n").verdict == "hold"


def test_more_uncommitted_files_than_a_view_keeps_spoil_nothing(world, shop):
    shop.start()
    for n in range(limits.VIEW_FILES + 10):
        world.put(f"a/{n}.txt", f"{n}\n")
    world.put("lib.py", shop.files["lib.py"] + "# uncommitted, and past the limit\n")
    shop.hold(shop.session())


@pytest.mark.parametrize(
    "fields",
    [
        {"event": "SomethingNew"},
        {"event": "PreToolUse", "tool_name": "Teleport", "tool_input": {"to": "lib.py"}},
        {"event": "PreToolUse", "tool_name": "Edit", "tool_input": ["lib.py"], "novelty": {}},
        {"event": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": 1, "content": 2}},
        {"event": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": None}},
        {"event": "PostToolBatch", "tool_calls": [None, 1, {"tool_name": "Read"}]},
        {"event": "UserPromptSubmit", "prompt": 7, "transcript_path": "\0"},
        {"event": "UserPromptSubmit", "cwd": "/" + "x" * 5000},
        {"event": "UserPromptSubmit", "cwd": "/\ud800"},
    ],
)
@on_both_hosts
def test_unknown_events_tools_and_fields_are_passed_over(shop, fields):
    shop.start()
    session = shop.session()
    answer = session.fire(**fields)
    assert (answer.verdict, answer.warning) == ("pass", "")
    shop.hold(session)
