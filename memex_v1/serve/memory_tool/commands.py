"""The tool's input. The SDK hands on whatever the model wrote, so it is checked here."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from memex_v1.errors import MemexError

LARGEST = 1_000_000  # bytes of JSON: room for the largest file, however much of it is escaped


class View(BaseModel):
    command: Literal["view"]
    path: str
    view_range: tuple[int, int] | None = None


class Create(BaseModel):
    command: Literal["create"]
    path: str
    file_text: str


class Replace(BaseModel):
    command: Literal["str_replace"]
    path: str
    old_str: str = Field(min_length=1)
    new_str: str | None = None


class Insert(BaseModel):
    command: Literal["insert"]
    path: str
    insert_line: int
    insert_text: str


class Delete(BaseModel):
    command: Literal["delete"]
    path: str


class Rename(BaseModel):
    command: Literal["rename"]
    old_path: str
    new_path: str


Write = Create | Replace | Insert | Delete | Rename
_COMMAND: TypeAdapter[View | Write] = TypeAdapter(
    Annotated[View | Write, Field(discriminator="command")]
)


def parse(request: bytes) -> View | Write:
    if len(request) > LARGEST:
        raise MemexError(f"The request is over {LARGEST:,} bytes. Send less text at a time.")
    try:
        return _COMMAND.validate_json(request.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise MemexError(" ".join(dict.fromkeys(map(_fault, error.errors())))) from error


def _fault(error: ErrorDetails) -> str:
    match error["loc"]:
        case (_, "view_range", *_):
            return "`view_range` must be two line numbers, such as [1, 40] or [41, -1]."
        case (command, field, *_):
            return f"`{field}` of {command}: {error['msg']}."
    cause = f"{error['msg']}. " if error["type"] == "json_invalid" else ""
    return (
        f"{cause}Send a JSON object in UTF-8 whose `command` is view, create, str_replace, insert, "
        "delete or rename."
    )
