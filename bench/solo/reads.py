"""The forms in which an agent looks at a file before it changes it."""

import re
import shlex
from random import Random

from bench import scripts
from bench.agent import Edit, read_call
from bench.shell import bash_call
from bench.solo.recorder import Step
from bench.tree import Tree

_WEIGHTS = {"Read": 4, "Read, a range": 2, "cat": 2, "grep -n": 2, "Python print": 1}
_MOST_READ = 80_000  # characters; the Read tool gives no more at once
_AROUND = 20  # lines


def look_at(tree: Tree, random: Random, path: str, hunks: list[Edit]) -> Step:
    """Look at the file, or at the place of its first hunk."""
    [form] = random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    before = (hunks[0].before or "") if hunks else tree.text(path)
    quoted = hunks[0].old if hunks else before[:200]
    words = re.findall(r"[A-Za-z_]\w+", quoted)
    if form == "Read" and len(before) <= _MOST_READ:
        return Step(form, read_call(tree, path))
    if form == "cat":
        return Step(form, bash_call(tree, f"cat {shlex.quote(path)}"))
    if form == "grep -n" and words:
        context = random.choice(["", " -A10", " -C3"])
        command = f"grep -n{context} {max(words, key=len)} {shlex.quote(path)}"
        return Step(form, bash_call(tree, command, may_fail=True))
    if form == "Python print":
        program = f"print(open({path!r}).read())\n"
        return Step(form, bash_call(tree, scripts.inline_python(program)))
    row = before[: before.find(quoted)].count("\n") + 1
    rows = range(max(row - _AROUND, 1), row + quoted.count("\n") + _AROUND)
    return Step("Read, a range", read_call(tree, path, rows))
