"""Validate the events that cross the network. Each is judged alone, and holds up no other."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from memex_v1.knowledge.facts.recording import MAX_LENGTH
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.confidence import DAY
from memex_v1.knowledge.model.fact import ID_PATTERN, FactKind
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.storage.api_keys import ApiKey
from memex_v1.knowledge.team.exchange import RefusedEvent
from memex_v1.knowledge.transfer.export_reader import parse_event
from memex_v1.util.errors import MemexError

_MAX_BYTES = 400_000  # of JSON, which the longest note fits in
_MAX_NAME = 200  # characters of an id or an author
_MAX_PROSE = 2 * MAX_LENGTH  # since masking may lengthen a text


def validate_each(
    given: Iterable[Any], validate: Callable[[Any], FactEvent]
) -> tuple[list[FactEvent], list[RefusedEvent]]:
    """Split incoming JSON into the events that `validate` accepts and those that it refuses."""
    events, refusals = [], []
    for each in given:
        try:
            events.append(validate(each))
        except MemexError as error:
            id, fact = _printable_field(each, "id"), _printable_field(each, "fact")
            refusals.append(RefusedEvent(id, fact, str(error)))
    return events, refusals


def _printable_field(given: Any, name: str) -> str:
    value = given.get(name) if isinstance(given, dict) else None
    return value[:_MAX_NAME] if isinstance(value, str) and value[:_MAX_NAME].isprintable() else ""


def check_outgoing(given: Any) -> FactEvent:
    try:
        size = len(json.dumps(given, allow_nan=False))
    except (ValueError, RecursionError):
        raise MemexError("It is not plain JSON.") from None
    if size > _MAX_BYTES:
        raise MemexError(f"It has {size:,} bytes, and may have {_MAX_BYTES:,}.")
    return parse_event(given)


def accept_from_server(given: Any) -> FactEvent:
    """Parse a pulled event. One written on the server gets an empty key, so is not sent back."""
    event = parse_event(given)
    return event._replace(fields={"key": "", **event.fields})


def accept_from_client(given: Any, key: ApiKey, now: float) -> FactEvent:
    """Parse a pushed event, and attribute it to the key that sent it, whatever it claims."""
    event = check_outgoing(given)
    if reason := _refusal_reason(event, now):
        raise MemexError(reason)
    stamp = {"key": key.name, "received": now}
    return event._replace(author=key.author_name(event.author), fields={**event.fields, **stamp})


def _refusal_reason(event: FactEvent, now: float) -> str:
    fields, is_statement = event.fields, event.verb == EventType.STATE
    fact = fact_events.fold([event])
    if event.verb not in tuple(EventType) or (is_statement and fact is None):
        return "This server does not know its sort. Upgrade the server's memex."
    if fact and fact.origin.is_file:  # which is shown with no author
        return "Each teammate mines ADRs and comments from their own checkout."
    if fact and fact.origin.is_commit and not re.fullmatch("[0-9a-f]*", fact.source):
        return "The source of what a commit states is that commit's hash."
    # Otherwise a second statement could take the place of the first, or keep it out.
    if event.id != event.fact if is_statement else re.fullmatch(ID_PATTERN, event.id):
        return "A statement has the id of its fact, and no other act has such an id."
    is_too_long = max(len(event.id), len(event.author)) > _MAX_NAME
    if is_too_long or not (event.id and event.id.isprintable()):
        return f"Its id and its author may have {_MAX_NAME} printable characters each."
    is_note = fields.get("kind") == FactKind.NOTE
    prose = ["rationale", "reason"] if is_note else ["rationale", "reason", "text"]
    if any(len(fields.get(name, "")) > _MAX_PROSE for name in prose):
        return f"Only a note's text may have more than {MAX_LENGTH:,} characters."
    if max(event.time, *(fields.get(name, [0])[0] for name in ("since", "at"))) > now + DAY:
        return "It is dated more than a day ahead. Set the clock of the machine that wrote it."
    return ""
