"""Gemini CLI's settings, as far as memex has to read them."""

from collections.abc import Iterator
from pathlib import Path

from memex_v1.hosts.common.settings import dig, load_settings

FOLDER, NAME = ".gemini", "settings.json"


def lookup(files: list[Path], *keys: str) -> Iterator[tuple[Path, object]]:
    """Yield each of the files that has a setting, with its value there."""
    for file in files:
        if (value := dig(load_settings(file, comments=True), keys)) is not None:
            yield file, value
