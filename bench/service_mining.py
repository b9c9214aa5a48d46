"""Find replay cases in a Go service with protobuf, and have go/types label them.

The agent copies a function, or writes a package that implements an interface once more. It has
read each file that defines a name in its edit, but a `.proto` file in place of what that generates.

hold  The edit has an error after the commit that it did not have at the parent.
pass  It uses a file that the commit changed, but no changed function, variable or field, and has
      no new error. A struct or message that it uses may have changed in other fields.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from bench.judges import Definition
from bench.languages import GO
from bench.replay_cases import Case, Expectation
from bench.replay_commit import Commit, Wants, is_small
from bench.replay_mining import is_reshaped
from bench.replay_new_files import new_file_of

_TRIES = 3
_GETTER = "protobuf, by a getter"
_GENERATED = re.compile(r"\.(pb|pb\.gw|connect)\.go$")

Used = set[tuple[str, str]]  # files, and the qualified names of definitions in them


def cases(commit: Commit, wants: Wants) -> Iterator[Case]:
    sources = list(filter(GO.owns, commit.files))
    yield from _implementation(commit, [p for p in sources if not _GENERATED.search(p)], wants)
    topic = "protobuf" if any(map(_GENERATED.search, sources)) else "Go"
    if topic == "protobuf" and wants("hold", _GETTER):
        yield from _breaking(commit, sources, topic, getters=True)
    if len(sources) > 1 and wants("hold", topic):
        yield from _breaking(commit, sources, topic)
    if sources and wants("pass", topic):
        yield from _safe(commit, [path for path in sources if _topic_of(path) == topic], topic)


def _topic_of(path: str) -> str:
    return "protobuf" if _GENERATED.search(path) else "Go"


def _changes(commit: Commit, paths: list[str]) -> list[tuple[str, Definition]]:
    """List the changed definitions, but for structs and interfaces that are still there."""
    return [
        (path, was)
        for path, was in commit.changed(paths)
        if was.name not in commit.after(path) or not re.match(r"\S+ (struct|interface)", was.whole)
    ]


def _breaking(
    commit: Commit, sources: list[str], topic: str, getters: bool = False
) -> Iterator[Case]:
    """Find a mended function whose reshaped definitions are all of the topic."""
    reshaped = {
        (p, d.name): d.leaf for p, d in _changes(commit, sources) if is_reshaped(commit, p, d)
    }
    leaves = {leaf for (path, _), leaf in reshaped.items() if _topic_of(path) == topic}
    leaves = {leaf for leaf in leaves if leaf.startswith("Get") == getters}
    mended = commit.changed(p for p in sources if _topic_of(p) == "Go" and commit.after(p))
    suspects = [(path, was) for path, was in mended if is_small(was) and leaves & {*was.uses}]
    for path, function in commit.sample(suspects, _TRIES):
        commit.tree.check_out(commit.parent)
        used = _used(commit, path, function)
        causes = used & reshaped.keys()
        topics = {_topic_of(file) for file, _ in causes}
        if topics == {topic} and commit.breaks(commit.judge.checkers[0], path, function):
            yield _case(commit, path, function, "hold", _GETTER if getters else topic, used, causes)
            return


def _safe(commit: Commit, sources: list[str], topic: str) -> Iterator[Case]:
    """Find a function that uses one of the files, if possible a type in it that changed."""
    changes = {(p, was.name) for p, was in _changes(commit, list(filter(GO.owns, commit.files)))}
    types = {was.name for p, was in commit.changed(sources) if (p, was.name) not in changes}
    tops = types or {name for path in sources for name in commit.before(path) if "." not in name}
    users = filter(GO.owns, commit.tree.files_naming(commit.parent, tops))
    paths = [p for p in users if _topic_of(p) == "Go" and commit.after(p) and p not in sources]
    candidates = [
        (path, was)
        for path in commit.sample(paths, _TRIES)
        for was in commit.before(path).values()
        if is_small(was) and tops & {*was.uses} and not commit.changes(path, was)
    ]
    for path, function in commit.sample(candidates, _TRIES):
        commit.tree.check_out(commit.parent)
        used = _used(commit, path, function)
        is_near = any(file in sources for file, _ in used) and not used & changes
        if is_near and not commit.breaks(commit.judge.checkers[0], path, function):
            yield _case(commit, path, function, "pass", topic, used, set())
            return


def _implementation(commit: Commit, sources: list[str], wants: Wants) -> Iterator[Case]:
    """Copy a package whose constructor returns an interface that the commit changed."""
    for source, was in commit.changed(sources):
        if not re.match(r"\S+ interface", was.whole):
            continue
        now, before = commit.after(source), commit.before(source)
        gained = {(source, n) for n in now.keys() - before.keys() if n.startswith(f"{was.name}.")}
        expect: Expectation = "hold" if gained else "pass"
        pattern = rf"^func New\w*\(.*\) \(?{PurePosixPath(source).parent.name}\.{was.name}\b"
        hits = commit.tree.git("grep", "-zlE", pattern, commit.parent, check=False).split("\0")
        for hit in commit.sample(hits[:-1], 1) if wants(expect, "interface") else []:
            yield from _package(commit, hit.partition(":")[2], expect, gained)


def _package(commit: Commit, path: str, expect: Expectation, gained: Used) -> Iterator[Case]:
    """Judge the copy of a package. It counts as breaking only if all new errors are in one line."""
    tree, check = commit.tree, commit.judge.checkers[0]
    constructor = next(d for d in commit.before(path).values() if d.name.startswith("New"))
    edit = new_file_of(
        tree, replace(commit.case(path, constructor, expect, set(), ()), new_file="package")
    )
    errors = []
    for at in (commit.id, commit.parent):
        tree.check_out(at)
        tree.put(edit.path, edit.after)
        errors.append(check(tree, edit.path))
    if len({error.line for error in errors[0] - errors[1]}) == (expect == "hold"):
        whole = replace(constructor, start=1, end=(edit.after or "").count("\n"))
        used = _used(commit, edit.path, whole)
        case = _case(commit, path, constructor, expect, "interface", used, gained)
        yield replace(case, new_file="package")


def _used(commit: Commit, path: str, function: Definition) -> Used:
    uses = commit.judge.resolve(commit.tree, path, function)
    places = {(file, line) for use in uses for file, line in use.places or [] if file != path}
    return {(file, d.name) for file, line in places for d in commit.definitions_at(file, line)}


def _case(
    commit: Commit,
    path: str,
    function: Definition,
    expect: Expectation,
    topic: str,
    used: Used,
    causes: Used,
) -> Case:
    case = commit.case(path, function, expect, {f for f, _ in used}, {n for _, n in causes})
    reads = {_handwritten(commit, file) for file in case.reads}
    return replace(case, topic=topic, reads=sorted(reads))


def _handwritten(commit: Commit, path: str) -> str:
    """Return the file that a generated one names as its source, or else the file itself."""
    text = commit.tree.show(commit.parent, path) if _GENERATED.search(path) else ""
    if source := re.search(r"(?mi)^// source: (\S+)", text):
        return next((f for f in commit.tree.files(commit.parent) if f.endswith(source[1])), path)
    return path
