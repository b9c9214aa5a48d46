"""Measure the CPU time of all hooks of a large edit, and of a small edit in a large file.

The hooks are answered in this process, as the daemon would. The agent has read each file whole.
"""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from bench.agent import Agent, Call, Edit, scratch_service, tool_call
from bench.repositories import Repository, named
from bench.speed import processes
from bench.speed.figures import Figure, ms
from bench.tools import GIT_AUTHOR, BenchError, run
from bench.tree import PLAIN_GIT, Tree
from memex_v1.code.source import Source
from memex_v1.hosts.service import HookService
from memex_v1.util.json_types import Json

_MOST_SECONDS = 1.0
_PATCHED_FILES = 50
_HEADER = "src/crc64.h"
_APP = "packages/excalidraw/components/App.tsx"
_STATEMENT = re.compile(r" +[\w>.-]+(?: = \w+)?\(.*\);")
_FUNCTIONS, _EDITS = 100, 20
_FUNCTION = """\
int step{0}(struct state *s, int n) {{
    int total = {0};
    for (int i = 0; i < n; i++) {{
        if (s->items[i] > total) total += weigh(s, i);
    }}
    report(s, "step{0}", total);
    return total;
}}

"""
_MACRO = "int walk(struct state *s) {\n    EACH_ITEM(s, int *, item) { use(item); }\n}\n\n"


class Session:
    """An agent, with the CPU time that memex has spent on its hooks."""

    def __init__(self, service: HookService, tree: Tree, idles: bool) -> None:
        self.tree, self.seconds = tree, 0.0
        self._service, self._idles = service, idles
        self.agent = Agent(service, tree)

    def think(self) -> None:
        if self._idles:
            self._service.idle()

    def read(self, paths: list[str]) -> None:
        for path in paths:
            self.agent.read(path)
        self.think()

    def call(self, fields: Json, perform: Callable[[], object]) -> None:
        with self.measured():
            [answer] = self.agent.turn([Call(fields, lambda: str(perform()))])
        if answer.held:
            raise BenchError(f"A sound edit was held: {answer.notice}")

    @contextmanager
    def measured(self) -> Iterator[None]:
        respond = self._service.respond

        def metered(host: str, fields: Json, deadline: float, missed: float | None) -> Json | None:
            children, start = _seconds_of_children(), time.process_time()
            output = respond(host, fields, deadline, missed)
            self.seconds += time.process_time() - start
            self.seconds += _seconds_of_children() - children
            return output

        with patch.object(self._service, "respond", metered):
            yield


def run_all(clones: Path | None) -> Iterator[Figure]:
    for path in ("a.c", "a.ts", "a.tsx"):  # a daemon compiles each language's queries only once
        Source.of(path, "a;").references(1)
    redis, excalidraw = named("redis", "excalidraw")
    with _checkout(redis, clones) as tree:
        yield _figure(f"One line in each of {_PATCHED_FILES} C files of redis", tree, patch_files)
        measure = "The same, after someone changed a header that the agent had read"
        yield _figure(measure, tree, partial(patch_files, is_stale=True))
        yield _figure("`replace_all` in its `server.c`", tree, replace_all)
        for macro in ("", _MACRO):
            yield _small_edits(tree, macro)
    with _checkout(excalidraw, clones) as tree:
        yield _figure("A rename across excalidraw by `xargs sed`", tree, rename_by_sed)
        yield _figure("A prompt after someone's rename in its `App.tsx`", tree, prompt_after_rename)


@contextmanager
def _checkout(repository: Repository, clones: Path | None) -> Iterator[Tree]:
    """Check out the pinned commit without its fonts, which are large, and a mirror may lack."""
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        tree, clone = Tree(Path(folder).resolve()), repository.clone(clones)
        run("git", "clone", "-q", "--shared", "--no-checkout", clone, tree.root, env=PLAIN_GIT)
        tree.git("sparse-checkout", "set", "--no-cone", "/*", "!*.ttf", "!*.woff2")
        tree.check_out(repository.head)
        tree.git("update-ref", "refs/remotes/origin/work", "HEAD")
        tree.git("switch", "--quiet", "--track", "origin/work")  # edits are compared with it
        yield tree


def patch_files(session: Session, is_stale: bool = False) -> None:
    """Repeat the middle statement of each of the first files, in one patch."""
    tree, edits = session.tree, []
    for path in filter(re.compile(r"src/[^/]*\.c").fullmatch, tree.files()):
        lines = (text := tree.text(path)).split("\n")
        rows = [r for r, line in enumerate(lines) if _STATEMENT.fullmatch(line)]
        if rows := [row for row in rows if text.count(lines[row].strip()) == 1]:
            row = rows[len(rows) // 2]
            edits.append(Edit.of(path, lines, row, row + 1, [lines[row], lines[row]]))
    del edits[_PATCHED_FILES:]
    session.read([edit.path for edit in edits])
    if is_stale:
        session.read([_HEADER])
        tree.put(_HEADER, f"{tree.text(_HEADER)}int unused(void);\n")
    parts = "".join(f"*** Update File: {e.path}\n@@\n {e.old}\n+{e.old}\n" for e in edits)
    command = f"apply_patch <<'EOF'\n*** Begin Patch\n{parts}*** End Patch\nEOF"

    def apply() -> None:
        for edit in edits:
            tree.put(edit.path, edit.after)

    session.call(tool_call("Bash", command=command), apply)


def replace_all(session: Session) -> None:
    tree, path, old, new = session.tree, "src/server.c", "serverLog(", "serverLogLine("
    session.read([path])
    given = {"file_path": str(tree.root / path), "old_string": old, "new_string": new}
    fields = tool_call("Edit", **given, replace_all=True)
    session.call(fields, lambda: tree.put(path, tree.text(path).replace(old, new)))


def rename_by_sed(session: Session) -> None:
    search = "grep -rlw getCommonBounds packages --include='*.ts*' --exclude='*.test.*'"
    command, root = f"{search} | xargs sed -i 's/getCommonBounds/boundsOf/g'", session.tree.root
    session.read(sorted(run("sh", "-c", search, cwd=root).stdout.split()))
    session.call(tool_call("Bash", command=command), lambda: run("sh", "-c", command, cwd=root))


def prompt_after_rename(session: Session) -> None:
    session.read([_APP])
    session.tree.put(_APP, session.tree.text(_APP).replace("isInteractionEnabled", "isEnabled"))
    with session.measured():
        notice = session.agent.prompt()
    if "isInteractionEnabled" not in notice:
        raise BenchError(f"The rename was not told: {notice}")


def _figure(measure: str, tree: Tree, work: Callable[[Session], None]) -> Figure:
    rested, hurried = (_seconds(tree, work, idles) for idles in (True, False))
    result = f"{rested:.2f} s; {hurried:.2f} s with no idle time"
    met = max(rested, hurried) <= _MOST_SECONDS
    return Figure(measure, result, target=f"{_MOST_SECONDS:.0f} s", met=met)


def _small_edits(tree: Tree, macro: str) -> Figure:
    def edit_lines(session: Session) -> None:
        session.read(["steps.c"])
        for number in range(_EDITS):
            lines = tree.text("steps.c").split("\n")
            row = lines.index(f"    int total = {number * 4};")
            edit = Edit.of("steps.c", lines, row, row + 1, [f"{lines[row]} total += n;"])
            with session.measured():
                session.agent.make(edit)
            session.think()

    results = []
    for count in (_FUNCTIONS, _FUNCTIONS * 10):
        tree.put("steps.c", macro + "".join(map(_FUNCTION.format, range(count))))
        tree.git("add", "steps.c")
        tree.git(*GIT_AUTHOR, "commit", "--quiet", "--message", "Add steps")
        rested, hurried = (_seconds(tree, edit_lines, idles) / _EDITS for idles in (True, False))
        results.append(f"{ms(rested)} ({ms(hurried)} with no idle time)")
    lines = _FUNCTIONS * _FUNCTION.count("\n")
    measure = f"One line in a C file of {lines:,} lines, and of {lines * 10:,}"
    return Figure(measure + (", with a parse error" if macro else ""), "; ".join(results))


def _seconds(tree: Tree, work: Callable[[Session], None], idles: bool) -> float:
    tree.git("checkout", "--quiet", ".")
    time.sleep(1)  # git rereads each file that is as young as its index
    tree.git("status")
    with scratch_service() as service:
        session = Session(service, tree, idles)
        work(session)
    return session.seconds


def _seconds_of_children() -> float:
    """Add up the CPU time of the child processes that have ended, and of those that run."""
    times, running = os.times(), processes.process_tree(os.getpid())[1:]
    return times.children_user + times.children_system + sum(each.seconds for each in running)
