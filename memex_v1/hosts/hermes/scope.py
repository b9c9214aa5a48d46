"""Plan the plugin's files and the two settings that select it. Planning only reads."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memex_v1.hosts.install import files
from memex_v1.hosts.install.backups import InstallBackup
from memex_v1.hosts.install.changes import FileChange, PlannedChange, RemoveFolder
from memex_v1.hosts.install.folders import emptied, with_folders
from memex_v1.hosts.install.formats.yaml_settings import YamlSettings
from memex_v1.util.errors import MemexError

NAME = "memex"
PROVIDER, SECTION = ("memory", "provider"), ("plugins", NAME)
REPO_PATH = (*SECTION, "repo_path")

_SOURCES = {"plugin.yaml": "plugin.yaml", "bridge.py": "bridge.py", "__init__.py": "provider.py"}
_MARKER = b"Written by `memex v1 install hermes`"
_SELECTED = re.compile(rb"^\s*provider: memex\s", re.MULTILINE)


def hermes_home() -> Path:
    """The folder that a plain `hermes` uses, which is that of its active profile."""
    default = Path.home() / ".hermes"
    if os.name == "nt":
        default = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "hermes")
    root = Path(os.environ.get("HERMES_HOME", "").strip() or default).absolute()
    profile = os.fsdecode(files.read(root / "active_profile") or b"").strip().lower()
    return root if profile in ("", "default") else root / "profiles" / profile


def config_file() -> Path:
    return hermes_home() / "config.yaml"


def plugin_folder() -> Path:
    return hermes_home() / "plugins" / NAME


def plugin_files() -> dict[Path, bytes]:
    here, folder = Path(__file__).parent, plugin_folder()
    return {folder / name: (here / source).read_bytes() for name, source in _SOURCES.items()}


def is_there() -> bool:
    """Whether any of an install is left. If none is, a broken config.yaml is not our concern."""
    try:
        if any(map(_is_ours, plugin_files())):
            return True
        is_another = os.path.exists(plugin_folder() / "__init__.py")
        return not is_another and bool(_SELECTED.search(files.read(config_file()) or b""))
    except MemexError:
        return False


def _is_ours(path: Path) -> bool:
    return _MARKER in (files.read(path) or b"")


def load_config() -> YamlSettings:
    return YamlSettings.parse(config_file(), files.read(config_file()))


def plan_install(repo: Path | None, home: Path) -> list[PlannedChange]:
    """Without a repository, the packet is of whichever one Hermes works in."""
    return with_folders(list(_additions(repo, home)), home)


def _additions(repo: Path | None, home: Path) -> Iterator[FileChange]:
    path, folder = config_file(), plugin_folder()
    before = files.read(path)
    config = YamlSettings.parse(path, before)
    if (provider := config.at(PROVIDER)) and provider != NAME:
        raise MemexError(
            f"Hermes takes one memory provider, and {path} names {provider!r}. "
            "To replace that with memex, run `hermes memory off` and then this command again."
        )
    for file, content in plugin_files().items():
        if (found := files.read(file)) and not _is_ours(file):
            raise MemexError(f"{file} is another plugin's. Move {folder} away and try again.")
        if found != content:
            yield FileChange(file, found, content, None, "memex's memory provider")
    original = _original(before, home)
    if (
        after := _selecting(config, str(repo) if repo else None, YamlSettings.parse(path, original))
    ) != config:
        purpose = f"context from {repo or 'the repository that Hermes works in'}"
        if (last := config.at(REPO_PATH)) and last != after.at(REPO_PATH):
            purpose += f", in place of {last}"
        yield FileChange(path, before, after.content, original, purpose)


def plan_uninstall(home: Path) -> Iterator[PlannedChange]:
    path, folder = config_file(), plugin_folder()
    gone = {file for file in plugin_files() if _is_ours(file)}
    before = files.read(path)
    if (original := _original(before, home)) != before:
        yield FileChange(path, before, original, original, "the choice of memex as its provider")
        gone |= {path} if original is None else set()
    yield from (FileChange(f, files.read(f), None, None, "") for f in sorted(gone - {path}))
    if folder / "__init__.py" in gone and (cache := folder / "__pycache__").is_dir():
        yield _RemoveCache(cache)
        gone.add(cache)
    yield from emptied({folder, *folder.parents}, gone, home)


class _RemoveCache(RemoveFolder):
    """The bytecode that Hermes leaves as it loads the plugin."""

    def apply(self, home: Path) -> None:
        shutil.rmtree(self.path)


def _selecting(config: YamlSettings, repo: str | None, original: YamlSettings) -> YamlSettings:
    config = config.with_value(PROVIDER, NAME)
    return config.with_value(REPO_PATH, repo) if repo else config.without(REPO_PATH, original)


def _original(content: bytes | None, home: Path) -> bytes | None:
    """The original bytes if only memex touched the file since, else the file less our settings."""
    path = config_file()
    config, backup = YamlSettings.parse(path, content), InstallBackup(home, path)
    is_selected, is_noted = config.at(PROVIDER) == NAME, backup.made or backup.original is not None
    if not (is_selected or is_noted):
        return content
    original = YamlSettings.parse(path, backup.original)
    with suppress(MemexError):  # then that is not how it came about
        if is_noted and _selecting(original, config.at(REPO_PATH), original) == config:
            return backup.original
    rest = config.as_in(original, REPO_PATH)
    return (rest.as_in(original, PROVIDER) if is_selected else rest).content
