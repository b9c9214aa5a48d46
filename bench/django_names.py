"""The names that a Django project's files declare, and so the files that a careful agent reads."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from bench.tree import Tree

_MOST_DECLARERS = 3  # a name that more files declare tells nobody which one to open
_DEFINITION = r"^ *(?:def|class) (\w+)|^(\w+)(?:: .*)? = "
_FIELD = r"^    (\w+) = (?:models|forms)\."

# By topic: a pattern for paths, and one for the lines that declare names. The first row that fits
# a path is its topic.
_DECLARATIONS = {
    "": (r"/(migrations|tests)/", r"(?!)"),
    "model": (r"/models\.py$", f"{_DEFINITION}|{_FIELD}"),
    "route": (r"/urls\.py$", r"""name=["']([\w-]+)|(?:path\(|url\(|^ +)r?["']([^"']+)"""),
    "setting": (r"/settings\.py$", r"^ *([A-Z_0-9]+) = "),
    "fixture": (r"/(test|conftest)\.py$", rf"{_DEFINITION}|self\.(\w+) = "),
    "function": (r"\.py$", f"{_DEFINITION}|{_FIELD}"),
}
_CONTEXT_KEY = r"""["'](\w+)["'](?::|\] =) """


def is_template(path: str) -> bool:
    return "templates/" in path


def template_name(path: str) -> str:
    return path.partition("templates/")[2]


def words(text: str) -> set[str]:
    """Return the words, hyphenated words and paths in a text, and the parts of its lookups."""
    patterns = r"\w+", r"\w[\w-]*", r"\w[\w/.-]*"
    found = {word for pattern in patterns for word in re.findall(pattern, text)}
    return found | set(re.findall(r"\w+", text.replace("__", " ")))


def topic_of(path: str) -> str:
    if is_template(path):
        return "template file"
    return next((topic for topic, row in _DECLARATIONS.items() if re.search(row[0], path)), "")


def declared(path: str, lines: Iterable[str]) -> set[str]:
    pattern = _DECLARATIONS.get(topic_of(path), _DECLARATIONS[""])[1]
    texts = (found[found.lastindex or 0] for line in lines for found in re.finditer(pattern, line))
    return {name for text in texts for name in re.findall(r"\w[\w-]+", re.sub("<.*?>", "", text))}


def fields(lines: Iterable[str]) -> set[str]:
    return {name for line in lines for name in re.findall(_FIELD, line)}


def context_keys(lines: Iterable[str]) -> set[str]:
    return {key for line in lines for key in re.findall(_CONTEXT_KEY, line)}


def files_to_read(tree: Tree, commit: str, path: str, text: str) -> set[str]:
    """Return the files that declare a name in the text, and for a template those that render it."""
    declarers = _declarers(tree, commit)
    found = [declarers.get(word, set()) for word in words(text)]
    if is_template(path):
        naming = tree.files_naming(commit, [template_name(path)])
        found.append({file for file in naming if topic_of(file)})
    return {file for files in found if len(files) <= _MOST_DECLARERS for file in files} - {path}


@lru_cache(maxsize=1)
def _declarers(tree: Tree, commit: str) -> dict[str, set[str]]:
    lines: defaultdict[str, list[str]] = defaultdict(list)
    sources = "*.py", ":!*/tests/*", ":!*/migrations/*"
    for hit in tree.git("grep", "-zI", ".", commit, "--", *sources).split("\n"):
        place, _, line = hit.partition("\0")
        lines[place.partition(":")[2]].append(line)
    found: defaultdict[str, set[str]] = defaultdict(set)
    for path, own in lines.items():
        for name in declared(path, own):
            found[name].add(path)
    for path in filter(is_template, tree.files(commit)):
        found[template_name(path)].add(path)
    return found
