"""Turn a real commit into an agent's work: the files that it reads, and the edits it makes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from bench.agent import Edit
from bench.languages import Language
from bench.tree import Tree

# Past these, a commit is a script's work and would outweigh the others.
_MOST_FILES = 15
_MOST_EDITS = 30

_LOOKED_UP = 5  # files read besides those that are edited
_GENERATED = re.compile(
    r"(\.lock|\.lockb|-lock\.json|-lock\.yaml|go\.sum|\.svg|_pb\.ts)$|(^|/)proto/gen/"
)
_OTHER_SOURCE = re.compile(r"\.(proto|sh)$|(^|/)templates/.*\.html$")
_HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_DEFINITION = (
    r"\b(def|class|function|interface|enum|type|func( \([^)]*\))?"
    r"|export const|export default( function| class)?) \w+"
)
_SCHEMA_DEFINITION = r'^ *(message|enum|rpc|variable|output) "?\w+'
_NAMELESS = r"^(<template|export default (async )?\()"


@dataclass(frozen=True)
class CommitEdits:
    commit: str
    parent: str  # lands between the reads and the edits
    grandparent: str
    reads: list[str]
    edits: list[Edit]


def recent_commits(tree: Tree, language: Language) -> Iterator[CommitEdits]:
    """Yield each commit that changes source and is no merge, the newest first."""
    parents = {
        commit: rest
        for commit, *rest in map(str.split, tree.git("rev-list", "--parents", "HEAD").splitlines())
    }
    for commit, own in parents.items():
        if len(own) != 1 or not parents[own[0]]:
            continue
        parent, grandparent = own[0], parents[own[0]][0]
        files = [path for path in tree.changed(parent, commit) if not _GENERATED.search(path)]
        if len(files) > _MOST_FILES or not any(_is_source(language, f) for f in files):
            continue
        edits = [edit for path in files for edit in _edits(tree, parent, commit, path)]
        if 0 < len(edits) <= _MOST_EDITS:
            reads = _reads(tree, language, grandparent, edits)
            yield CommitEdits(commit, parent, grandparent, reads, edits)


def _is_source(language: Language, path: str) -> bool:
    return language.owns(path) or bool(_OTHER_SOURCE.search(path))


def _edits(tree: Tree, parent: str, commit: str, path: str) -> Iterator[Edit]:
    """Yield one edit for each hunk, from the top down. A binary file has none."""
    diff = tree.git("--literal-pathspecs", "diff", "--no-renames", parent, commit, "--", path)
    header, hunks = diff.partition("\n@@")[0], _HUNK.findall(diff)
    if not hunks or re.search(r" 1[26]0000\b", header):  # a link or a submodule
        return
    old, new = tree.show(parent, path), tree.show(commit, path)
    if not (old and new):
        yield Edit(path, old, None if "\ndeleted file" in header else new, old, new)
        return
    lines, final = old.split("\n"), new.split("\n")
    for _, removed, line, added in hunks:
        start = int(line) - 1  # the lines above are already as in `final`
        end, written = start + int(removed or 1), final[start : start + int(added or 1)]
        if end >= len(lines) - 1:  # the last newline may come or go
            end, written = len(lines), final[start:]
        yield Edit.of(path, lines, start, end, written)
        lines[start:end] = written


def _reads(tree: Tree, language: Language, commit: str, edits: list[Edit]) -> list[str]:
    """The edited files, and those that define the most of the names in the edits."""
    edited = list(dict.fromkeys(edit.path for edit in edits))
    texts = [edit.new or edit.after or "" for edit in edits if _is_source(language, edit.path)]
    names = set(re.findall(r"\w+", "\n".join(texts)))
    defined_in: defaultdict[str, set[str]] = defaultdict(set)
    sources = [f"*{suffix}" for suffix in language.suffixes]
    hits = tree.git("grep", "-zoIE", _DEFINITION, commit, "--", *sources, check=False)
    hits += tree.git(
        "grep", "-zoE", _SCHEMA_DEFINITION, commit, "--", "*.proto", "*.tf", check=False
    )
    for hit in hits.splitlines():
        place, _, definition = hit.partition("\0")
        name = definition.split()[-1].strip('"')
        if name in names and not _GENERATED.search(place.partition(":")[2]):
            defined_in[name].add(place.partition(":")[2])
    # A component's file, or one whose default export has no name, defines its own name.
    nameless = tree.git("grep", "-zlE", _NAMELESS, commit, "--", *sources, check=False)
    for path in (hit.partition(":")[2] for hit in nameless.split("\0")[:-1]):
        file = PurePosixPath(path)
        if (name := file.parent.name if file.stem == "index" else file.stem) in names:
            defined_in[name].add(path)
    # A name that many files define tells nobody which file to open.
    votes = Counter(
        path for paths in defined_in.values() if len(paths) <= 2 for path in sorted(paths)
    )
    looked_up = [path for path, _ in votes.most_common() if path not in edited]
    return [*looked_up[:_LOOKED_UP], *edited]
