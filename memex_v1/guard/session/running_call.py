"""A call that was let through and has not ended, and its form in guard.db."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from memex_v1.code.bloom import WordFilter, word_filter
from memex_v1.guard.grounding.draft import WorktreeFile, Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.observation import WorktreeState
from memex_v1.guard.grounding.targets import Pattern, Targets
from memex_v1.guard.history.late_saves import AtRisk
from memex_v1.guard.history.write_log import ExpectedWrites
from memex_v1.repo.work_files import FileState
from memex_v1.repo.worktree import Worktree
from memex_v1.util.json_types import Json

WorktreeAt = Callable[[str], Worktree | None]  # by its root

_AT_ONCE = 2.0  # seconds


@dataclass
class Observed:
    """One worktree in which a call's effect is observed."""

    state: WorktreeState  # when it was last looked at
    targets: Targets
    checked: set[str] = field(default_factory=set)  # the files and blobs whose loss was predicted


@dataclass
class RunningCall:
    planned: list[Grounding]  # its writes that have not been found on the disk yet
    observed: dict[Worktree, Observed] = field(default_factory=dict)  # if it is opaque
    confirmed: list[Grounding] = field(default_factory=list)
    time: float = field(default_factory=time.time)
    tokens: WordFilter = 0  # of its text
    command: str = ""  # this and the next four are as in its `Call`
    runs_git: bool = False
    moves_tree: bool = False
    unstashes: bool = False
    only_targets: bool = False
    is_run: bool = False
    is_announced: bool = True  # if not, no hook fired before it, and `time` is not its start
    is_current: bool = True  # it began in this turn
    expected: ExpectedWrites = field(default_factory=ExpectedWrites)
    at_risk: AtRisk = field(default_factory=AtRisk)  # which is not stored, and decides no verdict

    @property
    def may_use_git(self) -> bool:
        """Whether what happens to the index, the stash and the branch meanwhile is its doing."""
        return self.runs_git or not (self.is_run or self.only_targets)

    def is_late(self, changed: float) -> bool:
        """Whether a person may have had a hand in a change at that time, as during a long wait."""
        return changed > self.time + _AT_ONCE or not self.is_announced

    def mentions(self, token: str) -> bool:
        return not word_filter(token) & ~self.tokens

    def dump(self) -> Json:
        """Return it as JSON. The files and views that it refers to are kept under their keys."""
        return {
            "planned": [dump_write(grounding.write) for grounding in self.planned],
            "confirmed": [dump_write(grounding.write) for grounding in self.confirmed],
            "observed": {str(w.root): _dump_observed(w, each) for w, each in self.observed.items()},
            "tokens": hex(self.tokens),
            "plain": {name: getattr(self, name) for name in _PLAIN},
        }

    @classmethod
    def load(cls, state: Json, at: WorktreeAt) -> Self:
        observed = ((at(root), each) for root, each in state["observed"].items())
        return cls(
            planned=[Grounding.of(write) for write in load_writes(state["planned"], at)],
            confirmed=[Grounding.of(write) for write in load_writes(state["confirmed"], at)],
            observed={w: _load_observed(w, each) for w, each in observed if w},
            tokens=int(state["tokens"], 16),
            **state["plain"],
        )


_PLAIN = (
    "time",
    "command",
    "runs_git",
    "moves_tree",
    "unstashes",
    "only_targets",
    "is_run",
    "is_current",
)


def _dump_observed(worktree: Worktree, observed: Observed) -> list[Any]:
    content, state = worktree.content, observed.state
    files = {path: str(each) for path, each in state.files.items()}
    named = observed.targets.named  # a needle is part of the call's text, which is not stored
    patterns = [pattern._replace(needle="") for pattern in observed.targets.patterns]
    tables = map(content.keep_table, (files, state.staged, dict.fromkeys(observed.checked, "")))
    return [content.keep(state.view), *tables, state.stashes, state.time, named, patterns]


def _load_observed(worktree: Worktree, stored: list[Any]) -> Observed:
    view, *keys, stashes, when, named, patterns = stored
    files, staged, checked = map(worktree.content.table, keys)
    states = {path: FileState.parse(text) for path, text in files.items()}
    state = WorktreeState(worktree.content.view(view), states, staged, stashes, when)
    return Observed(state, Targets(named, [Pattern(*each) for each in patterns]), set(checked))


def dump_write(write: Write) -> list[Any]:
    files = [(str(file.worktree.root), file.path) for file in (write.file, write.origin)]
    versions = list(map(write.file.worktree.content.keep, (write.before, write.base, write.after)))
    return [files, versions, write.destroys, write.by_number]


def load_writes(states: list[Any], at: WorktreeAt) -> list[Write]:
    writes = []
    for files, versions, destroys, by_number in states:
        file, origin = (WorktreeFile(w, path) if (w := at(root)) else None for root, path in files)
        if file and origin:
            before, base, after = map(file.worktree.content.source, versions)
            write = Write(file, before, origin, base, destroys=destroys, by_number=by_number)
            writes.append(write.ending_in(after))
    return writes
