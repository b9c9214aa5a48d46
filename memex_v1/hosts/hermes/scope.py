"""What an install puts in Hermes: the plugin's files, and the two settings that select it.

Hermes has settings only for the user, so an install for a repository names the repository there.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memex_v1.hosts.hermes.bridge import Settings, read_settings
from memex_v1.hosts.install import files
from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.hosts.install.changes import FileChange, PlannedChange, RemoveTree
from memex_v1.hosts.install.formats.yaml_settings import YamlSettings
from memex_v1.hosts.install.planner import InstallRequest, InstallScope
from memex_v1.repo.location import Location, locate
from memex_v1.util.errors import MemexError

NAME = "memex"
PROVIDER, _SECTION = ("memory", "provider"), ("plugins", NAME)
_REPO_PATH = (*_SECTION, "repo_path")

_CONFIG = "config.yaml"
_SOURCES = {"plugin.yaml": "plugin.yaml", "bridge.py": "bridge.py", "__init__.py": "provider.py"}
_DESELECTED = "the choice of memex as its provider"
_MARKER = b"Written by `memex v1 install hermes`"
_SELECTED = re.compile(rb"^\s*provider: memex\s", re.MULTILINE)


class HermesScope(InstallScope):
    next_step = "Start Hermes anew. `memex init` builds the graph ahead of its first turn."

    def __init__(self, request: InstallRequest) -> None:
        self.request = request

    def place(self) -> Path:
        return _hermes_home() / _CONFIG

    def install_changes(self) -> Iterator[FileChange]:
        if self.request.shared:
            raise MemexError("Hermes has no settings that a team commits. Leave out --shared.")
        path, folder, before = self.place(), plugin_folder(), files.read(self.place())
        config = YamlSettings.parse(path, before)
        if (provider := config.at(*PROVIDER)) and provider != NAME:
            raise MemexError(
                f"Hermes takes one memory provider, and {path} names {provider!r}. "
                "To replace that with memex, run `hermes memory off` and then this command again."
            )
        for file, content in plugin_files().items():
            if (found := files.read(file)) and not _is_ours(file):
                raise MemexError(f"{file} is another plugin's. Move {folder} away and try again.")
            if found != content:
                yield FileChange(file, found, content, None, "memex's memory provider")
        repo = str(self.request.location.root) if self.request.location else None
        original = self._original(before)
        after = _with_memex(config, repo, YamlSettings.parse(path, original))
        if after != config:
            purpose = f"context from {repo or 'the repository that Hermes works in'}"
            if (last := config.at(*_REPO_PATH)) and last != after.at(*_REPO_PATH):
                purpose += f", in place of {last}"
            yield FileChange(path, before, after.content, original, purpose)

    def uninstall_changes(self) -> Iterator[PlannedChange]:
        if not self._is_removed:
            return
        path, folder, before = self.place(), plugin_folder(), files.read(self.place())
        if (original := self._original(before)) != before:
            yield FileChange(path, before, original, original, _DESELECTED)
        ours = sorted(filter(_is_ours, plugin_files()))
        yield from (FileChange(file, files.read(file), None, None, "") for file in ours)
        if folder / "__init__.py" in ours and (folder / "__pycache__").is_dir():
            yield RemoveTree(folder / "__pycache__")  # Hermes leaves it as it loads the plugin

    def used_folders(self) -> list[Path]:
        return [plugin_folder()] if self._is_removed else []

    def install_remarks(self) -> Iterator[str]:
        yield "Hermes gets context before each turn. Its edits are not guarded."

    def uninstall_remarks(self) -> Iterator[str]:
        if is_installed() and not self._is_removed:
            yield (
                f"Hermes keeps memex, for {plugin_settings()[0].repo_path or 'all your projects'}. "
                "`memex v1 uninstall hermes --global` removes it."
            )

    @cached_property
    def _is_removed(self) -> bool:
        """Whether an uninstall applies: one in a repository spares an install for any other."""
        if not is_installed():
            return False
        location, repo = self.request.location, plugin_settings()[0].repo_path
        return not location or is_same_repo(repo, location, if_lost=self.request.is_named)

    def _original(self, content: bytes | None) -> bytes | None:
        """Give the backup if only memex touched the file since, else the file less our settings."""
        config = YamlSettings.parse(self.place(), content)
        backup = InstallBackup(self.request.home, self.place())
        is_selected = config.at(*PROVIDER) == NAME
        has_backup = backup.made or backup.original is not None
        if not (is_selected or has_backup):
            return content
        original = YamlSettings.parse(self.place(), backup.original)
        with suppress(MemexError):  # then an install did not make the file from the backup
            if has_backup and _with_memex(original, config.at(*_REPO_PATH), original) == config:
                return backup.original
        rest = config.restored(_REPO_PATH, original)
        return (rest.restored(PROVIDER, original) if is_selected else rest).content


def _hermes_home() -> Path:
    """Find the folder that a plain `hermes` uses, which is that of its active profile."""
    default = Path.home() / ".hermes"
    if os.name == "nt":
        default = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "hermes")
    root = Path(os.environ.get("HERMES_HOME", "").strip() or default).absolute()
    profile = os.fsdecode(files.read(root / "active_profile") or b"").strip().lower()
    return root if profile in ("", "default") else root / "profiles" / profile


def load_config() -> YamlSettings:
    return YamlSettings.load(_hermes_home() / _CONFIG)


def plugin_folder() -> Path:
    return _hermes_home() / "plugins" / NAME


def plugin_files() -> dict[Path, bytes]:
    here, folder = Path(__file__).parent, plugin_folder()
    return {folder / name: (here / source).read_bytes() for name, source in _SOURCES.items()}


def plugin_settings() -> tuple[Settings, list[str]]:
    """Read the plugin's settings and their problems, with ${VARIABLE} expanded as Hermes does."""
    section = load_config().at(*_SECTION)
    if isinstance(section, dict):
        expand = os.path.expandvars
        section = {k: expand(v) if isinstance(v, str) else v for k, v in section.items()}
    problems: list[str] = []
    return read_settings(section, problems.append), problems


def is_installed() -> bool:
    """Whether any of an install is left. If none is, a broken config.yaml is not our concern."""
    try:
        if any(map(_is_ours, plugin_files())):
            return True
        if os.path.exists(plugin_folder() / "__init__.py"):  # another plugin with memex's name
            return False
        return bool(_SELECTED.search(files.read(_hermes_home() / _CONFIG) or b""))
    except MemexError:
        return False


def is_same_repo(repo: str, location: Location, if_lost: bool) -> bool:
    """Whether `repo` is this repository. `if_lost` answers for a path that leads to none now."""
    named = locate(Path(repo)) if os.path.exists(repo) else None
    return named.common_dir == location.common_dir if named else bool(repo) and if_lost


def _is_ours(path: Path) -> bool:
    return _MARKER in (files.read(path) or b"")


def _with_memex(config: YamlSettings, repo: str | None, original: YamlSettings) -> YamlSettings:
    """Select memex. Without a repository, its context is of whichever one Hermes works in."""
    config = config.with_value(PROVIDER, NAME)
    return config.with_value(_REPO_PATH, repo) if repo else config.without(_REPO_PATH, original)
