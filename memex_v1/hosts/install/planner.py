from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memex_v1.hosts.install.changes import PlannedChange
from memex_v1.repo.location import Location


@dataclass(frozen=True)
class InstallRequest:
    home: Path  # the state folder
    location: Location | None  # None: for every project of the user
    shared: bool = False  # in the files that the team commits
    mcp: bool = True
    is_named: bool = True  # the user named this host, and did not ask for all


@dataclass(frozen=True)
class InstallPlan:
    changes: Sequence[PlannedChange]
    place: Path  # named when there is nothing to change
    warnings: Sequence[str] = ()  # what will not work, and the fix
    remarks: Sequence[str] = ()
    next_step: str = ""  # what is left for the user to do after an install
