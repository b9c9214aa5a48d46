"""What one agent knows of one file.

Mostly that is one version and the rows of it that were seen. It gets richer when the agent meets
a newer version without seeing all that changed: symbols whose change it missed stay *behind*, at
the version where it last saw them, and its *picture* of the lines mixes the two versions.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from memex_v1.code import bloom
from memex_v1.code.changes import compare
from memex_v1.code.lines import Hunk, Rows, added, diff, map_rows, non_blank, pick, removed, span
from memex_v1.code.outline import Symbol
from memex_v1.code.source import Source
from memex_v1.guard.snapshot.believed_text import BelievedText, touches
from memex_v1.repo.content import ContentStore

_READINGS = 12


class SeenRows(NamedTuple):
    version: str
    seen: Rows


class Reading(NamedTuple):
    """Rows that were seen, with the view that gave the names in them their meaning."""

    view: str
    version: str
    rows: Rows


@dataclass(slots=True)
class SeenFile:
    latest: SeenRows
    believed: SeenRows
    stale_symbols: dict[str, SeenRows] = field(default_factory=dict)
    gone: tuple[str, ...] = ()  # symbols that the agent has known to be missing
    named: dict[str, str] = field(default_factory=dict)  # changes told of, and not shown
    readings: tuple[Reading, ...] = ()
    words: bloom.WordFilter = 0  # of all that was seen
    told: str | None = None  # the version whose news has all been given

    OUTDATED: ClassVar[str] = "outdated"  # for `told`: no news is due until the file is seen again

    @classmethod
    def unseen(cls, version: str) -> SeenFile:
        return cls(SeenRows(version, 0), SeenRows(version, 0))

    def copy(self) -> SeenFile:
        return replace(self, stale_symbols=dict(self.stale_symbols), named=dict(self.named))

    @property
    def settled(self) -> bool:
        """Whether all that is known is of one version."""
        return not self.stale_symbols and self.believed.version == self.latest.version

    def known(self, content: ContentStore) -> dict[SeenRows, list[str]]:
        """The symbols of which some line was seen, by the copy that each was last seen in."""
        groups: dict[SeenRows, list[str]] = {}
        if seen := self.latest.seen:
            outline = content.source(self.latest.version).outline
            reached = (s for s in outline.at(seen) if outline.own_rows(s) & seen)
            groups[self.latest] = [s.name for s in reached if s.name not in self.stale_symbols]
        for name, copy in self.stale_symbols.items():
            groups.setdefault(copy, []).append(name)
        return groups

    def knows_absent(self, content: ContentStore, name: str) -> bool:
        """Whether it was missing when the agent last knew of it, whatever has come back unseen."""
        if name in self.stale_symbols or name in self.gone:
            return name not in self.stale_symbols
        source = content.source(self.latest.version)
        return name not in source.outline.symbols and self._saw_all(source)

    def _saw_all(self, latest: Source) -> bool:
        return bool(self.latest.seen) and not non_blank(
            latest.lines, latest.rows & ~self.latest.seen
        )

    def see(
        self, content: ContentStore, source: Source, rows: Rows, gone: Collection[str] = ()
    ) -> None:
        """The agent was shown `rows` of `source`, and told that the symbols `gone` are gone."""
        self.gone, self.told = tuple(dict.fromkeys((*self.gone, *gone))), None
        self.words |= bloom.word_filter("\n".join(pick(source.lines, rows)))
        content.keep(source)
        if self.settled and self.latest.version == source.version:
            self.latest = self.believed = SeenRows(source.version, self.latest.seen | rows)
        elif rows == source.rows:
            self.latest = self.believed = SeenRows(source.version, rows)
            self.stale_symbols = {}
        else:
            believed = self._picture_over(content, source)
            believed.show(rows)
            self._keep_picture(content, source, believed)
            self._catch_up(content, source, rows, gone)
            self.latest = SeenRows(source.version, self.latest.seen | believed.seen)

    def _catch_up(
        self, content: ContentStore, source: Source, rows: Rows, gone: Collection[str]
    ) -> None:
        """Move each known symbol on to `source`, unless that would skip a change in it."""
        pictured = content.source(self.believed.version).lines
        lines, outline = source.lines, source.outline
        missed = sum(
            hunk.added or span(max(hunk.new_start - 1, 0), hunk.new_start)
            for hunk in diff(pictured, lines)
            if touches(hunk, self.believed.seen)
        )
        last = content.source(self.latest.version)
        if self._saw_all(last):
            arrived = (name for name in outline.symbols if name not in last.outline.symbols)
            self.gone = tuple(dict.fromkeys((*self.gone, *arrived)))
        behind: dict[str, SeenRows] = {}
        seen = rows
        for copy, names in self.known(content).items():
            old = content.source(copy.version)
            changes = compare(old, source, names)
            for name in filter(old.outline.symbols.__contains__, names):
                was, now = old.outline.symbols[name], outline.symbols.get(name)
                if now is None:
                    behind |= {} if name in gone else {name: copy}
                    continue
                own = outline.own_rows(now)
                needed = own if copy.seen & was.rows & ~was.signature else now.signature
                shown = not non_blank(lines, needed & ~rows) or (own & rows and not own & missed)
                if (name in changes or now.damaged > was.damaged) and not shown:
                    behind[name] = copy
                else:
                    seen |= _as_much(old, was, copy.seen, source, now)
        self.latest, self.stale_symbols = SeenRows(source.version, seen), behind

    def write(
        self, content: ContentStore, before: Source, after: Source, hunks: list[Hunk]
    ) -> None:
        """The agent's own edit. It knows the lines that it wrote, and no more than before."""
        if before.version != self.latest.version:
            self.see(content, before, 0)
        believed, written = self._picture_over(content, before), added(hunks)
        believed.edit(after.lines, hunks)
        self._keep_picture(content, after, believed)
        self.latest = SeenRows(content.keep(after), map_rows(self.latest.seen, hunks) | written)
        self.words |= bloom.word_filter("\n".join(pick(after.lines, written)))
        replaced = removed(hunks)
        cut = (
            [s.name for s in before.outline.at(replaced) if s.signature & replaced]
            if replaced
            else []
        )
        self.gone = tuple(dict.fromkeys((*self.gone, *cut)))
        for name in list(self.stale_symbols):
            now = after.outline.symbols.get(name)
            if (
                not non_blank(after.lines, after.outline.own_rows(now) & ~written)
                if now
                else name in cut
            ):
                del self.stale_symbols[name]

    def note_reading(self, reading: Reading) -> None:
        """Early readings matter most, because a later use never advances what is known."""
        for index, earlier in enumerate(self.readings):
            if earlier.version == reading.version and not reading.rows & ~earlier.rows:
                return
            if earlier[:2] == reading[:2]:
                merged = earlier._replace(rows=earlier.rows | reading.rows)
                self.readings = (*self.readings[:index], merged, *self.readings[index + 1 :])
                return
        half = _READINGS // 2
        self.readings = (*self.readings[:half], *self.readings[half:][1 - half :], reading)

    def _picture_over(self, content: ContentStore, source: Source) -> BelievedText:
        pictured = content.source(self.believed.version)
        return BelievedText.over(source.lines, pictured.lines, self.believed.seen)

    def _keep_picture(self, content: ContentStore, real: Source, believed: BelievedText) -> None:
        text, seen = believed.flatten()
        source = real if text == real.text else Source(real.format or "text", text)
        self.believed = SeenRows(content.keep(source), seen)


def _as_much(old: Source, was: Symbol, seen: Rows, new: Source, now: Symbol) -> Rows:
    """The rows of `now` that amount to what was seen of `was`."""
    if not non_blank(old.lines, old.outline.own_rows(was) & ~seen):
        return new.outline.own_rows(now)
    return now.signature if was.signature & seen else 0
