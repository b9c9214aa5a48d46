"""Find the commit that brought a change, by bisecting the history of its file."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from memex_v1.repo.git import LogEntry

_MAX_BRANCHES = 8  # merged one into the other, that are followed


def find_commit(log: Sequence[LogEntry], has_change: Callable[[str], bool]) -> LogEntry | None:
    """Return a commit that has the change while none of its parents does, if `log` holds one.

    The log starts with the latest commit, which must have the change.
    """
    commits = {commit.id: commit for commit in log}
    tip = log[0].id if log else ""
    for _ in range(_MAX_BRANCHES):
        line = []  # of first parents
        while tip in commits:
            line.append(commits[tip])
            tip = next(iter(commits[tip].parents), "")
        if not line:
            return None
        oldest = line[bisect_left(line, True, lo=1, key=lambda c: not has_change(c.id)) - 1]
        tip = next(filter(has_change, oldest.parents), "")
        if not tip:
            return oldest
    return None
