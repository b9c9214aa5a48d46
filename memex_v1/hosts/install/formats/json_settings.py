"""A host's JSON settings file, and memex's entries in it.

Hosts share one shape: `hooks` maps each event to a list of groups, and a group has a matcher and
a list of handlers. Codex trusts a handler by its position, so nothing is ever put before another.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from memex_v1.hosts.common.parsing import as_list, as_table, table_in
from memex_v1.hosts.common.settings import blank_comments, shape_problem
from memex_v1.hosts.install.entry import Groups, is_ours
from memex_v1.hosts.install.formats import json_splice
from memex_v1.hosts.install.formats.document import TableDocument, malformed, newline_of
from memex_v1.util.json_types import Json


class HookEntry(NamedTuple):
    """One of memex's handlers, and where it stands."""

    event: str
    group_index: int
    handler_index: int
    group: Json

    @property
    def handler(self) -> Json:
        return as_table(self.group["hooks"][self.handler_index])

    def matches(self, wanted: Json) -> bool:
        """Whether the entry does the wanted group's job. Its owner may tune the timeout."""
        return (
            self.group.get("matcher") == wanted.get("matcher")
            and all(self.handler.get(key) == wanted["hooks"][0][key] for key in ("type", "command"))
            and "timeout" in self.handler
            and not self.handler.get("async")  # which could not deny
        )


class JsonSettings(TableDocument):
    @property
    def hooks(self) -> Json:
        return table_in(self.data, "hooks")

    def entries(self) -> list[HookEntry]:
        return [
            HookEntry(event, group_index, handler_index, group)
            for event, groups in self.hooks.items()
            for group_index, group in enumerate(as_list(groups))
            if isinstance(group, dict)
            for handler_index, handler in enumerate(as_list(group.get("hooks")))
            if is_ours(handler)
        ]

    def with_hooks(self, wanted: Groups) -> Self:
        """Make memex's entries exactly the wanted ones. Those that are right stay in place."""
        settings = self
        for event, groups in wanted.items():
            settings = settings._with_groups(event, groups)
        for entry in reversed(settings.entries()):
            if entry.event not in wanted:
                settings = settings._without(entry)._tidied(entry.event, self)
        return settings

    def without_hooks(self, original: Self) -> Self:
        """Remove memex's entries, and the lists that only they needed and `original` lacks."""
        settings = self
        for entry in reversed(self.entries()):
            settings = settings._without(entry)._tidied(entry.event, original)
        return settings

    def with_member(self, table: str, name: str, value: Json) -> Self:
        if table not in self.data:
            return self._edited(json_splice.append(self.text, [], {name: value}, key=table))
        return self._edited(json_splice.append(self.text, [table], value, key=name))

    def without_member(self, table: str, name: str, original: Self) -> Self:
        return self._edited(json_splice.remove(self.text, [table, name]))._pruned(table, original)

    def with_item(self, key: str, item: str) -> Self:
        """Add an item to a top-level list, which is made if need be."""
        if key not in self.data:
            return self._edited(json_splice.append(self.text, [], [item], key=key))
        if not isinstance(items := self.data[key], list):
            raise malformed(self.path, f'"{key}" should be a list')
        return self if item in items else self._edited(json_splice.append(self.text, [key], item))

    def without_item(self, key: str, item: str, original: Self) -> Self:
        """Remove an item from a top-level list, unless `original` has it too."""
        if item not in as_list(self.at(key)) or item in as_list(original.at(key)):
            return self
        rest = self._edited(json_splice.remove(self.text, [key, self.data[key].index(item)]))
        return rest._pruned(key, original)

    def _with_groups(self, event: str, groups: Sequence[Json]) -> Self:
        """Make an event's entries the wanted ones, by one edit at a time."""
        missing, unwanted = list(groups), []
        for entry in self.entries():
            if entry.event != event:
                continue
            if group := next(filter(entry.matches, missing), None):
                missing.remove(group)
            else:
                unwanted.append(entry)
        if missing and unwanted and len(unwanted[0].group["hooks"]) == 1:
            place = "hooks", event, unwanted[0].group_index
            settings = self._edited(json_splice.replace(self.text, place, missing[0]))
        elif unwanted:
            settings = self._without(unwanted[-1])
        elif missing:
            settings = self._appended(event, missing[0])
        else:
            return self
        return settings._with_groups(event, groups)

    def _appended(self, event: str, group: Json) -> Self:
        if "hooks" not in self.data:
            return self._edited(json_splice.append(self.text, [], {event: [group]}, key="hooks"))
        if event not in self.hooks:
            return self._edited(json_splice.append(self.text, ["hooks"], [group], key=event))
        return self._edited(json_splice.append(self.text, ["hooks", event], group))

    def _without(self, entry: HookEntry) -> Self:
        place: list[str | int] = ["hooks", entry.event, entry.group_index]
        if len(self.hooks[entry.event][entry.group_index]["hooks"]) > 1:
            place += ["hooks", entry.handler_index]
        return self._edited(json_splice.remove(self.text, place))

    def _tidied(self, event: str, original: Self) -> Self:
        settings = self
        if not settings.hooks[event] and original.hooks.get(event) != []:
            settings = settings._without_key("hooks", event)
        return settings._pruned("hooks", original)

    def _pruned(self, key: str, original: Self) -> Self:
        return self if self.data[key] or key in original.data else self._without_key(key)

    def _without_key(self, *place: str) -> Self:
        has_duplicate = json_splice.count(self.text, place) > 1  # which would come into force
        if has_duplicate or json_splice.has_comment(self.text, place):
            return self
        return self._edited(json_splice.remove(self.text, place))

    def _load(self) -> Any:
        return json.loads(self.text)

    def _validated(self) -> Self:
        settings = self if self.text.strip() else self._edited("{}" + (self.text or "\n"))
        try:
            problem = shape_problem(settings.data)
        except json.JSONDecodeError as error:
            problem = _explain(error)
        if problem:
            raise malformed(self.path, problem)
        return settings


class JsoncSettings(JsonSettings):
    """The JSON settings of a host that allows `//` and `/* */` comments."""

    def _load(self) -> Any:
        return json.loads(blank_comments(self.text))

    def _validated(self) -> Self:
        if self.text.strip() and not blank_comments(self.text).strip():  # nothing but comments
            return self._edited(f"{{}}{newline_of(self.text)}{self.text}")
        return super()._validated()


def _explain(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        cause = "JSON allows no comments"
    elif before.endswith(",") and after.startswith(("}", "]")):
        cause = "JSON allows no comma before a closing bracket"
    else:
        cause = error.msg.removesuffix(" at")
    return f"{cause} (line {error.lineno}, column {error.colno})"
