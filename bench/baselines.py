"""Two simple guards that compare whole files, as baselines for memex's figures.

Like memex, they hold once for each change, and their notice shows it: here as a unified diff.
"""

from difflib import unified_diff

from bench.agent import Answer, Edit
from bench.tree import Tree

MEMEX, SAME_FILE, WHOLE_FILE = GUARDS = ("memex", "same-file guard", "whole-file guard")


class Baselines:
    """Both guards: one holds if the edited file changed since it was read, one if any did."""

    def __init__(self, tree: Tree, reads: list[str]) -> None:
        self._tree = tree
        texts = {path: tree.text(path) for path in reads}
        self._seen = {SAME_FILE: dict(texts), WHOLE_FILE: dict(texts)}

    def judge(self, edit: Edit) -> dict[str, Answer]:
        """Return each guard's answer. Call this before the edit is applied."""
        return {
            SAME_FILE: self._judge(self._seen[SAME_FILE], [edit.path], edit),
            WHOLE_FILE: self._judge(self._seen[WHOLE_FILE], list(self._seen[WHOLE_FILE]), edit),
        }

    def _judge(self, seen: dict[str, str], watched: list[str], edit: Edit) -> Answer:
        diff: list[str] = []
        for path in filter(seen.__contains__, watched):
            was, seen[path] = seen[path], self._tree.text(path)
            if was != seen[path]:
                diff += unified_diff(was.splitlines(True), seen[path].splitlines(True), path, path)
        seen[edit.path] = edit.after or ""
        return Answer(bool(diff), "".join(diff))
