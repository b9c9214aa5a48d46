"""The description of a host's hooks, from which they are installed, checked and tried out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from memex_v1.hosts.common.settings import TextEncoding
from memex_v1.hosts.install import entry, files, git_exclude
from memex_v1.hosts.install.entry import Events
from memex_v1.hosts.install.formats.json_settings import JsoncSettings, JsonSettings
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.parts import DesiredEntry, HooksPart
from memex_v1.repo.location import Location
from memex_v1.util.json_types import Json


@dataclass(frozen=True, kw_only=True)
class HookSpec:
    events: Events
    command: str
    # For a host that would run `command` twice if the user's file had it as well as the project's.
    # The daemon tells the two apart by the name in them, and answers only one.
    global_command: str | None = None
    groups: Callable[[Events, str], dict[str, Json]] = entry.groups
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
        part = HooksPart(self.groups(self.events, self.command_in(path)))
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
