"""Take an agent through one real commit: its changes, a formatter, and the git commands."""

import shlex
from random import Random

from bench.shell import bash_call
from bench.solo.changes import Change, changes_of, halves
from bench.solo.reads import look_at
from bench.solo.recorder import Recorder, Step
from bench.solo.writes import Writer
from bench.tools import BenchError
from bench.tree import Tree

_NOTES = "WORK_NOTES.md"  # the other work, where a commit cannot be divided
_FORMATTED = 0.3  # of the commits that change Python
_WIDTHS = (72, 100)  # not ruff's default, which would leave most projects as they are


class Workflow:
    """One session's work on the branch `main`. Each commit starts and ends with a clean tree."""

    def __init__(self, tree: Tree, recorder: Recorder, random: Random) -> None:
        self._tree, self._recorder, self._random = tree, recorder, random
        # The files that are meant to differ from the real history, with their text.
        self._diverged: dict[str, str] = {}

    def replay(self, commit: str) -> None:
        changes, patched = changes_of(self._tree, commit)
        for path in [*patched, *(p for c in changes for p in (c.path, c.moved_from))]:
            self._diverged.pop(path, None)
        if patched:
            self._apply_ready_patch(commit, patched)
        ways = {self._straight: 5, self._amending: 1, self._stashing: 2, self._rebasing: 2}
        if changes:
            [way] = self._random.choices(list(ways), list(ways.values()))
            way(changes)
        self._check_result(commit)

    def _straight(self, changes: list[Change]) -> None:
        self._make(changes)
        self._finish(changes)

    def _amending(self, changes: list[Change]) -> None:
        self._make(changes[:1])
        self._commit()
        self._make(changes[1:])
        self._format(changes)
        self._commit(amend=True)

    def _stashing(self, changes: list[Change]) -> None:
        first, second = halves(self._tree, changes)
        self._make(first)
        has_new_files = self._tree.git("ls-files", "--others", "--exclude-standard")
        self._run("git stash", "git stash -u" if has_new_files else "git stash")
        self._look_again(first)
        self._make(second or [self._note()])
        if first[0].path in [change.path for change in second] or self._random.random() < 0.5:
            self._commit()
        self._run("git stash pop", "git stash pop")
        self._finish(changes)

    def _rebasing(self, changes: list[Change]) -> None:
        first, second = halves(self._tree, changes)
        self._run("git checkout", "git checkout -b topic")
        self._make(first)
        self._commit()
        self._run("git checkout", "git checkout main")
        self._look_again(first)
        self._make(second or [self._note()])
        self._commit()
        self._run("git checkout", "git checkout topic")
        self._run("git rebase", "git rebase main")
        self._finish(changes)
        self._run("git checkout", "git checkout main")
        self._run("git merge", "git merge --ff-only topic && git branch -d topic")

    def _apply_ready_patch(self, commit: str, paths: list[str]) -> None:
        """Apply and commit a patch that no call wrote, as if it had been downloaded."""
        file = self._tree.temp_folder / f"{commit[:10]}.patch"
        options = "--binary", "--no-renames", f"--output={file}"
        self._tree.git("--literal-pathspecs", "diff", *options, "HEAD", commit, "--", *paths)
        if file.stat().st_size:
            self._run("git apply, ready patch", f"git apply --index {shlex.quote(str(file))}")
            self._commit()

    def _make(self, changes: list[Change]) -> None:
        self._recorder.send(Writer(self._tree, self._random, changes).steps())
        for change in changes:
            file = self._tree.root / change.path
            found = self._tree.text(change.path) if file.exists() else None
            if found != change.after:
                raise BenchError(f"The calls did not leave {change.path} as intended.")

    def _look_again(self, changes: list[Change]) -> None:
        """Sometimes look at a file while the agent's own change to it is away."""
        path = changes[0].path
        if self._tree.text(path) and self._random.random() < 0.5:
            self._recorder.send([look_at(self._tree, self._random, path, [])])

    def _note(self) -> Change:
        before = self._tree.text(_NOTES)
        self._diverged[_NOTES] = f"{before}- Look into case {self._random.randrange(1000)}.\n"
        return Change(_NOTES, before or None, self._diverged[_NOTES])

    def _finish(self, changes: list[Change]) -> None:
        self._format(changes)
        if self._is_dirty():
            self._commit()

    def _format(self, changes: list[Change]) -> None:
        """Sometimes let ruff rewrite the Python files. Their next change starts from that."""
        sources = {c.path: c.after for c in changes if c.after and c.path.endswith(".py")}
        if not sources or self._random.random() >= _FORMATTED:
            return
        for path, text in sources.items():
            if self._tree.text(path) != text:
                raise BenchError(f"git did not leave {path} as intended.")
        width = self._random.choice(_WIDTHS)
        command = f"ruff format --isolated --line-length {width} {shlex.join(sources)}"
        self._run("ruff format", command)
        self._diverged |= {path: self._tree.text(path) for path in sources}

    def _commit(self, amend: bool = False) -> None:
        if self._random.random() < 0.3:
            self._run("git status, diff", self._random.choice(["git status --short", "git diff"]))
        form, command = "git commit", "git commit -m 'Carry on with the work'"
        if amend:
            form, command = "git commit --amend", "git commit --amend --no-edit"
        if self._random.random() < 0.5:
            self._run(form, f"git add -A && {command}")
        else:
            self._recorder.send([self._step("git add", "git add -A"), self._step(form, command)])

    def _check_result(self, commit: str) -> None:
        wrong = set(self._tree.changed("HEAD", commit, "AMDT")) - set(self._diverged)
        wrong |= {path for path, text in self._diverged.items() if self._tree.text(path) != text}
        if wrong or self._is_dirty():
            raise BenchError(f"The tree did not end as {commit[:10]} has it: {sorted(wrong)}")

    def _is_dirty(self) -> bool:
        return bool(self._tree.git("--no-optional-locks", "status", "--porcelain"))

    def _run(self, form: str, command: str) -> None:
        self._recorder.send([self._step(form, command)])

    def _step(self, form: str, command: str) -> Step:
        return Step(form, bash_call(self._tree, command))
