"""Read an export: validate each line, and mask its secrets."""

import io
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from memex_v1.code import quoting, secrets
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import Fact, FactKind, FactOrigin, Instant
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.storage.scrubbing import scrubbed_row
from memex_v1.knowledge.transfer import export_schema, meta_rules
from memex_v1.knowledge.transfer.exporting import FORMAT
from memex_v1.repo.identity import check_id
from memex_v1.util.errors import MemexError

_FIX_LINE = "Correct or delete that line."
_AGAIN = "Export again, or copy the whole file."
_NOT_AN_EXPORT = (
    f'an export starts with {{"type":"memex","format":{FORMAT}}} on a line of its own, and this '
    "does not. Give what `memex export` wrote. For a backup, use `memex restore`."
)
_NOT_PROSE = {"anchors", "old", "new", "link", "since", "at", "kind", "origin", "digest"}
_ANY_FACT = fact_events.statement(
    Fact("", FactKind.NOTE, FactOrigin.AGENT, "text", "", Instant(0), 0)
)


class ExportLine(NamedTuple):
    number: int
    type: str
    fields: dict[str, Any]
    had_secret: bool = False


class BadLine(MemexError):
    def __init__(self, number: int, cause: str) -> None:
        super().__init__(f"Nothing was imported. Line {number:,}: {cause}")


class _Invalid(MemexError):
    """A value does not fit its schema. The message names the cause, and no fix."""


def read(file: io.BufferedReader | io.BufferedRandom) -> Iterator[ExportLine]:
    """Yield the checked lines, without headers and ends. Exports may be concatenated."""
    last, number, format = "end", 0, FORMAT
    for number, text in _texts(file):
        try:
            type, fields = _parsed(text, is_first=last == "end")
            _check_order(last, type)
            last = type
            if type == "memex":
                format = fields["format"]
            elif type != "end":
                _check(type, fields)
                masked = _masked(type, fields)
                if kept := (scrubbed_row(type, masked) if format == 1 else masked):
                    yield ExportLine(number, type, kept, masked != fields)
        except _Invalid as error:
            raise BadLine(number, f"{error} {_FIX_LINE}") from None
        except MemexError as error:
            raise BadLine(number, str(error)) from None
        except RecursionError:
            raise BadLine(number, f"it is nested too deeply. {_FIX_LINE}") from None
    if not number:
        raise MemexError(
            "Nothing was imported: the input is empty. Give what `memex export` wrote."
        )
    if last != "end":
        raise BadLine(number, f"the export is cut short here, with no end line. {_AGAIN}")


def parse_event(fields: Any) -> FactEvent:
    """Check and mask an event that comes from the network, as if it were in an export."""
    try:
        _check("act", fields)
        return FactEvent(**_masked("act", fields))
    except RecursionError:
        raise MemexError("act.fields: it is nested too deeply.") from None


def _texts(file: io.BufferedReader | io.BufferedRandom) -> Iterator[tuple[int, str]]:
    encoding, number = json.detect_encoding(file.peek(4)[:4]), 0
    try:
        for number, text in enumerate(io.TextIOWrapper(file, encoding, "surrogateescape"), 1):
            if text := text.strip().removeprefix("\ufeff"):  # each of joined files may have one
                yield number, text
    except UnicodeError:
        raise BadLine(number + 1, f"the text breaks off here or soon after. {_AGAIN}") from None


def _parsed(text: str, is_first: bool) -> tuple[str, dict[str, Any]]:
    try:
        fields = json.loads(text.encode())
    except UnicodeError:
        fix = "it is not valid UTF-8. Save the file as UTF-8."
        raise MemexError(_NOT_AN_EXPORT if is_first else fix) from None
    except ValueError as error:
        cause = f"it is not JSON ({str(error).replace('line 1 ', '').partition(' (')[0]})."
        fix = f"{cause} Correct it; or if the file was cut short there, export again."
        raise MemexError(_NOT_AN_EXPORT if is_first else fix) from None
    type = fields.pop("type", None) if isinstance(fields, dict) else None
    if is_first and type != "memex":
        raise MemexError(_NOT_AN_EXPORT)
    if type not in export_schema.TYPES:
        raise MemexError(f'it needs a "type", one of {", ".join(export_schema.TYPES)}. {_FIX_LINE}')
    if type == "memex" and (format := fields.get("format")) not in range(1, FORMAT + 1):
        raise MemexError(
            f"its format is {quoting.name(json.dumps(format))}, and this memex reads up to "
            f"{FORMAT}. If a newer memex wrote it, upgrade this one."
        )
    return type, fields


def _check_order(last: str, type: str) -> None:
    if type == "memex" and last != "end":
        raise MemexError(f"an export begins before the last one has ended. {_AGAIN}")
    if last == "memex" and type not in ("project", "end"):
        raise MemexError('it belongs to no project. Put {"type":"project","id":"ID"} before it.')


def _check(type: str, fields: dict[str, Any]) -> None:
    _validate(export_schema.of_line(type), fields, type)
    if type == "project":
        check_id(fields["id"])
    elif type == "mark":
        _validate(export_schema.of_meta(fields["key"]), fields["value"], "mark.value")
    elif type == "act" and fields["verb"] in tuple(EventType):
        _validate(export_schema.FIELDS, fields["fields"], "act.fields")
        try:
            fact_events.fold([_ANY_FACT._replace(time=-1), FactEvent(**fields)])
        except KeyError as error:
            raise _Invalid(f"act.fields: {fields['verb']} needs {error}.") from None


def _validate(schema: TypeAdapter[Any], value: object, name: str) -> None:
    try:
        schema.validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]  # its value is not shown, since it may be a secret
        where = quoting.name(".".join([name, *map(str, first["loc"])]))
        raise _Invalid(f"{where}: {first['msg']}.") from None


def _masked(type: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Mask the secrets in a line. What memex wrote is masked already, and stays as it is."""
    match type:
        case "act":
            own = fields["fields"]
            said = {key: v if key in _NOT_PROSE else _redact(v) for key, v in own.items()}
            return fields | {"fields": said, "author": _redact(fields["author"])}
        case "mark" if fields["key"].startswith((meta_rules.SCRATCH, "explained")):
            return fields | {"value": _redact(fields["value"])}
        case "commit":
            return fields | {"subject": _redact(fields["subject"])}
        case "node":
            return fields | {"signature": _redact(fields["signature"], code=True)}
    return fields


def _redact(value: Any, code: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            key: secrets.redact_json(each) if key == "metadata" else _redact(each, code)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_redact(each, code) for each in value]
    if not isinstance(value, str):
        return value
    text = value.encode(errors="replace").decode()
    hidden = secrets.redact(text, code=code)
    return text if hidden == secrets.strip_hashes(text) else hidden  # a signature keeps its hashes
