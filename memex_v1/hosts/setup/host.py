"""What a host has to say about itself to be installed, diagnosed and rehearsed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from memex_v1.hosts.entry import Events, Json
from memex_v1.hosts.setup.document import Document, Encoding
from memex_v1.hosts.setup.finding import Finding
from memex_v1.hosts.setup.registration import Registration
from memex_v1.hosts.setup.settings import Settings
from memex_v1.repo.location import Location


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str  # on the command line and in the hook command
    title: str
    mcp: Registration

    events: Events
    command: str
    next_step: str  # what is left for the user to do after an install
    transcript: str  # a name like those of its transcripts, by which the plugin's hooks know it

    personal_file: str  # in the main checkout
    shared_file: Callable[[Location], Path]  # for the team to commit
    user_file: Callable[[], Path]  # the user's global hooks, which memex only reads
    encodings: Sequence[Encoding]  # those that the host can read
    merges_doubles: bool = False  # it runs identical commands only once
    worktree_folder: str | None = None  # without which no hook fires in a linked worktree

    has_plugin: Callable[[Location], bool]
    diagnose: Callable[[Location, Sequence[Settings]], Iterable[Finding]]  # the host's own gates

    # The payloads of a model turn, without the fields that every event has.
    read: Callable[[Path, str], Sequence[Json]]  # a file and its text
    propose: Callable[[Path, str, str], Json]  # a file, an old line and a new line
    end_turn: Callable[[Json, str], Sequence[Json]]  # after that proposal was held, and why

    def project_files(self, location: Location) -> list[Path]:
        """The files that `install` may write for this worktree."""
        personal = location.main.root / self.personal_file
        return list(dict.fromkeys([personal, self.shared_file(location)]))

    def worktree_folders(self, location: Location) -> list[Path]:
        if self.worktree_folder is None:
            return []
        return [worktree.root / self.worktree_folder for worktree in location.worktrees()[1:]]

    def unreadable(self, document: Document, encodings: Sequence[Encoding] = ()) -> str | None:
        if document.encoding in (encodings or self.encodings):
            return None
        return f"{self.title} cannot read {document.path}, which is {document.encoding.title}."
