"""Gemini CLI's settings, as far as memex has to read them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memex_v1.hosts.install.formats.json_settings import JsoncSettings
from memex_v1.util.errors import MemexError

FOLDER, NAME = ".gemini", "settings.json"


def values(files: list[Path], *keys: str) -> Iterator[tuple[Path, object]]:
    """What each file that has a setting gives for it."""
    for file in files:
        with suppress(MemexError, ValueError):
            if (value := JsoncSettings.load(file).at(*keys)) is not None:
                yield file, value
