"""Read the clusters that a project defines itself, in `.memex/clusters.yaml`."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import yaml
from pathspec import GitIgnoreSpec

from memex_v1.code import quoting
from memex_v1.repo.disk import WorktreeDisk
from memex_v1.util.text import decode

FILE = ".memex/clusters.yaml"

_EXAMPLE = "such as `billing: [src/billing/]`"
_SEPARATOR = re.compile(r"\\(?![][?!# ])")  # as Windows writes it, and not an escape
_LONGEST = 60  # letters of a name


class ClusterOverrides:
    def __init__(self, rules: Sequence[tuple[str, GitIgnoreSpec]] = (), problem: str = "") -> None:
        self.names = [name for name, _ in rules]
        self.problem = problem and f"{FILE} is ignored until it is mended: {problem}"
        self._rules = rules
        self._claims: dict[str, str] = {}

    def claim(self, path: str) -> str:
        """Return the name of the first cluster whose patterns match the file, if any."""
        if path not in self._claims:
            self._claims[path] = next((n for n, spec in self._rules if spec.match_file(path)), "")
        return self._claims[path]


def read_overrides(disk: WorktreeDisk) -> ClusterOverrides:
    """Return the overrides: the same object for as long as the file is unchanged."""
    data = disk.read(FILE)
    return _parse(b"\0" if data is None and disk.stamp(FILE) else data or b"")


@lru_cache(maxsize=16)
def _parse(data: bytes) -> ClusterOverrides:
    try:
        if (text := decode(data)) is None:
            raise ValueError("it cannot be read as text")
        # Nodes, from which no object is built. They have their lines, and `no` or `2024` is a name.
        return ClusterOverrides(list(_rules(yaml.compose(text, yaml.SafeLoader))))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "A pattern that starts with * or ! needs quotes, and indents are spaces."
        return ClusterOverrides(problem=quoting.sanitized(f"{line}{error.problem}. {hint}"))
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        return ClusterOverrides(problem=quoting.sanitized(str(error).partition("\n")[0]))


def _rules(root: yaml.Node | None) -> Iterator[tuple[str, GitIgnoreSpec]]:
    if root is None or root.value == "":
        return
    if not isinstance(root, yaml.MappingNode):
        raise _error_at(root, f"it must give names their patterns, {_EXAMPLE}")
    seen = set()
    for key, value in root.value:
        name = " ".join(key.value.split()) if isinstance(key, yaml.ScalarNode) else ""
        if not 0 < len(name) <= _LONGEST:
            raise _error_at(key, f"a name has 1 to {_LONGEST} characters")
        if name.casefold() in seen:
            raise _error_at(key, f"{quoting.name(name)} is there twice")
        seen.add(name.casefold())
        nodes = value.value if isinstance(value, yaml.SequenceNode) else [value]
        patterns = [_pattern(node, name) for node in nodes]
        try:
            yield name, GitIgnoreSpec.from_lines(patterns)
        except ValueError as error:
            raise _error_at(value, str(error)) from error


def _pattern(node: yaml.Node, name: str) -> str:
    if node.tag.startswith("!"):
        raise _error_at(node, "a pattern that starts with ! needs quotes")
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise _error_at(node, f"{quoting.name(name)} needs a list of patterns, {_EXAMPLE}")
    pattern = _SEPARATOR.sub("/", node.value.strip())
    return pattern[1:] if pattern.startswith("./") else pattern


def _error_at(node: yaml.Node, text: str) -> ValueError:
    return ValueError(f"line {node.start_mark.line + 1}: {text}")
