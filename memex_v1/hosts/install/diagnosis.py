"""`doctor`'s checks of one host in one worktree: its hooks, then its MCP server.

Edits are guarded without the server, so its checks only warn.
"""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memex_v1 import __version__
from memex_v1.hosts.install import files, git_exclude, json_rpc, plugin, rules_file
from memex_v1.hosts.install.formats.document import mentions_memex
from memex_v1.hosts.install.formats.json_settings import HookEntry, JsonSettings
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.scripted_agent import STALE_LINE, scripted_session
from memex_v1.hosts.install.specs import HookSpec, HostSpec
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "memex-doctor", "version": __version__},
}
_LIST_TOOLS: list[Json] = [
    {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
    {"jsonrpc": "2.0", "id": 2, "method": "tools/list"},
]


@dataclass(frozen=True)
class HostDiagnosis:
    host: HostSpec
    location: Location
    home: Path

    def run(self) -> Iterator[Diagnostic]:
        mcp = self.host.mcp
        places = {mcp.path(self.location): self.location, mcp.user_file(): None}
        if self.host.hooks:
            yield from self._check_hooks(self.host.hooks)
        elif any(mentions_memex(path) and not mcp.linked(at) for path, at in places.items()):
            yield Diagnostic("unguarded", "warn", self.host.limits)
            yield from self._check_server()

    @property
    def _install(self) -> str:
        return f"memex v1 install {self.host.name}"

    def _check_hooks(self, hooks: HookSpec) -> Iterator[Diagnostic]:
        installs: list[JsonSettings] = []
        paths = [*hooks.project_files(self.location), hooks.user_file()]
        for path in {files.real(path): path for path in paths}.values():
            try:
                if (settings := hooks.load(path)).entries():
                    installs.append(settings)
            except MemexError as error:
                yield Diagnostic("settings", "fail" if mentions_memex(path) else "warn", str(error))
        has_plugin, reinstall, commands = self.host.has_plugin(self.location), self._install, []
        if installs:
            reinstall += _install_flag(hooks, self.location, installs[0].path)
            yield from self._check_settings(hooks, installs, reinstall)
            # Only memex's own commands are run. One that was altered may have come with a clone.
            found = [e.handler["command"] for settings in installs for e in settings.entries()]
            commands = [each for each in found if each in (hooks.command, hooks.global_command)]
        elif has_plugin:
            commands = [plugin.COMMAND]
        else:
            return
        if has_plugin:
            role = "stands aside for the hooks above" if installs else "supplies the hooks"
            yield Diagnostic("plugin", "ok", f"The plugin is enabled and {role}.")
        yield from hooks.diagnose(self.location, installs)
        if commands and shutil.which("git"):
            yield _try_stale_edit(hooks, commands[0], self.home, reinstall)
        yield from self._check_server()

    def _check_settings(
        self, hooks: HookSpec, installs: Sequence[JsonSettings], reinstall: str
    ) -> Iterator[Diagnostic]:
        for settings in installs:
            if problem := settings.unreadable(self.host.title, hooks.encodings):
                fix = "Save it as UTF-8 with no byte-order mark."
                yield Diagnostic("settings", "fail", problem, fix)
        places = " and ".join(str(settings.path) for settings in installs)
        is_global = hooks.is_global(installs[-1].path)
        sound = _sound_matchers(hooks, installs)
        if lacking := [e for e, matchers in hooks.events.items() if matchers[0] not in sound[e]]:
            message = f"Hooks are missing or altered in {places}: {', '.join(lacking)}."
            yield Diagnostic("hooks", "fail", message, reinstall)
        else:
            reach = ", for all your projects" if is_global else ""
            yield Diagnostic("hooks", "ok", f"Hooks are installed in {places}{reach}.")
            if any(set(matchers) - sound[event] for event, matchers in hooks.events.items()):
                yield Diagnostic("other-servers", "warn", hooks.first_entries_limit, reinstall)
        if doubled := _doubled_events(hooks, installs):
            only_one = f"Keep memex's entries in only one of {places}."
            fix = only_one if len(installs) > 1 else reinstall
            yield Diagnostic("doubled", "warn", f"Hooks run twice on {', '.join(doubled)}.", fix)
        for folder in hooks.worktree_folders(self.location):
            if not (is_global or folder.is_dir()):  # global hooks fire in any worktree
                message = f"No hook fires in {folder.parent}, as it has no {folder.name} folder."
                is_here = folder.parent == self.location.root
                yield Diagnostic("worktree", "fail" if is_here else "warn", message, self._install)

    def _check_server(self) -> Iterator[Diagnostic]:
        try:
            yield (registration := self._check_registration())
            if registration.status == "ok":
                yield from self.host.mcp.diagnose(self.location)
                yield self._try_server()
                yield from self._check_rules()
        except MemexError as error:
            yield Diagnostic("mcp", "warn", str(error))

    def _check_registration(self) -> Diagnostic:
        host, mcp, here = self.host, self.host.mcp, self.location
        if problem := mcp.load(mcp.path(here)).unreadable(host.title, mcp.encodings):
            return Diagnostic("mcp", "warn", problem, "Save it as UTF-8.")
        if source := mcp.source(here):
            return Diagnostic("mcp", "ok", f"The MCP server is registered in {source}.")
        if mcp.found(here) is None and not mcp.name_clash(here) and host.has_plugin(here):
            return Diagnostic("mcp", "ok", "The plugin supplies the MCP server.")
        if obstacle := mcp.obstacle(here, shared=False):
            message = f"The MCP server is not registered, as {obstacle.cause}."
            return Diagnostic("mcp", "warn", message, obstacle.fix)
        message = f"The MCP server is missing or altered in {mcp.path(here)}."
        return Diagnostic("mcp", "warn", message, self._install)

    def _try_server(self) -> Diagnostic:
        """Start the server by memex's own entry, without anything that the user added."""
        command = [self.host.mcp.entry["command"], *self.host.mcp.entry["args"]]
        match json_rpc.ask(command, _LIST_TOOLS, cwd=self.location.root):
            case {"tools": [_, *_] as tools}:
                message = f"The MCP server starts and lists {len(tools)} tools."
                return Diagnostic("mcp-proof", "ok", message)
        fix = f"{self._install}. If that does not help, `memex serve` shows the cause."
        fix = f"On a busy machine, try again. Otherwise: {fix}"
        message = f"The MCP server's command listed no tools within {json_rpc.TIMEOUT} seconds."
        return Diagnostic("mcp-proof", "warn", message, fix)

    def _check_rules(self) -> Iterator[Diagnostic]:
        """Never warn: the tools describe themselves, and the text may be unwanted."""
        paths = [self.location.root / self.host.rules.file, self.host.rules.user_file()]
        if path := next((path for path in paths if path.exists()), None):
            text = "your own text" if rules_file.is_theirs(path) else "memex's text"
            yield Diagnostic("rules", "ok", f"What is worth recording is told by {text} in {path}.")
        elif not self.host.has_plugin(self.location):
            message = "No rules text tells the agent what is worth recording."
            yield Diagnostic("rules", "ok", f"{message} `{self._install}` adds one.")


def _sound_matchers(
    hooks: HookSpec, installs: Sequence[JsonSettings]
) -> dict[str, set[str | None]]:
    """Map each event to those of its matchers that have an unaltered entry in some file."""
    sound: dict[str, set[str | None]] = {event: set() for event in hooks.events}
    for settings in installs:
        for command in (hooks.command, hooks.command_in(settings.path)):
            wanted = hooks.groups(hooks.events, command)
            for found in settings.entries():
                if any(map(found.matches, wanted.get(found.event, ()))):
                    sound[found.event].add(found.group.get("matcher"))
    return sound


def _doubled_events(hooks: HookSpec, installs: Sequence[JsonSettings]) -> list[str]:
    runs = [
        (found.event, _matcher_index(hooks, found), found.handler["command"])
        for settings in installs
        for found in settings.entries()
    ]
    if hooks.merges_doubles:
        runs = list(dict.fromkeys(runs))
    # A global command counts apart, as the daemon pairs it with the project's.
    counts = Counter((event, i, command == hooks.global_command) for event, i, command in runs)
    return list(dict.fromkeys(event for (event, _, _), count in counts.items() if count > 1))


def _matcher_index(hooks: HookSpec, found: HookEntry) -> int:
    """Tell which of its event's entries this one is. An unknown matcher counts as the first."""
    matchers, matcher = hooks.events.get(found.event, ()), found.group.get("matcher")
    return matchers.index(matcher) if matcher in matchers else 0


def _try_stale_edit(hooks: HookSpec, command: str, home: Path, reinstall: str) -> Diagnostic:
    with scripted_session(hooks, command, home) as agent:
        greeting = agent.start()
        agent.read()
        agent.teammate_commits("item, currency, limit=5")
        result = agent.propose(STALE_LINE)
    if result.held:
        return Diagnostic("proof", "ok", "A stale edit, sent through the hook command, was held.")
    message = "A stale edit, sent through the hook command, was not held."
    message = f"{message} {result.trouble or greeting.trouble}".strip()
    return Diagnostic("proof", "fail", message, f"memex v1 stop && {reinstall}")


def _install_flag(hooks: HookSpec, location: Location, path: Path) -> str:
    """Give the flag with which `install` writes this file."""
    if hooks.is_global(path):
        return " --global"
    if path != hooks.personal_path(location):
        return " --shared"
    if path != hooks.shared_file(location):
        return ""
    # The host has one file for both, which is the team's if git tracks it.
    holder = location if hooks.in_each_worktree else location.main
    return " --shared" if git_exclude.is_tracked(holder, hooks.personal_file) else ""
