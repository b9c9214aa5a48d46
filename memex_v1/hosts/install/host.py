"""One thing that `doctor` found.

All that `install`, `uninstall` and `doctor` ask of a host.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from memex_v1.hosts.install.planner import InstallPlan, InstallRequest
from memex_v1.repo.location import Location


@dataclass(frozen=True)
class Diagnostic:
    check: str  # a stable name, for scripts
    status: Literal["ok", "warn", "fail"]  # fail: some edits are not guarded
    message: str
    fix: str | None = None
    host: str | None = None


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

    def plan_install(self, request: InstallRequest) -> InstallPlan: ...

    def plan_uninstall(self, request: InstallRequest) -> InstallPlan: ...

    def diagnose(self, location: Location, home: Path) -> Iterable[Diagnostic]:
        """Nothing if memex is not installed in it."""
