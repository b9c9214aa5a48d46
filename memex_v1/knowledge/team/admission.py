"""What is asked of an act that crosses the network. Each is judged alone, and holds up no other."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from memex_v1.errors import MemexError
from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.confidence import DAY
from memex_v1.knowledge.facts.model import ID_PATTERN, Act, Kind, Verb
from memex_v1.knowledge.facts.recording import LONGEST
from memex_v1.knowledge.team.exchange import Refusal
from memex_v1.knowledge.team.keys import Key
from memex_v1.knowledge.transfer.lines import act_of

_BYTES = 400_000  # of JSON, which the longest note fits in
_NAME = 200  # characters of an id or an author
_PROSE = 2 * LONGEST  # since masking may lengthen a text


def sorted_out(
    given: Iterable[Any], admit: Callable[[Any], Act]
) -> tuple[list[Act], list[Refusal]]:
    acts, refusals = [], []
    for each in given:
        try:
            acts.append(admit(each))
        except MemexError as error:
            refusals.append(Refusal(_label(each, "id"), _label(each, "fact"), str(error)))
    return acts, refusals


def _label(given: Any, name: str) -> str:
    value = given.get(name) if isinstance(given, dict) else None
    return value[:_NAME] if isinstance(value, str) and value[:_NAME].isprintable() else ""


def sendable(given: Any) -> Act:
    try:
        size = len(json.dumps(given, allow_nan=False))
    except (ValueError, RecursionError):
        raise MemexError("It is not plain JSON.") from None
    if size > _BYTES:
        raise MemexError(f"It has {size:,} bytes, and may have {_BYTES:,}.")
    return act_of(given)


def from_a_server(given: Any) -> Act:
    """One that was written on the server itself has no stamp yet, and is not ours to send."""
    act = act_of(given)
    return act._replace(fields={"key": "", **act.fields})


def stamped(given: Any, key: Key, now: float) -> Act:
    """As a server keeps it: in the name of the key that brought it, whatever it says itself."""
    act = sendable(given)
    if objection := _objection(act, now):
        raise MemexError(objection)
    stamp = {"key": key.name, "received": now}
    return act._replace(author=key.signed(act.author), fields={**act.fields, **stamp})


def _objection(act: Act, now: float) -> str:
    fields, is_statement = act.fields, act.verb == Verb.STATE
    fact = model.fold([act])
    if act.verb not in tuple(Verb) or (is_statement and fact is None):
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
    prose = ["rationale", "reason", *["text"] * (fields.get("kind") != Kind.NOTE)]
    if any(len(fields.get(name, "")) > _PROSE for name in prose):
        return f"Only a note's text may have more than {LONGEST:,} characters."
    if max(act.time, *(fields.get(name, [0])[0] for name in ("since", "at"))) > now + DAY:
        return "It is dated more than a day ahead. Set the clock of the machine that wrote it."
    return ""
