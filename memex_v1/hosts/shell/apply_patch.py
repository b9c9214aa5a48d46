"""Codex's `apply_patch` format, applied as Codex applies it.

A patch has no line numbers. Each hunk goes to the first place after the previous hunk where its
old lines match, under the strictest of four comparisons that finds one.
"""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memex_v1.guard.edits import Draft, Edit, Mismatch

_BEGIN, _END = "*** Begin Patch", "*** End Patch"
_ENVIRONMENT = "*** Environment ID:"
_ADD, _DELETE = "*** Add File: ", "*** Delete File: "
_HEADERS = _ADD, _DELETE, "*** Update File: "
_MOVE = "*** Move to: "
_END_OF_FILE = "*** End of File"
_WRAPPERS = ("<<EOF", "<<'EOF'", '<<"EOF"')

_TO_ASCII = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u00a0\u202f\u205f\u3000", " ")
    | dict.fromkeys(map(chr, range(0x2002, 0x200B)), " ")
)
_COMPARISONS: Sequence[Callable[[str], str]] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_TO_ASCII),
)


class _Malformed(Exception):
    pass


@dataclass
class _Hunk:
    anchor: str | None = None
    lines: list[str] = field(default_factory=list)  # each begins with " ", "-" or "+"
    at_end: bool = False


class _Add(NamedTuple):
    path: Path
    text: str


class _Delete(NamedTuple):
    path: Path


class _Update(NamedTuple):
    path: Path
    target: Path | None
    hunks: Sequence[_Hunk]


_Operation = _Add | _Delete | _Update


def parse_patch(text: str, cwd: Path) -> Edit | None:
    """Turn a patch into an edit, or None if Codex would reject it without looking at a file."""
    operations: list[_Operation] = []
    try:
        lines = _unwrap(text)
        while lines:
            operations.append(_take_operation(lines, cwd))
    except _Malformed:
        return None
    if not operations or len({operation.path for operation in operations}) < len(operations):
        return None
    return partial(_apply, operations)


def _unwrap(text: str) -> deque[str]:
    lines = [line.rstrip("\r") for line in text.strip().split("\n")]
    if len(lines) >= 4 and lines[0] in _WRAPPERS and lines[-1].endswith("EOF"):
        lines = lines[1:-1]
    if lines[0].strip() != _BEGIN or lines[-1].strip() != _END:
        raise _Malformed
    body = lines[1:-1]
    if body and body[0].strip().startswith(_ENVIRONMENT):
        del body[0]
    written = [line.rstrip() for line in body]
    if _END in written and not any(written[written.index(_END) + 1 :]):
        del body[written.index(_END) :]
    return deque(body)


def _take_operation(lines: deque[str], cwd: Path) -> _Operation:
    header = lines.popleft().strip()
    if not header.startswith(_HEADERS):
        raise _Malformed
    path = _named_path(header, cwd)
    if header.startswith(_DELETE):
        return _Delete(path)
    if header.startswith(_ADD):
        added = []
        while lines and lines[0].startswith("+"):
            added.append(lines.popleft()[1:] + "\n")
        return _Add(path, "".join(added))
    while lines and lines[0].rstrip() == _END_OF_FILE:
        lines.popleft()
    moves = lines and lines[0].rstrip().startswith(_MOVE)
    target = _named_path(lines.popleft().rstrip(), cwd) if moves else None
    return _Update(path, target, _take_hunks(lines))


def _named_path(header: str, cwd: Path) -> Path:
    if "\0" in header:
        raise _Malformed
    return Path(os.path.normpath(cwd / header.partition(": ")[2]))


def _take_hunks(lines: deque[str]) -> list[_Hunk]:
    hunks: list[_Hunk] = []
    while lines and not lines[0].rstrip().startswith(_HEADERS):
        line = lines.popleft()
        marker = line.rstrip()
        if marker == "@@" or marker.startswith("@@ "):
            hunks.append(_Hunk(anchor=marker[3:] or None))
        elif hunks and hunks[-1].at_end:
            if marker:
                raise _Malformed
        elif marker == _END_OF_FILE and hunks:
            hunks[-1].at_end = True
        elif line[:1] in " -+":
            hunks = hunks or [_Hunk()]
            hunks[-1].lines.append(line or " ")
        else:
            raise _Malformed
    if not hunks or not all(hunk.lines for hunk in hunks):
        raise _Malformed
    return hunks


def _apply(operations: Sequence[_Operation], draft: Draft) -> None:
    # One mismatch means that no file is written, so all are checked first.
    for write in [_prepare(operation, draft) for operation in operations]:
        write()


def _prepare(operation: _Operation, draft: Draft) -> Callable[[], None]:
    path = operation.path
    if isinstance(operation, _Add):
        return partial(draft.overwrite, path, operation.text)
    old = draft.read(path)
    if old is None:
        if os.path.isfile(path):
            # Codex will find the file that the guard does not cover, and write the others too.
            return lambda: None
        hunks = operation.hunks if isinstance(operation, _Update) else ()
        raise Mismatch(path, _old_side(hunks[0].lines) if hunks else ())
    if isinstance(operation, _Delete):
        return partial(draft.overwrite, path, None)
    return partial(_update, draft, operation, _patched(old, operation))


def _update(draft: Draft, update: _Update, text: str) -> None:
    if update.target is None:
        draft.edit(update.path, text)
    elif update.target == update.path:
        draft.overwrite(update.path, None)  # Codex writes the target, then removes the source.
    else:
        draft.move(update.path, update.target)
        draft.edit(update.target, text)


def _patched(text: str, update: _Update) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    removed: set[int] = set()
    added: defaultdict[int, list[str]] = defaultdict(list)  # by the line that they precede
    position = 0
    for hunk in update.hunks:
        if hunk.anchor is not None:
            anchor = _find([hunk.anchor], lines, position)
            if anchor is None:
                raise Mismatch(update.path, [hunk.anchor, *_old_side(hunk.lines)])
            position = anchor + 1
        if not _old_side(hunk.lines):
            added[len(lines)] += [line[1:] for line in hunk.lines]
            continue
        for body in (hunk.lines, _without_final_blank(hunk.lines)):
            start = _find(_old_side(body), lines, position, hunk.at_end)
            if start is not None:
                break
        else:
            raise Mismatch(update.path, _old_side(hunk.lines))
        position = start
        for line in body:  # Context stays as the file has it, however loosely it matched.
            if line[0] == "+":
                added[start].append(line[1:])
            elif line[0] == "-":
                removed.add(position)
                position += 1
            else:
                start = position = position + 1
    result: list[str] = []
    for index, line in enumerate(lines):
        result += added.get(index, ())
        if index not in removed:
            result.append(line)
    return "".join(line + "\n" for line in result + added[len(lines)])


def _without_final_blank(body: Sequence[str]) -> Sequence[str]:
    """Drop a blank last line from either side of a hunk: it stands for the file's final newline."""
    if _old_side(body)[-1]:
        return body
    lines = list(body)
    for own, other in ("-+", "+-"):
        last = max((i for i, line in enumerate(lines) if line[0] != other), default=None)
        if last is not None and lines[last] in (own, " "):
            lines[last : last + 1] = [other] if lines[last] == " " else []
    return lines


def _old_side(body: Sequence[str]) -> list[str]:
    return [line[1:] for line in body if line[0] != "+"]


def _find(wanted: list[str], lines: list[str], start: int, at_end: bool = False) -> int | None:
    if not wanted:
        return start
    if at_end:
        start = max(start, len(lines) - len(wanted))
    for fold in _COMPARISONS:
        # Searching one string is linear, where comparing slices is quadratic on repeated lines.
        text = "\n".join(["", *map(fold, lines[start:]), ""])
        offset = text.find("\n".join(["", *map(fold, wanted), ""]))
        if offset >= 0:
            return start + text.count("\n", 0, offset)
    return None
