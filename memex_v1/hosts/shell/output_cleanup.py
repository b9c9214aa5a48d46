"""Strip from a tool's output what the host or a terminal added to it."""

import re
from itertools import pairwise

_PREAMBLE = re.compile(
    r"Exit code -?[0-9]+(?:\n|\Z)"
    r"|Warning: truncated output \([^\n]*\)\n(?:Total output lines: [0-9]+\n)?\n?"
)
_PREVIEW = re.compile(r"^Preview \([^\n]*\):\n", re.MULTILINE)
_CODEX_CUT = re.compile(r"…[0-9]+ (?:tokens|chars) truncated…")
_CLAUDE_CUT = re.compile(r"\.\.\. \[[0-9]+ (?:lines|characters) truncated\] \.\.\.")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def uncut_runs(output: str) -> list[list[str]]:
    """Split output into runs of whole lines, at the places where the host cut it."""
    if preamble := _PREAMBLE.match(output):
        output = output[preamble.end() :]
    if "\x1b" in output:
        output = _COLOUR.sub("", output)
    output = output.replace("\r\n", "\n").replace("\ufeff", "")
    if output.startswith("<persisted-output>"):
        preview = _PREVIEW.search(output)
        text = output[preview.end() :].partition("\n</persisted-output>")[0] if preview else ""
        return [text.removesuffix("\n...").split("\n")[:-1]]
    texts = [output]
    if " truncated" in output:
        texts = [text for part in _CODEX_CUT.split(output) for text in _split_at_notes(part)]
    found = [text.split("\n") for text in texts]
    for before, after in pairwise(found):
        del before[-1:], after[:1]
    if found[-1][-1:] == [""]:
        found[-1].pop()
    return found


def _split_at_notes(text: str) -> list[str]:
    """Split at Claude Code's notes of a cut, without the blank lines that set them off."""
    parts = _CLAUDE_CUT.split(text)
    for index in range(1, len(parts)):
        parts[index - 1], parts[index] = parts[index - 1].rstrip("\n"), parts[index].lstrip("\n")
    return parts
