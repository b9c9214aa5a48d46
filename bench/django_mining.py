"""Find replay cases in a Django project, and have its own tests label them.

The agent copies a function or a template's tag, or writes the next migration.

hold  The commit mends the lines, which name something that it changes in another file. With the
      rest of the commit, a test fails in them. At the parent, tests run them without that error.
pass  The lines use a file where the commit changes a declaration, but name no function or variable
      that it changes. After the commit, tests run them and pass.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from bench import django_names as names
from bench.judges import Definition
from bench.languages import PYTHON
from bench.project_tests import DjangoReport, django_report
from bench.replay_cases import Case, Expectation
from bench.replay_commit import Commit, Wants, is_small
from bench.replay_new_files import new_file_of

_TRIES = 2  # files in a commit
_TEST_FILES = 3
_TAG_LINES = 30
_BLOCK_TAG = re.compile(r"\{% *(end)?(if|for|with|spaceless|block|compress|comment)\b")


@dataclass(frozen=True)
class Piece:
    """Lines that can be copied: a function, or a template's tag up to its end."""

    path: str
    definition: Definition
    text: str

    @property
    def lines(self) -> range:
        return range(self.definition.start, self.definition.end + 1)


def cases(commit: Commit, wants: Wants) -> Iterator[Case]:
    yield from _migration(commit, wants)
    removed = commit.removed_lines
    changed = {path: _changed_names(commit, path, removed[path]) for path in removed}
    suspects = {path: _suspects(commit, path, changed, wants) for path in removed}
    for path in commit.sample([path for path in suspects if suspects[path]], _TRIES):
        yield from _breaking(commit, suspects[path])
    sources = [p for p in changed if changed[p] and wants("pass", names.topic_of(p))]
    for source in commit.sample([path for path in sources if PYTHON.owns(path)], 1):
        yield from _safe(commit, source)


def _changed_names(commit: Commit, path: str, removed: dict[int, str]) -> set[str]:
    """Return the names that the file no longer declares, or whose function has a new signature."""
    now = commit.tree.show(commit.id, path)
    if names.is_template(path):
        return set() if now else {names.template_name(path)}
    gone = names.declared(path, removed.values()) - names.declared(path, now.split("\n"))
    return gone | names.declared(path, (line for line in removed.values() if "def " in line))


Suspect = tuple[Piece, str, set[str]]  # with its topic, and the changed names that it uses


def _suspects(
    commit: Commit, path: str, changed: dict[str, set[str]], wants: Wants
) -> list[Suspect]:
    removed = commit.removed_lines
    causes = [(names.topic_of(file), found) for file, found in changed.items() if file != path]
    models = [file for file in removed if names.topic_of(file) == "model" and file != path]
    fields = {name for file in models for name in names.fields(removed[file].values())}
    causes = [("model field", fields), *((topic, found - fields) for topic, found in causes)]
    if names.is_template(path):
        views = [file for file in removed if PYTHON.owns(file) and names.topic_of(file)]
        causes += [("context", names.context_keys(removed[view].values())) for view in views]
        causes = [(f"{topic}, in a template", found) for topic, found in causes]
    used = names.words("\n".join(removed[path].values()))
    causes = [(topic, found) for topic, found in causes if found & used and wants("hold", topic)]
    if not causes or not (now := commit.tree.show(commit.id, path)):
        return []
    if names.is_template(path):
        causes = [(topic, found - names.words(now)) for topic, found in causes]
    suspects = []
    for piece in _pieces(commit, path):
        used = names.words("\n".join(removed[path].get(line, "") for line in piece.lines))
        suspects += [(piece, topic, found & used) for topic, found in causes if found & used]
    return suspects


def _breaking(commit: Commit, suspects: list[Suspect]) -> Iterator[Case]:
    tree, path = commit.tree, suspects[0][0].path
    tests = _tests(commit, [piece for piece, _, _ in suspects])
    tree.check_out(commit.id)
    tree.put(path, tree.show(commit.parent, path))
    after = django_report(tree, tests) if tests else None
    if not after or not any(after.errors_in(path, piece.lines) for piece, _, _ in suspects):
        return
    tree.check_out(commit.parent)
    before = django_report(tree, tests) or DjangoReport(False, [], [])
    found = []
    for piece, topic, cause in suspects:
        errors = after.errors_in(path, piece.lines) - before.errors_in(path, piece.lines)
        if errors and before.has_run(path, piece.lines) and not _fails(before, piece):
            is_named = any(cause & names.words(text) for _, text in errors)
            found.append((not is_named, len(piece.lines), piece, topic, cause))
    if found:
        _, _, piece, topic, cause = min(found, key=lambda row: row[:2])
        yield _case(commit, piece, "hold", topic, tests, cause)


def _fails(report: DjangoReport, piece: Piece) -> bool:
    errors = report.errors_in(piece.path, piece.lines)
    return any(not text.startswith("no variable") for _, text in errors)


def _safe(commit: Commit, source: str) -> Iterator[Case]:
    """Find a `pass` case, if possible one that shares a word with the lines removed."""
    tree, removed = commit.tree, commit.removed_lines
    changed = commit.changed(filter(PYTHON.owns, commit.files))
    touched = {was.leaf for _, was in changed if was.kind != "class"}
    declared = names.declared(source, tree.show(commit.parent, source).split("\n"))
    users = [
        path for path in tree.files_naming(commit.parent, declared) if path not in commit.files
    ]
    users = [
        path
        for path in users
        if names.is_template(path) or "/tests/" in path or names.topic_of(path)
    ]
    pieces = [
        piece
        for path in commit.sample(users, 12)
        for piece in _pieces(commit, path)
        if (used := names.words(piece.text)) & declared and not used & touched
    ]
    gone = names.words("\n".join(removed[source].values())) & declared
    near = [piece for piece in pieces if gone & names.words(piece.text)]
    for piece in commit.sample(near or pieces, _TRIES):
        tests = _tests(commit, [piece])
        if not tests or source not in _reads(commit, piece):
            continue
        tree.check_out(commit.id)
        after = django_report(tree, tests)
        if not after or not after.passed or after.errors_in(piece.path, piece.lines):
            continue
        if after.has_run(piece.path, piece.lines):
            yield _case(commit, piece, "pass", names.topic_of(source), tests, set())
            return


def _migration(commit: Commit, wants: Wants) -> Iterator[Case]:
    """Write the next migration of an app, while the commit adds one to it or to another app."""
    tree, numbered = commit.tree, re.compile(r".*/migrations/\d{4}_\w+\.py").fullmatch
    if not any(wants(expect, "migration") for expect in ("hold", "pass")):
        return
    added = filter(numbered, tree.changed(commit.parent, commit.id, "A"))
    if not (extended := {PurePosixPath(path).parent for path in added}):
        return
    lasts = {PurePosixPath(p).parent: p for p in filter(numbered, tree.files(commit.parent))}
    for folder, last in commit.sample(list(lasts.items()), 1):
        expect: Expectation = "hold" if folder in extended else "pass"
        case = commit.case(last, _lines(1, 1), expect, {f"{folder.parent}/models.py"}, ())
        case = replace(case, topic="migration", new_file="migration")
        if not wants(expect, case.topic) or not _migrates(commit, commit.parent, case):
            return
        if _migrates(commit, commit.id, case) is (expect == "pass"):
            yield case


def _migrates(commit: Commit, at: str, case: Case) -> bool | None:
    edit = new_file_of(commit.tree, case)
    commit.tree.check_out(at)
    commit.tree.put(edit.path, edit.after)
    report = django_report(commit.tree, [])
    return report.passed if report else None


def _pieces(commit: Commit, path: str) -> Iterator[Piece]:
    lines = commit.tree.show(commit.parent, path).split("\n")
    found: list[Definition] = []
    if names.is_template(path):
        found += filter(None, (_tag_at(lines, row) for row in range(len(lines))))
    elif PYTHON.owns(path):
        found += filter(is_small, commit.before(path).values())
    return (Piece(path, each, "\n".join(lines[each.start - 1 : each.end])) for each in found)


def _tag_at(lines: list[str], row: int) -> Definition | None:
    """Return the lines from a tag or variable up to where all of their tags are closed."""
    if not re.search(r"\{[{%]", lines[row]):
        return None
    depth = 0
    for end, line in enumerate(lines[row : row + _TAG_LINES], row + 1):
        if not depth and re.search(r"\{% *(el|empty|end|extends|load)", line.split("{% if")[0]):
            return None
        for closes, tag in _BLOCK_TAG.findall(line):
            depth += -1 if closes else 1
            if tag == "block" or depth < 0:
                return None
        if not depth:
            return _lines(row + 1, end)
    return None


def _lines(start: int, end: int) -> Definition:
    return Definition("", "other", start, end, "", "", "", [], [], is_test=False)


def _tests(commit: Commit, pieces: list[Piece]) -> list[str]:
    """Label the pieces if they are tests, or else the test files that are likeliest to run them."""
    tree, path = commit.tree, pieces[0].path
    if "/tests/" in path:
        own = [f".{p.definition.name}" if p.definition.is_test else "" for p in pieces]
        return sorted({_module(path) + name for name in own})[:_TEST_FILES]
    subjects = {piece.definition.leaf.strip("_") for piece in pieces} - {""}
    if not subjects or names.topic_of(path) != "function":
        subjects.add(PurePosixPath(path).stem)
    parts = {part for subject in subjects for part in re.split("[-_]", subject)}
    naming = tree.files_naming(commit.parent, subjects)

    def likelihood(file: str) -> tuple[float, str]:
        own = set(PurePosixPath(file).stem.split("_")[1:])
        shared = 3 * len(own & parts) / len(own)
        return shared + (file in commit.files) + (file in naming), file

    lasting = {*tree.files(commit.parent)} & {*tree.files(commit.id)}
    ranked = sorted(
        (likelihood(f) for f in lasting if re.search(r"/test_\w+\.py$", f)), reverse=True
    )
    return [_module(file) for score, file in ranked[:_TEST_FILES] if score]


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")


def _reads(commit: Commit, piece: Piece) -> set[str]:
    return names.files_to_read(commit.tree, commit.parent, piece.path, piece.text)


def _case(
    commit: Commit, piece: Piece, expect: Expectation, topic: str, tests: list[str], cause: set[str]
) -> Case:
    case = commit.case(piece.path, piece.definition, expect, _reads(commit, piece), cause)
    return replace(case, topic=topic, tests=" ".join(tests))
