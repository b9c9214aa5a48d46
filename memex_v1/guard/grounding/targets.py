"""What a call says of the files that it writes in one worktree, though not what it writes there."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from memex_v1.code import bloom

_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\x00-\x7f]+")
_ESCAPE = re.compile(r"\\[A-Za-z0-9]")


class Pattern(NamedTuple):
    glob: str
    needle: str = ""  # text that a file must have
    by_tool: bool = False


class Targets(NamedTuple):
    named: list[str]  # the agent edits these
    patterns: list[Pattern]  # and some of these

    def matching(self, path: str) -> list[Pattern]:
        return [pattern for pattern in self.patterns if fnmatchcase(path, pattern.glob)]

    def is_by_tool(self, path: str) -> bool:
        return path not in self.named and all(pattern.by_tool for pattern in self.matching(path))

    def includes(self, path: str) -> bool:
        return path in self.named or bool(self.matching(path))


def tokens(text: str) -> set[str]:
    """Split text into lower-case words and numbers, and names into their parts."""
    return {token.lower() for token in _TOKEN.findall(text)}


def token_filter(call_text: str) -> bloom.WordFilter:
    """Return a filter of the tokens in a call, which can be stored where its text must not be."""
    return bloom.word_filter(" ".join(tokens(f"{call_text} {_ESCAPE.sub(' ', call_text)}")))
