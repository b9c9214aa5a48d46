"""The description of a host's hooks and MCP server, from which they are installed and checked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memex_v1.hosts.common.settings import UTF8, UTF8_BOM, TextEncoding
from memex_v1.hosts.install import entry, files, git_exclude, parts
from memex_v1.hosts.install.entry import Events, Groups
from memex_v1.hosts.install.formats.document import TableDocument, mentions_memex
from memex_v1.hosts.install.formats.json_settings import JsoncSettings, JsonSettings
from memex_v1.hosts.install.host import Diagnostic, Host
from memex_v1.hosts.install.parts import DesiredEntry
from memex_v1.hosts.install.rules_file import RulesFile
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json


@dataclass(frozen=True, kw_only=True)
class HookSpec:
    events: Events
    # What is lost while an event has only its first entry, as in an install by an earlier memex.
    first_entries_limit: str = ""
    command: str
    # For a host that would run `command` twice if the user's file had it as well as the project's.
    # The daemon tells the two apart by the name in them, and answers only one.
    global_command: str | None = None
    groups: Callable[[Events, str], Groups] = entry.groups
    transcript: str  # a name like those of its transcripts, by which the plugin's hooks know it

    personal_file: str  # in the main checkout
    in_each_worktree: bool = False  # a linked worktree reads only its own personal file
    shared_file: Callable[[Location], Path]  # for the team to commit
    user_file: Callable[[], Path]  # for every project of the user
    encodings: Sequence[TextEncoding]  # those that the host can read
    comments: bool = False  # it allows them in JSON
    merges_doubles: bool = False  # it runs identical commands only once
    worktree_folder: str | None = None  # without which no project hook fires in a linked worktree

    diagnose: Callable[[Location, Sequence[JsonSettings]], Iterable[Diagnostic]]  # its own switches

    # For the scripted agent: a model turn's payloads, without the fields that every event has.
    read: Callable[[Path, str], Sequence[Json]]  # a file and its text
    propose: Callable[[Path, str, str], Json]  # a file, an old line and a new line
    end_turn: Callable[[Json, str], Sequence[Json]] = lambda held_call, reason: []

    def command_in(self, path: Path) -> str:
        return self.global_command if self.global_command and self.is_global(path) else self.command

    def desired(self, path: Path, wanted: bool) -> DesiredEntry:
        part = parts.HooksPart(self.groups(self.events, self.command_in(path)))
        return DesiredEntry(path, part, wanted, self.comments)

    def load(self, path: Path) -> JsonSettings:
        return (JsoncSettings if self.comments else JsonSettings).load(path)

    def is_global(self, path: Path) -> bool:
        return files.real(path) == files.real(self.user_file())

    def personal_path(self, location: Location) -> Path:
        return (location if self.in_each_worktree else location.main).root / self.personal_file

    def personal_copies(self, location: Location) -> list[Path]:
        """List each worktree's untracked personal file, if the host has one in each."""
        worktrees = location.worktrees() if self.in_each_worktree else []
        free = (w for w in worktrees if not git_exclude.is_tracked(w, self.personal_file))
        return [path for path in map(self.personal_path, free) if not self.is_global(path)]

    def project_files(self, location: Location) -> list[Path]:
        """List the files whose hooks run in this worktree, the personal one first."""
        return list(dict.fromkeys([self.personal_path(location), self.shared_file(location)]))

    def worktree_folders(self, location: Location) -> list[Path]:
        if self.worktree_folder is None:
            return []
        return [worktree.root / self.worktree_folder for worktree in location.worktrees()[1:]]


class McpObstacle(NamedTuple):
    """A reason why the MCP server cannot be registered in a file."""

    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause}. {self.fix}"


@dataclass(frozen=True, kw_only=True)
class McpSpec:
    """Where a host looks for MCP servers, and what it finds under memex's name.

    Hosts read a project's servers from the worktree that a session runs in, and have no personal
    file for them. So a personal install writes the file of every worktree, except where git tracks
    it: that one is the team's, and takes `--shared`.
    """

    file: str  # in each worktree; JSON or TOML, and it may be the file that has the hooks
    table: str = "mcpServers"
    entry: Json
    beside: Sequence[parts.SettingsPart[Any]] = ()  # what else the server needs in that file
    looks_above: bool = False  # the host also reads it in the folders around a worktree
    approval: str | None = None  # a list, beside the hooks, of the servers that may start
    encodings: Sequence[TextEncoding] = (UTF8, UTF8_BOM)
    comments: bool = False  # it allows them in JSON
    # Other hosts, by name, whose entry stays if a link makes their file and this one the same.
    yields_to: Mapping[str, "McpSpec"] = field(default_factory=dict)

    user_file: Callable[[], Path]  # for every project of the user
    local_server: Callable[[Location], object] = lambda location: None  # there, but for one project
    is_locked: bool = False  # the running host keeps state in that file too, under a lock
    diagnose: Callable[[Location], Iterable[Diagnostic]] = lambda location: ()  # its own switches

    @property
    def part(self) -> parts.ServerPart:
        return parts.ServerPart(self.table, self.entry)

    def path(self, worktree: Location) -> Path:
        return worktree.root / self.file

    def found(self, worktree: Location) -> object:
        return self.part.found(self.load(self.path(worktree)))

    def load(self, path: Path) -> TableDocument:
        return parts.load(path, self.comments)

    def desired(self, path: Path, wanted: bool) -> list[DesiredEntry]:
        return [DesiredEntry(path, p, wanted, self.comments) for p in (self.part, *self.beside)]

    def user_server(self, worktree: Location | None = None) -> object:
        """Get the server that has memex's name in the user's file."""
        try:
            local = worktree and self.local_server(worktree)
            return local or self.load(self.user_file()).at(self.table, entry.SERVER)
        except MemexError:  # no concern of someone who has memex only in a project, or another host
            return None

    def is_global(self, worktree: Location) -> bool:
        return files.real(self.path(worktree)) == files.real(self.user_file())

    def is_tracked(self, worktree: Location) -> bool:
        return git_exclude.tracks(worktree, self.file)

    def name_clash(self, worktree: Location) -> Path | None:
        """Find the file in which someone else's server has memex's name."""
        found = {self.path(worktree): self.found(worktree)}
        found[self.user_file()] = self.user_server(worktree)
        return next((path for path, server in found.items() if _is_theirs(server)), None)

    def linked(self, worktree: Location | None) -> McpObstacle | None:
        """Tell if the worktree's file, or else the user's, is another host's through a link."""
        path = self.path(worktree) if worktree else self.user_file()
        for name, other in self.yields_to.items():
            for theirs in [other.user_file(), *([other.path(worktree)] if worktree else [])]:
                if files.real(theirs) == files.real(path):
                    flag = " --global" if theirs == other.user_file() else ""
                    fix = f"Make them two files, or let `memex v1 install {name}{flag}` serve both."
                    return McpObstacle(f"{path} is the same file as {theirs}", fix)
        return None

    def obstacle(self, worktree: Location, shared: bool) -> McpObstacle | None:
        """Tell why `install` leaves this worktree's file alone."""
        path = self.path(worktree)
        if linked := self.linked(worktree):
            return linked
        if name_clash := self.name_clash(worktree):
            return _name_is_taken(name_clash)
        if self.is_global(worktree):
            return McpObstacle(f"{path} holds the servers of all your projects", "Pass --global.")
        if not shared and self.is_tracked(worktree):
            fix = "Install with --shared to add it for the team, or with --global for yourself."
            return McpObstacle(f"git tracks {path}", fix)
        return None

    def lasting_obstacle(self, worktree: Location | None, shared: bool) -> McpObstacle | None:
        """Tell why this worktree, or else the user, will lack the server even after an install."""
        if worktree is None:
            is_taken = _is_theirs(self.user_server())
            return _name_is_taken(self.user_file()) if is_taken else self.linked(None)
        if not self.linked(worktree) and self.source(worktree):
            return None
        return self.obstacle(worktree, shared)

    def source(self, worktree: Location) -> Path | None:
        """Find the file from which a session in this worktree gets memex's server, if any."""
        folders = [worktree.root, *(worktree.root.parents if self.looks_above else ())]
        for path in (folder / self.file for folder in folders):
            if (found := self.part.found(self.load(path))) is not None:
                break
        else:
            path, found = self.user_file(), self.user_server(worktree)
        return path if self.part.is_as_wanted(found) and not self.name_clash(worktree) else None


def _is_theirs(server: object) -> bool:
    return server is not None and not entry.is_our_server(server)


def _name_is_taken(path: Path) -> McpObstacle:
    cause = f'{path} has another server named "{entry.SERVER}"'
    return McpObstacle(cause, "Rename or remove that one, then install again.")


@dataclass(frozen=True, kw_only=True)
class HostSpec(Host):
    """A host that loads memex's MCP server, rules text and perhaps its hooks from files."""

    mcp: McpSpec
    rules: RulesFile
    hooks: HookSpec | None = None
    has_plugin: Callable[[Location], bool] = lambda location: False

    next_step: str
    global_next_step: str

    @property
    def guards(self) -> bool:
        return self.hooks is not None

    @property
    def limits(self) -> str:
        """The warning about a host that has no hooks."""
        return (
            f"Edits made in {self.title} are not guarded: it gets memex's tools only. "
            "This setup follows its documentation, and has not been tried on the real client."
        )

    def is_installed_globally(self) -> bool:
        has_hooks = self.hooks is not None and mentions_memex(self.hooks.user_file())
        has_server = entry.is_our_server(self.mcp.user_server()) and not self.mcp.linked(None)
        return has_hooks or has_server
