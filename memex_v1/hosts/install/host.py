"""A host as `install`, `uninstall` and `doctor` see it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memex_v1.hosts.install.planner import InstallPlan, InstallRequest, InstallScope
from memex_v1.repo.location import Location


@dataclass(frozen=True)
class Diagnostic:
    """The result of one of `doctor`'s checks."""

    check: str  # a stable name, for scripts
    status: Literal["ok", "warn", "fail"]  # fail: some edits are not guarded
    message: str
    fix: str | None = None
    host: str | None = None


@dataclass(frozen=True, kw_only=True)
class Host(ABC):
    name: str  # on the command line, and in the hook command
    title: str

    @property
    def guards(self) -> bool:
        """Whether memex can guard the edits that are made in this host."""
        return False

    def is_installed_globally(self) -> bool:
        return False

    def plan_install(self, request: InstallRequest) -> InstallPlan:
        return self.scope(request).plan_install(request.home)

    def plan_uninstall(self, request: InstallRequest) -> InstallPlan:
        return self.scope(request).plan_uninstall(request.home)

    @abstractmethod
    def scope(self, request: InstallRequest) -> InstallScope: ...

    @abstractmethod
    def diagnose(self, location: Location, home: Path) -> Iterable[Diagnostic]:
        """Check memex's install in a worktree. Yield nothing if there is none."""
