"""Promises that hold for any history of reads, changes and edits."""

import re
import tempfile
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.code import lines
from memex_v1.guard import schema
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database
from memex_v1.repo.location import locate
from memex_v1.repo.worktree import Worktree
from tests.support.sessions import Claude, Codex, World

quick = settings(derandomize=True, max_examples=30, deadline=None, database=None)
NAMES = ["price", "label", "weigh", "ship"]
APP = "import lib\n\n\ndef total(item):\n    value = 0\n    return value\n"


@dataclass(frozen=True)
class Style:
    quote: str = '"'
    indent: str = "    "
    exploded: bool = False
    commented: bool = False
    backwards: bool = False
    line_end: str = "\n"
    encoding: str = "utf-8"


def render(library, style):
    """`library` gives each function its parameters and a word to return."""
    i, q, parts = style.indent, style.quote, []
    for name, (parameters, word) in sorted(library.items(), reverse=style.backwards):
        listed = ", ".join(parameters)
        if style.exploded and parameters:
            listed = "\n" + "".join(f"{i}{parameter},\n" for parameter in parameters)
        remark = f"{i}{q * 3}What {name} does.{q * 3}\n{i}# Why.\n" * style.commented
        value = f"({q}{word}{q})" if style.exploded else f"{q}{word}{q}"
        parts.append(f"def {name}({listed}):\n{remark}{i}return {value}\n")
    return "\n\n".join(parts).replace("\n", style.line_end).encode(style.encoding)


styles = st.builds(
    Style,
    st.sampled_from("\"'"),
    st.sampled_from(["  ", "    ", "\t"]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
parameters = st.sampled_from([(), ("item",), ("item", "unit"), ("item", "unit=1"), ("*items",)])
libraries = st.dictionaries(
    st.sampled_from(NAMES), st.tuples(parameters, st.sampled_from("abc")), min_size=1
)
hosts = st.sampled_from([Claude, Codex])
steps = st.one_of(
    st.tuples(st.just("change"), libraries, styles.map(lambda s: replace(s, encoding="utf-8"))),
    st.tuples(st.just("read"), st.integers(1, 12), st.integers(0, 8)),
    st.tuples(st.just("edit"), st.sets(st.sampled_from(NAMES), min_size=1).map(sorted)),
    st.tuples(st.sampled_from(["prompt", "commit", "read all"])),
)


@contextmanager
def project(library, style):
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        world.start({"lib.py": render(library, style), "app.py": APP})
        try:
            yield world
        finally:
            world.service.close()


def use(agent, names):
    calls = "".join(f"    value += lib.{name}(item)\n" for name in names)
    return agent.edit("app.py", "    return value\n", f"{calls}    return value\n")


def play(world, agent, step):
    match step:
        case "change", library, style:
            world.put("lib.py", render(library, style))
        case "read", first, more:
            agent.read("lib.py", first, first + more)
        case ("read all",):
            agent.read("lib.py")
        case ("commit",):
            world.run("git commit -qam next --allow-empty")
        case ("prompt",):
            return agent.prompt()
        case "edit", names:
            return use(agent, names)
    return None


@quick
@given(libraries, styles, hosts)
def test_a_cosmetic_rewrite_never_holds(library, style, host):
    with project(library, Style()) as world:
        agent = host(world)
        agent.read("lib.py")
        world.put("lib.py", render(library, style))
        assert use(agent, library).verdict == agent.prompt().verdict == "pass"


@quick
@given(libraries, libraries, styles, hosts)
def test_any_other_change_is_told_and_holds_if_the_call_would_go_differently(
    before, after, style, host
):
    with project(before, Style()) as world:
        agent = host(world)
        agent.read("lib.py")
        world.put("lib.py", render(after, style))
        answer = use(agent, before)
        is_stale = any(after.get(name) != function for name, function in before.items())
        assert bool(answer.notice) == is_stale
        working = [name for name in before if result_of(before, name)]
        matters = any(result_of(after, name) != result_of(before, name) for name in working)
        assert answer.verdict == "hold" or not matters


def result_of(library, name):
    """What a call with one argument returns, or None if it fails."""
    namespace = {}
    exec(render(library, Style()), namespace)
    with suppress(KeyError, TypeError):
        return namespace[name]("item")
    return None


@quick
@given(libraries, st.lists(steps, max_size=8), hosts)
def test_an_informed_retry_always_passes(library, history, host):
    with project(library, Style()) as world:
        agent = host(world)
        for step in [("read all",), *history, ("edit", NAMES)]:
            answer = play(world, agent, step)
            if answer and answer.verdict == "hold":
                assert play(world, agent, step).verdict != "hold"


@quick
@given(libraries, st.lists(steps, min_size=3, max_size=8))
def test_a_daemon_that_restarts_at_every_step_says_the_same(library, history):
    def answers(restarts):
        with project(library, Style()) as world:
            agent = Claude(world)
            for step in [("read all",), *history, ("edit", NAMES)]:
                if restarts:
                    world.restart()
                world.service.idle()
                answer = play(world, agent, step)
                yield answer and re.sub(r" \(.*|commit \w{7}", "", answer.notice)

    assert list(answers(restarts=True)) == list(answers(restarts=False))


PATHS = ["a.py", "b/c.py", "b/d/e.py", "f/g.py"]
paths = st.sampled_from(PATHS)
commands = st.one_of(
    st.builds('mkdir -p "$(dirname {0})"; echo {1} > {0}'.format, paths, st.integers(0, 2)),
    st.builds("rm -f {}".format, paths),
    st.sampled_from(["rm -rf b", "mv b f", "mv f b", "echo b/ > .gitignore", "rm .gitignore"]),
    st.sampled_from(["git add -A", "git commit -am next", "git stash -u", "git stash pop"]),
    st.sampled_from(["git reset --hard HEAD^", "git reset HEAD^", "git checkout -B other"]),
)


@quick
@given(st.lists(commands, min_size=3, max_size=10))
def test_a_view_that_is_kept_up_to_date_equals_one_built_afresh(history):
    def files(worktree):
        view = worktree.view()
        texts = {path: worktree.source(view, path).text for path in {*PATHS, *view.files}}
        return view.commit, view.branch, {path: text for path, text in texts.items() if text}

    with project({}, Style()) as world:
        location = locate(world.repo)
        with closing(Database(world.home / "views.db", schema.MIGRATIONS)) as database:
            content = ContentStore(database)
            with closing(Worktree(location, content)) as watched:
                for command in ["true", *history]:
                    world.run(command, check=False)
                    with closing(Worktree(location, content, watch=False)) as fresh:
                        assert files(watched) == files(fresh)


texts = st.lists(st.sampled_from("abcdefg"), max_size=12)


@settings(derandomize=True, database=None)
@given(texts, texts)
def test_a_merge_with_one_side_unchanged_is_the_other_side(base, changed):
    assert lines.merge(base, base, changed) == lines.merge(base, changed, base) == changed
    assert lines.merge(base, changed, changed) == changed
