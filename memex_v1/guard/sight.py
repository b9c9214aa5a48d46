"""What one agent knows of one file.

Mostly that is one version and the rows of it that were seen. It gets richer when the agent meets
a newer version without seeing all that changed: symbols whose change it missed stay *behind*, at
the version where it last saw them, and its *picture* of the lines mixes the two versions.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from memex_v1.code import words
from memex_v1.code.changes import compare
from memex_v1.code.lines import Hunk, Rows, added, carry, diff, filled, pick, removed, span
from memex_v1.code.outline import Symbol
from memex_v1.code.source import Source
from memex_v1.guard.picture import Picture, touches
from memex_v1.repo.content import Content

_READINGS = 12


class Copy(NamedTuple):
    version: str
    seen: Rows


class Reading(NamedTuple):
    """Rows that were seen, with the view that gave the names in them their meaning."""

    view: str
    version: str
    rows: Rows


@dataclass(slots=True)
class Sight:
    latest: Copy
    picture: Copy
    behind: dict[str, Copy] = field(default_factory=dict)
    gone: tuple[str, ...] = ()  # symbols that the agent has known to be missing
    named: dict[str, str] = field(default_factory=dict)  # changes told of, and not shown
    readings: tuple[Reading, ...] = ()
    words: words.Words = 0  # of all that was seen
    told: str | None = None  # the version whose news has all been given

    OUTDATED: ClassVar[str] = "outdated"  # for `told`: no news is due until the file is seen again

    @classmethod
    def unseen(cls, version: str) -> Sight:
        return cls(Copy(version, 0), Copy(version, 0))

    def copy(self) -> Sight:
        return replace(self, behind=dict(self.behind), named=dict(self.named))

    @property
    def settled(self) -> bool:
        """Whether all that is known is of one version."""
        return not self.behind and self.picture.version == self.latest.version

    def known(self, content: Content) -> dict[Copy, list[str]]:
        """The symbols of which some line was seen, by the copy that each was last seen in."""
        groups: dict[Copy, list[str]] = {}
        if seen := self.latest.seen:
            outline = content.source(self.latest.version).outline
            reached = (s for s in outline.at(seen) if outline.own_rows(s) & seen)
            groups[self.latest] = [s.name for s in reached if s.name not in self.behind]
        for name, copy in self.behind.items():
            groups.setdefault(copy, []).append(name)
        return groups

    def knows_absent(self, content: Content, name: str) -> bool:
        """Whether it was missing when the agent last knew of it, whatever has come back unseen."""
        if name in self.behind or name in self.gone:
            return name not in self.behind
        source = content.source(self.latest.version)
        return name not in source.outline.symbols and self._saw_all(source)

    def _saw_all(self, latest: Source) -> bool:
        return bool(self.latest.seen) and not filled(latest.lines, latest.rows & ~self.latest.seen)

    def see(self, content: Content, source: Source, rows: Rows, gone: Collection[str] = ()) -> None:
        """The agent was shown `rows` of `source`, and told that the symbols `gone` are gone."""
        self.gone, self.told = tuple(dict.fromkeys((*self.gone, *gone))), None
        self.words |= words.of("\n".join(pick(source.lines, rows)))
        content.keep(source)
        if self.settled and self.latest.version == source.version:
            self.latest = self.picture = Copy(source.version, self.latest.seen | rows)
        elif rows == source.rows:
            self.latest = self.picture = Copy(source.version, rows)
            self.behind = {}
        else:
            picture = self._picture_over(content, source)
            picture.show(rows)
            self._keep_picture(content, source, picture)
            self._catch_up(content, source, rows, gone)
            self.latest = Copy(source.version, self.latest.seen | picture.seen)

    def _catch_up(
        self, content: Content, source: Source, rows: Rows, gone: Collection[str]
    ) -> None:
        """Move each known symbol on to `source`, unless that would skip a change in it."""
        pictured = content.source(self.picture.version).lines
        lines, outline = source.lines, source.outline
        missed = sum(
            hunk.added or span(max(hunk.new_start - 1, 0), hunk.new_start)
            for hunk in diff(pictured, lines)
            if touches(hunk, self.picture.seen)
        )
        last = content.source(self.latest.version)
        if self._saw_all(last):
            arrived = (name for name in outline.symbols if name not in last.outline.symbols)
            self.gone = tuple(dict.fromkeys((*self.gone, *arrived)))
        behind: dict[str, Copy] = {}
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
                shown = not filled(lines, needed & ~rows) or (own & rows and not own & missed)
                if (name in changes or now.damaged > was.damaged) and not shown:
                    behind[name] = copy
                else:
                    seen |= _as_much(old, was, copy.seen, source, now)
        self.latest, self.behind = Copy(source.version, seen), behind

    def write(self, content: Content, before: Source, after: Source, hunks: list[Hunk]) -> None:
        """The agent's own edit. It knows the lines that it wrote, and no more than before."""
        if before.version != self.latest.version:
            self.see(content, before, 0)
        picture, written = self._picture_over(content, before), added(hunks)
        picture.edit(after.lines, hunks)
        self._keep_picture(content, after, picture)
        self.latest = Copy(content.keep(after), carry(self.latest.seen, hunks) | written)
        self.words |= words.of("\n".join(pick(after.lines, written)))
        replaced = removed(hunks)
        cut = (
            [s.name for s in before.outline.at(replaced) if s.signature & replaced]
            if replaced
            else []
        )
        self.gone = tuple(dict.fromkeys((*self.gone, *cut)))
        for name in list(self.behind):
            now = after.outline.symbols.get(name)
            if (
                not filled(after.lines, after.outline.own_rows(now) & ~written)
                if now
                else name in cut
            ):
                del self.behind[name]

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

    def _picture_over(self, content: Content, source: Source) -> Picture:
        pictured = content.source(self.picture.version)
        return Picture.over(source.lines, pictured.lines, self.picture.seen)

    def _keep_picture(self, content: Content, real: Source, picture: Picture) -> None:
        text, seen = picture.flatten()
        source = real if text == real.text else Source(real.format or "text", text)
        self.picture = Copy(content.keep(source), seen)


def _as_much(old: Source, was: Symbol, seen: Rows, new: Source, now: Symbol) -> Rows:
    """The rows of `now` that amount to what was seen of `was`."""
    if not filled(old.lines, old.outline.own_rows(was) & ~seen):
        return new.outline.own_rows(now)
    return now.signature if was.signature & seen else 0
