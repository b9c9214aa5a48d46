"""Hermes as a host, and `doctor`'s checks of its memory provider."""

import os
from collections.abc import Iterator
from pathlib import Path

from memex_v1.code import quoting
from memex_v1.hosts.hermes import scope
from memex_v1.hosts.hermes.bridge import Bridge, Settings
from memex_v1.hosts.install import files
from memex_v1.hosts.install.host import Diagnostic, Host
from memex_v1.hosts.install.planner import InstallRequest, InstallScope
from memex_v1.repo.location import Location
from memex_v1.util.errors import MemexError


class HermesHost(Host):
    def scope(self, request: InstallRequest) -> InstallScope:
        return scope.HermesScope(request)

    def diagnose(self, location: Location, home: Path) -> Iterator[Diagnostic]:
        """Check the provider. Nothing fails, because no edit is guarded here either way."""
        try:
            if not scope.is_installed():
                return
            settings, problems = scope.plugin_settings()
            repo = settings.repo_path
            if not repo or scope.is_same_repo(repo, location, if_lost=True):
                yield _check_provider("memex v1 install hermes" + ("" if repo else " --global"))
                yield from (Diagnostic("settings", "warn", problem) for problem in problems)
                yield _try_prefetch(settings, location)
        except MemexError as error:
            yield Diagnostic("settings", "warn", str(error))


HERMES = HermesHost(name="hermes", title="Hermes")


def _check_provider(fix: str) -> Diagnostic:
    config = scope.load_config()
    if (provider := config.at(*scope.PROVIDER)) != scope.NAME:
        message = f"memory.provider is {provider or 'not set'} in {config.path}."
        return Diagnostic("provider", "warn", message, fix)
    folder, wanted = scope.plugin_folder(), scope.plugin_files()
    if stale := [path.name for path in wanted if files.read(path) != wanted[path]]:
        message = f"Missing, altered or from another version in {folder}: {', '.join(stale)}."
        return Diagnostic("provider", "warn", message, fix)
    message = f"memex is the memory provider, in {folder}. Hermes's edits are not guarded."
    return Diagnostic("provider", "ok", message)


def _try_prefetch(settings: Settings, location: Location) -> Diagnostic:
    """Run memex's own copy of the plugin's code, and ask about the files that are there."""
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
