"""Hermes as a host. Its settings are the user's, so an install for a repository names it there."""

import os
from collections.abc import Iterator
from pathlib import Path

from memex_v1.code import quoting
from memex_v1.hosts.hermes import scope
from memex_v1.hosts.hermes.bridge import Bridge, Settings, read_settings
from memex_v1.hosts.install import files
from memex_v1.hosts.install.host import Diagnostic
from memex_v1.hosts.install.planner import InstallPlan, InstallRequest
from memex_v1.repo.location import Location, locate
from memex_v1.util.errors import MemexError


class HermesHost:
    name, title, guards = "hermes", "Hermes", False

    def plan_install(self, request: InstallRequest) -> InstallPlan:
        if request.shared:
            raise MemexError("Hermes has no settings that a team commits. Leave out --shared.")
        repo = request.location.root if request.location else None
        return InstallPlan(
            scope.plan_install(repo, request.home),
            scope.config_file(),
            remarks=["Hermes gets context before each turn. Its edits are not guarded."],
            next_step="Start Hermes anew. `memex init` builds the graph ahead of its first turn.",
        )

    def plan_uninstall(self, request: InstallRequest) -> InstallPlan:
        if not scope.is_there():
            return InstallPlan([], request.home)
        place, repo = scope.config_file(), _read()[0].repo_path
        if request.location and not _names(repo, request.location, if_lost=request.is_named):
            remark = (
                f"Hermes keeps memex, for {repo or 'all your projects'}. "
                "`memex v1 uninstall hermes --global` removes it."
            )
            return InstallPlan([], place, remarks=[remark])
        return InstallPlan(list(scope.plan_uninstall(request.home)), place)

    def diagnose(self, location: Location, home: Path) -> Iterator[Diagnostic]:
        """Only ever warnings, because no edit is guarded here either way."""
        try:
            if scope.is_there():
                yield from _examine(location)
        except MemexError as error:
            yield Diagnostic("settings", "warn", str(error))


HERMES = HermesHost()


def _read() -> tuple[Settings, list[str]]:
    """Hermes expands ${VARIABLE} in its settings before the plugin sees them."""
    section = scope.load_config().at(scope.SECTION)
    if isinstance(section, dict):
        section = {
            k: os.path.expandvars(v) if isinstance(v, str) else v for k, v in section.items()
        }
    problems: list[str] = []
    return read_settings(section, problems.append), problems


def _names(repo: str, location: Location, if_lost: bool) -> bool:
    """A path that leads to no repository may be where this one was, or any other."""
    named = locate(Path(repo)) if os.path.exists(repo) else None
    return named.common_dir == location.common_dir if named else bool(repo) and if_lost


def _examine(location: Location) -> Iterator[Diagnostic]:
    settings, problems = _read()
    if settings.repo_path and not _names(settings.repo_path, location, if_lost=True):
        return
    yield _provider(fix="memex v1 install hermes" + " --global" * (not settings.repo_path))
    yield from (Diagnostic("settings", "warn", problem) for problem in problems)
    yield _proof(settings, location)


def _provider(fix: str) -> Diagnostic:
    if (provider := scope.load_config().at(scope.PROVIDER)) != scope.NAME:
        message = f"memory.provider is {provider or 'not set'} in {scope.config_file()}."
        return Diagnostic("provider", "warn", message, fix)
    folder, wanted = scope.plugin_folder(), scope.plugin_files()
    if stale := [path.name for path in wanted if files.read(path) != wanted[path]]:
        message = f"Missing, altered or from another version in {folder}: {', '.join(stale)}."
        return Diagnostic("provider", "warn", message, fix)
    message = f"memex is the memory provider, in {folder}. Hermes's edits are not guarded."
    return Diagnostic("provider", "ok", message)


def _proof(settings: Settings, location: Location) -> Diagnostic:
    """Runs memex's own copy of the plugin's code, and asks about the files that are there."""
    bridge, folder = Bridge(), os.path.abspath(settings.repo_path or location.root)
    query = " ".join(sorted(os.listdir(location.root)))
    reply = bridge.ask(folder, query, settings)
    bridge.close()
    if "packet" in reply:
        size = quoting.counted(len(reply["packet"]), "character")
        return Diagnostic("prefetch", "ok", f"A prefetch from {folder} was answered, with {size}.")
    [(kind, cause)] = reply.items()
    fix = "Wait, or run `memex init` to watch it." if kind == "late" else None  # others name theirs
    return Diagnostic("prefetch", "warn", f"A prefetch gave no context. {cause}", fix)
