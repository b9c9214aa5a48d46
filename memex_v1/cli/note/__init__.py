"""`memex note`: the memory's MCP tools, as commands for people."""

import typer

from memex_v1.cli.note import reading, traces, writing

note = typer.Typer(help="Add, find and edit the notes that all agents share.", no_args_is_help=True)

note.command()(writing.add)
note.command()(reading.search)
note.command("list")(reading.list_)
note.command()(reading.show)
note.command()(writing.edit)
note.command()(writing.delete)
note.command()(writing.restore)
note.command()(writing.relate)
note.command()(traces.traces)
