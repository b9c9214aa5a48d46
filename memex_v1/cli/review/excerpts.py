"""Render the code that a decision is about, as it is now, with the changes since marked."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from memex_v1.cli.review.card import printable
from memex_v1.code import quoting
from memex_v1.code.lines import diff, row_numbers
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.knowledge.model.fact import Anchor, Fact
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.query.anchoring import AnchorState, AnchorStatus, anchor_in
from memex_v1.knowledge.query.view import ProjectView

_LINES, _WIDTH, _ENTRIES = 200, 400, 60  # of one anchor
_CONTEXT, _SHORT = 3, 12  # in more than _SHORT lines, only those near a change are shown
_STATES = {AnchorState.CHANGED: "yellow", AnchorState.GONE: "red", AnchorState.UNCHANGED: "green"}
_SIGNS = {"+": "green", "-": "red", " ": "dim"}


class ListingLine(NamedTuple):
    sign: str
    number: int  # 0 if it is no longer there
    text: str


def excerpts(view: ProjectView, decision: Fact) -> RenderableType:
    if not decision.anchors:
        topic = f" It is about {quoting.name(decision.topic)}." if decision.topic else ""
        return Text(f"This decision is anchored to no code.{topic}", "dim")
    pairs = zip(decision.anchors, view.anchor_statuses(decision), strict=True)
    parts: list[RenderableType] = []
    for anchor, status in sorted(pairs, key=lambda p: p[1].state is AnchorState.UNCHANGED):
        parts += [_heading(anchor, status), *_body(view, decision, anchor, status), Text()]
    return Group(*parts[:-1])


def _heading(anchor: Anchor, status: AnchorStatus) -> Text:
    heading = Text.assemble((_named(status.place), "bold"))
    if status.state in _STATES:
        heading.append(f"  {status.state}", _STATES[status.state])
    if status.place != anchor.place:
        heading.append(f"  formerly {_named(anchor.place)}", "dim")
    return heading


def _named(place: Place) -> str:
    return " ".join(quoting.name(word) for word in place if word)


def _body(
    view: ProjectView, decision: Fact, anchor: Anchor, status: AnchorStatus
) -> Iterator[RenderableType]:
    path, name = status.place
    if view.is_hidden(path):
        yield Text("This path is excluded, so it is not shown.", "dim")
        return
    if path.endswith("/"):
        yield _folder(view, path)
        return
    source = view.code.read(path)
    if source.format in (SECRET, UNREAD):
        why = "holds secrets" if source.format == SECRET else "is binary or too large"
        yield Text(f"This file {why}, so it is not shown.", "dim")
        return
    if status.helper:
        yield Text(f"It is as it was, but its helper {quoting.name(status.helper)} changed.", "dim")
        yield _listing(path, _dedented(_lines(source, status.helper)))
        return
    now = [] if status.state is AnchorState.GONE else _lines(source, name)
    has_drifted = status.state in (AnchorState.CHANGED, AnchorState.GONE)
    was = _anchored(view, decision, anchor) if has_drifted else []
    if lines := _compared(was, now) if was else now:
        yield _listing(path, _dedented(lines))
    else:
        yield Text("It is empty." if source and not name else "It is not in this worktree.", "dim")


def _folder(view: ProjectView, path: str) -> Text:
    names = view.code.worktree.entries(view.repo_view, path.rstrip("/"))
    shown = [quoting.name(name) for name in names if not view.is_hidden(path + name)]
    return Text(quoting.listed(shown, _ENTRIES) or "It is not in this worktree.")


def _lines(source: Source, name: str) -> list[ListingLine]:
    """Return the lines of the named symbol, or with no name those of the whole file."""
    lines = source.lines
    rows: Iterable[int] = range(len(lines))
    if name:
        symbol = source.outline.symbols.get(name)
        rows = row_numbers(symbol.rows) if symbol else ()
    return [ListingLine(" ", row + 1, lines[row]) for row in rows if row < len(lines)]


def _anchored(view: ProjectView, decision: Fact, anchor: Anchor) -> list[ListingLine]:
    """Find the code as it was when the decision was last confirmed, in a few likely commits."""
    steps = view.store.steps(view.project)
    before = [step.commit for step in steps if step.time <= decision.confirmed]
    likely = decision.commit, *before[-1:], *(s.commit for s in steps[len(before) :][:2])
    for commit in filter(None, dict.fromkeys([*likely, view.repo_view.commit])):
        for place in anchor.places:
            source = view.code.worktree.committed(commit, place.path)
            is_open = source.format not in (SECRET, UNREAD) and not view.is_hidden(place.path)
            if is_open and anchor_in(source, place).version == anchor.version:
                return _lines(source, place.name)
    return []


def _compared(was: Sequence[ListingLine], now: Sequence[ListingLine]) -> list[ListingLine]:
    lines: list[ListingLine] = []
    done = 0
    for start, end, new_start, new_end in diff([n.text for n in was], [n.text for n in now]):
        lines += now[done:new_start]
        lines += (ListingLine("-", 0, line.text) for line in was[start:end])
        lines += (line._replace(sign="+") for line in now[new_start:new_end])
        done = new_end
    return [*lines, *now[done:]]


def _dedented(lines: Sequence[ListingLine]) -> list[ListingLine]:
    """Remove the common indentation, for which eighty columns have no room."""
    texts = textwrap.dedent("\n".join(line.text for line in lines)).split("\n")
    return [line._replace(text=text) for line, text in zip(lines, texts, strict=True)]


def _listing(path: str, lines: Sequence[ListingLine]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", no_wrap=True, min_width=5)
    table.add_column(overflow="fold")
    shown, last = _shown(lines), -1
    # What is left out still decides the colours, as when it opens a string.
    coloured = iter(_coloured(path, [n.text for n in lines[: shown[-1] + 1] if n.sign != "-"]))
    for index, (sign, number, text) in enumerate(lines[: shown[-1] + 1]):
        code = Text(_cut(text), "red") if sign == "-" else next(coloured)
        if index in shown:
            _gap(table, index - last - 1)
            table.add_row(Text(f"{number or ''} {sign.strip() or '│'}", _SIGNS[sign]), code)
            last = index
    _gap(table, len(lines) - last - 1)
    return table


def _shown(lines: Sequence[ListingLine]) -> list[int]:
    changed = [index for index, line in enumerate(lines) if line.sign != " "][:_LINES]
    near = {at for index in changed for at in range(index - _CONTEXT, index + _CONTEXT + 1)}
    is_whole = not changed or len(lines) <= _SHORT
    return [at for at in range(len(lines)) if is_whole or at in near or at == 0][:_LINES]


def _gap(table: Table, count: int) -> None:
    if count:
        table.add_row(Text("⋮", "dim"), Text(quoting.counted(count, "more line"), "dim italic"))


def _coloured(path: str, lines: Sequence[str]) -> list[Text]:
    code = "".join(f"{_cut(line)}\n" for line in lines)
    syntax = Syntax(code, Syntax.guess_lexer(path, code), theme="ansi_dark")
    return [*syntax.highlight(code).split("\n", allow_blank=True)]


def _cut(line: str) -> str:
    line = printable(line.rstrip())
    return line if len(line) <= _WIDTH else f"{line[:_WIDTH]}…"
