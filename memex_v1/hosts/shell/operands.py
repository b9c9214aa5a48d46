"""Turn file operands into targets, also those that only another command's output will name."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import Path

from memex_v1.guard.events import Target
from memex_v1.hosts.shell.commands import UNKNOWN, Command, Pipe, resolve
from memex_v1.hosts.shell.limits import MAX_WORDS
from memex_v1.hosts.shell.needles import needle_of
from memex_v1.hosts.shell.options import Options, parse_options
from memex_v1.hosts.shell.printing import input_text
from memex_v1.hosts.shell.searches import SEARCHERS, search_options, searched

_FILTERS = ("sort", "uniq", "head", "tail", "tr", "grep", "egrep", "fgrep")
_LISTS_FILES = "-l -L --files --files-with-matches --files-without-match --name-only"
_MAY_LACK_PATTERN = """-v -L -i -y -S -f --invert-match --files --files-without-match --ignore-case
    --smart-case --file --not"""
_WILDCARD = re.compile(r"[*?\[]")
_MAX_FEEDS = 4  # commands in a row that pass names on


def operand_targets(command: Command, names: Sequence[str], start: Path) -> Iterator[Target]:
    """Yield what operands stand for. `start` stands in for a folder that is unknown."""
    for name in names:
        if path := command.path(name):
            yield Target(path)
        elif name == UNKNOWN:
            yield from _listed(command.feed, command.cwd, 0) or [Target(command.cwd or start, "*")]
        elif name:
            yield from _partly_known(name, command.cwd, start)


def whole(target: Target) -> Target:
    """Widen a target that is a folder to all that is in it."""
    if not target.glob and os.path.isdir(target.path):
        return target._replace(glob="*")
    return target


def matching(folder: Path, pattern: str) -> Target:
    """Make the target of a glob such as `src/**/*.py`."""
    wildcard = _WILDCARD.search(pattern)
    if wildcard is None:
        return whole(Target(resolve(folder, pattern) or folder))
    cut = pattern.rfind("/", 0, wildcard.start()) + 1
    glob = re.sub(r"\*+", "*", pattern[cut:].replace("**/", "*"))
    return Target(resolve(folder, pattern[:cut]) or folder, "*" if "{" in glob else glob)


def named_below(folder: Path, pattern: str) -> list[Target]:
    """Make the targets of the files at any depth whose names match."""
    if UNKNOWN in pattern or "{" in pattern or "\\" in pattern:
        return [Target(folder, "*")]
    pattern = pattern.replace("**/", "*").replace("**", "*")
    if pattern.startswith("*"):
        return [Target(folder, pattern)]
    return [Target(folder, pattern), Target(folder, f"*/{pattern}")]


def find_targets(find: Command, cwd: Path) -> list[Target]:
    """Make the targets of what `find` selects."""
    words = [word for word in find.arguments if word not in ("-H", "-L", "-P", "-E")]
    starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    tests = list(takewhile(lambda word: not word.startswith(("-exec", "-ok")), words))
    return _below([resolve(cwd, name) or cwd for name in starts or "."], _find_names(tests))


def _partly_known(name: str, cwd: Path | None, start: Path) -> list[Target]:
    """Narrow a name such as `src/$f.py` by its two ends."""
    head = name.partition(UNKNOWN)[0] if UNKNOWN in name else ""
    folder = resolve(cwd, head[: head.rfind("/") + 1]) or cwd or start
    tail = name.rpartition(UNKNOWN)[2]
    base = os.path.basename(tail).replace("[", "[[]")
    is_whole_name = "/" in tail or UNKNOWN not in name
    return named_below(folder, base if base and is_whole_name else f"*{base}")


def _listed(feed: Pipe | None, cwd: Path | None, depth: int) -> list[Target]:
    """Make the targets of the names that are written to a pipe; none if it could be any."""
    if feed is None or depth > _MAX_FEEDS:
        return []
    if cwd and UNKNOWN not in (text := input_text(feed)):
        names = text.split(maxsplit=MAX_WORDS)
        return [] if names[MAX_WORDS:] else [Target(resolve(cwd, name) or cwd) for name in names]
    if len(feed.writers) != 1:
        return []
    writer = feed.writers[0]
    if writer.cwd is None or cwd not in (None, writer.cwd):
        return []
    return _printed_by(writer, writer.cwd, depth)


def _printed_by(command: Command, cwd: Path, depth: int) -> list[Target]:
    if command.program == "find":
        return find_targets(command, cwd)
    if command.program == "ls":
        names = parse_options(command.arguments).operands
        return [whole(Target(command.path(name) or cwd)) for name in names]
    if command.words[:2] == ("git", "ls-files"):
        return _pathspecs(parse_options(command.words[2:], "-x -X --exclude").operands, cwd)
    if command.program in SEARCHERS or command.words[:2] == ("git", "grep"):
        options = search_options(command)
        if options.has(_LISTS_FILES):
            needle = _search_needle(options)
            found = _searched(command, options, cwd, depth) or [Target(cwd, "*")]
            return [
                each._replace(needle=needle or each.needle) if each.glob else each for each in found
            ]
        if searched(options) or options.has("-o -r -R"):
            return []
    if command.program in _FILTERS and isinstance(command.stdin, Pipe):
        return _listed(command.stdin, cwd, depth + 1)
    return []


def _searched(command: Command, options: Options, cwd: Path, depth: int) -> list[Target]:
    names = searched(options)
    if command.program == "git":
        return _pathspecs(names, cwd)
    if names == [UNKNOWN] and command.feed:
        return _listed(command.feed, cwd, depth + 1)
    globs = [each for each in options.values("--include -g --glob") if not each.startswith("!")]
    patterns = [os.path.basename(each) or "*" for each in globs]
    return _below([command.path(name) or cwd for name in names or "."], patterns)


def _search_needle(options: Options) -> str:
    patterns = options.values("-e --regexp") or options.operands[:1]
    if len(patterns) != 1 or options.has(_MAY_LACK_PATTERN):
        return ""
    return needle_of(patterns[0])


def _pathspecs(names: Sequence[str], cwd: Path) -> list[Target]:
    names = [name for name in names if not name.startswith((":!", ":^", ":(exclude)"))]
    if any(name.startswith(":") or UNKNOWN in name for name in names):
        return []
    return [matching(cwd, name) for name in names]


def _below(paths: Sequence[Path], patterns: Sequence[str]) -> list[Target]:
    if len(paths) * len(patterns) > MAX_WORDS:
        patterns = []
    targets = []
    for path in paths:
        if os.path.isfile(path):
            targets.append(Target(path))
        else:
            targets += [each for name in patterns or "*" for each in named_below(path, name)]
    return targets


def _find_names(tests: Sequence[str]) -> list[str]:
    """List patterns of which the name of each file that is found matches one; none if unsure."""
    alternatives: list[list[str]] = [[]]
    for word in tests:
        if word in ("-o", "-or", ","):
            alternatives.append([])
        else:
            alternatives[-1].append("!" if word == "-not" else word)
    names = []
    for words in alternatives:
        if ("!", "(") in pairwise(words):
            return []
        triples = zip(["", *words], words, words[1:], strict=False)
        wanted = [name for before, test, name in triples if test == "-name" and before != "!"]
        if "-prune" in words and len(alternatives) > 1:
            continue
        if not wanted:
            return []
        names.append(wanted[0])
    return names
