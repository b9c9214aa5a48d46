"""What is asked of an act that crosses the network. Each is judged alone, and holds up no other."""

from __future__ import annotations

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

_BYTES = 400_000  # of JSON, which the longest note fits in
_NAME = 200  # characters of an id or an author
_PROSE = 2 * MAX_LENGTH  # since masking may lengthen a text


def validate_each(
    given: Iterable[Any], admit: Callable[[Any], FactEvent]
) -> tuple[list[FactEvent], list[RefusedEvent]]:
    acts, refusals = [], []
    for each in given:
        try:
            acts.append(admit(each))
        except MemexError as error:
            refusals.append(RefusedEvent(_label(each, "id"), _label(each, "fact"), str(error)))
    return acts, refusals


def _label(given: Any, name: str) -> str:
    value = given.get(name) if isinstance(given, dict) else None
    return value[:_NAME] if isinstance(value, str) and value[:_NAME].isprintable() else ""


def check_outgoing(given: Any) -> FactEvent:
    try:
        size = len(json.dumps(given, allow_nan=False))
    except (ValueError, RecursionError):
        raise MemexError("It is not plain JSON.") from None
    if size > _BYTES:
        raise MemexError(f"It has {size:,} bytes, and may have {_BYTES:,}.")
    return parse_event(given)


def accept_from_server(given: Any) -> FactEvent:
    """One that was written on the server itself has no stamp yet, and is not ours to send."""
    act = parse_event(given)
    return act._replace(fields={"key": "", **act.fields})


def accept_from_client(given: Any, key: ApiKey, now: float) -> FactEvent:
    """As a server keeps it: in the name of the key that brought it, whatever it says itself."""
    act = check_outgoing(given)
    if objection := _objection(act, now):
        raise MemexError(objection)
    stamp = {"key": key.name, "received": now}
    return act._replace(author=key.author_name(act.author), fields={**act.fields, **stamp})


def _objection(act: FactEvent, now: float) -> str:
    fields, is_statement = act.fields, act.verb == EventType.STATE
    fact = fact_events.fold([act])
    if act.verb not in tuple(EventType) or (is_statement and fact is None):
        return "This server does not know its sort. Upgrade the server's memex."
    if fact and fact.origin.is_file:  # which is shown with no author
        return "Each teammate mines ADRs and comments from their own checkout."
    if fact and fact.origin.is_commit and not re.fullmatch("[0-9a-f]*", fact.source):
        return "The source of what a commit states is that commit's hash."
    # Else a second statement could take the place of the first, or keep it out.
    if act.id != act.fact if is_statement else re.fullmatch(ID_PATTERN, act.id):
        return "A statement has the id of its fact, and no other act has such an id."
    if not (0 < len(act.id) <= _NAME and act.id.isprintable() and len(act.author) <= _NAME):
        return f"Its id and its author may have {_NAME} printable characters each."
    prose = ["rationale", "reason", *["text"] * (fields.get("kind") != FactKind.NOTE)]
    if any(len(fields.get(name, "")) > _PROSE for name in prose):
        return f"Only a note's text may have more than {MAX_LENGTH:,} characters."
    if max(act.time, *(fields.get(name, [0])[0] for name in ("since", "at"))) > now + DAY:
        return "It is dated more than a day ahead. Set the clock of the machine that wrote it."
    return ""
