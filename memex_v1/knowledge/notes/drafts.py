"""Check and clean the fields of a note as a caller gives them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NewType

from memex_v1.code import quoting, secrets
from memex_v1.knowledge.facts.recording import clean, refusal
from memex_v1.knowledge.model.note import NoteType
from memex_v1.knowledge.notes import prose

CONTENT_BYTES = 100 * 1024
_METADATA_BYTES = 8 * 1024
_SUMMARY, _MODULE, _LABEL, _TAGS = 600, 300, 80, 20

Checked = NewType("Checked", Mapping[str, Any])  # the fields that are given, without secrets


class NoteDraft(NamedTuple):
    """A note's fields as given. None leaves a field to memex, or as it is."""

    text: str | None = None
    summary: str | None = None
    area: str | None = None
    topic: str | None = None
    importance: int | None = None
    metadata: Mapping[str, Any] | None = None
    tags: Sequence[str] | None = None
    type: str | None = None

    def checked(self) -> Checked:
        given = self._asdict().items()
        return Checked({name: _CHECKS[name](value) for name, value in given if value is not None})


def _content(text: str) -> str:
    if (size := len(text.encode(errors="replace"))) > CONTENT_BYTES:
        raise refusal(
            f"the content has {size:,} bytes, and may have {CONTENT_BYTES:,}. Split it into "
            "several notes, or name the file that has the detail."
        )
    text = clean("content", text, longest=CONTENT_BYTES)
    if objection := prose.objection(text):
        raise refusal(f"{objection}. Say what was learned, about what, and why it matters.")
    return text


def _line(field: str, text: str, longest: int) -> str:
    return " ".join(clean(field, text, longest=longest).split())


def _importance(number: int) -> int:
    if number not in range(1, 6):
        raise refusal(f"the importance is {number}. Give 1 (least) to 5 (never archived).")
    return number


def _type(text: str) -> str:
    if (name := text.strip().lower().replace("-", "_")) not in tuple(NoteType):
        raise refusal(f"{quoting.name(text)} is no type. Give one of {', '.join(NoteType)}.")
    return name


def _tags(given: Sequence[str]) -> list[str]:
    tags = (_line("tag", tag, _LABEL) for each in given for tag in each.split(","))
    distinct = list({tag.casefold(): tag for tag in tags if tag}.values())
    if len(distinct) > _TAGS:
        raise refusal(f"there are {len(distinct):,} tags, and there may be {_TAGS}.")
    return distinct


def _metadata(given: Mapping[str, Any]) -> Any:
    try:
        text = json.dumps(given, allow_nan=False, ensure_ascii=False)
        if len(text.encode(errors="replace")) <= _METADATA_BYTES:
            return secrets.redact_json(given)
    except (ValueError, RecursionError) as error:
        raise refusal(f"the metadata is not plain JSON ({error}).") from error
    raise refusal(f"the metadata is over {_METADATA_BYTES:,} bytes. Put long text in the content.")


_CHECKS: dict[str, Any] = {
    "text": _content,
    "summary": lambda text: _line("summary", text, _SUMMARY),
    "area": lambda text: _line("area", text, _LABEL),
    "topic": lambda text: _line("module", text, _MODULE),
    "importance": _importance,
    "metadata": _metadata,
    "tags": _tags,
    "type": _type,
}
