"""The schema of each line of an export. The format is public: nothing here changes its meaning."""

from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, StrictBool, TypeAdapter, with_config
from typing_extensions import TypedDict

from memex_v1.knowledge.mining import distill_log
from memex_v1.knowledge.model.fact import ID_PATTERN, SEVERITIES
from memex_v1.knowledge.model.meta_keys import MINED_KEY, MOVED_KEY, RENAMES_KEY, REVIEWED_KEY
from memex_v1.knowledge.transfer.meta_rules import FORCED, SCRATCH

# With a length to check, pydantic also refuses what is not valid Unicode, as a store would.
Text = Annotated[str, Field(strict=True, min_length=0)]
Prose = Annotated[str, Field(strict=True)]  # whose invalid Unicode is replaced as it is masked
Id = Annotated[str, Field(strict=True, pattern=f"^{ID_PATTERN}$")]
IdOrNone = Annotated[str, Field(strict=True, pattern=f"^({ID_PATTERN})?$")]
Word = Annotated[str, Field(strict=True, pattern=r"^\w*$")]  # an answer shows it without quotes
Hash = Word  # git may be asked about it
Count = Annotated[int, Field(strict=True, ge=0, lt=2**53)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Time = Annotated[Number, Field(ge=0, lt=250_000_000_000)]  # in seconds; a calendar ends soon after
Day = Annotated[Text, Field(pattern=r"^\d{4}-\d\d-\d\d$"), AfterValidator(date.fromisoformat)]
_NAME = r"(\.*[^./\\\x00-\x1f]|\.\.\.)[^/\\\x00-\x1f]*"
ScratchPath = Annotated[str, Field(strict=True, max_length=300, pattern=f"^{_NAME}(/{_NAME})*$")]
Place = tuple[Text, Text]
Instant = tuple[Time, Hash]


def _object(fields: Mapping[str, Any], *, is_open: bool = False) -> Any:
    """Build an object's schema. An open one may lack any of these fields, and have others."""
    schema = TypedDict("Object", fields, total=not is_open)  # type: ignore[misc]
    return with_config(ConfigDict(extra="allow" if is_open else "forbid"))(schema)


def _texts(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), Text)


_TIMES = {
    "valid_from": Number,
    "valid_to": Number | None,
    "recorded_from": Time,
    "recorded_to": Time | None,
}
_LINES: dict[str, dict[str, Any]] = {
    "memex": {"format": Count},
    "project": {"id": Text},
    "act": _texts("id verb author") | {"fact": Id, "time": Time, "fields": dict[str, Any]},
    "access": {"fact": Id, "times": Count, "last": Time},
    "usage": _texts("tool client") | {"day": Day, "calls": Count, "tokens": Count, "saved": Count},
    "mark": {"key": Text, "value": Any},
    "step": _texts("keeper recipe") | {"commit": Hash, "finished": StrictBool} | _TIMES,
    "commit": _texts("author subject") | {"id": Hash, "paths": list[Text]} | _TIMES,
    "module": _texts("path version language")
    | {"size": Count, "lines": dict[Text, tuple[Count, Count]]}
    | _TIMES,
    "node": _texts("path name kind signature version terms") | _TIMES,
    "edge": _texts("relation path name to_path to_name") | _TIMES,
    "end": {},
}

_NOTE = {
    "type": Word,
    "area": Text,
    "summary": Prose,
    "importance": Annotated[int, Field(strict=True, ge=1, le=5)],
    "tags": list[Text],
    "metadata": dict[str, Any],
}
_ANCHOR = _texts("path name version shape file") | {"later": list[Place]}
# A key means the same under every verb. Which ones a verb needs is found by folding the event.
_FIELDS = _texts("kind origin topic source how digest key") | {
    **dict.fromkeys(["supersedes", "successor"], IdOrNone),
    **dict.fromkeys(["text", "rationale", "reason"], Prose),
    "severity": Literal[SEVERITIES],
    "mark": Word,
    "received": Time,
    "inherited": StrictBool,
    "since": Instant,
    "at": Instant,
    "old": Place,
    "new": Place,
    "anchors": list[_object(_ANCHOR, is_open=True)],  # type: ignore[misc]
    "link": tuple[Word, Id, StrictBool],
    "note": _object(_NOTE, is_open=True),
    "to": _object(_NOTE | {"text": Prose, "topic": Text}, is_open=True),
}

_CLUSTERS = _texts("method commit recipe") | {
    "time": Number,
    "issued": Count,
    "parents": dict[Text, Text],
    "homes": dict[Text, Text],
    "weights": dict[Text, Count],
}
_META = {  # by the first word of the key
    MOVED_KEY: Time,
    FORCED: Time,
    REVIEWED_KEY: Time,
    MINED_KEY: tuple[Hash, Text],
    RENAMES_KEY: dict[Text, Text],
    SCRATCH: dict[ScratchPath, Prose],
    "gone": list[Place],
    "explained": tuple[Text, Text, Prose],
    distill_log.META_KEY: tuple[Hash, dict[Text, tuple[Hash, list[Id], Count, Number]]],
}

TYPES = tuple(_LINES)
FIELDS: TypeAdapter[Any] = TypeAdapter(_object(_FIELDS, is_open=True))


@cache
def of_line(type: str) -> TypeAdapter[Any]:
    return TypeAdapter(_object(_LINES[type]))


def of_meta(key: str) -> TypeAdapter[Any]:
    """Return the schema of a metadata value. A key that this memex does not read takes any."""
    whole = {"clusters": _object(_CLUSTERS), "clusters digest": Text}
    return TypeAdapter(whole.get(key) or _META.get(key.partition(" ")[0], Any))
