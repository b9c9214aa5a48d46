"""The `memex note` commands that write: `add`, `edit`, `delete`, `restore` and `relate`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import HERE, Area, Module, NoteId, Repo
from memex_v1.cli._support.projects import indexed_project, user_name
from memex_v1.cli.note import text
from memex_v1.cli.note.reading import say_receipt
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

if TYPE_CHECKING:
    from memex_v1.knowledge.facts.recording import FactRecorder

_TYPES = "working, short_term, episodic, long_term or semantic."
_RELATIONS = "relates_to, depends_on, contradicts, supersedes, derived_from, part_of or caused_by."

Content = Annotated[
    list[str] | None, typer.Argument(metavar="TEXT", help="The note; `-` reads standard input.")
]
File = Annotated[
    Path | None, typer.Option("--file", metavar="PATH", help="Take the text from this file.")
]
Summary = Annotated[
    str | None,
    typer.Option("--summary", metavar="TEXT", help="By default, it is taken from the text."),
]
Importance = Annotated[
    int | None,
    typer.Option("--importance", min=1, max=5, metavar="N", help="A 5 is never archived."),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="May be repeated.")]
Metadata = Annotated[
    str | None, typer.Option("--metadata", metavar="JSON", help="A JSON object to keep with it.")
]
Type = Annotated[str | None, typer.Option("--type", metavar="TYPE", help=_TYPES)]
Force = Annotated[bool, typer.Option("--force", help="Add it even if a fact says much the same.")]
Confirm = Annotated[
    bool, typer.Option("--confirm", help="Say that it still holds for the code as it is.")
]
Relation = Annotated[str, typer.Argument(metavar="RELATION", help=_RELATIONS)]
Other = Annotated[str, typer.Argument(metavar="OTHER", help="A note, decision or problem.")]
Remove = Annotated[bool, typer.Option("--remove", help="Take the relation back.")]


def add(
    content: Content = None,
    file: File = None,
    summary: Summary = None,
    area: Area = None,
    module: Module = None,
    importance: Importance = None,
    tags: Tags = None,
    metadata: Metadata = None,
    type: Type = None,
    force: Force = False,
    repo: Repo = HERE,
) -> None:
    """Add a note. With no text, it is read from a pipe, or written in your editor."""
    from memex_v1.knowledge.answers import receipts
    from memex_v1.knowledge.notes.drafts import NoteDraft

    draft = NoteDraft(None, summary, area, module, importance, _metadata(metadata), tags, type)
    draft.checked()  # before anything is typed into an editor
    is_piped = not (content or file or sys.stdin.isatty())
    given = text.given(["-"] if is_piped else content, file)
    with text.or_edited(given, "") as written, _recording(repo) as recorder:
        receipt = receipts.store(recorder, draft._replace(text=written), force)
        if receipt.opening == receipts.NOT_STORED:
            say_receipt(replace(receipt, closing=""))
            raise MemexError("Edit that one, or add this all the same with --force.")
        say_receipt(receipt)


def edit(
    id: NoteId,
    content: Content = None,
    file: File = None,
    summary: Summary = None,
    area: Area = None,
    module: Module = None,
    importance: Importance = None,
    tags: Tags = None,
    metadata: Metadata = None,
    type: Type = None,
    confirm: Confirm = False,
    repo: Repo = HERE,
) -> None:
    """Change what is given of a note. With nothing given, open its text in your editor."""
    from memex_v1.knowledge.answers import receipts
    from memex_v1.knowledge.model.fact import FactKind
    from memex_v1.knowledge.notes.drafts import NoteDraft

    given = text.given(content, file)
    draft = NoteDraft(given, summary, area, module, importance, _metadata(metadata), tags, type)
    with _recording(repo) as recorder:
        old = recorder.live(id, FactKind.NOTE).text
        if draft != NoteDraft() or confirm:
            if confirm and given is None and draft != NoteDraft():
                draft = draft._replace(text=old)
            say_receipt(receipts.update(recorder, id, draft, restore=False))
            return
    with text.or_edited(None, old) as written, _recording(repo) as recorder:
        if recorder.live(id, FactKind.NOTE).text != old:
            raise MemexError(f"Nothing was recorded: someone changed {id} while you edited it.")
        say_receipt(receipts.update(recorder, id, NoteDraft(written), restore=False))


def delete(id: NoteId, repo: Repo = HERE) -> None:
    """Delete a note, so that `restore` can bring it back."""
    from memex_v1.knowledge.answers import receipts

    with _recording(repo) as recorder:
        say_receipt(receipts.delete(recorder, id))


def restore(id: NoteId, repo: Repo = HERE) -> None:
    """Bring back a note that was deleted, archived or superseded."""
    from memex_v1.knowledge.answers import receipts
    from memex_v1.knowledge.notes.drafts import NoteDraft

    with _recording(repo) as recorder:
        say_receipt(receipts.update(recorder, id, NoteDraft(), restore=True))


def relate(
    id: NoteId, relation: Relation, other: Other, remove: Remove = False, repo: Repo = HERE
) -> None:
    """Link two facts. `supersedes` ends the other."""
    from memex_v1.knowledge.answers import receipts
    from memex_v1.knowledge.model.note import LinkType

    if (link_type := relation.lower().replace("-", "_")) not in tuple(LinkType):
        raise typer.BadParameter(f"{relation!a} is no relation. Give {_RELATIONS}")
    with _recording(repo) as recorder:
        say_receipt(receipts.relate(recorder, id, LinkType(link_type), other, remove))


@contextmanager
def _recording(repo: Path) -> Iterator[FactRecorder]:
    from memex_v1.knowledge.facts.recording import FactRecorder
    from memex_v1.knowledge.model.fact import FactOrigin

    with indexed_project(repo) as project:
        view = project.view()
        with project.recording():
            yield FactRecorder(view, user_name(project), FactOrigin.PERSON)


def _metadata(given: str | None) -> Json | None:
    if given is None:
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(given), dict):
            return value
    raise typer.BadParameter("""--metadata takes a JSON object, such as '{"ticket": "PAY-12"}'.""")
