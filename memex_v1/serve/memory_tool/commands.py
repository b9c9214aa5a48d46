"""Parse and check the tool's input, since the SDK hands on whatever the model wrote."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from memex_v1.util.errors import MemexError

MAX_REQUEST = 1_000_000  # bytes of JSON: room for the largest file, however much of it is escaped
TOO_LARGE = f"The request is over {MAX_REQUEST:,} bytes. Send less text at a time."


class ViewCommand(BaseModel):
    command: Literal["view"]
    path: str
    view_range: tuple[int, int] | None = None


class CreateCommand(BaseModel):
    command: Literal["create"]
    path: str
    file_text: str


class ReplaceCommand(BaseModel):
    command: Literal["str_replace"]
    path: str
    old_str: str = Field(min_length=1)
    new_str: str | None = None


class InsertCommand(BaseModel):
    command: Literal["insert"]
    path: str
    insert_line: int
    insert_text: str


class DeleteCommand(BaseModel):
    command: Literal["delete"]
    path: str


class RenameCommand(BaseModel):
    command: Literal["rename"]
    old_path: str
    new_path: str


WriteCommand = CreateCommand | ReplaceCommand | InsertCommand | DeleteCommand | RenameCommand
_COMMAND: TypeAdapter[ViewCommand | WriteCommand] = TypeAdapter(
    Annotated[ViewCommand | WriteCommand, Field(discriminator="command")]
)


def parse(request: bytes) -> ViewCommand | WriteCommand:
    if len(request) > MAX_REQUEST:
        raise MemexError(TOO_LARGE)
    try:
        return _COMMAND.validate_json(request.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise MemexError(" ".join(dict.fromkeys(map(_describe_error, error.errors())))) from error


def _describe_error(error: ErrorDetails) -> str:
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
