"""Find a word that every match of a pattern contains, in any dialect of regular expression."""

import re

from memex_v1.hosts.shell.commands import UNKNOWN

_MAX_PATTERN = 1_000
_UNSURE = re.compile(
    r"""
      [|\n]                                    # alternatives
    | \(\? | \)\\?[*?+{]                       # flags, lookarounds and groups that repeat
    | \\(?![bBsSwWntr]|d(?![0-9]))[0-9A-Za-z]  # escapes that may take an argument
    | [$@][\w{]                                # Perl's variables
    """,
    re.VERBOSE,
)
_NOT_LITERAL = re.compile(r"\\[^*?+]|\w(?=\\?[*?+])")


def needle_of(pattern: str) -> str:
    """Return the longest such word, or "" when unsure."""
    if len(pattern) > _MAX_PATTERN or UNKNOWN in pattern or _UNSURE.search(pattern):
        return ""
    # Dialects disagree on where a bracket ends, so all from the first to the last is left out.
    pattern = re.sub(r"[\[{].*[\]}]", "*", pattern)
    words: list[str] = re.findall(r"\w+", _NOT_LITERAL.sub(" ", pattern), re.ASCII)
    return max(words, key=len, default="")
