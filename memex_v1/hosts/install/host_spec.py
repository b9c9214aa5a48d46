"""The description of a host that loads memex's MCP server, rules text and hooks from files."""

from collections.abc import Callable
from dataclasses import dataclass

from memex_v1.hosts.install import entry
from memex_v1.hosts.install.formats.document import mentions_memex
from memex_v1.hosts.install.hook_spec import HookSpec
from memex_v1.hosts.install.host import Host
from memex_v1.hosts.install.mcp_spec import McpSpec
from memex_v1.hosts.install.rules_file import RulesFile
from memex_v1.repo.location import Location

_UNGUARDED = "Edits made in {} are not guarded: it gets memex's tools only."
_UNTRIED = "This setup follows its documentation, and has not been tried on the real client."


@dataclass(frozen=True, kw_only=True)
class HostSpec(Host):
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
        """The warning, if any, that this host is not guarded or has not been tried."""
        limits = []
        if not self.guards:
            limits.append(_UNGUARDED.format(self.title))
        if not self.is_tried:
            limits.append(_UNTRIED)
        return " ".join(limits)

    def is_installed_globally(self) -> bool:
        has_hooks = self.hooks is not None and mentions_memex(self.hooks.user_file())
        has_server = entry.is_our_server(self.mcp.user_server()) and not self.mcp.linked(None)
        return has_hooks or has_server
