"""The forms in which an agent makes one file's change, and the choice among them."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from random import Random

from bench import scripts
from bench.agent import Edit, edit_call, write_call
from bench.shell import bash_call
from bench.solo.changes import Change
from bench.solo.reads import look_at
from bench.solo.recorder import Step
from bench.tools import run
from bench.tree import Tree

_FOR_NEW_FILES = {"Write": 5, "heredoc": 3, "git apply": 1, "patch file": 1}
_FOR_OLD_FILES = {
    "Edit": 6,
    "Write": 1,
    "heredoc": 1,
    "inline Python": 4,
    "perl": 2,
    "xargs": 2,
    "git apply": 1,
    "patch file": 1,
}
_NEED_A_LOOK = ("Edit", "Write", "heredoc")
_UNREAD = 0.25  # of the other changes
_MOST_HUNKS = 8  # that are made one by one
_MOST_REWRITTEN = 40_000  # characters of a file that is written whole


class Writer:
    """Plans the calls for changes that are made one after the other, from the disk as it is."""

    def __init__(self, tree: Tree, random: Random, changes: list[Change]) -> None:
        self._tree, self._random, self._changes = tree, random, changes

    def steps(self) -> Iterator[Step]:
        for change in self._changes:
            if change.moved_from:
                yield self._move(change)
            if change.after is None:
                yield from self._delete(change.path)
            elif change.after != change.before:
                yield from self._write(change, change.after)

    def _move(self, change: Change) -> Step:
        form = self._random.choice(["mv", "git mv"])
        command = f"{form} {shlex.join([change.moved_from, change.path])}"
        return self._bash(form, self._with_folder(change.path, command))

    def _delete(self, path: str) -> Iterator[Step]:
        if self._random.random() >= _UNREAD:
            yield look_at(self._tree, self._random, path, [])
        form = self._random.choice(["rm", "git rm"])
        yield self._bash(form, f"{form} {shlex.quote(path)}")

    def _write(self, change: Change, text: str) -> Iterator[Step]:
        hunks = change.hunks() if change.before else []
        form = self._pick_form(change, text, hunks)
        if hunks and (form in _NEED_A_LOOK or self._random.random() >= _UNREAD):
            yield look_at(self._tree, self._random, change.path, hunks)
        if form == "Write":
            yield Step(form, write_call(self._tree, change.path, text))
        elif form == "heredoc":
            yield self._heredoc(change, text)
        elif form == "Edit":
            yield from (Step(form, edit_call(self._tree, hunk)) for hunk in hunks)
        elif form in ("git apply", "patch file"):
            yield from self._apply(form, scripts.patch(change.path, change.before, text))
        elif len(hunks) <= _MOST_HUNKS and self._random.random() < 0.5:
            yield from (self._script(form, [hunk]) for hunk in hunks)
        else:
            yield self._script(form, hunks)

    def _pick_form(self, change: Change, text: str, hunks: list[Edit]) -> str:
        if not text:
            return "Write"
        weights = dict(_FOR_OLD_FILES if hunks else _FOR_NEW_FILES)
        if len(text) > _MOST_REWRITTEN:
            del weights["Write"], weights["heredoc"]
        elif not text.endswith("\n"):
            del weights["heredoc"]
        if len(hunks) > _MOST_HUNKS:
            del weights["Edit"]
        return self._random.choices(list(weights), list(weights.values()))[0]

    def _heredoc(self, change: Change, text: str) -> Step:
        redirect = ">"
        if change.before and text.startswith(change.before):
            redirect, text = ">>", text.removeprefix(change.before)
        command = self._with_folder(change.path, f"cat {redirect} {shlex.quote(change.path)}")
        return self._bash("heredoc", scripts.heredoc(command, text))

    def _apply(self, form: str, patch: str) -> Iterator[Step]:
        if form == "git apply":
            yield self._bash("git apply, heredoc", scripts.heredoc("git apply", patch))
            return
        file = str(self._tree.temp_folder / f"change-{self._random.getrandbits(32):x}.patch")
        yield Step("Write, a patch file", write_call(self._tree, file, patch))
        yield self._bash("git apply, file", f"git apply {shlex.quote(file)}")

    def _script(self, form: str, hunks: list[Edit]) -> Step:
        if form == "inline Python":
            return self._bash(form, scripts.inline_python(scripts.python_program(hunks)))
        if form == "xargs" and (step := self._pipeline(hunks)):
            return step
        return self._bash("perl", scripts.perl(hunks))

    def _pipeline(self, hunks: list[Edit]) -> Step | None:
        """Feed a filter from `grep -rl`, unless it would change another file too."""
        path, needle = hunks[0].path, max(hunks[0].old.split("\n"), key=len).strip()
        if not needle:
            return None
        folder = path.partition("/")[0] if "/" in path else "."
        search = ["grep", "-rlIF", "--exclude-dir=.git", "-e", needle, folder]
        hits = run(*search, cwd=self._tree.root, check=False).stdout.splitlines()
        if any(re.search(r"""[\s'"\\]""", hit) for hit in [path, *hits]):  # xargs would split it
            return None
        others = [self._tree.text(hit) for hit in hits if hit.removeprefix("./") != path]
        for change in self._changes:
            if change.path != path and needle in (change.after or ""):
                others.append(change.after or "")
        feed = f"{shlex.join(search)} | xargs"
        if lines := _only_line_replaced(hunks):
            texts = [hunks[0].before or "", *others]
            if sum(text.split("\n").count(lines[0]) for text in texts) == 1:
                return self._bash("xargs sed", f"{feed} {scripts.sed_filter(*lines)}")
        if any(hunk.old in text for hunk in hunks for text in others):
            return None
        return self._bash("xargs perl", f"{feed} {scripts.perl_filter(hunks)}")

    def _with_folder(self, path: str, command: str) -> str:
        folder = posixpath.dirname(path)
        if (self._tree.root / folder).is_dir():
            return command
        return f"mkdir -p {shlex.quote(folder)} && {command}"

    def _bash(self, form: str, command: str) -> Step:
        return Step(form, bash_call(self._tree, command))


def _only_line_replaced(hunks: list[Edit]) -> tuple[str, str] | None:
    """Return the old line and the new one, if the hunks change no more than that."""
    old, new = hunks[0].old.split("\n"), hunks[0].new.split("\n")
    if len(hunks) > 1 or len(old) != len(new):
        return None
    pairs = [(was, now) for was, now in zip(old, new, strict=True) if was != now]
    return pairs[0] if len(pairs) == 1 and pairs[0][0] else None
