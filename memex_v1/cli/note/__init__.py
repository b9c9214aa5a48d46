"""`memex note`: what the memory's tools do, for people."""

import typer

from memex_v1.cli.note import reading, traces, writing

note = typer.Typer(
    name="note",
    help="Add, find and edit the notes that all agents share.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)

note.command()(writing.add)
note.command()(reading.search)
note.command("list")(reading.list_)
note.command()(reading.show)
note.command()(writing.edit)
note.command()(writing.delete)
note.command()(writing.restore)
note.command()(writing.relate)
note.command()(traces.traces)
