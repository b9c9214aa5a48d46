"""What one agent knows of one file, and how a read or its own edit changes that."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from memex_v1.code import bloom
from memex_v1.code.changes import compare
from memex_v1.code.lines import Hunk, Rows, added, diff, map_rows, non_blank, pick, removed, span
from memex_v1.code.source import Source
from memex_v1.guard.snapshot.believed_text import BelievedText, touches
from memex_v1.repo.content import ContentStore

_MAX_READINGS = 12
_MAX_LEFT = 4


class SeenRows(NamedTuple):
    version: str
    rows: Rows


class Reading(NamedTuple):
    """Rows that were seen, with the view that gave the names in them their meaning."""

    view: str
    version: str
    rows: Rows


@dataclass(slots=True)
class SeenFile:
    latest: SeenRows  # the last real version that the agent met
    believed: SeenRows  # the text that it has in mind, which may never have existed
    stale: dict[str, SeenRows] = field(default_factory=dict)  # symbols whose change it missed
    gone: tuple[str, ...] = ()  # symbols that it has known to be missing
    named: dict[str, str] = field(default_factory=dict)  # findings told of, and not shown
    readings: tuple[Reading, ...] = ()
    words: bloom.WordFilter = 0  # of all that was seen
    told: str | None = None  # the version whose changes have all been told
    earlier: tuple[str, ...] = ()  # versions that it knew, until it met someone's change
    news_at: float = 0  # when a write last brought news of it
    before_news: str = ""  # the version that it knew then, until it has read the file again
    left: tuple[tuple[str, SeenRows], ...] = ()  # before its git commands, each with the commit

    OUTDATED: ClassVar[str] = "outdated"  # for `told`: no news is due until the file is seen again

    @classmethod
    def unseen(cls, version: str) -> SeenFile:
        return cls(SeenRows(version, 0), SeenRows(version, 0))

    def copy(self) -> SeenFile:
        return replace(self, stale=dict(self.stale), named=dict(self.named))

    @property
    def is_one_version(self) -> bool:
        """Whether all that the agent knows of the file is of the latest version."""
        return not self.stale and self.believed.version == self.latest.version

    def symbols(self, content: ContentStore) -> dict[SeenRows, list[str]]:
        """Group the symbols of which some line was seen by the version that each was seen in."""
        groups: dict[SeenRows, list[str]] = {}
        if rows := self.latest.rows:
            outline = content.source(self.latest.version).outline
            reached = (s for s in outline.at(rows) if outline.own_rows(s) & rows)
            groups[self.latest] = [s.name for s in reached if s.name not in self.stale]
        for name, seen in self.stale.items():
            groups.setdefault(seen, []).append(name)
        return groups

    def knows_absent(self, content: ContentStore, name: str) -> bool:
        """Whether a symbol was missing when the agent last knew of it, even if it is back."""
        if name in self.stale or name in self.gone:
            return name not in self.stale
        source = content.source(self.latest.version)
        return name not in source.outline.symbols and self._saw_all(source)

    def _saw_all(self, latest: Source) -> bool:
        """Whether the agent saw the whole file, and its outline tells what it saw."""
        rows = self.latest.rows
        if not rows or non_blank(latest.lines, latest.rows & ~rows):
            return False
        return not latest.is_unparsed

    def see(
        self, content: ContentStore, source: Source, rows: Rows, gone: Collection[str] = ()
    ) -> None:
        """Record that the agent was shown `rows` of `source`, and told that `gone` are gone."""
        if self.latest.version not in ("", source.version, *self.earlier):
            self.earlier = (*self.earlier[:1], *self.earlier[1:][-2:], self.latest.version)
        self._know(content, source, rows, gone)

    def overwrite(self, content: ContentStore, source: Source) -> None:
        """Record that the agent wrote the whole file, which is no change that it has met."""
        self._know(content, source, source.rows, ())

    def _know(
        self, content: ContentStore, source: Source, rows: Rows, gone: Collection[str]
    ) -> None:
        self._add_gone(gone)
        self.told = None
        self.words |= bloom.word_filter("\n".join(pick(source.lines, rows)))
        content.keep(source)
        if self.is_one_version and self.latest.version == source.version:
            self.latest = self.believed = SeenRows(source.version, self.latest.rows | rows)
        elif rows == source.rows:
            self.latest = self.believed = SeenRows(source.version, rows)
            self.stale = {}
        else:
            believed = self._believed_over(content, source)
            believed.show(rows)
            self._keep_believed(content, source, believed)
            carried = self._advance_symbols(content, source, rows, gone)
            self.latest = SeenRows(source.version, rows | carried | believed.seen)

    def _advance_symbols(
        self, content: ContentStore, source: Source, rows: Rows, gone: Collection[str]
    ) -> Rows:
        """Move each seen symbol on to `source`, or leave it stale if that would skip a change.

        Returns the rows of `source` that count as seen because of those that moved on.
        """
        lines, outline = source.lines, source.outline
        missed = sum(
            hunk.added or span(max(hunk.new_start - 1, 0), hunk.new_start)
            for hunk in diff(content.source(self.believed.version).lines, lines)
            if touches(hunk, self.believed.rows)
        )
        last = content.source(self.latest.version)
        if self._saw_all(last):
            self._add_gone(name for name in outline.symbols if name not in last.outline.symbols)
        groups, self.stale, carried = self.symbols(content), {}, 0
        for seen, names in groups.items():
            old = content.source(seen.version)
            changes, old_lines = compare(old, source, names), old.lines
            for name in filter(old.outline.symbols.__contains__, names):
                was, now = old.outline.symbols[name], outline.symbols.get(name)
                if now is None:
                    if name not in gone:
                        self.stale[name] = seen
                    continue
                own = outline.own_rows(now)
                if name in changes or now.damaged > was.damaged:
                    needed = own if seen.rows & was.rows & ~was.signature else now.signature
                    if non_blank(lines, needed & ~rows) and (own & missed or not own & rows):
                        self.stale[name] = seen
                        continue
                if not non_blank(old_lines, old.outline.own_rows(was) & ~seen.rows):
                    carried |= own
                elif was.signature & seen.rows:
                    carried |= now.signature
        return carried

    def write(self, content: ContentStore, old: Source, new: Source, hunks: list[Hunk]) -> None:
        """Record the agent's own edit. It knows the lines that it wrote, and no others."""
        if old.version != self.latest.version:
            self.see(content, old, 0)
        believed, written = self._believed_over(content, old), added(hunks)
        believed.edit(new.lines, hunks)
        self._keep_believed(content, new, believed)
        self.latest = SeenRows(content.keep(new), map_rows(self.latest.rows, hunks) | written)
        self.words |= bloom.word_filter("\n".join(pick(new.lines, written)))
        cut = []
        if replaced := removed(hunks):
            cut = [s.name for s in old.outline.at(replaced) if s.signature & replaced]
        self._add_gone(cut)
        for name in list(self.stale):
            now = new.outline.symbols.get(name)
            is_rewritten = now and not non_blank(new.lines, new.outline.own_rows(now) & ~written)
            if is_rewritten or (now is None and name in cut):
                del self.stale[name]

    def leave(self, commit: str, version: str) -> None:
        """Remember what was seen of a version that the agent's git command takes away."""
        if self.is_one_version and self.latest.version == version:
            others = (each for each in self.left if (each[0], each[1].version) != (commit, version))
            self.left = (*others, (commit, self.latest))[-_MAX_LEFT:]

    def come_back(self, commit: str, version: str) -> bool:
        """Know the file as before, if the agent's git command has brought back what it took."""
        for at, seen in self.left:
            if (at, seen.version) == (commit, version):
                self.latest = self.believed = seen
                self.stale, self.gone, self.told = {}, (), None
                return True
        return False

    def add_reading(self, reading: Reading) -> None:
        """Keep a reading. The first ones always stay: a later use never advances what is known."""
        for index, earlier in enumerate(self.readings):
            if earlier.version == reading.version and not reading.rows & ~earlier.rows:
                return
            if (earlier.view, earlier.version) == (reading.view, reading.version):
                merged = earlier._replace(rows=earlier.rows | reading.rows)
                self.readings = (*self.readings[:index], merged, *self.readings[index + 1 :])
                return
        half = _MAX_READINGS // 2
        self.readings = (*self.readings[:half], *self.readings[half:][1 - half :], reading)

    def _add_gone(self, names: Iterable[str]) -> None:
        self.gone = tuple(dict.fromkeys((*self.gone, *names)))

    def _believed_over(self, content: ContentStore, source: Source) -> BelievedText:
        lines = content.source(self.believed.version).lines
        return BelievedText.over(source.lines, lines, self.believed.rows)

    def _keep_believed(self, content: ContentStore, real: Source, believed: BelievedText) -> None:
        text, rows = believed.flatten()
        source = real if text == real.text else Source(real.format or "text", text)
        self.believed = SeenRows(content.keep(source), rows)
