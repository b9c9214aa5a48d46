"""Sort the lines of a command's output by the files that they may come from."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from memex_v1.guard.events import Excerpt, OutputLine
from memex_v1.hosts.shell.diffs import DiffReader
from memex_v1.hosts.shell.file_names import FileNames
from memex_v1.hosts.shell.limits import MAX_FILES
from memex_v1.hosts.shell.reads import ExpectedOutput, SearchFormat, search_numbering

_PREAMBLE = re.compile(
    r"Exit code -?[0-9]+(?:\n|\Z)"
    r"|Warning: truncated output \([^\n]*\)\n(?:Total output lines: [0-9]+\n)?\n?"
)
_PREVIEW = re.compile(r"^Preview \([^\n]*\):\n", re.MULTILINE)
_CODEX_CUT = re.compile(r"…[0-9]+ (?:tokens|chars) truncated…")
_CLAUDE_CUT = re.compile(r"\.\.\. \[[0-9]+ (?:lines|characters) truncated\] \.\.\.")
_NUMBER = re.compile(r" *([0-9]{1,9})(?:\t|→|(?::| ?\|)( ?)| |$)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def search_hits(output: str, cwd: Path, file: Path | None) -> list[Excerpt]:
    """Find what Claude Code's Grep tool may have shown. `file` is set if it searched only one."""
    expected = ExpectedOutput(
        paths=[file] if file else [],
        numberings={search_numbering(): True},
        searches=[] if file else [SearchFormat(cwd, True, True), SearchFormat(cwd, False, True)],
    )
    return excerpts(output, expected)


def numbered_readings(paths: Sequence[Path], lines: Sequence[OutputLine]) -> list[Excerpt]:
    """Read the lines that begin with a number as `12: text`, `12 | text`, `12 text` and the like.

    The space after a colon or bar may be the line's own, so there can be two readings.
    """
    numbers = [match for line in lines if (match := _NUMBER.match(line.text))]
    readings = [[OutputLine(each.string[each.end() :], int(each[1])) for each in numbers]]
    if any(each[2] == "" and each.end() < len(each.string) for each in numbers):
        tight = [each for each in numbers if each[2] is not None]
        readings.append([OutputLine(each.string[each.start(2) :], int(each[1])) for each in tight])
    return [Excerpt(paths, reading) for reading in readings if reading]


def excerpts(output: str, expected: ExpectedOutput) -> list[Excerpt]:
    named = expected.searches or expected.headings or expected.banners or expected.diffs
    if not (named or expected.paths or expected.revisions):
        return []
    sorter = _Sorter(expected)
    for run in _uncut_runs(output):
        sorter.sort(run)
    starts = frozenset(expected.starts)
    found = []
    if sorter.unnamed:
        if paths := tuple(dict.fromkeys(expected.paths))[:MAX_FILES]:
            found.append(Excerpt(paths, sorter.unnamed, starts))
            if expected.may_number:
                found += numbered_readings(paths, sorter.unnamed)
        for path, revision in tuple(dict.fromkeys(expected.revisions))[:MAX_FILES]:
            found.append(Excerpt((path,), sorter.unnamed, starts, revision=revision))
    return found + [Excerpt((path,), each, starts) for path, each in sorter.named.items() if each]


class _Sorter:
    def __init__(self, expected: ExpectedOutput) -> None:
        self.unnamed: list[OutputLine] = []
        self.named: dict[Path, list[OutputLine]] = {}
        self._expected = expected
        self._names = FileNames()
        # A numbered reading goes first, since `a.py:1:x` would also do as an unnumbered one.
        self._searches = sorted(dict.fromkeys(expected.searches), key=lambda s: not s.numbered)
        self._headings = list(dict.fromkeys(expected.headings))
        self._numberings = [(re.compile(p), is_real) for p, is_real in expected.numberings.items()]

    def sort(self, run: list[str]) -> None:
        """Sort one uncut run. Each starts anew: after a cut, the file and line are unknown."""
        expected = self._expected
        diff = DiffReader(list(dict.fromkeys(expected.diffs)), self._names)
        separated = bool(self._searches or self._headings or self._numberings)
        section: list[OutputLine] | None = None
        for text in run:
            if (expected.diffs and diff.take(text)) or (separated and text == "--"):
                continue
            if self._searches and (hit := self._names.hit(self._searches, text)):
                self._lines_of(hit[0]).append(hit[1])
            elif (self._headings or expected.banners) and (path := self._title(text)):
                if section and section[-1] == OutputLine(""):
                    section.pop()
                section = self._lines_of(path)
            else:
                line = self._numbered(text) if self._numberings else OutputLine(text)
                # Nothing marks the end of a section, so its lines may be the next command's.
                self.unnamed.append(line)
                if section is not None:
                    section.append(line)
        for path, lines in diff.lines.items():
            self._lines_of(path).extend(lines)

    def _title(self, text: str) -> Path | None:
        if text.startswith("==> ") and text.endswith(" <=="):
            return self._names.file(self._expected.banners, text[4:-4])
        if any(pattern.match(text) for pattern, _ in self._numberings) and ":" in text:
            return None
        return self._names.file(self._headings, text)

    def _numbered(self, text: str) -> OutputLine:
        for pattern, is_real in self._numberings:
            if match := pattern.match(text):
                return OutputLine(text[match.end() :], int(match[1]) if is_real else None)
        return OutputLine("" if text == " " * 7 else text)  # nl pads an unnumbered blank line

    def _lines_of(self, path: Path) -> list[OutputLine]:
        if path not in self.named and len(self.named) >= MAX_FILES:
            return []
        return self.named.setdefault(path, [])


def _uncut_runs(output: str) -> list[list[str]]:
    """Strip what the host or a terminal added, and split into runs of whole lines at its cuts."""
    if preamble := _PREAMBLE.match(output):
        output = output[preamble.end() :]
    if "\x1b" in output:
        output = _COLOUR.sub("", output)
    output = output.replace("\r\n", "\n").replace("\ufeff", "")
    if output.startswith("<persisted-output>"):
        preview = _PREVIEW.search(output)
        text = output[preview.end() :].partition("\n</persisted-output>")[0] if preview else ""
        return [text.removesuffix("\n...").split("\n")[:-1]]
    texts = [output]
    if " truncated" in output:
        texts = [text for part in _CODEX_CUT.split(output) for text in _split_at_notes(part)]
    found = [text.split("\n") for text in texts]
    for before, after in pairwise(found):
        del before[-1:], after[:1]
    if found[-1][-1:] == [""]:
        found[-1].pop()
    return found


def _split_at_notes(text: str) -> list[str]:
    """Split at Claude Code's notes of a cut, without the blank lines that set them off."""
    parts = _CLAUDE_CUT.split(text)
    for index in range(1, len(parts)):
        parts[index - 1], parts[index] = parts[index - 1].rstrip("\n"), parts[index].lstrip("\n")
    return parts
