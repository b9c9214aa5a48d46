"""The usual kind of host: a `HostSpec` with the shared scopes and diagnosis."""

from collections.abc import Iterable
from pathlib import Path

from memex_v1.hosts.install.diagnosis import HostDiagnosis
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.planner import InstallRequest, InstallScope
from memex_v1.hosts.install.scopes import ProjectScope, UserScope
from memex_v1.hosts.install.specs import HostSpec
from memex_v1.repo.location import Location


class SettingsHost(HostSpec):
    def scope(self, request: InstallRequest) -> InstallScope:
        if request.location is None:
            return UserScope(self, request)
        return ProjectScope(self, request, request.location)

    def diagnose(self, location: Location, home: Path) -> Iterable[Diagnostic]:
        return HostDiagnosis(self, location, home).run()
