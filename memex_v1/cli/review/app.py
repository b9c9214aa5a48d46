"""The screens of `memex review`."""

import sqlite3
from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.screen import ModalScreen, Screen
from textual.widgets import Footer, Label, Static, TextArea

from memex_v1.cli.review.card import badges, card, printable
from memex_v1.cli.review.excerpts import excerpts
from memex_v1.cli.review.session import ReviewSession
from memex_v1.repo.git import GitError
from memex_v1.util.errors import MemexError

_FAILURES = MemexError, GitError, sqlite3.DatabaseError, OSError
_POLL_SECONDS = 1  # between checks of whether someone has ended the decision


class FormField(TextArea):
    async def _on_key(self, event: events.Key) -> None:
        if event.key == "enter":  # saves the form
            event.prevent_default()
        elif event.key == "ctrl+j":
            self.insert("\n")


class ReviewForm(ModalScreen[bool]):
    """A dialog of text fields. It stays open if saving fails, so that nothing typed is lost."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", "Save"),  # it waits its turn behind what was typed
        Binding("escape", "dismiss(False)", "Cancel", priority=True),
    ]

    def __init__(self, title: str, fields: Mapping[str, str], save: Callable[..., None]) -> None:
        super().__init__()
        self._title, self._fields, self._save = title, fields, save

    def compose(self) -> ComposeResult:
        with Vertical() as form:
            form.border_title = self._title
            keys = "tab Next field  " if len(self._fields) > 1 else ""
            form.border_subtitle = f"enter Save  {keys}ctrl+j New line  esc Cancel"
            for label, text in self._fields.items():
                yield Label(label)
                yield FormField(printable(text), compact=True, highlight_cursor_line=False)
            yield Static(id="error")

    def on_mount(self) -> None:
        for field in self.query(FormField):
            field.move_cursor(field.document.end)

    def action_save(self) -> None:
        if not self.is_active:  # a second Enter
            return
        pairs = zip(self.query(FormField), self._fields.values(), strict=True)
        values = [old if field.text == printable(old) else field.text for field, old in pairs]
        try:
            self._save(*values)
        except _FAILURES as error:
            self.query_one("#error", Static).update(Text(printable(str(error))))
        else:
            self.dismiss(True)


class ReviewScreen(Screen[None]):
    AUTO_FOCUS = "#code"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        # With priority they are taken in turn, so a "v" typed just after an "r" goes to the form.
        Binding("v", "validate", "Validate", priority=True),
        Binding("e", "edit", "Edit", priority=True),
        Binding("r", "retire", "Retire", priority=True),
        Binding("s", "move(1)", "Skip", priority=True),
        Binding("b", "move(-1)", "Back", priority=True),
        Binding("q", "app.quit", "Quit", priority=True),
        Binding("right", "move(1)", show=False, priority=True),
        Binding("left", "move(-1)", show=False, priority=True),
        Binding("ctrl+c", "app.quit", show=False, priority=True),
    ]

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session = session

    def compose(self) -> ComposeResult:
        yield Static(id="head")
        with Container(id="panes"):
            yield VerticalScroll(Static(), id="decision")
            yield VerticalScroll(Static(), id="code")
        yield Static(id="note")
        yield Footer()

    def on_mount(self) -> None:
        self.query_one("#code").border_subtitle = "↑↓ Scroll  tab Other pane"
        self._attempt(self._show)
        self.set_interval(_POLL_SECONDS, lambda: self._attempt(self.poll))

    def poll(self) -> None:
        if self.is_active and self._session.has_ended():
            self._go(0, "Someone ended this decision while it was on the screen.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        entry = self._session.entry
        is_live = entry is not None and not entry.decision.ending
        return is_live or action not in ("validate", "edit", "retire") or None  # None dims it

    def action_move(self, step: int) -> None:
        self._attempt(lambda: self._go(step))

    def action_validate(self) -> None:
        if self._attempt(self._session.validate):
            self._finish(True)

    def action_edit(self) -> None:
        assert self._session.entry
        decision = self._session.entry.decision
        fields = {"Decision": decision.text, "Why": decision.rationale}
        form = ReviewForm("Edit and validate", fields, self._session.edit)
        self.app.push_screen(form, self._finish)

    def action_retire(self) -> None:
        form = ReviewForm("Retire", {"Why does it no longer hold?": ""}, self._session.retire)
        self.app.push_screen(form, self._finish)

    def _finish(self, is_done: bool | None) -> None:
        if is_done:
            id = self._session.ids[self._session.at]
            self._attempt(lambda: self._go(1, f"{self._session.done[id].capitalize()} {id}."))

    def _attempt(self, action: Callable[[], None]) -> bool:
        try:
            action()
        except _FAILURES as error:
            self._put("#note", Text(printable(str(error)), "bold red"))
            return False
        return True

    def _go(self, step: int, note: str = "") -> None:
        self._session.move(step)
        self._show()
        self._put("#note", Text(note))

    def _show(self) -> None:
        session, entry = self._session, self._session.entry
        decision, code = self.query_one("#decision"), self.query_one("#code")
        for text in self.query("#panes Static").results(Static):
            text.update()  # if git fails below, the last decision must not pass for this one
        places = len(entry.decision.anchors) if entry else 0
        code.display = entry is not None
        code.border_title = f"Code, in {places} places" if places > 1 else "Code"
        decision.border_title = Text(entry.decision.id if entry else "")
        if entry is None:
            self._put("#head", Text("The end of the queue", "bold"))
            self._put("#decision Static", Text(session.summary()))
        else:
            self._put("#head", Text.assemble((self._position(), "bold"), "  ", badges(entry)))
            self._put("#decision Static", card(session.view, entry))
            code.query_one(Static).update(excerpts(session.view, entry.decision))
            code.focus()
        for pane in (decision, code):
            pane.scroll_home(animate=False)
        self.refresh_bindings()

    def _position(self) -> str:
        """Return "3 of 10". Mined decisions count apart, or a short review would look endless."""
        ids, at = self._session.ids, self._session.at
        first = next((at for at, id in enumerate(ids) if id in self._session.mined), len(ids))
        mined = len(ids) - first
        if at >= first:
            return f"{at - first + 1:,} of {mined:,}"
        position = f"{at + 1:,} of {first:,}"
        return f"{position} (then {mined:,} mined)" if mined else position

    def _put(self, selector: str, text: Text) -> None:
        self.query_one(selector, Static).update(text)


class ReviewApp(App[None]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #head, #note { padding: 0 1; }
    #decision, #code { border: round $foreground 30%; padding: 0 1; scrollbar-size-vertical: 1; }
    #decision, #code { border-title-color: $text-muted; border-subtitle-color: $text-muted; }
    #decision:focus, #code:focus { border: round $primary; }
    #decision { height: auto; max-height: 55%; }
    #code { height: 1fr; }
    .-wide #panes { layout: horizontal; }
    .-wide #decision { width: 1fr; height: 1fr; max-height: 100%; }
    .-wide #code { width: 2fr; }
    ReviewForm { align: center bottom; background: transparent; }
    ReviewForm Vertical { height: auto; border: round $accent; padding: 0 1; }
    ReviewForm Vertical { background: $background; }
    ReviewForm Label { color: $text-accent; }
    ReviewForm FormField { height: auto; min-height: 2; max-height: 5; scrollbar-size-vertical: 1; }
    #error { color: $text-error; }
    """

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session = session

    def get_default_screen(self) -> ReviewScreen:
        return ReviewScreen(self._session)
