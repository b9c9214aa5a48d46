"""The parts that memex adds to a settings file, and the one change that adds or removes them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from memex_v1.hosts.common.parsing import as_list
from memex_v1.hosts.install import entry, files
from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.hosts.install.changes import FileChange
from memex_v1.hosts.install.entry import SERVER, Groups
from memex_v1.hosts.install.formats.document import TableDocument, malformed, mentions_memex
from memex_v1.hosts.install.formats.json_settings import JsoncSettings, JsonSettings
from memex_v1.hosts.install.formats.toml_settings import TomlSettings
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

D = TypeVar("D", bound=TableDocument)


class SettingsPart(Protocol[D]):
    """Something that memex adds to a settings file, and can remove again."""

    @property
    def title(self) -> str: ...

    def is_in(self, document: D) -> bool:
        """Whether the document has this part, and so is known to have been touched by memex."""

    def added(self, document: D) -> D: ...

    def removed(self, document: D, original: D) -> D: ...


@dataclass(frozen=True)
class HooksPart:
    groups: Groups
    title = "memex's hooks"

    def is_in(self, document: JsonSettings) -> bool:
        return bool(document.entries())

    def added(self, document: JsonSettings) -> JsonSettings:
        return document.with_hooks(self.groups)

    def removed(self, document: JsonSettings, original: JsonSettings) -> JsonSettings:
        return document.without_hooks(original)


@dataclass(frozen=True)
class ServerPart:
    table: str
    wanted: Json
    title = "memex's MCP server"

    def found(self, document: TableDocument) -> object:
        """Get the server that has memex's name, even if it is someone else's."""
        if not isinstance(servers := document.data.get(self.table, {}), dict):
            raise malformed(document.path, f'"{self.table}" should map names to servers')
        return servers.get(SERVER)

    def is_as_wanted(self, found: object) -> bool:
        """Whether a server is memex's. Its owner may add settings, and pass more variables."""
        if not isinstance(found, dict):
            return False
        is_same = all(found.get(key) == self.wanted[key] for key in ("command", "args"))
        passed = as_list(found.get("env_vars"))
        return is_same and all(name in passed for name in self.wanted.get("env_vars", ()))

    def is_in(self, document: TableDocument) -> bool:
        return entry.is_our_server(document.at(self.table, SERVER))

    def added(self, document: TableDocument) -> TableDocument:
        if self.is_as_wanted(self.found(document)):
            return document
        rest = self.removed(document, document)
        if self.found(rest) is not None:
            return document  # someone else's
        return rest.with_member(self.table, SERVER, self.wanted)

    def removed(self, document: TableDocument, original: TableDocument) -> TableDocument:
        if not self.is_in(document):
            return document
        return document.without_member(self.table, SERVER, original)


@dataclass(frozen=True)
class ApprovalPart:
    """The server's name in a list of those that the host may start. It permits no tool call."""

    key: str
    title = "approval to start its MCP server"

    def is_in(self, document: JsonSettings) -> bool:
        return False  # the host writes the same when the user approves

    def added(self, document: JsonSettings) -> JsonSettings:
        return document.with_item(self.key, SERVER)

    def removed(self, document: JsonSettings, original: JsonSettings) -> JsonSettings:
        return document.without_item(self.key, SERVER, original)


@dataclass(frozen=True)
class DefaultPart:
    """A top-level number in a TOML file, which gives way to any that the user has chosen."""

    title: str
    key: str
    value: int
    user_file: Callable[[], Path]
    _COMMENT = "# added by memex, for its MCP server"

    def is_in(self, document: TomlSettings) -> bool:
        return self._COMMENT in document.text

    def added(self, document: TomlSettings) -> TomlSettings:
        if self.key in document.data or self._is_chosen_globally():
            return document
        return document.with_pair(f"{self.key} = {self.value}  {self._COMMENT}")

    def removed(self, document: TomlSettings, original: TomlSettings) -> TomlSettings:
        return document.without_pair(self._COMMENT)

    def _is_chosen_globally(self) -> bool:
        """Whether the user set it. A global install's value goes when that install does."""
        try:
            settings = TomlSettings.load(self.user_file())
        except MemexError:
            return False
        return self.key in settings.data and not self.is_in(settings)


class DesiredEntry(NamedTuple):
    path: Path
    part: SettingsPart[Any]
    wanted: bool  # whether the file is to have the part or to lose it
    comments: bool = False


def revise(desired: Iterable[DesiredEntry], home: Path) -> Iterator[FileChange]:
    """Plan one change for each file, however many names it has. A part's first entry decides."""
    revisions: dict[Path, SettingsRevision] = {}
    for path, part, wanted, comments in desired:
        revision = revisions.setdefault(files.real(path), SettingsRevision(path, comments=comments))
        if part not in (*revision.wanted, *revision.unwanted):
            (revision.wanted if wanted else revision.unwanted).append(part)
    for revision in revisions.values():
        yield from revision.changes(home)


@dataclass(frozen=True)
class SettingsRevision:
    """The parts that one file is to have, and those that it is not."""

    path: Path
    wanted: list[SettingsPart[Any]] = field(default_factory=list)
    unwanted: list[SettingsPart[Any]] = field(default_factory=list)
    comments: bool = False

    def changes(self, home: Path) -> Iterator[FileChange]:
        if not (self.wanted or mentions_memex(self.path)):  # then it may well be malformed
            return
        before = files.read(self.path)
        original = self._original(before, InstallBackup(home, self.path))
        document, bare = self._parse(before), self._parse(original)
        revised, titles = document, []
        for part in (*self.unwanted, *self.wanted):
            last = revised
            revised = part.added(last) if part in self.wanted else part.removed(last, bare)
            if revised != last:
                titles.append(part.title)
        after = revised.content if self.wanted else original
        if titles and after != before:
            yield FileChange(self.path, before, after, original, ", ".join(titles))

    def _parse(self, content: bytes | None) -> TableDocument:
        return parse(self.path, content, self.comments)

    def _original(self, content: bytes | None, backup: InstallBackup) -> bytes | None:
        """Give the backup if only memex touched the file since, else the file less our parts."""
        parts = [*self.wanted, *self.unwanted]
        document = self._parse(content)
        if not any(part.is_in(document) for part in parts):
            return content
        original = self._parse(backup.original)
        rest = _without(parts, document, original)
        if backup.original is not None:
            # Of the parts, only those that are there have left their trace on the layout.
            there = [part for part in parts if part.removed(document, original) != document]
            installed = reduce(lambda so_far, part: part.added(so_far), there, original)
            untouched = _without(parts, installed, original) == rest
            return backup.original if untouched else rest.content
        is_empty = not (rest.data or rest.text.strip("{} \t\r\n"))  # no comment either
        return None if is_empty and (backup.made or not self.path.is_symlink()) else rest.content


def parse(path: Path, content: bytes | None, comments: bool = False) -> TableDocument:
    if path.suffix == ".toml":
        return TomlSettings.parse(path, content)
    return (JsoncSettings if comments else JsonSettings).parse(path, content)


def load(path: Path, comments: bool = False) -> TableDocument:
    return parse(path, files.read(path), comments)


def _without(
    parts: Sequence[SettingsPart[Any]], document: TableDocument, original: TableDocument
) -> TableDocument:
    return reduce(lambda so_far, part: part.removed(so_far, original), parts, document)
