"""Find the command in a script that runs a project's tests or builds it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from memex_v1.code.secrets import mask
from memex_v1.guard.events import BuildRun
from memex_v1.hosts.shell.commands import UNKNOWN, Command

_LAUNCHER = r"(?:(?:uv|poetry|pdm|pipenv|hatch) run |npx |(?:pnpm|bundle) exec )(?:-\S+ )*"
_RUNNERS = (
    r"(?:(?:python[\d.]*|coverage run)(?: -[^m]\S*)* -m )?(?:pytest|py\.test|unittest|tox|nox)",
    r"(?:npm|pnpm|yarn|bun)(?: -\S+(?: [^-]\S*)?)*?(?: run)? (?:t|(?:test|build)(?::\S+)?)",
    r"(?:go|cargo|dotnet|swift)(?: \+\S+)? (?:test|nextest|build|check|vet)",
    r"make(?: \S+)*? (?:test|check|build)\S*",
    r"jest|vitest|tsc|rspec|phpunit|ctest|mvnw?|gradlew?",
)
_RUN = re.compile(rf"(?:{_LAUNCHER})?(?:\S*/)?(?:{'|'.join(_RUNNERS)})(?: |$)")
_NO_RUN = frozenset({"-h", "--help", "--version", "--collect-only", "--co"})

# What is kept is what is known to be harmless: an option's name, or a file, a test or a task.
_PLAIN = re.compile(r"(?:(?:test|build)?:)?(?:[\w./*+ -]|::)*")
_SECRET_OPTION = re.compile(r"-.*(?:secret|pass|pwd|token|cred|key$|auth|user|header)", re.I)
_WORDS = 40
_WIDTH = 200


def last_run(commands: Sequence[Command], cwd: Path) -> BuildRun | None:
    for command in reversed(commands):
        words = [word.replace(UNKNOWN, "…") for word in command.words[:_WORDS]]
        if _RUN.match(" ".join(words)[:_WIDTH]) and _NO_RUN.isdisjoint(words):
            return BuildRun(" ".join(without_secrets(words))[:_WIDTH], command.cwd or cwd)
    return None


def without_secrets(words: Sequence[str]) -> Iterator[str]:
    """Quote each word, or give "…" for one that may be a secret."""
    for previous, word in zip(["", *words], words, strict=False):
        name, equals, _ = word.partition("=")
        is_value = "=" not in previous and _SECRET_OPTION.match(previous) and word[:1] != "-"
        if is_value or not _PLAIN.fullmatch(name) or mask(name, code=False) != name:
            yield "…"
        else:
            yield shlex.quote(name) + ("=…" if equals else "")
