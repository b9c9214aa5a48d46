"""Find the files that a prompt names as @file, which reach the model with no tool call."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from memex_v1.guard.events import Excerpt
from memex_v1.hosts.claude.paths import path_of
from memex_v1.hosts.common.files import size_of

# A bare name ends with an ASCII word, which leaves out the punctuation after it.
_MENTION = re.compile(r'(?<![^\s。、\uff1f\uff01])@(?:"([^"]+)"|(\S*[A-Za-z0-9_]))')
_TARGET = re.compile(r"([^#]+)(?:#L?([0-9]{1,9})(?:-([0-9]{1,9}))?)?(?:#[^#]*)?")
_MAX_MENTIONS = 100

# The client attaches a file whole up to about 25,000 tokens, then its first lines, then nothing.
_WHOLE_BYTES = 100_000
_FIRST_LINES = 2_000
_MAX_BYTES = 256 * 1024


def mentioned(prompt: str, cwd: Path, is_denied: Callable[[Path], bool]) -> Iterator[Excerpt]:
    if prompt.startswith("<task-notification>"):
        return  # a subagent's report, in which nothing is attached
    for quoted, bare in _MENTION.findall(prompt)[:_MAX_MENTIONS]:
        if target := _TARGET.fullmatch(quoted or bare):
            name, first, last = target.groups()
            path = path_of(name, cwd)
            if os.path.isfile(path) and not is_denied(path.resolve()):
                yield from _attached(path, first, last)


def _attached(path: Path, first: str | None, last: str | None) -> Iterator[Excerpt]:
    size = size_of(path)
    if size > _MAX_BYTES:
        return
    if first:
        yield Excerpt([path], vouched=range(int(first), int(last or first) + 1))
    elif size > _WHOLE_BYTES:
        yield Excerpt([path], vouched=range(1, _FIRST_LINES + 1))
    else:
        yield Excerpt([path], whole=True)
