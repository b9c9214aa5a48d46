"""A host that takes memex's MCP server, its rules text and perhaps its hooks from files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memex_v1.hosts.install import diagnosis, project_scope, user_scope
from memex_v1.hosts.install.hook_spec import HookSpec
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.mcp_spec import McpObstacle, McpSpec
from memex_v1.hosts.install.planner import InstallPlan, InstallRequest
from memex_v1.hosts.install.rules_file import RulesFile
from memex_v1.repo.location import Location


@dataclass(frozen=True, kw_only=True)
class SettingsHost:
    name: str  # also in the hook command
    title: str
    mcp: McpSpec
    rules: RulesFile
    hooks: HookSpec | None = None
    has_plugin: Callable[[Location], bool] = lambda location: False

    next_step: str
    global_next_step: str
    is_tried: bool = True  # on the real client, and not only written from its documentation

    @property
    def guards(self) -> bool:
        return self.hooks is not None

    @property
    def limits(self) -> str:
        """What its user must not take for granted."""
        unguarded = f"Edits made in {self.title} are not guarded: it gets memex's tools only."
        untried = "This setup follows its documentation, and has not been tried on the real client."
        return " ".join([unguarded] * (not self.guards) + [untried] * (not self.is_tried))

    def warnings(
        self, obstacle: McpObstacle | None, settings: Path, servers: Path | None
    ) -> Iterator[str]:
        """What will not work after an install in these files."""
        hooks, mcp = self.hooks, self.mcp
        if hooks and (problem := hooks.load(settings).unreadable(self.title, hooks.encodings)):
            yield f"{problem} Save it as UTF-8 with no byte-order mark, or no hook will run."
        elif obstacle:
            yield f"the MCP server is not registered, as {obstacle.cause}. {obstacle.fix}"
        elif servers and (problem := mcp.load(servers).unreadable(self.title, mcp.encodings)):
            yield f"{problem} Save it as UTF-8, or the MCP server will not start."

    def plan_install(self, request: InstallRequest) -> InstallPlan:
        if request.location is None:
            return user_scope.plan_install(self, request)
        return project_scope.plan_install(self, request.location, request)

    def plan_uninstall(self, request: InstallRequest) -> InstallPlan:
        if request.location is None:
            return user_scope.plan_uninstall(self, request.home)
        return project_scope.plan_uninstall(self, request.location, request.home)

    def diagnose(self, location: Location, home: Path) -> Iterable[Diagnostic]:
        return diagnosis.diagnose(self, location, home)
