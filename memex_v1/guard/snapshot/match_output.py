"""Find which lines of which files some output showed. It goes by the output, never the command."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from memex_v1.code.lines import Rows, join, span
from memex_v1.code.secrets import has_mark, is_masked_form
from memex_v1.code.source import TEXT, Source, mask
from memex_v1.guard.events import Excerpt, OutputLine

_MAX_PLACES = 50  # at which a run of lines is tried


class MatchedRows(NamedTuple):
    source: Source
    rows: Rows


def match(excerpt: Excerpt, files: Sequence[Sequence[Source]]) -> list[MatchedRows]:
    """Return what `excerpt` shows of each file, given its recent versions, newest first.

    A file can change between a read and the hook that reports it, so each version is tried.
    """
    best = _match(excerpt, [versions[0] for versions in files])
    for depth in range(1, max(map(len, files), default=0)):
        older = _match(excerpt, [versions[min(depth, len(versions) - 1)] for versions in files])
        best = [
            max(pair, key=lambda shown: shown.rows.bit_count())
            for pair in zip(best, older, strict=True)
        ]
    if excerpt.whole and best:
        return [_whole(excerpt, best[0], files[0])]
    if numbers := excerpt.vouched:
        first, end = max(numbers.start - 1, 0), numbers.stop - 1
        return [
            MatchedRows(source, span(first, min(end, source.rows.bit_length())))
            for source, _ in best
        ]
    return best


def _whole(excerpt: Excerpt, best: MatchedRows, versions: Sequence[Source]) -> MatchedRows:
    """Match a whole read. Text that is no known version is one in between, unless garbled."""
    text = join(line.text for line in excerpt.lines)
    if len(versions) > 1 and excerpt.lines and not {"\ufffd", "\0"} & set(text):
        format = next((source.format for source in versions if source), TEXT)
        read = Source(format, mask(format, text))
        source = next((v for v in versions if v.text.rstrip() == read.text.rstrip()), read)
        return MatchedRows(source, source.rows)
    return best if excerpt.lines else MatchedRows(best.source, best.source.rows)


def _match(excerpt: Excerpt, sources: Sequence[Source]) -> list[MatchedRows]:
    matchers = [_Matcher(source, excerpt.lines) for source in sources]
    at = 0
    while at < len(excerpt.lines) and matchers:
        runs = [(matcher.longest_run(at, excerpt.starts), matcher) for matcher in matchers]
        (length, row), matcher = max(runs, key=lambda run: (run[0][0], not run[1].rows))
        if length:
            matcher.rows |= span(row, row + length)
        at += max(length, 1)
    return [MatchedRows(source, m.rows) for source, m in zip(sources, matchers, strict=True)]


class _Matcher:
    def __init__(self, source: Source, shown: Sequence[OutputLine]) -> None:
        self.rows: Rows = 0
        self._source, self._shown = source, shown
        self._lines = [line.rstrip() for line in source.lines]
        self._places: dict[str, list[int]] | None = None
        self._masked: dict[int, str] = {}

    def longest_run(self, at: int, starts: frozenset[int]) -> tuple[int, int]:
        """Return the length and first row of the longest match of the output from line `at`."""
        line = self._shown[at]
        if line.number is not None and (length := self._run(at, line.number - 1)):
            return length, line.number - 1
        if line.number is not None or not line.text.strip():
            return 0, 0
        places = self._places_of(line.text.rstrip()) or self._places_of_masked(at)
        hinted = [row for row in places if row + 1 in starts]
        onward = [row for row in places if row >= self.rows.bit_length()]
        runs = [(self._run(at, row), row) for row in [*hinted, *onward[:_MAX_PLACES], *places[:3]]]
        length, row = max(runs, key=lambda run: run[0], default=(0, 0))
        # A lone `}` or `return` is in every output and every file.
        text = "".join(self._lines[row : row + length])
        is_sure = len(places) == 1 or row in hinted or length > 1 or len(text.strip()) > 8
        return (length, row) if is_sure and any(map(str.isalnum, text)) else (0, 0)

    def _run(self, at: int, row: int) -> int:
        length = 0
        while at + length < len(self._shown) and 0 <= row + length < len(self._lines):
            text, number = self._shown[at + length]
            has_its_number = number in (None, row + length + 1)
            if not (has_its_number and self._matches(at + length, text, row + length)):
                break
            length += 1
        return length

    def _matches(self, at: int, text: str, row: int) -> bool:
        line = self._lines[row]
        if text.rstrip() == line or self._mask(at) == line or is_masked_form(line, text.rstrip()):
            return True
        if "\t" in line and text.split() == line.split():  # a terminal turns tabs into spaces
            return True
        return "\ufffd" in text and _ascii_only(text) == _ascii_only(line)  # another encoding

    def _mask(self, at: int) -> str:
        if at not in self._masked:
            text = self._shown[at].text.removeprefix("\ufeff").removesuffix("\r")
            self._masked[at] = mask(self._source.format, text).rstrip()
        return self._masked[at]

    def _places_of_masked(self, at: int) -> list[int]:
        """Find a line that masks differently alone, as its secret's name is on the line above."""
        text = self._shown[at].text.rstrip()
        return self._places_of(self._mask(at)) or [
            row for row in self._masked_rows if is_masked_form(self._lines[row], text)
        ]

    @cached_property
    def _masked_rows(self) -> list[int]:
        rows = (row for row, line in enumerate(self._lines) if has_mark(line))
        return list(islice(rows, _MAX_PLACES)) if has_mark(self._source.text) else []

    def _places_of(self, text: str) -> list[int]:
        if self._places is None:
            self._places = {}
            for row, line in enumerate(self._lines):
                self._places.setdefault(line, []).append(row)
                if "\t" in line:
                    self._places.setdefault(line.expandtabs(), []).append(row)
        return self._places.get(text, [])


def _ascii_only(text: str) -> bytes:
    return text.encode("ascii", "ignore").rstrip()
