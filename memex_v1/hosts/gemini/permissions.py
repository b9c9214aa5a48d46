"""The files that Gemini CLI refuses to read."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from memex_v1.hosts.common.deny_rules import DenyRule, deny_matcher
from memex_v1.hosts.common.files import read_file
from memex_v1.repo.location import locate
from memex_v1.util.text import decode


def deny_rules(cwd: Path, transcript: Path) -> Iterator[DenyRule]:
    """Yield the rules that the user wrote to keep files from the model."""
    return _rules(cwd, ".geminiignore")


def denied_or_ignored(cwd: Path, transcript: Path) -> Callable[[Path], bool]:
    """Build the client's own test. It also refuses what git ignores, which other hosts may read."""
    is_denied = deny_matcher(partial(deny_rules, cwd, transcript))
    ignorer = cache(lambda folder: deny_matcher(partial(_rules, folder, ".gitignore")))
    return lambda path: is_denied(path) or ignorer(path.parent)(path)


def _rules(start: Path, name: str) -> Iterator[DenyRule]:
    """Read the files of that name in a folder and above it, as far as the worktree's root."""
    location = locate(start)
    for folder in (start, *start.parents):
        is_inside = location and folder.resolve().is_relative_to(location.root)
        if is_inside and (patterns := decode(read_file(folder / name))):
            yield folder, patterns
