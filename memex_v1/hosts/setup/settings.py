"""A host's JSON settings file, and memex's entries in it.

Hosts share one shape: `hooks` maps each event to a list of groups, and a group has a matcher and
a list of handlers. Codex trusts a handler by its position, so nothing is ever put before another.
"""

from __future__ import annotations

import codecs
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from memex_v1.errors import MemexError
from memex_v1.hosts.entry import Json, has_marker, is_ours
from memex_v1.hosts.setup import splice
from memex_v1.hosts.setup.files import read


class Encoding(NamedTuple):
    title: str
    codec: str
    bom: bytes = b""

    @property
    def errors(self) -> str:
        """The handler that carries bytes that are not text through unchanged."""
        return "surrogateescape" if self.codec == "utf-8" else "surrogatepass"


UTF8 = Encoding("UTF-8", "utf-8")
UTF8_BOM = Encoding("UTF-8 with a byte-order mark", "utf-8", codecs.BOM_UTF8)
UTF16 = Encoding("UTF-16", "utf-16-le", codecs.BOM_UTF16_LE)
UTF16_BE = Encoding("big-endian UTF-16", "utf-16-be", codecs.BOM_UTF16_BE)


def encoding_of(content: bytes) -> Encoding:
    return next(e for e in (UTF8_BOM, UTF16, UTF16_BE, UTF8) if content.startswith(e.bom))


class Entry(NamedTuple):
    """One of memex's handlers, and where it stands."""

    event: str
    group_index: int
    handler_index: int
    group: Json

    @property
    def handler(self) -> Json:
        handler: Json = self.group["hooks"][self.handler_index]
        return handler

    def is_as(self, wanted: Json) -> bool:
        """Whether it does the wanted group's job. Its owner may tune the timeout."""
        return (
            self.group.get("matcher") == wanted.get("matcher")
            and all(self.handler.get(key) == wanted["hooks"][0][key] for key in ("type", "command"))
            and "timeout" in self.handler
            and not self.handler.get("async")  # which could not deny
        )


@dataclass(frozen=True)
class Settings:
    path: Path
    text: str
    encoding: Encoding

    @classmethod
    def load(cls, path: Path) -> Settings:
        return cls.parse(path, read(path))

    @classmethod
    def parse(cls, path: Path, content: bytes | None) -> Settings:
        """Missing and blank files hold no settings. Malformed ones are refused."""
        content = content or b""
        encoding = encoding_of(content)
        try:
            text = content.removeprefix(encoding.bom).decode(encoding.codec, encoding.errors)
            settings = cls(path, text if text.strip() else "{}" + (text or "\n"), encoding)
            problem = _misshapen(settings.data)
        except json.JSONDecodeError as error:
            problem = _explain(error)
        except UnicodeError:
            problem = f"it starts as {encoding.title} and does not go on so"
        except (RecursionError, ValueError):
            problem = "a value is too deeply nested or too long"
        if problem:
            raise MemexError(
                f"{path} is malformed: {problem}. memex left it as it is. "
                "Mend the file or move it away, then run the command again."
            )
        return settings

    @property
    def content(self) -> bytes:
        return self.encoding.bom + self.text.encode(self.encoding.codec, self.encoding.errors)

    @cached_property
    def data(self) -> Json:
        data: Json = json.loads(self.text)
        return data

    @property
    def hooks(self) -> Json:
        hooks: Json = self.data.get("hooks", {})
        return hooks

    def entries(self) -> list[Entry]:
        return list(_entries(self.hooks))

    def with_hooks(self, wanted: Mapping[str, Json]) -> Settings:
        """With exactly the wanted entries. Those that are right already stay where they are."""
        settings = self
        for event, group in wanted.items():
            settings = settings._with_hook(event, group)
        for entry in reversed(settings.entries()):
            if entry.event not in wanted:
                settings = settings._without(entry)._tidied(entry.event, self)
        return settings

    def without_hooks(self, original: Settings) -> Settings:
        """Without memex's entries, or the lists that only they needed and `original` lacks."""
        settings = self
        for entry in reversed(self.entries()):
            settings = settings._without(entry)._tidied(entry.event, original)
        return settings

    def _with_hook(self, event: str, group: Json) -> Settings:
        if "hooks" not in self.data:
            return self._edited(splice.append(self.text, [], {event: [group]}, key="hooks"))
        if event not in self.hooks:
            return self._edited(splice.append(self.text, ["hooks"], [group], key=event))
        match [entry for entry in self.entries() if entry.event == event]:
            case []:
                return self._edited(splice.append(self.text, ["hooks", event], group))
            case [entry] if entry.is_as(group):
                return self
            case [entry] if len(entry.group["hooks"]) == 1:
                place: splice.Place = ["hooks", event, entry.group_index]
                return self._edited(splice.replace(self.text, place, group))
            case entries:
                return self._without(entries[-1])._with_hook(event, group)

    def _without(self, entry: Entry) -> Settings:
        place: list[str | int] = ["hooks", entry.event, entry.group_index]
        if len(self.hooks[entry.event][entry.group_index]["hooks"]) > 1:
            place += ["hooks", entry.handler_index]
        return self._edited(splice.remove(self.text, place))

    def _tidied(self, event: str, original: Settings) -> Settings:
        settings = self
        if not settings.hooks[event] and original.hooks.get(event) != []:
            settings = settings._without_key("hooks", event)
        if not settings.hooks and "hooks" not in original.data:
            settings = settings._without_key("hooks")
        return settings

    def _without_key(self, *place: str) -> Settings:
        if splice.count(self.text, place) > 1:  # its duplicate would come into force
            return self
        return self._edited(splice.remove(self.text, place))

    def _edited(self, text: str) -> Settings:
        return replace(self, text=text)


def mentions_memex(path: Path) -> bool:
    """Whether a file, which may be malformed, seems to hold an entry of memex's."""
    try:
        content = read(path) or b""
    except MemexError:
        return False
    return has_marker(content.decode(encoding_of(content).codec, "replace"))


def _entries(hooks: Json) -> Iterator[Entry]:
    for event, groups in hooks.items():
        for group_index, group in enumerate(_listed(groups)):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for handler_index, handler in enumerate(_listed(handlers)):
                if is_ours(handler):
                    yield Entry(event, group_index, handler_index, group)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _misshapen(data: object) -> str | None:
    if not isinstance(data, dict):
        return "it should hold one JSON object"
    if not isinstance(hooks := data.get("hooks", {}), dict):
        return '"hooks" should be an object'
    # Other keys are left to their owners: hosts keep switches and notes beside the events.
    odd = (name for name in hooks if name[:1].isupper() and not isinstance(hooks[name], list))
    return next((f'"hooks.{event}" should be a list' for event in odd), None)


def _explain(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if "\0" in error.doc[:4]:
        return "it is not UTF-8, nor UTF-16 with a byte-order mark"
    if after.startswith(("//", "/*", "#")):
        cause = "JSON allows no comments"
    elif before.endswith(",") and after.startswith(("}", "]")):
        cause = "JSON allows no comma before a closing bracket"
    else:
        cause = error.msg.removesuffix(" at")
    return f"{cause} (line {error.lineno}, column {error.colno})"
