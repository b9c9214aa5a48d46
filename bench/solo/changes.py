"""Work out what an agent must change to get from its HEAD to a real commit's files."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from bench.agent import Edit
from bench.tree import Tree

# Past these, nobody types the change: it comes as a ready patch.
_MOST_FILES = 20
_MOST_TYPED = 40_000  # characters of one file's diff

_CONTEXT = 3
_PLAIN_MODES = ("000000 100644", "100644 100644", "100644 000000", "100755 100755", "100755 000000")
_RAW = re.compile(r":(\d+ \d+) \w+ \w+ (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0")
_NOT_TEXT = re.compile("[\0\ufeff\ufffd]")


@dataclass(frozen=True)
class Change:
    path: str
    before: str | None  # None where there is no file
    after: str | None
    moved_from: str = ""

    def hunks(self) -> list[Edit]:
        """Return one edit for each hunk, from the top down, of a file that stays."""
        lines, final = (self.before or "").split("\n"), (self.after or "").split("\n")
        edits = []
        for group in SequenceMatcher(None, list(lines), final).get_grouped_opcodes(_CONTEXT):
            (_, old_start, _, start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
            end = start + old_end - old_start  # the lines above are already as in `final`
            edits.append(Edit.of(self.path, lines, start, end, final[start:new_end]))
            lines[start:end] = final[start:new_end]
        return edits


def changes_of(tree: Tree, commit: str) -> tuple[list[Change], list[str]]:
    """Return the changes that are typed, and the paths of those that need a ready patch.

    The second are binary files, links, changes of mode, other line ends, and bulk.
    """
    typed: list[Change] = []
    patched: list[str] = []
    for modes, source, path in _RAW.findall(tree.git("diff", "--raw", "-zM", f"{commit}^", commit)):
        before = None if modes.startswith("0") else tree.text(source or path)
        after = None if modes.endswith(" 000000") else tree.show(commit, path)
        change = Change(path, before, after, source)
        is_plain = len(typed) < _MOST_FILES and modes in _PLAIN_MODES
        if not is_plain or not _is_typed(tree, commit, change):
            patched += filter(None, [source, path])
        elif source or before != after:  # or a formatter has made the change already
            typed.append(change)
    return typed, patched


def _is_typed(tree: Tree, commit: str, change: Change) -> bool:
    paths = [path for path in (change.moved_from, change.path) if path]
    if _NOT_TEXT.search(f"{change.before}{change.after}"):
        return False
    if _has_carriage_returns(tree, commit, paths):
        return False
    if change.after is None:
        return True
    diff = tree.git("--literal-pathspecs", "diff", "-M", "HEAD", commit, "--", *paths)
    return len(diff) <= _MOST_TYPED


def _has_carriage_returns(tree: Tree, commit: str, paths: list[str]) -> bool:
    """Search the disk and the commit with git, as Python reads every line end as a newline."""
    search = "--literal-pathspecs", "grep", "-lF", "\r"
    on_disk = tree.git(*search, "--", *paths, check=False)
    return bool(on_disk or tree.git(*search, commit, "--", *paths, check=False))


def halves(tree: Tree, changes: list[Change]) -> tuple[list[Change], list[Change]]:
    """Divide the changes into two parts that git can merge. If it can, one file is in both."""
    for change in changes:
        if parts := _split(tree, change):
            rest = [other for other in changes if other is not change]
            return [parts[0], *rest[1::2]], [parts[1], *rest[::2]]
    return changes[::2], changes[1::2]


def _split(tree: Tree, change: Change) -> tuple[Change, Change] | None:
    """Part a file's first hunk from its others, if git merges the two into the whole."""
    if change.moved_from or not change.before or not change.after:
        return None
    hunks = change.hunks()
    if len(hunks) < 2:
        return None
    first = hunks[0].after or ""
    others = change.after.replace(hunks[0].new, hunks[0].old, 1)
    if others in (change.before, change.after):
        return None
    files = [tree.temp_folder / name for name in ("ours", "base", "theirs")]
    for file, text in zip(files, (first, change.before, others), strict=True):
        file.write_text(text, "utf-8")
    if tree.git("merge-file", "--stdout", *map(str, files), check=False) != change.after:
        return None
    return replace(change, after=first), replace(change, after=others)
