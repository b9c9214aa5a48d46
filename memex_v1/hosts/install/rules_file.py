"""The text that tells an agent what is worth recording, and the file that carries it.

The file ends in a digest of the rest. So any version of memex, on any machine, can tell a file that
it may replace or delete from one that somebody has edited or written.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memex_v1.hosts.common.settings import encoding_of
from memex_v1.hosts.install import files
from memex_v1.hosts.install.changes import FileChange
from memex_v1.util.errors import MemexError

TEXT = """\
# Project memory (memex)

memex's MCP tools keep what was learned in this project for later sessions and other agents.
Call `memory_search` before you start on unfamiliar ground, and before you record anything.

Record, when it happens, what a newcomer would otherwise have to find out again:

- a decision, with its reason and what was rejected: `record_decision`
- a fault that you found and did not fix: `record_problem`
- a lesson that is not obvious, a gotcha, or a command that was hard to get right: `memory_store`
- when you stop with work left, a handoff (done, left, next step): `memory_summarize_session`

Write one point at a time, in a few sentences that stand alone, and name its files and symbols.
Correct an outdated note with `memory_update` instead of adding another.

Do not record what the code or git already says, routine progress, guesses, or any secret.
"""

# Until a model opens a skill, it sees only the description, and in Codex only the name.
SKILL_NAME = "memex-record-decisions-and-lessons"
SKILL_FILE = f"skills/{SKILL_NAME}/SKILL.md"
SKILL = f"""\
name: {SKILL_NAME}
description: What is worth recording in memex, the project's shared memory. Use when you make a \
design decision, leave a fault unfixed, learn a gotcha or a command that is not obvious, or stop \
with work left to hand off.
"""

_FOOTER = "<!-- Written by memex ({}). Once you edit this file, memex leaves it alone. -->\n"
_WITH_FOOTER = re.compile(r"(.*\n)<!-- Written by memex \((\w+)\)[^\n>]*-->", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class RulesFile:
    file: str  # in each worktree
    user_file: Callable[[], Path]  # for every project of the user
    front_matter: str = ""

    @property
    def text(self) -> str:
        head = f"---\n{self.front_matter}---\n\n" if self.front_matter else ""
        body = f"{head}{TEXT}\n"
        return body + _FOOTER.format(_digest(body))

    def changes(self, path: Path, wanted: bool) -> Iterator[FileChange]:
        if is_theirs(path):
            return
        before, after = files.read(path), self.text.encode() if wanted else None
        if _normalised(before) != _normalised(after):
            yield FileChange(path, before, after, None, "what is worth recording")

    def remarks(self, path: Path) -> Iterator[str]:
        if os.path.lexists(path) and is_theirs(path):  # not just in a folder that we may not read
            yield f"{path} is not as memex wrote it, so it stays as it is."


def is_theirs(path: Path) -> bool:
    """Whether there is something at the path other than a text just as memex wrote it."""
    try:
        text = _normalised(files.read(path))
    except MemexError:
        return True
    if path.is_symlink() or text is None:
        return path.is_symlink()
    match = _WITH_FOOTER.fullmatch(text)
    return not (match and match[2] == _digest(match[1]))


def _normalised(content: bytes | None) -> str | None:
    """Decode a file, without the differences that git or an editor makes unasked."""
    if content is None:
        return None
    text = content.decode(encoding_of(content).codec, "replace")
    return re.sub(r"\r\n?", "\n", text).lstrip("\ufeff").rstrip()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
