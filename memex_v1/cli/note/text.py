"""Read a note's text from the arguments, a file, a pipe or an editor."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from memex_v1.code.secrets import is_secret_file
from memex_v1.util.errors import MemexError

_MAX_BYTES = 1_000_000  # more than a note may have in any encoding
_FOREIGN = re.compile("[\x80-\xff]{4}")  # in Western text, such bytes stand nearly alone


def given(words: Sequence[str] | None, file: Path | None) -> str | None:
    content = " ".join(words) if words else None
    if file and content is not None:
        raise MemexError("Give the text or --file, not both.")
    if file:
        if is_secret_file(file.as_posix()):
            raise MemexError(f"{file} may hold secrets, so it is not read. Name it in a note.")
        if not file.expanduser().exists():
            raise MemexError(f"There is no file {file}. Give its path from this folder.")
        with file.expanduser().open("rb") as stream:
            return _read(stream, str(file))
    return _read(sys.stdin.buffer, "The input") if content == "-" else content


@contextmanager
def or_edited(text: str | None, start: str) -> Iterator[str]:
    """Yield `text`, or if it is None, what the user makes of `start` in an editor.

    If the block refuses what was typed, the editor's file is kept and the error names it.
    """
    if text is not None:
        yield text
        return
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise MemexError("There is no terminal to edit in. Give the text, --file or an option.")
    handle, name = tempfile.mkstemp(".md", "memex-note-")
    with open(handle, "wb") as stream:
        stream.write(before := f"{start}\n".lstrip("\n").encode())
    file = Path(name)
    try:
        default = "notepad" if os.name == "nt" else "vi"
        command = shlex.split(editor or default, posix=os.name != "nt")
        if subprocess.run([*command, name]).returncode or file.read_bytes() == before:
            raise MemexError("Nothing was recorded: the editor failed, or changed nothing.")
        yield given(None, file) or ""
    except (MemexError, OSError) as error:
        if file.read_bytes() != before:
            raise MemexError(f"{error} Your text is in {file}.") from error
        file.unlink()
        raise
    file.unlink()


def _read(stream: BinaryIO, name: str) -> str:
    from memex_v1.util.text import decode, is_legacy, to_text

    data = stream.read(_MAX_BYTES)
    if len(data) == _MAX_BYTES:
        raise MemexError(f"{name} is too long: a note may have 100 KB. Split it into several.")
    if (text := decode(data, legacy="cp1252")) is None:  # for Windows' quotes and dashes
        raise MemexError(f"{name} is not text. A note can name such a file, but not hold it.")
    if is_legacy(data) and _FOREIGN.search(to_text(data)):
        raise MemexError(f"{name} is in an encoding that memex cannot tell. Save it as UTF-8.")
    return text
