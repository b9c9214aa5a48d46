"""Gemini CLI's settings, as far as memex has to read them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memex_v1.errors import MemexError
from memex_v1.hosts.payload import Payload, in_and_above
from memex_v1.hosts.setup.settings import Commented
from memex_v1.hosts.tolerant import as_list

FOLDER, NAME = ".gemini", "settings.json"


def values(files: list[Path], *keys: str) -> Iterator[tuple[Path, object]]:
    """What each file that has a setting gives for it."""
    for file in files:
        with suppress(MemexError, ValueError):
            if (value := Commented.load(file).at(*keys)) is not None:
                yield file, value


def instruction_files(payload: Payload) -> list[Path]:
    cwd = Path(payload.cwd)
    # The daemon has no GEMINI_CLI_HOME, but transcripts are kept below it.
    folders = [cwd / FOLDER, *Path(payload.transcript_path).parents[3:4]]
    named = (value for _, value in values([f / NAME for f in folders], "context", "fileName"))
    more = next(named, [])
    names = [more] if isinstance(more, str) else map(str, as_list(more))
    return in_and_above(cwd, "GEMINI.md", *names)
