from typing import Annotated

import typer

Id = Annotated[str, typer.Argument(metavar="ID", help="Such as n-3f2a1c9b0e.")]
Area = Annotated[
    str | None,
    typer.Option("--area", metavar="LABEL", help="A part of the project, such as billing."),
]
Module = Annotated[
    str | None, typer.Option("--module", metavar="PATH", help="A file or folder, from the root.")
]
