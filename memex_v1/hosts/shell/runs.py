"""The commands that run a project's tests or build it."""

import re
import shlex
from collections.abc import Sequence

from memex_v1.code.secrets import mask, unmark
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
_SECRET_OPTION = re.compile(r"-.*(?:secret|passw|token|credential|key|auth)[^=]*(=|$)", re.I)
_WORDS = 40
_WIDTH = 200


def test_run(commands: Sequence[Command]) -> str:
    """The last such command, without its secrets; nothing if there is none."""
    for command in reversed(commands):
        words = [word.replace(UNKNOWN, "…") for word in command.words[:_WORDS]]
        if _RUN.match(" ".join(words)[:_WIDTH]) and _NO_RUN.isdisjoint(words):
            return shlex.join(_without_secrets(words))[:_WIDTH]
    return ""


def _without_secrets(words: Sequence[str]) -> list[str]:
    safe, hide_next = [], False
    for word in words:
        option = _SECRET_OPTION.match(word)
        if hide_next:
            word = "hidden"
        elif option and option[1]:
            word = f"{option[0]}hidden"
        safe.append(unmark(mask(word, code=False)))
        hide_next = bool(option and not option[1])
    return safe
