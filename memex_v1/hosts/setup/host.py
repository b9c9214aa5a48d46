"""All that `install`, `uninstall` and `doctor` ask of a host."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from memex_v1.hosts.setup.changes import Change
from memex_v1.hosts.setup.finding import Finding
from memex_v1.repo.location import Location


@dataclass(frozen=True)
class Request:
    home: Path  # the state folder
    location: Location | None  # None: for every project of the user
    shared: bool = False  # in the files that the team commits
    mcp: bool = True
    is_named: bool = True  # the user named this host, and did not ask for all


@dataclass(frozen=True)
class Plan:
    changes: Sequence[Change]
    place: Path  # named when there is nothing to change
    warnings: Sequence[str] = ()  # what will not work, and the fix
    remarks: Sequence[str] = ()
    next_step: str = ""  # what is left for the user to do after an install


class Host(Protocol):
    """Planning only reads, so a refusal, which is a `MemexError`, leaves everything as it is."""

    @property
    def name(self) -> str:
        """On the command line."""

    @property
    def title(self) -> str: ...

    @property
    def guards(self) -> bool:
        """Whether memex can guard the edits that are made in it."""

    def plan_install(self, request: Request) -> Plan: ...

    def plan_uninstall(self, request: Request) -> Plan: ...

    def diagnose(self, location: Location, home: Path) -> Iterable[Finding]:
        """Nothing if memex is not installed in it."""
