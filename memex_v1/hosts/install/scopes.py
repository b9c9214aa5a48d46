"""Which of a host's files get memex's hooks, server and rules text: the user's or a project's."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from memex_v1.hosts.install import files, git_exclude
from memex_v1.hosts.install.changes import FileChange, LockedFileChange
from memex_v1.hosts.install.parts import ApprovalPart, DesiredEntry, revise
from memex_v1.hosts.install.planner import InstallRequest, InstallScope
from memex_v1.hosts.install.specs import HookSpec, HostSpec, McpObstacle
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError


class _SettingsScope(InstallScope):
    main_file: Path  # that of the hooks, or else that of the servers

    def __init__(self, host: HostSpec, request: InstallRequest, servers: Path, rules: Path) -> None:
        self.host, self.request = host, request
        self.hooks, self.mcp = host.hooks, host.mcp
        self.servers_file, self.rules_file = servers, rules

    def place(self) -> Path:
        return self.main_file

    def _obstacle(self) -> McpObstacle | None:
        return self.mcp.lasting_obstacle(self.request.location, self.request.shared)

    def _refuse_if_useless(self) -> None:
        if self.request.mcp and not self.hooks and (obstacle := self._obstacle()):
            raise MemexError(f"The MCP server cannot be registered, as {obstacle}")

    def warnings(self) -> Iterator[str]:
        hooks, mcp, title = self.hooks, self.mcp, self.host.title
        if hooks and (problem := hooks.load(self.main_file).unreadable(title, hooks.encodings)):
            yield f"{problem} Save it as UTF-8 with no byte-order mark, or no hook will run."
        elif not self.request.mcp:
            return
        elif obstacle := self._obstacle():
            yield f"the MCP server is not registered, as {obstacle}"
        elif problem := mcp.load(self.servers_file).unreadable(title, mcp.encodings):
            yield f"{problem} Save it as UTF-8, or the MCP server will not start."

    def install_remarks(self) -> Iterator[str]:
        if self.request.mcp:
            yield from self.host.rules.remarks(self.rules_file)
        if not self.hooks:
            yield self.host.limits

    def uninstall_remarks(self) -> Iterator[str]:
        return self.host.rules.remarks(self.rules_file)


class UserScope(_SettingsScope):
    """The user's settings for every project. No repository is touched."""

    def __init__(self, host: HostSpec, request: InstallRequest) -> None:
        super().__init__(host, request, host.mcp.user_file(), host.rules.user_file())
        self.main_file = (host.hooks or host.mcp).user_file()
        self.next_step = host.global_next_step

    def install_changes(self) -> Iterator[FileChange]:
        self._refuse_if_useless()
        return self._changes(True, wants_server=self.request.mcp and not self._obstacle())

    def uninstall_changes(self) -> Iterator[FileChange]:
        return self._changes(wants_hooks=False, wants_server=False)

    def used_folders(self) -> list[Path]:
        return [self.main_file.parent, self.servers_file.parent]

    def _changes(self, wants_hooks: bool, wants_server: bool) -> Iterator[FileChange]:
        desired = [self.hooks.desired(self.main_file, wants_hooks)] if self.hooks else []
        if not self.mcp.linked(None):
            desired += self.mcp.desired(self.servers_file, wants_server)
        for change in revise(desired, self.request.home):
            is_locked = self.mcp.is_locked and change.path == self.servers_file
            yield LockedFileChange(**vars(change)) if is_locked else change
        yield from self.host.rules.changes(self.rules_file, wants_server)


class ProjectScope(_SettingsScope):
    """One repository: personal files in all its worktrees, or the team's files in this one."""

    def __init__(self, host: HostSpec, request: InstallRequest, location: Location) -> None:
        super().__init__(host, request, host.mcp.path(location), location.root / host.rules.file)
        self.location, self.shared, self.next_step = location, request.shared, host.next_step
        self.main_file = self.servers_file
        if hooks := host.hooks:
            self.main_file = (hooks.shared_file if self.shared else hooks.personal_path)(location)

    def install_changes(self) -> list[FileChange]:
        self._refuse_if_useless()
        home = self.request.home
        desired = self._add_hooks(self.hooks) if self.hooks else []
        if self.request.mcp:
            desired += self._add_server()
        else:
            desired += self._remove_server([self.main_file], self.shared)
        changes = [*revise(desired, home), *self._rules(self.shared, wanted=self.request.mcp)]
        return [*git_exclude.changes(self._hidden(changes), self.location, home), *changes]

    def uninstall_changes(self) -> Iterator[FileChange]:
        names, home = self._tool_files(), self.request.home
        if self.hooks:
            names.insert(0, self.hooks.personal_file)
        yield from revise(self._remove_all(), home)
        yield from self._rules(shared=True, wanted=False)
        yield from git_exclude.changes(dict.fromkeys(names, False), self.location, home)

    def used_folders(self) -> list[Path]:
        return [*self.needed_folders(), *(entry.path.parent for entry in self._remove_all())]

    def needed_folders(self) -> dict[Path, str]:
        folders = self.hooks.worktree_folders(self.location) if self.hooks else []
        return dict.fromkeys(folders, f"{self.host.title} needs it in a linked worktree")

    def install_remarks(self) -> Iterator[str]:
        mcp, rules, name = self.mcp, self.host.rules, self.main_file.name
        if self.shared and self.hooks:
            yield f"Commit {name} to share the hooks. They do nothing for those without memex."
            if any(copy != self.main_file for copy in self.hooks.personal_copies(self.location)):
                yield "The other worktrees have no hooks until they merge that commit."
        if self.shared and self.request.mcp and not mcp.obstacle(self.location, shared=True):
            yield f"Commit {mcp.file} and {rules.file} to share the MCP server and its rules."
        yield from super().install_remarks()

    def uninstall_remarks(self) -> Iterator[str]:
        host = self.host
        yield from super().uninstall_remarks()
        if host.has_plugin(self.location):
            yield f"memex's plugin is still enabled in {host.title}. Remove it there."
        if host.is_installed_globally():
            yield (
                f"memex stays installed in {host.title} for all your projects, this one included. "
                f"`memex v1 uninstall {host.name} --global` removes that."
            )

    def _add_hooks(self, hooks: HookSpec) -> list[DesiredEntry]:
        if hooks.is_global(self.main_file):
            raise MemexError(
                f"{self.main_file} is {self.host.title}'s settings for all your projects. "
                "Pass --global if that is what you want. "
                "Otherwise run the command in the project's own repository."
            )
        # With --shared the copies are no longer hidden, and would block a merge of the file.
        copies = [hooks.desired(p, not self.shared) for p in hooks.personal_copies(self.location)]
        return [hooks.desired(self.main_file, True), *copies]

    def _add_server(self) -> Iterator[DesiredEntry]:
        mcp, shared, everywhere = self.mcp, self.shared, self.location.worktrees()
        worktrees = [self.location] if shared else everywhere
        free = [worktree for worktree in worktrees if not mcp.obstacle(worktree, shared)]
        yield from self._server_in(free, True)
        if shared and (free or self.main_file == self.servers_file):  # copies block its merge
            yield from self._server_in([w for w in everywhere if not mcp.is_tracked(w)], False)
        if mcp.approval and not any(map(mcp.name_clash, worktrees)):  # approval goes by name alone
            is_there = bool(free) or any(mcp.part.is_as_wanted(mcp.found(w)) for w in worktrees)
            yield DesiredEntry(self.main_file, ApprovalPart(mcp.approval), is_there)

    def _remove_all(self) -> Iterator[DesiredEntry]:
        paths = []
        if hooks := self.hooks:
            paths = [*hooks.project_files(self.location), *hooks.personal_copies(self.location)]
            paths = [path for path in paths if not hooks.is_global(path)]
            yield from (hooks.desired(path, False) for path in paths)
        yield from self._remove_server(paths, shared=True)

    def _remove_server(self, hook_files: list[Path], shared: bool) -> Iterator[DesiredEntry]:
        mcp, here = self.mcp, self.location
        ours = (w for w in here.worktrees() if (shared and w == here) or not mcp.is_tracked(w))
        yield from self._server_in(ours, False)
        with suppress(MemexError):  # a malformed file holds no server, and blocks nothing
            if mcp.name_clash(here):
                return  # the approval is for that other server
        if mcp.approval:
            yield from (DesiredEntry(p, ApprovalPart(mcp.approval), False) for p in hook_files)

    def _server_in(self, worktrees: Iterable[Location], wanted: bool) -> Iterator[DesiredEntry]:
        for worktree in worktrees:
            if not (self.mcp.is_global(worktree) or self.mcp.linked(worktree)):
                yield from self.mcp.desired(self.mcp.path(worktree), wanted)

    def _rules(self, shared: bool, wanted: bool) -> Iterator[FileChange]:
        """Put the text where the server goes: in each worktree, or for the team in this one."""
        rules, seen = self.host.rules, {files.real(self.host.rules.user_file())}
        for worktree in dict.fromkeys([self.location, *self.location.worktrees()]):
            path, is_the_teams = worktree.root / rules.file, shared and worktree == self.location
            if files.real(path) in seen:  # worktrees may share a folder through a link
                continue
            if is_the_teams or not git_exclude.tracks(worktree, rules.file):
                seen.add(files.real(path))
                belongs = wanted and (is_the_teams or not shared)
                belongs = belongs and not self.mcp.lasting_obstacle(worktree, shared)
                yield from rules.changes(path, belongs)

    def _tool_files(self) -> list[str]:
        return [self.mcp.file, git_exclude.name_in_git(self.location, self.host.rules.file)]

    def _hidden(self, changes: Iterable[FileChange]) -> dict[str, bool]:
        """Map each name whose place in `info/exclude` may change to whether it belongs there."""
        here, hidden = self.location, {}
        created = {files.real(change.path) for change in changes if change.before is None}
        for name in self._tool_files():
            if self.shared or not self.request.mcp:
                hidden[name] = False
            elif any(files.real(w.root / name) in created for w in here.worktrees()):
                hidden[name] = True  # a file that was there is its owner's to hide or commit
        if hooks := self.hooks:
            holder = here if hooks.in_each_worktree else here.main
            if self.shared and self.main_file == hooks.personal_path(here):
                hidden[hooks.personal_file] = False
            elif not (self.shared or git_exclude.is_tracked(holder, hooks.personal_file)):
                hidden[hooks.personal_file] = True
        return hidden
